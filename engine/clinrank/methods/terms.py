"""A table as the terms of a model: their matrix, their cost, and which of them may be shown."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from typing import Any

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code, public_levels
from clinrank.core.sampling import content_order
from clinrank.core.table import Table, shared
from clinrank.methods.scores import Scores
from clinrank.stats.adjustment import conditioning
from clinrank.stats.design import Encoding

_THIN = 300


@shared
def encoding(table: Table, every_level: bool) -> Encoding:
    """Return the table's own encoding."""
    return Encoding.fit(table.values, table.level_counts, every_level)


@shared
def design(table: Table, every_level: bool) -> Floats:
    """Return the table's (terms, rows) matrix, which the caller must not change."""
    return encoding(table, every_level).matrix(table.values)


def covariates_and_strata(outcome: Outcome) -> tuple[Table, Ints | None]:
    """Return the covariates that enter a model as terms, and the strata that it conditions on.

    A covariate with many levels, such as the hospital, is among the strata.
    """
    table = outcome.covariates or Table((), np.empty((0, len(outcome.y))))
    strata, conditioned = conditioning(table.values, table.categorical, outcome.strata)
    return table.select(np.flatnonzero(~conditioned)), strata


def in_content_order(table: Table, outcome: Outcome) -> tuple[Table, Outcome]:
    """Sort the rows by content, so that a fit rounds alike whatever the file's row order."""
    rows = content_order(table, outcome)
    return table.take(rows), outcome.take(rows)


def most_terms(table: Table) -> Ints:
    """Return at most how many terms each column has, for estimates of cost."""
    return np.maximum(table.level_counts - 1, 1)


def term_count(table: Table, outcome: Outcome) -> int:
    """Return at most how many terms the model has, for estimates of cost."""
    return int(1 + most_terms(table).sum() + most_terms(covariates_and_strata(outcome)[0]).sum())


def serial_if_thin(method: Callable[..., Scores]) -> Callable[..., Scores]:
    """Keep BLAS on one thread for few terms or rows, where threads slow its small products."""

    @wraps(method)
    def scored(table: Table, outcome: Outcome, **extras: Any) -> Scores:
        thin = min(term_count(table, outcome), table.rows) < _THIN
        with threads.serial_blas() if thin else nullcontext():
            return method(table, outcome, **extras)

    return scored


def gram_cost(rows: int, terms: int) -> float:
    """Return the cost of encoding the terms and multiplying them along the shorter side."""
    return rows * terms * (3 + min(rows, terms) / 40)


def term_labels(
    table: Table, outcome: Outcome, terms: Ints, *, every_level: bool
) -> list[dict[str, str | None]]:
    """Return the `column` and `level` of these terms, with rare levels left unnamed."""
    fitted = encoding(table, every_level)
    columns = fitted.source[terms]
    levels = {j: public_levels(table, outcome, j) for j in set(columns) if table.categorical[j]}
    return [
        {"column": table.names[j], "level": levels[j][level] if j in levels else None}
        for j, level in zip(columns, fitted.level[terms], strict=True)
    ]


def few_carriers(values: Floats, outcome: Outcome) -> bool:
    """Say whether so few patients differ from the rest that an effect would give them away."""
    present = values[~np.isnan(values)]
    differs = np.where(np.isnan(values), np.nan, values != np.median(present))
    return bool(patients_by_code(differs, 2, outcome)[1] < MIN_PATIENTS)


def public_terms(table: Table, outcome: Outcome, terms: Ints, *, every_level: bool) -> Ints:
    """Return these terms of the table's encoding, less those of a rare flag or level."""
    fitted = encoding(table, every_level)

    def is_rare(term: int) -> bool:
        values, level = table.column(fitted.source[term]), fitted.level[term]
        indicator = np.where(np.isnan(values), np.nan, values == level)
        return few_carriers(values if level < 0 else indicator, outcome)

    return np.array([term for term in terms if not is_rare(term)], np.int64)
