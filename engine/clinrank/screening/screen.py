"""Decides which columns are ranked, and which rows belong together."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Bools, Floats
from clinrank.core.outcome import Outcome
from clinrank.core.vocabulary import fold
from clinrank.core.warnings import Remarks, Topic, counted
from clinrank.ingest.naming import never_zero
from clinrank.ingest.reading.cells import Cells
from clinrank.ingest.spec import ReadingSpec
from clinrank.ingest.typed import Typed
from clinrank.screening.finding import Finding
from clinrank.screening.identifiers import MIXED, find_identifiers
from clinrank.screening.leakage import LeakSearch
from clinrank.screening.linking import find_copies, link_rows
from clinrank.screening.patients import find_fixed_trait, find_patient_column

EMPTY = Finding("empty", "It has no values.")
CONSTANT = Finding("constant", "It has only one value.")
_TICKS = Finding("constant", "It has only ticks and gaps. If a gap means no, fill that in.")
_PATIENT = Finding("identifier", "It tells which rows belong to one patient.")

_SUSPECT = Topic(
    "leakage",
    "Ranked, but so close to the outcome that it may follow from it",
    "Check that each is known before the outcome is, and `exclude` it if not.",
)
_INCLUDED_LEAK = Topic(
    "leakage", "Ranked because the spec asks for it, although it gives the outcome away"
)
_UNUSABLE = Topic(
    "unusable_column", "Set aside as it is written, but may be worth mending", "See `set_aside`."
)
_ZEROS = Topic(
    "possible_zero_code",
    "Zeros that this measurement cannot take were kept",
    "If they mean missing, name 0 for the column in `missing_values`.",
)


class Screened(NamedTuple):
    ranked: Bools
    set_aside: dict[int, Finding]
    # The same number for rows of one patient; None if nothing links any rows.
    linked: Floats | None
    patient_column: str | None
    duplicates: int


def screen(
    typed: Typed,
    cells: Cells,
    outcome: Outcome | None,
    spec: ReadingSpec,
    not_features: Collection[str],
    remarks: Remarks,
) -> Screened:
    candidates = ~typed.mask([typed.position[name] for name in not_features])
    protected = typed.mask(
        [typed.position[n] for n in spec.protected_columns() if n in typed.position]
    )
    identifiers = find_identifiers(typed)
    found = _uninformative(typed, spec.max_missing)
    found |= {p: finding for p, finding in identifiers.items() if found.get(p) is not EMPTY}
    informative = ~typed.mask(found)

    keys = [p for p, finding in identifiers.items() if finding.reason in ("identifier", "name")]
    patient = (
        typed.position[spec.group] if spec.group else find_patient_column(typed, keys, informative)
    )
    if patient is not None:
        keys.append(patient)
        found.setdefault(patient, _PATIENT)
    else:
        patient = find_fixed_trait(typed, informative)

    if outcome is not None:
        valued = ~typed.mask([*identifiers, *keys])
        search = LeakSearch(typed, outcome, valued & (typed.summary.low < typed.summary.high))
        leaks = {p: finding for p, finding in search.single().items() if candidates[p]}
        certain = typed.mask([position for position, finding in leaks.items() if finding.certain])
        leaks |= search.joint(candidates & search.valued & ~certain & ~typed.mask(found))
        found |= {position: finding for position, finding in leaks.items() if finding.certain}
    ranked = candidates & (protected | ~typed.mask(found))
    set_aside = {p: finding for p, finding in found.items() if candidates[p] and not ranked[p]}

    remarks.forget(
        {typed.names[p] for p in set_aside if set_aside[p] is not EMPTY}
        | {*spec.exclude, spec.group or ""}
    )
    for position, finding in set_aside.items():
        if finding in (MIXED, _TICKS):
            remarks.about(typed.names[position], _UNUSABLE)
    _warn_of_zeros(typed, ranked, remarks)
    if outcome is not None:
        _warn_of_leaks(typed, leaks, ranked, remarks)
    copies, duplicates = find_copies(typed, outcome, keys, not spec.group, remarks)
    name = None if patient is None else typed.names[patient]
    return Screened(ranked, set_aside, link_rows(typed, patient, copies, cells), name, duplicates)


def _uninformative(typed: Typed, max_missing: float | None) -> dict[int, Finding]:
    present, low, high, _ = typed.summary
    found = {}
    if max_missing is not None:
        missing = (typed.rows - present) / typed.rows
        for position in np.flatnonzero(missing > max_missing).tolist():
            detail = f"It is empty in {missing[position]:.0%} of the rows, above `max_missing`."
            found[position] = Finding("too_many_missing", detail)
    for position in np.flatnonzero(low == high).tolist():
        levels = typed.recipes[position].levels
        tick = fold(levels[0]) in ("x", "y", "yes", "true", "checked") if levels else False
        found[position] = _TICKS if tick and present[position] < typed.rows else CONSTANT
    return found | dict.fromkeys(np.flatnonzero(present == 0).tolist(), EMPTY)


def _warn_of_zeros(typed: Typed, ranked: Bools, remarks: Remarks) -> None:
    positions = np.flatnonzero(ranked & (typed.summary.low == 0) & (typed.summary.high > 10))
    for name in never_zero([typed.names[position] for position in positions.tolist()]):
        if (position := typed.position[name]) not in typed.distinct:
            column = typed.values[position]
            if column[column > 0].min() > np.median(column[column > 0]) / 4:
                remarks.about(name, _ZEROS, counted(np.count_nonzero(column == 0), "row"))


def _warn_of_leaks(
    typed: Typed, leaks: dict[int, Finding], ranked: Bools, remarks: Remarks
) -> None:
    for position, finding in leaks.items():
        if ranked[position] and finding.certain:
            remarks.about(typed.names[position], _INCLUDED_LEAK)
        elif ranked[position]:
            remarks.about(typed.names[position], _SUSPECT, finding.detail)
