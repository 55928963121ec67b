"""Errors that are the caller's to mend. They name columns and lines, never cell values."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The table or the spec cannot be used. `code` is stable, and `detail` is safe to show."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class LimitError(InputError):
    """The job is past one of the limits in `clinrank.limits`."""


def unknown(what: str, name: str, valid: Iterable[str]) -> InputError:
    """An `unknown_<what>` error that offers the nearest valid name."""
    name = name[:200]
    spelled = {candidate.casefold(): candidate for candidate in valid}
    nearest = get_close_matches(name.casefold(), spelled, n=1, cutoff=0)
    hint = f" The nearest valid name is {spelled[nearest[0]]!r}." if nearest else ""
    return InputError(f"unknown_{what}", f"There is no {what} {name!r}.{hint}")
