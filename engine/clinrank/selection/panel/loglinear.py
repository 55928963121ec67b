"""The quasi-Poisson likelihood, for counts, stays and costs, whose effects multiply."""

from typing import Any

import numpy as np
from scipy.sparse import csc_array
from scipy.special import xlogy

from clinrank.core.arrays import Floats, Ints
from clinrank.stats.glm import Derivatives, Family, centre_within, dense

_LARGEST_LOG = 50.0


class LogLinear(Family):
    """The mean is exp(predictor), times a factor for each stratum that is profiled out.

    As in `Linear`, the log-likelihood is minus half of the deviance, with a dispersion of 1.
    """

    def __init__(self, y: Floats, weights: Floats | None = None, strata: Ints | None = None):
        self.y, self.rows, self.strata = y, len(y), strata
        self.weights = np.ones(len(y)) if weights is None else weights
        self.degrees_of_freedom = self.rows - (0 if strata is None else int(strata.max()) + 1)
        if strata is None:
            self.null_intercept = np.log(max(np.average(y, weights=weights), 1e-300))

    def at(self, predictor: Floats) -> Derivatives:
        mean, strata = np.exp(predictor.clip(-_LARGEST_LOG, _LARGEST_LOG)), self.strata
        coupling: tuple[Any, ...] = ()
        if strata is not None:
            totals = np.bincount(strata, self.weights * self.y) + 1e-100
            mean *= (totals / np.bincount(strata, self.weights * mean))[strata]
            sums = csc_array((self.weights * mean, strata, np.arange(self.rows + 1)))
            coupling = (lambda terms: dense(sums @ terms.T).T, -1 / totals)
        log_likelihood = float(self.weights @ (self.y - mean - xlogy(self.y, self.y / mean)))
        gradient = self.weights * (self.y - mean)
        return Derivatives(log_likelihood, gradient, self.weights * mean, *coupling)

    def scores(self, terms: Floats, predictor: Floats) -> Floats:
        found = self.at(predictor)
        if self.strata is not None:
            terms = centre_within(terms, self.strata, found.weight)
        return terms * found.gradient
