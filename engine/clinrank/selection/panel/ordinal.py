"""The proportional-odds likelihood, for classes that have an order."""

import numpy as np
from scipy.special import expit, logit

from clinrank.core.arrays import Floats, Ints
from clinrank.stats.glm import Derivatives, Family, solve

_MOST_STEPS = 50
_TINY = 1e-300
_BEYOND = 1000.0


class ProportionalOdds(Family):
    """The odds of a class above the k-th are exp(predictor - thresholds[k]).

    The thresholds are profiled out, so the solver sees only the terms' coefficients.
    """

    def __init__(self, y: Ints, weights: Floats | None = None):
        self.present, self.y = np.unique(y, return_inverse=True)
        self.rows = len(y)
        self.weights = np.ones(len(y)) if weights is None else weights
        self.sizes = np.bincount(self.y, self.weights)

    def thresholds(self, predictor: Floats) -> Floats:
        """Return the best thresholds between the classes that are present, by Newton's method."""
        # A spread of predictors flattens the logistic curve by about this factor.
        stretch = np.sqrt(1 + 0.35 * predictor.var())
        cuts = stretch * logit(self.sizes.cumsum()[:-1] / self.sizes.sum()) + predictor.mean()
        for _ in range(_MOST_STEPS):
            gradient, information = self._of_thresholds(cuts, *self._cumulative(cuts, predictor))
            step = solve(information, gradient)
            shrinking = (-np.diff(step) / np.diff(cuts)).max(initial=0.0)
            cuts = cuts + step / max(1.0, 2 * shrinking, np.abs(step).max(initial=0.0) / 2)
            if gradient @ step < 1e-6:
                break
        return cuts

    def of_classes(self, predictor: Floats, classes: int) -> Floats:
        """Return a threshold above each class but the last. An absent class gets no risk."""
        bounds = np.concatenate([[-_BEYOND], self.thresholds(predictor), [_BEYOND]])
        return bounds[self.present.searchsorted(np.arange(classes - 1), "right")]

    def at(self, predictor: Floats) -> Derivatives:
        cuts = self.thresholds(predictor)
        upper, lower = self._cumulative(cuts, predictor)
        at_upper, at_lower = self.weights * upper * (1 - upper), self.weights * lower * (1 - lower)

        def coupling(terms: Floats) -> Floats:
            between = np.arange(len(cuts))[:, None]
            cross = at_upper * (self.y == between) + at_lower * (self.y == between + 1)
            root = np.linalg.cholesky(self._of_thresholds(cuts, upper, lower)[1])
            return np.linalg.solve(root, (terms @ cross.T).T).T

        return Derivatives(
            float(self.weights @ np.log(np.maximum(upper - lower, _TINY))),
            self.weights * (upper + lower - 1),
            at_upper + at_lower,
            coupling,
            -np.ones(len(cuts)),
        )

    def _cumulative(self, cuts: Floats, predictor: Floats) -> tuple[Floats, Floats]:
        """Return each row's probability of its own class or a lower one, and of a lower one."""
        bounds = np.concatenate([[-np.inf], cuts, [np.inf]])
        return expit(bounds[self.y + 1] - predictor), expit(bounds[self.y] - predictor)

    def _of_thresholds(self, cuts: Floats, upper: Floats, lower: Floats) -> tuple[Floats, Floats]:
        """Return the thresholds' gradient and information.

        A row's probability is upper * (1 - lower) * (1 - exp(-gap)), where the gap lies between
        its class's two thresholds.
        """

        def by_threshold(above: Floats, below: Floats) -> Floats:
            sums = [np.bincount(self.y, self.weights * part) for part in (above, below)]
            return np.add(sums[0][:-1], sums[1][1:], dtype=np.float64)

        differences = np.diff(np.eye(len(cuts)), axis=0)
        odds, inner = 1 / np.expm1(np.minimum(np.diff(cuts), 50.0)), self.sizes[1:-1]
        gradient = by_threshold(1 - upper, -lower) + (inner * odds) @ differences
        information = np.diag(by_threshold(upper * (1 - upper), lower * (1 - lower)) + 1e-9)
        return gradient, information + (differences.T * (inner * odds * (1 + odds))) @ differences
