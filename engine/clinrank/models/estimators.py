"""The learners that no library offers as they are needed here. Each takes a sparse matrix too."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from clinrank.core.arrays import Floats, Ints
from clinrank.stats import glm
from clinrank.stats.cox import Cox

# Newton's method costs the square of the terms, so beyond this many L-BFGS is quicker.
_MOST_NEWTON_TERMS = 100
_MOST_LBFGS_STEPS = 200
# The share of the largest variance that scikit-learn's GaussianNB adds to each.
_SMOOTHING = 1e-9


class NaiveBayes:
    """Gaussian naive Bayes, whose log odds are linear in the terms and their squares.

    A term that is constant in a class takes the variance pooled over the classes. With no
    variance, a rare flag or level that a small class lacks would outvote all other terms.
    """

    def fit(self, matrix: glm.Matrix, y: Ints) -> Self:
        sizes = np.bincount(y)
        members = (y[:, None] == np.arange(len(sizes))) / sizes
        priors = sizes / len(y)
        means, squares = (matrix.T @ members).T, (glm.times(matrix, matrix).T @ members).T
        smoothing = _SMOOTHING * (priors @ squares - (priors @ means) ** 2).max()
        variances = np.maximum(squares - means**2, 0) + smoothing
        variances = np.where(variances < 2 * smoothing, priors @ variances, variances)
        constants = np.log(priors) - (np.log(variances) + means**2 / variances).sum(axis=1) / 2
        parts = [means / variances, -0.5 / variances, constants]
        if len(sizes) == 2:
            parts = [np.diff(part, axis=0) for part in parts]
        self.coef_, self.square_coef_, self.intercept_ = parts
        return self

    def predict_proba(self, matrix: glm.Matrix) -> Floats:
        odds = matrix @ self.coef_.T + glm.times(matrix, matrix) @ self.square_coef_.T
        odds += self.intercept_
        return softmax(np.c_[np.zeros(len(odds)), odds] if odds.shape[1] == 1 else odds, axis=1)

    def predict(self, matrix: glm.Matrix) -> Ints:
        return self.predict_proba(matrix).argmax(axis=1)


@dataclass
class CoxRegression:
    """Cox regression. Its ridge penalty, if it has one, is the sum of the terms' variances.

    That is a normal prior under which the log hazard varies between patients by about 1.
    """

    penalised: bool = False
    intercept_ = 0.0

    def fit(self, matrix: glm.Matrix, family: Cox) -> Self:
        variances = glm.times(matrix, matrix).mean(axis=0) - matrix.mean(axis=0) ** 2
        ridge = float(variances.sum()) if self.penalised else 0.0
        if matrix.shape[1] <= _MOST_NEWTON_TERMS:
            self.coef_ = glm.fit(family, matrix.T, ridge=ridge).coefficients
            return self
        from scipy.optimize import minimize

        # In these units every coefficient has about the same standard error.
        units = 1 / np.sqrt(variances * family.at(np.zeros(family.rows)).weight.sum() + ridge)

        def loss(at: Floats) -> tuple[float, Floats]:
            slopes = at * units
            found = family.at(matrix @ slopes)
            gradient = ridge * slopes - matrix.T @ found.gradient
            return ridge * slopes @ slopes / 2 - found.log_likelihood, gradient * units

        options = {"maxiter": _MOST_LBFGS_STEPS, "gtol": 1e-4, "ftol": 1e-12}
        self.coef_ = (
            units * minimize(loss, 0 * units, jac=True, method="L-BFGS-B", options=options).x
        )
        return self

    def predict(self, matrix: glm.Matrix) -> Floats:
        return matrix @ self.coef_


class CoxBoosting:
    """LightGBM's trees, boosted on Cox's partial likelihood."""

    def __init__(self, **settings: Any) -> None:
        import lightgbm

        self._library, self._settings = lightgbm, settings
        self.random_state = 0

    def fit(self, matrix: glm.Matrix, family: Cox) -> Self:
        def objective(predictor: Floats, _: Any) -> tuple[Floats, Floats]:
            found = family.at(predictor)
            return -found.gradient, found.weight

        # Without the filter, LightGBM also accepts a table in which no term can be split.
        settings = self._settings | {"seed": self.random_state, "feature_pre_filter": False}
        rows = self._library.Dataset(matrix, np.zeros(family.rows))
        self.booster_ = self._library.train(settings | {"objective": objective}, rows)
        return self

    def predict(self, matrix: glm.Matrix) -> Floats:
        return np.asarray(self.booster_.predict(matrix, raw_score=True, num_threads=1))
