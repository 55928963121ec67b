"""Works out the task, the classes and the event from the outcome's columns."""

from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.outcome import Outcome, Task
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code
from clinrank.core.vocabulary import clean, fold, number_label
from clinrank.core.warnings import Remarks, counted, listed
from clinrank.ingest.codes import count_codes, recode
from clinrank.ingest.event_labels import (
    are_opposites,
    event_of,
    is_yes,
    meaning_of_yes,
    non_answers,
)
from clinrank.ingest.labels import level_key
from clinrank.ingest.recipe import Match
from clinrank.ingest.spec import ReadingSpec
from clinrank.ingest.typed import Typed
from clinrank.screening.identifiers import find_identifiers

_FEW_VALUES = 20
_MOST_CLASSES = 100
_MOST_STRAYS = 0.05


class Resolved(NamedTuple):
    outcome: Outcome
    # Which of the table's rows have an outcome.
    known: Bools
    # None for a quantity. The outcome's classes have no names until `name_classes` gives them.
    classes: "_Classes | None"


class _Classes(NamedTuple):
    labels: list[str]
    # Each row's index into `labels`.
    codes: Floats
    match: Match
    time: Floats | None
    groups: Ints | None
    # The labels that make up each class, and those of them that the spec lists.
    members: tuple[list[str], ...] = ()
    listed: frozenset[str] = frozenset()
    # Why the event is a guess, if it is one.
    guess: str = ""

    def common(self) -> list[str]:
        """Return the labels that enough patients share for them to be shown."""
        patients = patients_by_code(self.codes, len(self.labels), self)
        return [x for x, count in zip(self.labels, patients, strict=True) if count >= MIN_PATIENTS]


def name_classes(
    outcome: Outcome, classes: _Classes, rows: Ints, remarks: Remarks
) -> tuple[Outcome, list[str] | None]:
    """Return the outcome with its classes named, and the event's labels if there are two classes.

    A label that fewer than 5 patients share may be a note about one of them, so it is not shown.
    That is known only once the patients are. `rows` are the outcome's rows in the input.
    """
    shown = {*classes._replace(codes=classes.codes[rows], groups=outcome.groups).common()}
    shown |= classes.listed
    members = [classes.members[int(number)] for number in outcome.labels]
    if len(members) == 2 and are_opposites(members[0][0], members[1][0]):
        shown |= {members[0][0], members[1][0]}  # Each of `No` and `Yes` implies the other.
    public, hidden = [], 0
    for labels in members:
        kept = [label for label in labels if label in shown]
        hidden += not kept
        rare = ["(rare labels)"] if kept else [f"(rare class {hidden})"]
        public.append(kept if len(kept) == len(labels) else kept + rare)
    if len(public) != 2:
        return replace(outcome, labels=tuple(labels[0] for labels in public)), None
    # A measurement's many values would make too long a name.
    negative, positive = (
        [f"not {', '.join(public[1 - side])}"]
        if len(members[side]) > _FEW_VALUES >= len(members[1 - side])
        else public[side]
        for side in (0, 1)
    )
    if classes.guess:
        message = (
            f"In {outcome.name!r}, {positive[0]!r} was taken as the event: {classes.guess}. "
            "`positive` sets it."
        )
        remarks.warn("positive_guessed", message, [outcome.name])
    return replace(outcome, labels=(", ".join(negative), ", ".join(positive))), positive


def resolve(typed: Typed, patients: Ints | None, spec: ReadingSpec, remarks: Remarks) -> Resolved:
    """`typed` holds the target, and the follow-up time if there is one."""
    name = typed.names[-1]
    position, values = len(typed.names) - 1, typed.values[-1]
    if not typed.summary.present[position]:
        raise InputError("no_outcome", f"The target {name!r} has no values.")
    _refuse_identifier(typed, position, spec)
    numbers = None if position in typed.distinct else _class_numbers(typed, position, spec)
    task = _task(typed, numbers, spec)
    time = _follow_up(typed) if spec.time else None
    if task is Task.REGRESSION:
        known = ~np.isnan(values)
        outcome, classes = Outcome(name, task, values[known]), None
    else:
        classes = _classes(typed, numbers, spec)._replace(time=time, groups=patients)
        classes = _gather_classes(classes, name, spec, remarks)
        if task is Task.SURVIVAL and len(classes.members) > 2:
            detail = f"A survival target is binary, and {name!r} is not. Give `positive`."
            raise InputError("unsuitable_target", detail)
        place = {x: float(code) for code, labels in enumerate(classes.members) for x in labels}
        codes, classes = classes.codes.copy(), classes._replace(codes=classes.codes.copy())
        recode(codes, np.array([place.get(label, np.nan) for label in classes.labels]))
        known = ~np.isnan(codes if time is None else codes + time)
        y = (codes if known.all() else codes[known]).astype(np.int32)
        numbered = tuple(map(str, range(len(classes.members))))
        outcome = Outcome(name, task, y, numbered, time=None if time is None else time[known])
    if lost := len(known) - np.count_nonzero(known):
        message = f"Dropped {counted(lost, 'row')} of {len(known):,} for having no outcome."
        remarks.warn("missing_outcome", message, typed.names)
    require_variation(outcome, " beside its gaps, which are not taken to mean no" if lost else "")
    return Resolved(outcome, known, classes)


