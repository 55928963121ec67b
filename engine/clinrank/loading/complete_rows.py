"""Drops the rows that have a gap, for `missing: drop_rows` or in a covariate."""

from dataclasses import replace

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.outcome import Outcome
from clinrank.core.warnings import Remarks, counted, listed
from clinrank.ingest.codes import count_codes, pack, recode
from clinrank.ingest.spec import ReadingSpec
from clinrank.ingest.summary import summarise
from clinrank.ingest.target import require_variation
from clinrank.ingest.typed import Typed
from clinrank.screening.finding import Finding
from clinrank.screening.screen import Screened

_CONSTANT_WHEN_COMPLETE = Finding("constant", "It has only one value in the complete rows.")


def complete_rows(typed: Typed, positions: list[int]) -> Ints:
    complete = np.ones(typed.rows, np.bool_)
    gappy = [position for position in positions if typed.summary.present[position] < typed.rows]
    for position in gappy:
        complete &= ~np.isnan(typed.values[position])
    if not complete.any():
        worst = [typed.names[p] for p in sorted(gappy, key=typed.summary.present.__getitem__)[:3]]
        detail = (
            f"No row is complete; {listed(map(repr, worst))} have the most gaps. "
            "Set `max_missing`, or another `missing`."
        )
        raise InputError("no_complete_rows", detail)
    return np.flatnonzero(complete)


def keep_rows(
    typed: Typed,
    screened: Screened,
    outcome: Outcome | None,
    rows: Ints,
    spec: ReadingSpec,
    remarks: Remarks,
) -> tuple[Screened, Outcome | None]:
    """Narrow `typed` in place, and drop the levels, classes and columns that only others had."""
    why = "as incomplete" if spec.missing == "drop_rows" else "for lacking a covariate"
    message = f"Dropped {counted(typed.rows - len(rows), 'row')} of {typed.rows:,} {why}."
    remarks.warn("incomplete_rows", message)
    typed.values = pack(typed.values, rows=rows)
    for position in typed.distinct.keys() - typed.opaque:
        recipe = typed.recipes[position]
        levels = _prune(typed.values[position], recipe.levels)
        typed.recipes[position], typed.distinct[position] = recipe.but(levels=levels), len(levels)
    typed.summary = summarise(typed.values)
    protected = set(spec.protected_columns())
    constant = screened.ranked & (typed.summary.low == typed.summary.high)
    for position in np.flatnonzero(constant).tolist():
        if typed.names[position] not in protected:
            screened.ranked[position] = False
            screened.set_aside[position] = _CONSTANT_WHEN_COMPLETE
    if outcome is not None:
        outcome = outcome.take(rows)
        require_variation(outcome, " in the complete rows")
        if outcome.classes > 2:
            y = outcome.y.astype(np.float64)
            labels = _prune(y, outcome.labels)
            outcome = replace(outcome, y=y.astype(np.int32), labels=labels)
    linked = None if screened.linked is None else screened.linked[rows]
    return screened._replace(linked=linked), outcome


def _prune(codes: Floats, levels: tuple[str, ...]) -> tuple[str, ...]:
    """The levels that occur, with `codes` renumbered in place."""
    used = count_codes(codes, len(levels)) > 0
    recode(codes, np.cumsum(used) - 1.0)
    return tuple(level for level, occurs in zip(levels, used, strict=True) if occurs)
