"""Brings together what an export spreads over a patient's rows, as REDCap's does.

REDCap writes one row for each event or repeat of a form, and fills each row with that event's
forms alone. It also writes 0 for every checkbox of a form that nobody opened.
"""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from clinrank.core.arrays import Bools, Ints
from clinrank.core.warnings import counted, listed
from clinrank.ingest.finding import Finding
from clinrank.ingest.names import Hint, hints_of
from clinrank.ingest.spec import ReadingSpec
from clinrank.io.cells import Cells

# REDCap's own names, as a raw export and a labelled one write them.
_ROW_KIND = re.compile(r"(redcap_)?(event[ _]name|repeat[ _]instrument|repeat[ _]instance)", re.I)
_CHECKBOX = re.compile(r".+(___\w+|\(choice=.*\))")
_FORM_STATUS = re.compile(r".+_complete|Complete\?(\.\d+)?")
_FIRST_EVENT = "(?i)baseline|screening|enrol|pre.?op|admission"
_UNTICKED, _UNFINISHED = ["0", "0.0", "Unchecked"], ["0", "0.0", "Incomplete"]

_REPEATED = Finding(
    "other_rows",
    "It has several values for a patient, on rows that have no outcome. Give those rows as a "
    "table of `events`, which summarises the values known at the time of prediction.",
)
_LATER = Finding(
    "other_rows",
    "Its values are on rows after those with the outcome, so they may follow from it. To use "
    "those known in time, give them as a table of `events`.",
)
_UNMATCHED = Finding("other_rows", "It has values only for patients who have no outcome.")
_BOOKKEEPING = Finding("identifier", "It tells which event or repeat a row belongs to.")


