"""Works out the outcome from its columns: the task, the classes, and the rows that have one."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.facts import TargetSummary
from clinrank.core.outcome import Outcome, Task
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.table import Kind
from clinrank.core.vocabulary import number_label
from clinrank.core.warnings import Remarks, counted, listed
from clinrank.ingest.classes import (
    FEW_CLASSES,
    Classes,
    Labelled,
    class_names,
    gather_classes,
    public_labels,
)
from clinrank.ingest.event_labels import non_answers, order_of_numbers
from clinrank.ingest.inference import infer_types
from clinrank.ingest.matrix import columns_of
from clinrank.ingest.names import KEY_HINTS, Hint, hints_of, is_measure
from clinrank.ingest.recipe import ColumnRecipe
from clinrank.ingest.spec import ReadingSpec
from clinrank.ingest.text import as_strings, encode
from clinrank.ingest.typed import Typed
from clinrank.io.cells import Cells

_MOST_CLASSES = 100


class OutcomeRecipe(BaseModel):
    """How to find a fitted job's outcome in another table. It holds no rare label."""

    name: str
    task: Task
    time: str | None = None
    entry: str | None = None
    # The recipes of the target, the time and the entry.
    columns: dict[str, ColumnRecipe]
    labels: tuple[str, ...] = ()
    ordered: bool = False
    # The class of each label, and that of any other label that gives an answer.
    classes: dict[str, int] = {}
    rest: int | None = None
    # The columns that tell the patient.
    patient: list[str] = []


@dataclass(frozen=True, eq=False)
class Resolved:
    """An outcome whose classes are only numbered, as what may be shown depends on the patients."""

    outcome: Outcome
    # The rows of the cells that have an outcome.
    rows: Ints
    typed: Typed
    remarks: Remarks
    # None for a quantity.
    target: Labelled | None = None
    classes: Classes | None = None


class Named(NamedTuple):
    outcome: Outcome
    summary: TargetSummary
    recipe: OutcomeRecipe
    # The input's rows of each of the target's own labels that may be shown.
    levels: dict[str, int] | None
    remarks: Remarks


def resolve_outcome(cells: Cells, spec: ReadingSpec, name: str) -> Resolved:
    """Return the outcome whose target has this name."""
    names = [column for column in (name, spec.time, spec.entry) if column is not None]
    typed, remarks = infer_types(cells, spec, names), Remarks()
    position = typed.position[name]
    if not typed.summary.present[position]:
        raise InputError("no_outcome", f"The target {name!r} has no values.")
    _refuse_identifier(typed, position, spec)
    time, entry = (_times(typed, column) for column in (spec.time, spec.entry))
    y, target, classes = typed.values[position], _labelled(typed, position, spec), None
    task = Task.SURVIVAL if spec.time else Task.CLASSIFICATION if target else Task.REGRESSION
    if target:
        declared, ordered = cells.codes.get(name, {}), name in cells.ordered
        target = replace(target, declared=declared, declared_ordered=ordered, time=time)
        target = replace(target, groups=_named_patients(cells, spec))
        classes = gather_classes(target, spec, remarks)
        place = {x: code for code, labels in enumerate(classes.members) for x in labels}
        y = classes_of(target.codes, [place.get(label) for label in target.labels])
    known = rows_with_outcome(y, time, entry, names, remarks)
    rows = np.flatnonzero(known)
    outcome = Outcome(name, task, y, time=time, entry=entry)
    outcome = outcome if known.all() else outcome.take(rows)
    if classes:
        numbered = tuple(map(str, range(len(classes.members))))
        outcome = replace(
            outcome, y=outcome.y.astype(np.int32), labels=numbered, ordered=classes.ordered
        )
    require_variation(outcome, "" if known.all() else " beside its blanks, which do not mean no")
    return Resolved(outcome, rows, typed, remarks, target, classes)


def classes_of(codes: Floats, lookup: list[int | None]) -> Floats:
    """Return each row's class from the index of its label, or NaN if it has none."""
    if lookup == list(range(len(lookup))):
        return codes
    return np.array([*lookup, None], np.float64)[np.nan_to_num(codes, nan=-1).astype(np.int64)]


