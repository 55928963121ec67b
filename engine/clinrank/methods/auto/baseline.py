"""The null model: what the covariates and strata alone expect of each row's outcome.

Every kind of outcome is cast as binomial counts, so that one tail formula serves them all.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome, Target
from clinrank.stats import glm
from clinrank.stats.adjustment import (
    Adjustment,
    adjustment,
    orthonormal_basis,
    residualise,
    standardised,
)
from clinrank.stats.families import family_for
from clinrank.stats.tails import risk_bands

# On standardised terms, this keeps a risk away from 0 or 1 when a term separates the classes.
_RIDGE = 0.25
# The residuals are cleared of the terms afterwards, which is one more Newton step.
_TOLERANCE = 1e-2
# A Poisson count is a binomial one with many trials at a tiny risk.
_TINY_RISK = 1e-7
# A quantity's residuals are winsorised at this many standard deviations.
_FURTHEST_RESIDUAL = 3.2
# A noisy estimate may lower a row's variance by at most this share of the model's.
_MOST_SHRINKAGE = 0.3


@dataclass(frozen=True, eq=False)
class Baseline:
    """The null model of one response. Each row is a binomial count of `trials` at its `risk`."""

    # Observed less expected, times the sample weight, and orthogonal to `basis` and the strata.
    residual: Floats
    trials: Floats
    risk: Floats
    # Each count's variance. It is the binomial one, but for corrections that only change its scale.
    weight: Floats
    # The covariates' terms as (terms, rows), orthonormal under `weight`. Without strata, they
    # include the intercept; with strata, they are centred within each.
    basis: Floats
    strata: Ints | None
    # How many times the model's variance the residuals have, and at least 1.
    dispersion: float
    sample_weight: Floats
    patients: Ints | None

    @cached_property
    def bands(self) -> Ints:
        return risk_bands(self.risk)

    @cached_property
    def row_statistics(self) -> Floats:
        """What a test sums over each bin, as (rows, statistics).

        In order: the residual, the weight, the weighted basis, and then the trials and the
        expected events in each band of risk.
        """
        trials = self.trials * (self.bands == np.arange(self.bands.max() + 1)[:, None])
        parts = self.residual, self.weight, self.basis * self.weight, trials, trials * self.risk
        return np.ascontiguousarray(np.vstack(parts).T)

    @cached_property
    def totals(self) -> Floats:
        """The sums of `row_statistics` over all rows."""
        return self.row_statistics.sum(axis=0)

    @cached_property
    def largest_residual(self) -> float:
        return float(np.abs(self.residual).max())

    @cached_property
    def intraclass_correlation(self) -> float:
        """The correlation between the residuals of two rows of one patient, from 0 to 1."""
        if self.patients is None:
            return 0.0
        rows = np.maximum(np.bincount(self.patients), 1)
        squares = np.bincount(self.patients, self.residual**2)
        products = ((np.bincount(self.patients, self.residual) ** 2 - squares) / rows).sum()
        return float(np.clip(products / max(squares @ (1 - 1 / rows), 1e-300), 0, 1))

    def adjusted(self, terms: Floats) -> Floats:
        """Return the part of each of (terms, rows) that the covariates and strata leave."""
        return residualise(terms, self.basis, self.strata, self.weight)


def adjustment_for(outcome: Outcome) -> Adjustment:
    """Return the terms and strata that stand for the outcome's covariates and strata."""
    rows = len(outcome.y)
    if outcome.covariates is None:
        return adjustment(np.empty((0, rows)), np.empty(0, np.bool_), outcome.strata, 0)
    information = float(rows)
    if outcome.target is Target.SURVIVAL:
        information = min(rows, 2.0 * outcome.y.sum())
    elif outcome.target is not Target.CONTINUOUS:
        information = min(rows, 2.0 * (rows - outcome.class_sizes.max()))
    if outcome.groups is not None:
        information *= (outcome.groups.max() + 1) / rows
    covariates = outcome.covariates
    return adjustment(covariates.values, covariates.categorical, outcome.strata, information)


