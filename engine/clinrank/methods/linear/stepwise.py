"""Forward and backward selection by least squares, as in R's `regsubsets`."""

import numpy as np

from clinrank.core import progress
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome
from clinrank.core.schema import Notice
from clinrank.core.table import Table
from clinrank.methods.linear.predictors import least_squares
from clinrank.methods.linear.subsets import (
    Growth,
    backward_order,
    forward_search,
    grown,
    steady_least_squares,
)
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores
from clinrank.methods.terms import gram_cost, term_count

_ORDERS_EVERY_COLUMN_UP_TO = 100
_FEWEST_STEPS = 20
_STEP_OVERHEAD = 60_000


def _forward_steps(width: int) -> int:
    return width if width <= _ORDERS_EVERY_COLUMN_UP_TO else _FEWEST_STEPS


def _forward_cost(table: Table, outcome: Outcome, options: None) -> float:
    terms = term_count(table, outcome)
    step = _STEP_OVERHEAD + terms * (30 + min(terms, table.rows) / 3)
    return gram_cost(table.rows, terms) + (5 + _forward_steps(table.width)) * step


def _backward_cost(table: Table, outcome: Outcome, options: None) -> float:
    terms = term_count(table, outcome)
    steps = min(terms, table.rows)
    step = 2 * _STEP_OVERHEAD + steps * (steps + terms / 3)
    return gram_cost(table.rows, terms) + (5 + steps) * step


@ranker(
    name="forward",
    targets=CLASSES_OR_CONTINUOUS,
    cost=_forward_cost,
    gaps="filled",
    instead="'lasso'",
    adjusts=True,
)
def forward(table: Table, outcome: Outcome, wanted: int) -> Scores:
    """Adds the column that most improves a least-squares fit; scored by the R² that it adds."""
    steps = max(wanted, _forward_steps(table.width))
    return _scores(forward_search(least_squares(table, outcome), steps), table, outcome, [])


@ranker(
    name="backward",
    targets=CLASSES_OR_CONTINUOUS,
    cost=_backward_cost,
    gaps="filled",
    instead="'forward'",
    adjusts=True,
)
def backward(table: Table, outcome: Outcome) -> Scores:
    """Drops the column that a least-squares fit misses least; scored by the R² lost with it."""
    predictors = start = steady_least_squares(table, outcome)
    warnings = []
    if len(predictors.terms) >= predictors.rows:
        with progress.listening(None):
            reached = forward_search(
                predictors, table.width, (predictors.rows - predictors.fixed) / 2
            )
        start = predictors.keeping(predictors.terms_of(np.isin(range(table.width), reached.order)))
        message = (
            "There are too few rows to fit every column at once, so 'backward' started from the "
            f"first {len(reached.order)} that forward selection takes."
        )
        warnings.append(Notice(code="backward_from_forward", message=message))
    return _scores(grown(predictors, backward_order(start)), table, outcome, warnings)


def _scores(growth: Growth, table: Table, outcome: Outcome, warnings: list[Notice]) -> Scores:
    """Order the columns as they were added, and then the rest by what each would add next."""
    path, (value, criterion) = growth.path(), growth.candidates()
    value[growth.order] = -np.diff(path.unexplained) + 0.0
    value[growth.model.sizes == 0] = np.nan
    priority = np.where(np.isfinite(criterion), -criterion, -1e3)
    priority[growth.order] = 1e3 + np.arange(len(growth.order), 0, -1)
    return Scores(
        value,
        priority=np.where(np.isnan(value), np.nan, priority),
        subset=path.best,
        warnings=warnings,
        details=lambda selected: path.details(table, outcome),
    )
