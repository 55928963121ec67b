"""Collects what a result should say about its table, and keeps it short."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, SupportsInt

from clinrank.core.schema import Notice

_MOST_NAMED = 8


class Topic(NamedTuple):
    """Something that can be said of many columns in one warning or note."""

    code: str
    summary: str
    advice: str = ""
    warning: bool = True


class Remarks:
    """What one stage has to say. Warnings deserve a look, and notes only record what was done."""

    def __init__(self, warnings: Iterable[Notice] = (), notes: Iterable[Notice] = ()) -> None:
        self._warnings, self._notes = list(warnings), list(notes)
        self._details: dict[Topic, dict[str, str]] = defaultdict(dict)

    def warn(self, code: str, message: str, columns: Iterable[str] = ()) -> None:
        self._warnings.append(Notice(code=code, message=message, columns=sorted(columns)))

    def note(self, code: str, message: str, columns: Iterable[str] = ()) -> None:
        self._notes.append(Notice(code=code, message=message, columns=sorted(columns)))

    def about(self, column: str, topic: Topic, detail: str = "") -> None:
        self._details[topic][column] = detail

    def add(self, other: "Remarks") -> None:
        """Add what another stage has said."""
        self._warnings += other._warnings
        self._notes += other._notes
        for topic, details in other._details.items():
            self._details[topic] |= details

    def by_column(self) -> dict[str, list[str]]:
        said = defaultdict(list)
        for topic, details in sorted(self._details.items()):
            for column, detail in details.items():
                said[column].append(topic.summary + (f": {detail}." if detail else "."))
        return said

    def warnings(self) -> list[Notice]:
        """Return the warnings with leaks first, in an order that does not follow the file's."""
        found = self._warnings + self._gathered(warning=True)
        return sorted(found, key=lambda notice: (notice.code != "leakage", notice.code))

    def notes(self) -> list[Notice]:
        return self._notes + self._gathered(warning=False)

    def _gathered(self, warning: bool) -> list[Notice]:
        notices = []
        for topic, details in sorted(self._details.items()):
            if details and topic.warning == warning:
                names = sorted(details)
                parts = [f"{n!r} ({details[n]})" if details[n] else repr(n) for n in names]
                message = f"{topic.summary}: {listed(parts)}. {topic.advice}".strip()
                notices.append(Notice(code=topic.code, message=message, columns=names))
        return notices


def listed(parts: Iterable[object]) -> str:
    """Return the parts as in `a, b and c`, cut short if there are many."""
    words = [str(part) for part in parts]
    if len(words) > _MOST_NAMED:
        words[_MOST_NAMED:] = [f"{len(words) - _MOST_NAMED} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: SupportsInt, noun: str) -> str:
    return f"{int(number):,} {noun}{'' if number == 1 else 's'}"