def require_variation(outcome: Outcome, when: str = "") -> None:
    if outcome.task is Task.REGRESSION:
        varies = len(outcome.y) > 0 and np.ptp(outcome.y) > 0
    else:
        varies = np.count_nonzero(outcome.class_sizes) > 1
    if not varies:
        what = "value" if outcome.task is Task.REGRESSION else "class"
        detail = f"The target {outcome.name!r} has only one {what}{when}; ranking needs two."
        raise InputError("one_class", detail)


def _refuse_identifier(typed: Typed, position: int, spec: ReadingSpec) -> None:
    """Class labels are shown, so a target's labels must not be the patients' own."""
    name, found = typed.names[position], find_identifiers(typed).get(position)
    distinct, present = typed.distinct.get(position, 0), typed.summary.present[position]
    measured = spec.task is Task.REGRESSION and not distinct and name not in typed.hints
    if found and found.reason == "date":
        detail = f"The target {name!r} holds dates. Derive an event or a duration from them."
        raise InputError("unsuitable_target", detail)
    if (found and not measured) or distinct > _MOST_CLASSES or distinct > max(present / 2, 2):
        detail = (
            f"The target {name!r} looks like an identifier or free text, not an outcome: "
            "too few rows share each value."
        )
        raise InputError("identifier_target", detail)


def _class_numbers(typed: Typed, position: int, spec: ReadingSpec) -> Floats | None:
    """A numeric target's distinct values, unless they are clearly a quantity."""
    values, (_, low, high, whole) = typed.values[position], typed.summary
    if whole[position] and high[position] - low[position] < _MOST_CLASSES:
        counts = count_codes(values - low[position] if low[position] else values, _MOST_CLASSES)
        return np.flatnonzero(counts) + low[position]
    if not (spec.positive or spec.negative) and len(np.unique(values[:1000])) > _MOST_CLASSES + 1:
        return None
    return np.unique(values[~np.isnan(values)])


