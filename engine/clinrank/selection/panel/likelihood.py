"""An outcome and its study design, as the search sees them: exact fits and their derivatives.

Everything that differs between outcomes is here. The search itself sees only a gradient and a
weight for each row.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome, Target
from clinrank.methods.auto.baseline import adjustment_for
from clinrank.selection.panel.loglinear import LogLinear
from clinrank.selection.panel.ordinal import ProportionalOdds
from clinrank.selection.panel.posterior import DILUTION
from clinrank.selection.panel.terms import stacked
from clinrank.stats import glm
from clinrank.stats.families import family_for
from clinrank.stats.glm import Matrix

# The prior standard deviation of a standardised term's coefficient: in log odds, in log hazards,
# or in standard deviations of a quantity. Set on the tuning suite of benchmarks/panel.py.
_PRIOR_DEVIATION = {
    Target.BINARY: 0.5,
    Target.MULTICLASS: 0.45,
    Target.SURVIVAL: 0.35,
    Target.CONTINUOUS: 0.3,
}
# The ridge on a standardised covariate, which only keeps a separated one finite.
COVARIATE_RIDGE = 0.01
# A fit has converged when its last step, in standard errors, has this squared length. That step
# is still taken, so the error left is far smaller.
_TOLERANCE = 0.05
# No model explains more than all but this share of a quantity's variance.
_LEAST_VARIANCE = 1e-6
# With many classes, this share of the mean information is added in each direction, so that a
# class of a few patients cannot dominate.
_CLASS_SHRINKAGE = 0.15


class Expansion(NamedTuple):
    """The log-likelihood near a fit. A change `d` of the predictor, as (responses, rows), adds
    `sum(gradient * d) - sum(weight * d**2) / 2`, where rows are independent."""

    gradient: Floats
    weight: Floats
    # The exact information between two sets of terms, which allows for strata and risk sets.
    information: Callable[..., Floats]
    # A coefficient of the fit, as a row of responses, times this matrix is one of the expansion.
    whitening: Floats
    # How many coefficients a term effectively has.
    degrees: float


@dataclass(frozen=True, eq=False)
class Fitted:
    """An exact fit of some terms beside the covariates."""

    regression: glm.Fit
    # Those of the terms alone, as (terms, responses).
    coefficients: Floats
    # Laplace's approximation to the log marginal likelihood.
    evidence: float
    dispersion: float


class Likelihood:
    """An outcome, given its covariates and strata, with a normal prior on each coefficient."""

    def __init__(
        self,
        outcome: Outcome,
        covariates: Floats,
        strata: Ints | None,
        weights: Floats | None,
        log_link: bool,
    ):
        self.outcome, self.covariates, self.weights = outcome, covariates, weights
        # Whether a quantity's effects multiply.
        self.log_link = log_link
        self.strata = None if strata is None else np.unique(strata, return_inverse=True)[1]
        # Ordered classes have one log odds ratio for each term, as two classes do.
        self.target = Target.BINARY if outcome.ordered else outcome.target
        self.ridge = self.usual_ridge = _PRIOR_DEVIATION[self.target] ** -2
        # Some likelihoods have no conditional form. Their terms are centred within each stratum
        # instead, which leaves the same comparisons but uses up one row of each stratum.
        self.centres = (
            strata is not None
            and outcome.time is None
            and (outcome.classes > 2 or (outcome.classes == 2 and weights is not None))
        )
        if self.centres and self.strata is not None:
            left = 1 - 1 / np.bincount(self.strata)[self.strata]
            weights = (1.0 if weights is None else weights) * np.maximum(left, 1e-6)
        self.family = self._family(None if self.centres else self.strata, weights)

    def _family(self, strata: Ints | None, weights: Floats | None) -> glm.Family:
        outcome = self.outcome
        if self.log_link:
            return LogLinear(outcome.y, weights, strata)
        if outcome.ordered and outcome.classes > 2:
            return ProportionalOdds(outcome.y, weights)
        return family_for(
            outcome.y,
            outcome.classes,
            time=outcome.time,
            entry=outcome.entry,
            strata=strata,
            weights=weights,
        )

    @classmethod
    def of(cls, outcome: Outcome, log_link: bool = False) -> "Likelihood":
        """Return the likelihood with the design's covariates and strata, and with each row of a
        repeated patient weighted by what it adds."""
        covariates, strata = np.empty((0, len(outcome.y))), outcome.strata
        if outcome.covariates is not None:
            design = adjustment_for(outcome)
            covariates, strata = _orthonormal(design.terms), design.strata
        if log_link:
            outcome = replace(outcome, y=outcome.y / outcome.y.mean())
        elif outcome.target is Target.CONTINUOUS:
            outcome = replace(outcome, y=(outcome.y - outcome.y.mean()) / (outcome.y.std() or 1.0))
        outcome = replace(outcome, covariates=None)
        unweighted = cls(outcome, covariates, strata, None, log_link)
        if outcome.groups is None:
            return unweighted
        residuals = unweighted.fit(covariates[:0]).regression.derivatives.gradient
        return cls(
            outcome, covariates, strata, _patient_weights(residuals, outcome.groups), log_link
        )

    def take(self, rows: Ints) -> "Likelihood":
        """Return the likelihood of these rows."""
        strata = None if self.strata is None else self.strata[rows]
        weights = None if self.weights is None else self.weights[rows]
        return Likelihood(
            self.outcome.take(rows), self.covariates[:, rows], strata, weights, self.log_link
        )

    def with_ridge(self, ridge: float) -> "Likelihood":
        changed = copy(self)
        changed.ridge = ridge
        return changed

    def within(self, terms: Matrix) -> Matrix:
        """Return terms as the family must see them."""
        if not self.centres or self.strata is None or not terms.shape[0]:
            return terms
        weights = np.ones(terms.shape[1]) if self.weights is None else self.weights
        return glm.centre_within(glm.dense(terms), self.strata, weights)

    def fit(self, terms: Matrix, near: Fitted | None = None, guess: Floats | None = None) -> Fitted:
        """Fit the terms exactly. `near` is a similar fit, and `guess` the terms' coefficients."""
        fixed, size = len(self.covariates), terms.shape[0]
        ridge = np.repeat([COVARIATE_RIDGE, self.ridge], [fixed, size])
        start, dispersion = None, 1.0 if near is None else near.dispersion
        if near is not None and guess is not None:
            own = guess.reshape(size, *self.family.shape)
            start = np.concatenate([near.regression.coefficients[:fixed], own])
        found = glm.fit(
            self.family,
            self.within(stacked(self.covariates, terms)),
            ridge=ridge * dispersion,
            start=start,
            tolerance=_TOLERANCE,
        )
        log_likelihood, covariance = found.derivatives.log_likelihood, found.covariance
        if isinstance(self.family, glm.Linear | LogLinear):
            # The rows count for less than their number if they are weighted or lie in strata.
            share = self.family.weights.mean()
            rows = share * self.family.degrees_of_freedom
            squares = max(-2 * log_likelihood, _LEAST_VARIANCE * rows, 1e-300)
            if rows < fixed + size + 3 or not found.dispersion > 0:
                return Fitted(found, found.coefficients[fixed:, None], -np.inf, 1.0)
            dispersion = max(pearson(found), _LEAST_VARIANCE * rows) / (rows - fixed - size - 1)
            log_likelihood = -rows / 2 * np.log(squares)
            covariance = covariance * dispersion / found.dispersion
        coefficients = found.coefficients.reshape(fixed + size, self.responses)
        evidence = log_likelihood - ridge @ (coefficients**2).sum(axis=1) / 2
        evidence += (np.linalg.slogdet(covariance)[1] + self.responses * np.log(ridge).sum()) / 2
        # As in `Quadratic`, terms that nearly repeat each other are less likely together.
        own = covariance[fixed * self.responses :, fixed * self.responses :]
        overlap = np.linalg.slogdet(own)[1] + np.log(np.linalg.inv(own).diagonal()).sum()
        evidence -= DILUTION * overlap / self.responses
        return Fitted(found, coefficients[fixed:], float(evidence), dispersion)

    @cached_property
    def responses(self) -> int:
        return self.family.shape[0] if self.family.shape else 1

    def to_scores(self, predictors: Floats, fitted: Fitted) -> Floats:
        """Return what ranks the rows, for (models, responses, rows) predictors near a fit."""
        family = self.family
        if isinstance(family, glm.Multinomial):
            return np.array([family.probabilities(predictor) for predictor in predictors])
        if isinstance(family, ProportionalOdds):
            thresholds = family.of_classes(fitted.regression.predictor, self.outcome.classes)
            above = expit(predictors - np.array([-np.inf, *thresholds, np.inf])[:, None])
            return above[:, :-1] - above[:, 1:]
        if self.log_link:
            # With strata the predictor has no intercept. Nor may one far value ruin the score.
            known = fitted.regression.predictor
            return (
                np.exp(np.minimum(predictors, known.max()))
                * self.outcome.y.mean()
                / np.exp(known).mean()
            )
        return predictors

    def expand(self, fitted: Fitted) -> Expansion:
        """Return the second-order expansion at a fit."""
        found, dispersion = fitted.regression.derivatives, fitted.dispersion
        if not self.family.shape:
            return Expansion(
                self.within(found.gradient[None]) / dispersion,
                found.weight / dispersion,
                lambda *terms: found.information(*terms) / dispersion,
                np.ones((1, 1)),
                1.0,
            )
        # Each row's matrix of weights is taken as a multiple of their mean, so that after
        # whitening all responses share one information matrix.
        sizes, axes = np.linalg.eigh(found.weight.mean(axis=2))
        sizes = np.maximum(sizes, 0) / max(sizes.mean(), 1e-300)
        shrunk = (sizes + _CLASS_SHRINKAGE) / (1 + _CLASS_SHRINKAGE)
        degrees = max(float((sizes / shrunk).sum()), 1.0)
        weight = np.tensordot((axes / shrunk) @ axes.T, found.weight, 2).clip(0) / degrees
        return Expansion(
            (axes / np.sqrt(shrunk)).T @ self.within(found.gradient),
            weight,
            lambda terms, others=None: glm.gram(terms, weight, others),
            axes * np.sqrt(shrunk),
            degrees,
        )