def rows_with_outcome(
    y: Floats, time: Floats | None, entry: Floats | None, names: list[str], remarks: Remarks
) -> Bools:
    """Mark the rows that have an outcome and a possible time, and warn of the others."""
    known = ~np.isnan(sum((column for column in (time, entry) if column is not None), y))
    if lost := len(known) - np.count_nonzero(known):
        message = f"Dropped {counted(lost, 'row')} of {len(known):,} for having no outcome."
        remarks.warn("missing_outcome", message, names)
    if time is None:
        return known
    impossible = known & (time < 0 if entry is None else time <= entry)
    why = "a negative time" if entry is None else "a time that is not after its entry"
    if 2 * (count := np.count_nonzero(impossible)) > np.count_nonzero(known):
        raise InputError("unsuitable_target", f"Most rows have {why} in {names[1]!r}.")
    if count:
        remarks.warn("impossible_time", f"Dropped {counted(count, 'row')} with {why}.", names[1:])
    return known & ~impossible


def require_variation(outcome: Outcome, when: str = "") -> None:
    if outcome.task is Task.REGRESSION:
        varies = len(outcome.y) > 0 and np.ptp(outcome.y) > 0
    else:
        varies = np.count_nonzero(outcome.class_sizes) > 1
    if not varies:
        what = "value" if outcome.task is Task.REGRESSION else "class"
        detail = f"The target {outcome.name!r} has only one {what}{when}; ranking needs two."
        raise InputError("one_class", detail)


def name_outcome(
    resolved: Resolved,
    outcome: Outcome,
    rows: Ints,
    spec: ReadingSpec,
    found_entry: dict[str, ColumnRecipe],
    patient: list[str],
) -> Named:
    """Return the final outcome with its classes named, and what is said and stored of it.

    `outcome` is the resolved one with its patients, on these `rows` of the cells. `found_entry`
    holds the entry column if screening found one, and `patient` names the patient's columns.
    """
    name, remarks, target, classes = outcome.name, Remarks(), resolved.target, resolved.classes
    columns = resolved.typed.recipes_by_name() | found_entry
    entry = spec.entry or min(found_entry, default=None)
    summary = TargetSummary(name=name, task=outcome.task, entry=entry, strata=spec.strata)
    recipe = OutcomeRecipe(
        name=name, task=outcome.task, time=spec.time, entry=entry, columns=columns, patient=patient
    )
    if target is None or classes is None:
        return Named(outcome, summary, recipe, None, remarks)
    occurring = np.flatnonzero(outcome.class_sizes)
    members = [classes.members[code] for code in occurring]
    shown = public_labels(target, classes, rows, outcome.groups)
    public = class_names(members, shown)
    if len(occurring) < outcome.classes:
        outcome = replace(outcome, y=np.searchsorted(occurring, outcome.y).astype(np.int32))
    ordered = classes.ordered and len(members) > 2
    outcome = replace(outcome, labels=tuple(map(", ".join, public)), ordered=ordered)
    summary.classes = dict(zip(outcome.labels, outcome.class_sizes.tolist(), strict=True))
    summary.positive, summary.ordered = public[1] if len(public) == 2 else None, ordered
    if classes.guess:
        message = f"In {name!r}, {public[1][0]!r} was taken as the event: {classes.guess}."
        remarks.warn("positive_guessed", f"{message} `positive` sets it.", [name])
    if classes.competing:
        summary.competing = class_names([list(classes.competing)], shown)[0]
        message = (
            f"Rows with {listed(map(repr, summary.competing))} in {name!r} count as censored. The "
            "hazards are therefore cause-specific, and a risk from them is that of a patient who "
            "could have no other event."
        )
        remarks.warn("competing_events", message, [name])
    recipe.labels, recipe.ordered, recipe.rest = outcome.labels, ordered, classes.rest
    recipe.classes = {x: code for code, labels in enumerate(members) for x in labels if x in shown}
    as_labels = {"kind": Kind.CATEGORICAL, "levels": tuple(recipe.classes), "match": target.match}
    recipe.columns[name] = columns[name].but(**as_labels, heaps=())
    levels = {label: size for label, size in target.sizes.items() if label in shown}
    return Named(outcome, summary, recipe, levels, remarks)