def _responses(outcome: Outcome) -> list[Floats]:
    """Return what is tested: one response, or one for each of three or more unordered classes.

    The list is empty if the outcome does not vary.
    """
    if outcome.target is Target.SURVIVAL:
        return [outcome.y.astype(np.float64)] if outcome.y.any() else []
    if is_quantity(outcome):
        _, value, ties = np.unique(outcome.y, return_inverse=True, return_counts=True)
        normal_scores = special.ndtri((ties.cumsum() - ties / 2) / len(value))
        return [normal_scores[value]] if len(ties) > 1 else []
    present = np.flatnonzero(outcome.class_sizes)
    tested = present if len(present) > 2 else present[1:]
    return [(outcome.y == label).astype(np.float64) for label in tested]


def is_quantity(outcome: Outcome) -> bool:
    """Return whether the outcome is a number, or classes that follow an order."""
    return outcome.target is Target.CONTINUOUS or (outcome.ordered and outcome.classes > 2)


def fit_baselines(outcome: Outcome, adjusting: Adjustment) -> list[Baseline]:
    """Return the null model of each of the outcome's responses, or none if it does not vary."""
    tested, terms = _responses(outcome), standardised(adjusting.terms)
    if tested and len(terms) and outcome.time is None:
        extra = _nonadditivity(np.array(tested), terms, adjusting.strata)
        terms = np.vstack([terms, standardised(extra)])
    return [_fit_baseline(y, outcome, terms, adjusting.strata) for y in tested]


def _nonadditivity(tested: Floats, terms: Floats, strata: Ints | None) -> Floats:
    """Return terms that let the effects of the covariates and strata combine other than by adding.

    A count's effects multiply, for one. These are powers and products of the two fitted effects, as
    in Tukey's "One degree of freedom for non-additivity", 1949.
    """
    ones = np.ones(tested.shape[1])
    basis = orthonormal_basis(terms, strata, ones)
    fitted = _leading_component(tested @ basis.T @ basis)
    if strata is None:
        return np.array([fitted**2, fitted**3])
    level = _leading_component(tested - glm.centre_within(tested, strata, ones))
    return np.array(
        [fitted**2, *(power * level**degree for power in (fitted, fitted**2) for degree in (1, 2))]
    )


def _leading_component(values: Floats) -> Floats:
    """Return the first principal component of (responses, rows), rounded off its last bits."""
    values = values - values.mean(axis=1, keepdims=True)
    return (np.linalg.eigh(values @ values.T)[1][:, -1] @ values).round(12)


def _fit_baseline(y: Floats, outcome: Outcome, terms: Floats, strata: Ints | None) -> Baseline:
    baseline = _fit(y, outcome, terms, strata, np.ones(len(y)))
    if outcome.groups is None or not baseline.intraclass_correlation:
        return baseline
    # As in estimating equations, a patient's rows count for less the more alike they are.
    others = np.bincount(outcome.groups)[outcome.groups] - 1
    sample_weight = 1 / (1 + baseline.intraclass_correlation * others)
    return _fit(y, outcome, terms, strata, sample_weight)


