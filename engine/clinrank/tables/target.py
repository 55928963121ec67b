"""Works out the task, the classes and the event from the outcome's columns."""

from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from clinrank.arrays import Bools, Floats
from clinrank.errors import InputError
from clinrank.tables.codes import count_codes, recode
from clinrank.tables.columns.labels import level_key
from clinrank.tables.columns.naming import words_of
from clinrank.tables.columns.recipe import Match
from clinrank.tables.columns.typed import Typed
from clinrank.tables.events import are_opposites, event_of, non_answers
from clinrank.tables.outcome import Outcome, Task
from clinrank.tables.privacy import MIN_PATIENTS
from clinrank.tables.remarks import Remarks, counted, listed
from clinrank.tables.screening.identifiers import find_identifiers
from clinrank.tables.spec import ReadingSpec
from clinrank.tables.spellings import clean, fold, number_label

_FEW_VALUES = 20
_MOST_CLASSES = 100
_MOST_STRAYS = 0.05
_STILL_WELL = {"cnsr", "censored", "alive", "survived"}


class Resolved(NamedTuple):
    outcome: Outcome
    # Which of the table's rows have an outcome.
    known: Bools
    positive: list[str] | None


class _Classes(NamedTuple):
    labels: list[str]
    codes: Floats
    match: Match


def resolve(typed: Typed, spec: ReadingSpec, remarks: Remarks) -> Resolved:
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
        outcome, positive = Outcome(name, task, values[known]), None
    else:
        classes = _classes(typed, numbers, spec)
        lookup, labels, positive = _class_lookup(classes, name, spec, remarks)
        if task is Task.SURVIVAL and positive is None:
            detail = f"A survival target is binary, and {name!r} is not. Give `positive`."
            raise InputError("unsuitable_target", detail)
        recode(classes.codes, lookup)
        known = ~np.isnan(classes.codes if time is None else classes.codes + time)
        y = (classes.codes if known.all() else classes.codes[known]).astype(np.int32)
        outcome = Outcome(name, task, y, labels, time=None if time is None else time[known])
    if lost := len(known) - np.count_nonzero(known):
        message = f"Dropped {counted(lost, 'row')} of {len(known):,} for having no outcome."
        remarks.warn("missing_outcome", message, typed.names)
    require_variation(outcome, " beside its gaps, which are not taken to mean no" if lost else "")
    return Resolved(outcome, known, positive)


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
        return _Classes(list(recipe.levels), values, recipe.match)
    most = np.inf if spec.positive or spec.negative else min(_MOST_CLASSES, len(values) / 2)
    if numbers is None or len(numbers) > max(most, 2):
        detail = f"The target {spec.target!r} has too many values for classes. Set `task`."
        raise InputError("unsuitable_target", detail)
    if not np.array_equal(numbers, np.arange(len(numbers))):
        values = np.where(np.isnan(values), np.nan, np.searchsorted(numbers, values))
    return _Classes(list(map(number_label, numbers.tolist())), values, "number")


def _class_lookup(
    classes: _Classes, name: str, spec: ReadingSpec, remarks: Remarks
) -> tuple[Floats, tuple[str, ...], list[str] | None]:
    """Each label's class or NaN, the classes' names, and the event's labels if there are two."""
    positive = _named(classes, spec.positive, "positive", name, remarks)
    negative = _named(classes, spec.negative, "negative", name, remarks)
    if set(positive) & set(negative):
        raise InputError("invalid_spec", "`positive` and `negative` name the same label.")
    labels = classes.labels
    own_codes = isinstance(spec.missing_values, dict) and name in spec.missing_values
    unknown = [label for label in non_answers(labels) if label not in (*positive, *negative)]
    if unknown and len(labels) - len(unknown) >= 2 and not own_codes:
        message = f"In {name!r}, {listed(map(repr, unknown))} was taken to mean no outcome."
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
            positive = [_event({label: sizes[label] for label in labels}, name, spec, remarks)]
    if not positive and not negative:
        if classes.match == "number" and spec.task is None and len(labels) > 2:
            message = (
                f"The {len(labels)} values of {name!r} were taken as unordered classes. For a "
                "quantity set `task` to `regression`; for two classes give `positive`."
            )
            remarks.warn("numbers_as_classes", message, [name])
        place = {label: float(code) for code, label in enumerate(labels)}
        return np.array([place.get(x, np.nan) for x in classes.labels]), tuple(labels), None
    listed_ones = {*positive, *negative}
    rest = [label for label in labels if label not in listed_ones]
    positive, negative = positive or rest, negative or rest
    place = dict.fromkeys(negative, 0.0) | dict.fromkeys(positive, 1.0)
    # A measurement's many values are cells, not class labels.
    negative, positive = (
        side if len(side) <= _FEW_VALUES else [f"not {', '.join(other)}"]
        for side, other in ((negative, positive), (positive, negative))
    )
    names = ", ".join(negative), ", ".join(positive)
    return np.array([place.get(label, np.nan) for label in classes.labels]), names, positive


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
            shown = listed(map(repr, classes.labels))
            known = f" Its labels are {shown}." if len(classes.labels) <= _FEW_VALUES else ""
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


def _event(sizes: dict[str, int], name: str, spec: ReadingSpec, remarks: Remarks) -> str:
    event, words = event_of(*sizes), set(words_of(name))
    flag = event is not None and fold(event) in ("1", "yes", "y", "true")
    if spec.time and flag and words & _STILL_WELL:
        event, why = min(sizes.keys() - {event}), "its name says that the other label is censored"
    elif spec.time and event and flag and words & {"cens", "censor"}:
        why = "that is usual, although the name may mean the reverse"
    elif event:
        return event
    elif spec.time and sizes.keys() == {"1", "2"}:
        event, why = "2", "1 is usually censored"
    else:
        event, why = min(reversed(sizes), key=sizes.__getitem__), "it is the rarer label"
    message = f"In {name!r}, {event!r} was taken as the event: {why}. `positive` sets it."
    remarks.warn("positive_guessed", message, [name])
    return event