def _named_patients(cells: Cells, spec: ReadingSpec) -> Ints | None:
    """Number the patients by a column that is named as theirs, for messages ahead of screening."""
    hints = hints_of(cells.frame.columns)
    named = spec.group_columns or sorted(x for x, hint in hints.items() if hint is Hint.PATIENT)
    return encode(as_strings(columns_of(cells, named)[named[-1]]))[1] if named else None


def _refuse_identifier(typed: Typed, position: int, spec: ReadingSpec) -> None:
    name, hint = typed.names[position], typed.hints.get(typed.names[position])
    present, low, high, whole = (figure[position] for figure in typed.summary)
    if position in typed.dates:
        detail = f"The target {name!r} holds dates. Derive an event or a duration from them."
        raise InputError("unsuitable_target", detail)
    distinct = typed.distinct.get(position, 0)
    unique = distinct > min(_MOST_CLASSES, max(present / 2, 2))
    serial = whole and present >= FEW_CLASSES and high - low + 1 == present and not is_measure(name)
    if whole and (hint in KEY_HINTS or (serial and spec.task is not Task.REGRESSION)):
        values = typed.values[position]
        distinct = len(np.unique(values[~np.isnan(values)]))
        enough = (
            MIN_PATIENTS if hint in (Hint.PATIENT, Hint.PERSONAL) else max(FEW_CLASSES, present / 2)
        )
        unique |= distinct >= (enough if hint in KEY_HINTS else present)
    if unique:
        detail = (
            f"The target {name!r} looks like an identifier or free text, not an outcome: "
            "too few rows share each value."
        )
        raise InputError("identifier_target", detail)


def _times(typed: Typed, name: str | None) -> Floats | None:
    if name is None:
        return None
    position = typed.position[name]
    if position in {*typed.distinct, *typed.dates} or not typed.summary.present[position]:
        detail = f"The time {name!r} must hold numbers, such as days; not dates or text."
        raise InputError("unsuitable_target", detail)
    return typed.values[position]


def _labelled(typed: Typed, position: int, spec: ReadingSpec) -> Labelled | None:
    """Return the target as labels, or None if it is a quantity."""
    name, values, recipe = typed.names[position], typed.values[position], typed.recipes[position]
    if recipe.levels and spec.task is Task.REGRESSION:
        raise InputError(
            "unsuitable_target", f"Regression needs numbers, and {name!r} holds labels."
        )
    if recipe.levels:
        return Labelled(name, list(recipe.levels), values, recipe.match)
    if spec.task is Task.REGRESSION:
        return None
    present, low, high, whole = (figure[position] for figure in typed.summary)
    two_sides = bool(spec.positive or spec.negative)
    asked = two_sides or bool(spec.task or spec.time or spec.class_order)
    # Ten patients' ten different stays are no classes.
    most = min(_MOST_CLASSES if asked else FEW_CLASSES * whole, present // 2)
    most = np.inf if two_sides else max(most, 2)
    if whole and low == 0 and high == 1:
        return Labelled(name, ["0", "1"], values, "number")
    numbers = np.unique(values[:1000])
    if len(numbers) <= most + 1:
        numbers = np.unique(values)
    if len(numbers := numbers[~np.isnan(numbers)]) > most:
        if asked:
            detail = f"The target {name!r} has too many values for classes. Set `task`."
            raise InputError("unsuitable_target", detail)
        return None
    codes = np.where(np.isnan(values), np.nan, np.searchsorted(numbers, values))
    target = Labelled(name, list(map(number_label, numbers.tolist())), codes, "number")
    return None if not asked and _is_count(target) else target


def _is_count(target: Labelled) -> bool:
    """Tell whether ordered numbers thin out into values too rare to be classes."""
    sizes = np.array(list(target.sizes.values()))
    thin = len(sizes) > 4 and 2 < int(np.count_nonzero(sizes >= MIN_PATIENTS)) < len(sizes)
    return (
        thin
        and not non_answers(target.labels)
        and bool(order_of_numbers(target.name, target.sizes))
    )