def pearson(fit: glm.Fit) -> float:
    """Return a quantity's Pearson statistic, which for a linear model is its sum of squares."""
    return float((fit.derivatives.gradient**2 / (fit.derivatives.weight + 1e-100)).sum())


def _orthonormal(terms: Floats) -> Floats:
    """Return uncorrelated standard scores that span the same space as the terms."""
    centred = terms - terms.mean(axis=1, keepdims=True)
    centred /= np.maximum(centred.std(axis=1, keepdims=True), 1e-300)
    variances, axes = np.linalg.eigh(centred @ centred.T / centred.shape[1])
    kept = variances > 1e-8
    return (axes[:, kept] / np.sqrt(variances[kept])).T @ centred


def _patient_weights(residuals: Floats, patients: Ints) -> Floats | None:
    """Return one over each row's design effect, from the residuals' intraclass correlation.

    That is right for a column that is fixed for a patient, and cautious for one that varies.
    """
    residuals, sizes = np.atleast_2d(residuals), np.bincount(patients)
    squares = (residuals**2).sum()
    products = (glm.group_sums(residuals, patients) ** 2).sum() - squares
    pairs_per_row = (sizes * (sizes - 1)).sum() / len(patients)
    if not (products > 0 and pairs_per_row > 0):
        return None
    correlation = min(products / squares / pairs_per_row, 1.0)
    return 1 / (1 + (sizes[patients] - 1) * correlation)
