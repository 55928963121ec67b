"""Recursive feature elimination, from "Gene selection for cancer classification using support
vector machines", with ridge regression as the model."""

import numpy as np
from pydantic import Field

from clinrank.core import progress
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome, Target
from clinrank.core.schema import Spec
from clinrank.core.table import Table
from clinrank.methods.linear.predictors import regression
from clinrank.methods.linear.ridge import Ridge, factoring_cost
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores, order_of_tiers, tiers_of
from clinrank.methods.terms import gram_cost, serial_if_thin, term_count

_ONE_AT_A_TIME = 100
_SHARE_DROPPED = 0.2
_TOLERANCE = 1e-6
# Only the ridge holds the coefficients of two copies equal, so rounding parts them this far.
_TIE = 1e-6


class RfeOptions(Spec):
    ridge: float = Field(1.0, ge=1e-3, le=1e6)
    """The penalty on the standardised coefficients: 1 / C in scikit-learn's terms."""


def _dropped_at_once(left: int) -> int:
    return max(1, min(int(left * _SHARE_DROPPED), left - _ONE_AT_A_TIME))


def _cost(table: Table, outcome: Outcome, options: RfeOptions) -> float:
    terms, responses = term_count(table, outcome), max(outcome.classes - 1, 1)
    rows = table.rows if outcome.classes else min(table.rows, terms)
    total, left = gram_cost(table.rows, terms), table.width
    while left:
        used = terms * left // table.width
        size = min(used, rows) * responses
        total += 2e5 + gram_cost(rows, used) + rows * (40 * responses + size)
        total += factoring_cost(size, terms * table.rows)
        left -= _dropped_at_once(left)
    return total


@ranker(
    name="rfe",
    targets=CLASSES_OR_CONTINUOUS,
    cost=_cost,
    gaps="filled",
    instead="'lasso' or 'forward'",
    adjusts=True,
    cannot_stratify={Target.MULTICLASS},
)
@serial_if_thin
def rfe(table: Table, outcome: Outcome, options: RfeOptions) -> Scores:
    """Refits a ridge model and drops its smallest standardised coefficient until none is left;
    scored by the size of that coefficient."""
    predictors = everything = regression(table, outcome).orthonormal()
    value, priority = np.full((2, table.width), np.nan)
    subset, lowest = np.zeros(table.width, np.bool_), np.inf
    start = None
    while True:
        fitted = Ridge.of(predictors, options.ridge, start, _TOLERANCE)
        present = predictors.sizes > 0
        left = np.flatnonzero(present)
        bic_penalty = everything.bic_penalty(len(left), predictors.sizes.sum())
        criterion = predictors.deviance(fitted.log_likelihood) + float(bic_penalty)
        if criterion <= lowest:
            subset, lowest = present.copy(), criterion
        if not len(left):
            return Scores(value, priority=priority, subset=subset)
        # The root mean square, or many levels would outweigh a real effect.
        size = predictors.norms(fitted.coefficients)[left] / np.sqrt(predictors.sizes[left])
        weakest = order_of_tiers(tiers_of(size, _TIE))[::-1][: _dropped_at_once(len(left))]
        value[left[weakest]] = size[weakest]
        priority[left[weakest]] = np.arange(len(weakest)) - len(left)
        present[left[weakest]] = False
        kept = predictors.terms_of(present)
        start, predictors = fitted.coefficients[kept], predictors.keeping(kept)
        progress.advance(1 - len(left) / table.width)
