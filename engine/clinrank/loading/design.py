"""Gives the outcome its study's design: the rows used, the patients, the strata and covariates."""

from dataclasses import replace

import numpy as np

from clinrank.core.arrays import Ints
from clinrank.core.errors import InputError
from clinrank.core.outcome import Outcome
from clinrank.core.warnings import Remarks, counted, listed
from clinrank.ingest.covariates import with_sites_as_categories
from clinrank.ingest.preparation import Preparation
from clinrank.ingest.spec import ReadingSpec
from clinrank.ingest.target import require_variation
from clinrank.ingest.typed import Typed


def complete_rows(
    typed: Typed, features: list[str], outcome: Outcome | None, spec: ReadingSpec, remarks: Remarks
) -> Ints:
    """Return the rows that have every value that the spec needs, and warn of the others."""
    # A missing covariate is filled only on request, as any fill leaves some confounding in.
    names = [*spec.adjust_for] if spec.missing in ("available", "drop_rows") else []
    names += [spec.strata or "", *(features if spec.missing == "drop_rows" else ())]
    present = {x: typed.summary.present[typed.position[x]] for x in names if x in typed.position}
    lacking = sorted((x for x in present if present[x] < typed.rows), key=lambda x: (present[x], x))
    complete = np.ones(typed.rows, np.bool_)
    for name in lacking:
        complete &= ~np.isnan(typed.values[typed.position[name]])
    if not complete.any():
        detail = (
            f"No row is complete; {listed(map(repr, lacking[:3]))} lack the most values. "
            "Set `max_missing`, or another `missing`."
        )
        raise InputError("no_complete_rows", detail)
    if lacking:
        dropped = counted(typed.rows - np.count_nonzero(complete), "row")
        why = f"for lacking a value of {listed(map(repr, lacking))}"
        why = "as incomplete" if spec.missing == "drop_rows" else why
        remarks.warn("incomplete_rows", f"Dropped {dropped} of {typed.rows:,} {why}.")
    if outcome is not None and outcome.entry is not None and outcome.time is not None:
        if empty := np.count_nonzero(complete & ~(outcome.entry < outcome.time)):
            message = f"Dropped {counted(empty, 'row')} with a time that is not after its entry."
            remarks.warn("impossible_time", message)
        complete &= outcome.entry < outcome.time
    return np.flatnonzero(complete)


def narrowed(outcome: Outcome, rows: Ints) -> Outcome:
    """Return the outcome on the complete rows, or refuse it if it no longer varies."""
    outcome = outcome.take(rows)
    require_variation(outcome, " in the complete rows")
    return outcome


def renumbered(groups: Ints | None, rows: Ints) -> Ints | None:
    """Return the patients of these rows numbered from 0, or None if none has two of the rows."""
    if groups is None:
        return None
    patients, numbers = np.unique(groups[rows], return_inverse=True)
    return numbers if len(patients) < len(rows) else None


def with_strata(typed: Typed, outcome: Outcome, spec: ReadingSpec) -> Outcome:
    """Return the outcome with its strata. Rows without one share the last until dropped."""
    if not spec.strata:
        return outcome
    found, strata = np.unique(typed.values[typed.position[spec.strata]], return_inverse=True)
    if len(found) == typed.rows:
        detail = (
            f"No two rows share a value of {spec.strata!r}, so `strata` leaves none to compare."
        )
        raise InputError("invalid_spec", detail)
    return replace(outcome, strata=strata)


def with_covariates(
    typed: Typed, features: list[str], outcome: Outcome, spec: ReadingSpec, remarks: Remarks
) -> tuple[Typed, Outcome]:
    """Return the table with numbered sites as categories, and the outcome with its covariates."""
    if not spec.adjust_for:
        return typed, outcome
    typed, covariates = with_sites_as_categories(typed, spec.adjust_for, features, outcome, remarks)
    if np.isnan(covariates.values).all(axis=1).any():
        raise InputError("no_complete_rows", "A column under `adjust_for` has no values.")
    filled = Preparation.fit(covariates, spec.missing, pool=False).apply(covariates)
    return typed, replace(outcome, covariates=filled)
