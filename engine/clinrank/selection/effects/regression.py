"""The effect of one term on the outcome, given the covariates and strata."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.selection.effects.result import Effect, Measure
from clinrank.stats import glm
from clinrank.stats.adjustment import Adjustment, orthonormal_basis, standardised
from clinrank.stats.families import family_for
from clinrank.stats.significance import Z_95

# The covariates' bends and interactions stay in the model if they improve it at this level.
_CURVED_P = 0.05
# A ratio beyond this on the log scale does not exist: the term separates the outcomes.
_LARGEST_LOG_RATIO = 30
# A plain logistic fit on more rows than this is made on a fine grid of the term's values.
_MOST_ROWS_UNPOOLED = 20_000
_GRID = 4096
# The estimate is then within about a millionth of a standard error, after the solver's last step.
_TOLERANCE = 1e-6


class Regression:
    """A linear, logistic or Cox model of an outcome that is a quantity or has two classes."""

    def __init__(self, outcome: Outcome, adjusting: Adjustment) -> None:
        self.outcome = replace(outcome, covariates=None, strata=adjusting.strata)
        self.adjusting = adjusting
        self.is_adjusted = len(adjusting.terms) > 0 or adjusting.strata is not None
        self.measure: Measure = "odds_ratio" if outcome.classes else "mean_difference"
        if outcome.time is not None:
            self.measure = "hazard_ratio"

    def effect(self, term: Floats, contrast: str, step: float | None = None) -> Effect | None:
        """Return the effect of one unit of `term`, on the rows where it is not NaN, or None."""
        estimate, variance = self._estimate(term)
        numbers = estimate + np.array([0, -Z_95, Z_95]) * np.sqrt(variance)
        if self.measure != "mean_difference":
            numbers = np.exp(np.where(np.abs(numbers) < _LARGEST_LOG_RATIO, numbers, np.nan))
        if not np.isfinite(numbers).all():
            return None
        value, low, high = numbers.tolist()
        return Effect(
            measure=self.measure,
            value=value,
            ci_low=low,
            ci_high=high,
            contrast=contrast,
            step=step,
        )

    @cached_property
    def _family(self) -> glm.Family:
        return _family_of(self.outcome)

    @cached_property
    def _covariates(self) -> tuple[Floats, Floats]:
        """The covariates' terms, and their coefficients without any feature.

        They are straight lines, as a reader expects, unless the outcome shows that they bend.
        """
        terms, linear = self.adjusting.terms, self.adjusting.linear
        if not len(terms):
            return terms, np.zeros(0)
        straight = glm.fit(self._family, terms[:linear])
        if len(terms) > linear:
            curved = glm.fit(self._family, terms, tolerance=1e-3)
            gain = 2 * (curved.log_likelihood - straight.log_likelihood)
            if special.chdtrc(len(terms) - linear, gain) < _CURVED_P:
                return terms, curved.coefficients
        return terms[:linear], straight.coefficients

    def _estimate(self, term: Floats) -> tuple[float, float]:
        """Return the term's coefficient and its variance, or NaN."""
        (covariates, start), outcome = self._covariates, self.outcome
        terms, rows = np.vstack([term, covariates]), np.flatnonzero(~np.isnan(term))
        if len(rows) < len(term):
            terms, outcome = terms[:, rows], outcome.take(rows)
        varies = outcome.y.any() if outcome.time is not None else np.ptp(outcome.y) > 0
        if len(rows) <= len(terms) + 1 or not varies or not np.ptp(terms[0]) > 0:
            return np.nan, np.nan
        plain = self.measure == "odds_ratio" and not self.is_adjusted and outcome.groups is None
        if plain and len(rows) > _MOST_ROWS_UNPOOLED:
            family, terms = _pooled(terms[0], outcome.y)
        else:
            family = self._family if outcome is self.outcome else _family_of(outcome)
        fit = glm.fit(family, terms, start=np.append(0, start), tolerance=_TOLERANCE)
        if fit.unbounded[0]:
            return np.nan, np.nan
        if self.measure != "mean_difference" and outcome.groups is None:
            return fit.coefficients[0], fit.covariance[0, 0]
        # A quantity always gets the sandwich, as a length of stay varies more where it is longer.
        influence = fit.influence()[0]
        if self.measure == "mean_difference":
            influence *= _leverage_correction(terms, outcome.strata)
        if outcome.groups is not None:
            influence = np.bincount(outcome.groups, influence)
        return fit.coefficients[0], influence @ influence if len(influence) > 1 else np.nan


def _family_of(outcome: Outcome) -> glm.Family:
    return family_for(
        outcome.y, outcome.classes, time=outcome.time, entry=outcome.entry, strata=outcome.strata
    )


def _pooled(term: Floats, y: Ints) -> tuple[glm.Family, Floats]:
    """Return a weighted logistic family with one row for each class and point of the grid."""
    cells = 2 * ((term - term.min()) * (_GRID / np.ptp(term))).astype(np.int64) + y
    sizes = np.bincount(cells)
    used = np.flatnonzero(sizes)
    means = np.bincount(cells, term)[used] / sizes[used]
    return family_for(used % 2, 2, weights=sizes[used].astype(np.float64)), means[None]


def _leverage_correction(terms: Floats, strata: Ints | None) -> Floats:
    """Return the factor on each residual that gives the HC3 variance.

    A stratum's own mean is corrected for only once, as in HC2. HC3 would double a pair's variance.
    """
    rows = terms.shape[1]
    basis = orthonormal_basis(standardised(terms), strata, np.ones(rows))
    left = np.ones(rows) if strata is None else 1 - 1 / np.bincount(strata)[strata]
    return np.sqrt(left) / np.maximum(left - (basis**2).sum(axis=0), 0.01)