def _task(typed: Typed, numbers: Floats | None, spec: ReadingSpec) -> Task:
    labelled = len(typed.names) - 1 in typed.distinct
    if spec.task is Task.REGRESSION and labelled:
        detail = f"Regression needs numbers, and {spec.target!r} holds labels."
        raise InputError("unsuitable_target", detail)
    if spec.task or spec.time:
        return spec.task or Task.SURVIVAL
    if spec.positive or spec.negative or labelled:
        return Task.CLASSIFICATION
    # Ten patients' ten different stays are no classes.
    most = min(_FEW_VALUES, typed.summary.present[-1] // 2) if typed.summary.whole[-1] else 2
    few = numbers is not None and len(numbers) <= max(most, 2)
    return Task.CLASSIFICATION if few else Task.REGRESSION


def _follow_up(typed: Typed) -> Floats:
    name = typed.names[0]
    if 0 in typed.distinct or typed.recipes[0].date or not typed.summary.present[0]:
        detail = f"The follow-up time {name!r} must hold numbers, such as days; not dates or text."
        raise InputError("unsuitable_target", detail)
    if typed.summary.low[0] < 0:
        raise InputError("unsuitable_target", f"The follow-up time {name!r} has negative values.")
    return typed.values[0]


def _classes(typed: Typed, numbers: Floats | None, spec: ReadingSpec) -> _Classes:
    values, recipe = typed.values[-1], typed.recipes[-1]
    if recipe.levels:
        return _Classes(list(recipe.levels), values, recipe.match, None, None)
    most = np.inf if spec.positive or spec.negative else min(_MOST_CLASSES, len(values) / 2)
    if numbers is None or len(numbers) > max(most, 2):
        detail = f"The target {spec.target!r} has too many values for classes. Set `task`."
        raise InputError("unsuitable_target", detail)
    if not np.array_equal(numbers, np.arange(len(numbers))):
        values = np.where(np.isnan(values), np.nan, np.searchsorted(numbers, values))
    return _Classes(list(map(number_label, numbers.tolist())), values, "number", None, None)


def _gather_classes(classes: _Classes, name: str, spec: ReadingSpec, remarks: Remarks) -> _Classes:
    """Return `classes` with the labels of each class, where the second of two is the event."""
    positive = _named(classes, spec.positive, "positive", name, remarks)
    negative = _named(classes, spec.negative, "negative", name, remarks)
    if set(positive) & set(negative):
        raise InputError("invalid_spec", "`positive` and `negative` name the same label.")
    labels, classes = classes.labels, classes._replace(listed=frozenset(positive + negative))
    own_codes = isinstance(spec.missing_values, dict) and name in spec.missing_values
    unknown = [label for label in non_answers(labels) if label not in (*positive, *negative)]
    if unknown and len(labels) - len(unknown) >= 2 and not own_codes:
        message = (
            f"In {name!r}, {counted(len(unknown), 'label')} that gives no answer, as `Unknown` "
            "does, was taken to mean no outcome."
        )
        remarks.warn("unknown_outcome", message, [name])
        if classes.match == "number":
            remarks.forget([name])  # that its 9 was kept
        labels = [label for label in labels if label not in unknown]
    if not positive and not negative:
        counts = count_codes(classes.codes, len(classes.labels)).tolist()
        sizes = dict(zip(classes.labels, counts, strict=True))
        if spec.task is None:
            labels = _without_strays({x: sizes[x] for x in labels}, classes.match, name, remarks)
        if len(labels) == 2:
            event, guess = _event({label: sizes[label] for label in labels}, classes, name)
            positive, classes = [event], classes._replace(guess=guess)
    if not positive and not negative:
        if classes.match == "number" and spec.task is None and len(labels) > 2:
            message = (
                f"The {len(labels)} values of {name!r} were taken as unordered classes. For a "
                "quantity set `task` to `regression`; for two classes give `positive`."
            )
            remarks.warn("numbers_as_classes", message, [name])
        return classes._replace(members=tuple([label] for label in labels))
    rest = [label for label in labels if label not in {*positive, *negative}]
    return classes._replace(members=(negative or rest, positive or rest))


def _named(
    classes: _Classes, given: list[str], field: str, name: str, remarks: Remarks
) -> list[str]:
    """The target's own labels for those that the spec lists."""
    key = level_key(classes.match)
    if classes.match == "number":
        given = [{"true": "1", "false": "0"}.get(fold(label), label) for label in given]
    own = {key(label): label for label in classes.labels}
    wanted = {key(clean(label)): label for label in given}
    absent = [label for found, label in wanted.items() if found not in own]
    for label in absent:
        misspelt = classes.match != "number" and get_close_matches(key(label), own, cutoff=0.8)
        if len(absent) == len(wanted) or (misspelt and misspelt[0] not in wanted):
            common = classes.common()
            few = common and len(classes.labels) <= _FEW_VALUES
            known = f" Its common labels are {listed(map(repr, common))}." if few else ""
            detail = f"`{field}` lists {label[:200]!r}, which {name!r} never holds.{known}"
            raise InputError("unknown_label", detail)
    if absent:
        message = f"`{field}` lists {listed(map(repr, absent))}, which {name!r} never holds."
        remarks.warn("unused_label", message, [name])
    return [label for found, label in own.items() if found in wanted]


def _without_strays(sizes: dict[str, int], match: Match, name: str, remarks: Remarks) -> list[str]:
    """A slip such as `Yse`, or a total among 0 and 1, must not become a third class."""
    pair = sorted(sizes, key=lambda label: -sizes[label])[:2]
    strays = {label: size for label, size in sizes.items() if label not in pair}
    rows = sum(strays.values())
    counts = match == "number" and any(abs(float(label)) < MIN_PATIENTS for label in strays)
    few = 0 < rows <= _MOST_STRAYS * sum(sizes.values()) and max(strays.values()) < MIN_PATIENTS
    if not few or counts or not are_opposites(*pair):
        return list(sizes)
    message = (
        f"In {name!r}, {counted(rows, 'row')} held neither {pair[0]!r} nor {pair[1]!r}, which was "
        "taken to mean no outcome. Set `task` to keep such labels as classes."
    )
    remarks.warn("stray_outcome", message, [name])
    return [label for label in sizes if label in pair]


def _event(sizes: dict[str, int], classes: _Classes, name: str) -> tuple[str, str]:
    """Return which of two labels is the event, and the reason if that is a guess."""
    event, time = event_of(*sizes), classes.time
    if event is None:
        if time is not None and sizes.keys() == {"1", "2"}:
            return "2", "1 is usually censored"
        return min(reversed(sizes), key=sizes.__getitem__), "it is the rarer label"
    if time is None or not is_yes(event) or (meaning := meaning_of_yes(name)) == "event":
        return event, ""
    other = min(sizes.keys() - {event})
    if meaning == "censored":
        return other, "its name says that the other label is censored"
    if meaning == "usually_event":
        # Those who have the event leave follow-up sooner than those who last until its end.
        first, second = (time[classes.codes == classes.labels.index(x)] for x in (event, other))
        error = np.nanstd(time) * np.sqrt(1 / len(first) + 1 / len(second))
        if np.nanmean(second) - np.nanmean(first) > 2 * error:
            return event, "that is usual under this name, and those rows have the shorter times"
    detail = (
        f"The name {name!r} does not tell whether {event!r} means that the event happened or that "
        "it did not. Give the event's label as `positive`."
    )
    raise InputError("ambiguous_event", detail)