def reshape(cells: Cells, spec: ReadingSpec | None) -> tuple[Cells, dict[str, Finding]]:
    """Return the cells with each patient's values on the rows that need them, and the columns
    that could not be brought there. Every row stays. A new table to score has no `spec`."""
    cells = _blank_unfilled_forms(cells)
    frame = cells.frame
    kinds = list(filter(_ROW_KIND.fullmatch, frame.columns))
    if spec is None and kinds:
        patient = _patients(frame, spec, kinds)
        partial = [c for c in frame if c.name not in kinds and not _filled(c).all()]
        return _carry(cells, patient, [c for c in partial if _is_single(c, patient)]), {}
    if spec is None or spec.target not in frame.columns:
        return cells, {}
    scored = _filled(frame[spec.target])
    if scored.all() or not scored.any():
        return cells, {}

    # A quick look rules out most columns. A stray entry on an outcome's row does not.
    probe = frame[np.flatnonzero(scored)[:: max(scored.sum() // 200, 1)]].fill_nan(None)
    sparse = [n for n, k in zip(frame.columns, probe.count().row(0), strict=True) if k <= 10]
    filled = {name: _filled(frame[name]) for name in sparse}
    elsewhere = [n for n, rows in filled.items() if (rows & scored).sum() < 0.02 * rows.sum()]
    if not elsewhere:
        return cells, {}

    patient = _patients(frame, spec, kinds)
    outcome_row = _first_rows(scored, patient)
    baseline = _baseline_rows(frame, kinds)
    found, earlier = {}, []
    for name in elsewhere:
        rows = np.flatnonzero(filled[name] & ~scored & (outcome_row >= 0))
        if name in kinds:
            found[name] = _BOOKKEEPING
        elif not len(rows):
            found[name] = _UNMATCHED
        elif not _is_single(frame[name], patient):
            found[name] = _REPEATED
        elif np.mean(rows < outcome_row[rows]) > 0.9 or baseline[rows].all():
            earlier.append(frame[name])
        else:
            found[name] = _LATER
    return _carry(cells, patient, earlier), found


def _filled(column: pl.Series) -> Bools:
    return (column.fill_nan(None) if column.dtype.is_float() else column).is_not_null().to_numpy()


def _patients(frame: pl.DataFrame, spec: ReadingSpec | None, kinds: list[str]) -> Ints:
    """Return a number for each row's patient. A row without a key is a patient of its own."""
    hints = hints_of(frame.columns)
    named = [n for hint in (Hint.PATIENT, Hint.RECORD) for n in hints if hints[n] is hint]
    if kinds:  # REDCap's first column is the record's key, whatever it is called.
        named += [name for name in frame.columns if name not in kinds]
    keys = [frame[name] for name in (spec and spec.group_columns) or named[:1]]
    own = np.arange(frame.height)
    if not keys:
        return own
    ranks = pl.DataFrame(keys).to_struct().rank("dense").to_numpy() + frame.height - 1
    return np.where(np.all([_filled(key) for key in keys], axis=0), ranks, own)


def _first_rows(chosen: Bools, patient: Ints) -> Ints:
    """Return, for each row, its patient's first chosen row, or -1 if there is none."""
    first = np.full(patient.max() + 1, -1)
    patients, places = np.unique(patient[chosen], return_index=True)
    first[patients] = np.flatnonzero(chosen)[places]
    return first[patient]


def _is_single(column: pl.Series, patient: Ints) -> bool:
    """Tell whether no patient has two different values."""
    filled = _filled(column)
    return column.filter(filled).equals(column.gather(_first_rows(filled, patient)[filled]))


def _baseline_rows(frame: pl.DataFrame, kinds: list[str]) -> Bools:
    """Return the rows of an event that is named as the first, wherever they stand in the file."""
    events = [frame[name].cast(pl.String) for name in kinds if "event" in name.lower()]
    if not events:
        return np.zeros(frame.height, bool)
    return events[0].str.contains(_FIRST_EVENT).fill_null(False).to_numpy()


def _carry(cells: Cells, patient: Ints, columns: list[pl.Series]) -> Cells:
    """Return the cells with each patient's one value of these columns on all of their rows."""
    if not columns:
        return cells
    sources = (pl.Series(_first_rows(_filled(c), patient)).replace(-1, None) for c in columns)
    frame = cells.frame.with_columns(map(pl.Series.gather, columns, sources))
    names = sorted(column.name for column in columns)
    message = (
        f"Each patient's one value of {listed(map(repr, names))} was copied to all their rows."
    )
    return replace(cells, frame=frame).noted("carried_values", message, names)


def _blank_unfilled_forms(cells: Cells) -> Cells:
    """Return the cells with the checkboxes of each form that was never filled in made missing."""
    frame, names = cells.frame, cells.frame.columns
    if not any(map(_CHECKBOX.fullmatch, names)):
        return cells
    # A form's fields come before its status, which a labelled export repeats under one name.
    ends = [at for at, name in enumerate(names) if _FORM_STATUS.fullmatch(name)]
    for start, end in zip([-1, *ends], ends, strict=False):
        fields = frame[:, start + 1 : end]
        boxes = [field for field in fields if _CHECKBOX.fullmatch(field.name)]
        if not boxes:
            continue
        ticked = np.any([_filled(box) & ~_among(box, _UNTICKED) for box in boxes], axis=0)
        unfinished = _among(frame[:, end], _UNFINISHED)
        unfilled = unfinished & ~ticked
        # A field that is mostly empty in such rows belongs to the form, and its value shows work.
        own = [f for f in map(_filled, fields) if 2 * f[unfilled].sum() < unfilled.sum()]
        own = [filled for filled in own if 2 * filled[ticked].sum() > ticked.sum()]
        unfilled &= ~np.any(own, axis=0)
        # Many studies leave the status at 0 however much they fill in, so that it tells nothing.
        if unfilled.any() and (own or 2 * unfinished[ticked].sum() <= ticked.sum()):
            blanks = np.flatnonzero(unfilled)
            frame = frame.with_columns(box.clone().scatter(blanks, None) for box in boxes)
            message = (
                f"The form that ends with {names[end]!r} was never filled in for "
                f"{counted(len(blanks), 'row')}, so its checkboxes are missing there."
            )
            boxed = [box.name for box in boxes]
            cells = replace(cells, frame=frame).noted("unfilled_form", message, boxed)
    return cells


def _among(column: pl.Series, spellings: list[str]) -> Bools:
    return column.cast(pl.String).is_in(spellings).fill_null(False).to_numpy()