def _fit(
    y: Floats, outcome: Outcome, terms: Floats, strata: Ints | None, sample_weight: Floats
) -> Baseline:
    if is_quantity(outcome):
        residual, trials, risk = _quantity_as_counts(y, terms, strata, sample_weight)
    else:
        residual, trials, risk = _events_as_counts(y, outcome, terms, strata, sample_weight)
    residual, trials = sample_weight * residual, sample_weight * trials
    weight = trials * risk * (1 - risk)
    if strata is not None and is_quantity(outcome):
        weight *= _relative_variance(residual, weight, sample_weight, strata)
    expected_squares = sample_weight @ weight
    if strata is not None and outcome.time is None:
        weight *= _finite_population_factor(weight, strata)

    basis = orthonormal_basis(terms, strata, weight)
    if outcome.time is not None and len(terms):
        # Where a covariate's hazards are not proportional, some residuals vary more than others.
        excess = basis @ (residual**2 / sample_weight - weight) @ basis
        weight *= 1 + excess.clip(-_MOST_SHRINKAGE)
        expected_squares = sample_weight @ weight
        basis = orthonormal_basis(terms, strata, weight)
    working = residual / np.where(weight > 0, weight, np.inf)
    residual = weight * residualise(working[None], basis, strata, weight)[0]
    comparisons = int(np.count_nonzero(weight)) - (0 if strata is None else _count(strata, weight))
    left = max(1 - len(basis) / max(comparisons, 1), 0.1)
    dispersion = max(1.0, residual @ residual / max(left * expected_squares, 1e-300))
    return Baseline(
        residual,
        trials * (weight > 0),
        risk,
        weight,
        basis,
        strata,
        dispersion,
        sample_weight,
        outcome.groups,
    )


def _events_as_counts(
    y: Floats, outcome: Outcome, terms: Floats, strata: Ints | None, sample_weight: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return each row's residual, trials and risk under a logistic or Cox model."""
    # The conditional likelihood takes no weights. Its fit is still consistent without them.
    weights = None if strata is not None and outcome.time is None else sample_weight
    family = family_for(
        y, 2, time=outcome.time, entry=outcome.entry, strata=strata, weights=weights
    )
    residual = glm.fit(family, terms, ridge=_RIDGE, tolerance=_TOLERANCE).derivatives.gradient
    if weights is not None:
        residual = residual / weights
    expected = y - residual
    if outcome.time is None:
        return residual, np.ones(len(y)), expected.clip(0, 1)
    return residual, expected.clip(0) / _TINY_RISK, np.full(len(y), _TINY_RISK)


def _quantity_as_counts(
    y: Floats, terms: Floats, strata: Ints | None, sample_weight: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return a linear model's residuals as binomial counts of the same range and variance."""
    basis = orthonormal_basis(terms, strata, sample_weight)

    def left_of(values: Floats) -> Floats:
        return residualise(values[None], basis, strata, sample_weight)[0]

    residual = left_of(y)
    if residual.std() < 1e-9:
        return np.zeros(len(y)), np.zeros(len(y)), np.full(len(y), 0.5)
    if len(terms):
        # The covariates may change the spread as well as the mean.
        size = np.abs(residual)
        trend = basis @ (sample_weight * (size - size.mean())) @ basis
        residual /= np.maximum(size.mean() + trend, size.mean() / 2)
        furthest = _FURTHEST_RESIDUAL * residual.std()
        residual = left_of(residual.clip(-furthest, furthest))
    residual /= np.ptp(residual)
    risk = -residual.min()
    variance = np.average(residual**2, weights=sample_weight)
    scale = risk * (1 - risk) / variance
    return scale * residual, np.full(len(y), scale), np.full(len(y), risk)


def _relative_variance(
    residual: Floats, weight: Floats, sample_weight: Floats, strata: Ints
) -> Floats:
    """Return the variance seen in each row's stratum over the model's variance there."""
    seen, expected = glm.group_sums(np.array([residual**2, sample_weight * weight]), strata)
    return (seen / np.maximum(expected, 1e-300))[strata]


def _finite_population_factor(weight: Floats, strata: Ints) -> Floats:
    """Return Hajek's factor on a variance given each stratum's total: n/(n - 1) for equal rows."""
    totals, squares = glm.group_sums(np.array([weight, weight**2]), strata)
    left = 1 - squares / np.maximum(totals**2, 1e-300)
    return np.where((left > 1e-9) & (totals > 1e-12), 1 / np.maximum(left, 0.5), 0)[strata]


def _count(strata: Ints, weight: Floats) -> int:
    """Return how many strata have any weight."""
    return int(np.count_nonzero(np.bincount(strata, weight)))
