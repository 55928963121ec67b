"""A ridge fit of every column at once, at a cost set by the shorter side of the table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.methods.linear.predictors import Regression
from clinrank.stats import glm

_BATCH_CELLS = 2**20
_MOST_COEFFICIENTS = 6000


def factoring_cost(coefficients: int, cells: int) -> float:
    """Return the cost of factoring a Hessian, or infinity if it is large and dwarfs the table."""
    too_large = coefficients > _MOST_COEFFICIENTS and coefficients**2 > cells
    return np.inf if too_large else coefficients**3 / 30


@dataclass(frozen=True, eq=False)
class Ridge:
    model: Regression
    ridge: float
    fit: glm.Fit
    # With more terms than rows, `fit` is of their principal components: terms times this matrix.
    rotation: Floats | None

    @classmethod
    def of(
        cls,
        model: Regression,
        ridge: float = 0.0,
        start: Floats | None = None,
        tolerance: float = glm.CONVERGED,
    ) -> "Ridge":
        """Fit the model, leaving the fixed terms unpenalised. `start` is (terms, responses)."""
        terms, fixed, rotation = model.terms, model.fixed, None
        start = model.null_coefficients() if start is None else start
        free = terms[fixed:]
        if len(free) > free.shape[1]:
            variances, directions = np.linalg.eigh(glm.gram(free.T))
            kept = variances > glm.NEGLIGIBLE * variances[-1]
            lengths, directions = np.sqrt(variances[kept]), directions[:, kept]
            rotation = directions / lengths
            terms = np.vstack([terms[:fixed], (directions * lengths).T])
            start = np.vstack([start[:fixed], rotation.T @ (start[fixed:].T @ free).T])
        fit = glm.fit(
            model.family,
            terms,
            ridge=np.where(np.arange(len(terms)) < fixed, 0.0, ridge),
            start=start.reshape(len(terms), *model.family.shape),
            tolerance=tolerance,
            intercept=False,
        )
        return cls(model, ridge, fit, rotation)

    @property
    def log_likelihood(self) -> float:
        """The unpenalised log-likelihood, or for a linear model minus half the RSS."""
        return self.fit.derivatives.log_likelihood

    @cached_property
    def coefficients(self) -> Floats:
        """The (terms, responses) coefficients of the model's own terms."""
        fitted, fixed = self.fit.coefficients.reshape(-1, self.model.responses), self.model.fixed
        if self.rotation is None:
            return fitted
        free = self.model.terms[fixed:]
        return np.vstack([fitted[:fixed], free @ (self.rotation @ fitted[fixed:])])

    def wald(self) -> Floats:
        """Return each column's Wald statistic, for a linear model times the error variance."""
        sizes, responses = self.model.sizes, self.model.responses
        statistic = np.full(len(sizes), np.nan)
        for size in np.unique(sizes[sizes > 0]):
            alike = np.flatnonzero(sizes == size)
            cells = len(alike) * size * responses * self.fit.coefficients.size
            for columns in np.array_split(alike, min(1 + cells // _BATCH_CELLS, len(alike))):
                terms = self.model.starts[columns, None] + np.arange(size)
                own = self.coefficients[terms].reshape(len(columns), -1, 1)
                scaled = np.linalg.solve(self._covariances(terms), own)
                statistic[columns] = (own * scaled).sum(axis=(1, 2))
        return np.maximum(statistic, 0)

    def _covariances(self, terms: Ints) -> Floats:
        """Return the covariance of the coefficients of each row of `terms`."""
        responses = self.model.responses
        flat = (terms[:, :, None] * responses + np.arange(responses)).reshape(len(terms), -1)
        if self.rotation is None:
            return self.fit.inverse_information[flat[:, :, None], flat[:, None, :]]
        basis = self.model.terms[terms.ravel()] @ self.rotation
        change = (basis @ self._change_from_prior).reshape(*flat.shape, -1, responses)
        change = basis.reshape(len(terms), 1, terms.shape[1], -1) @ change
        return np.eye(flat.shape[1]) / self.ridge + change.reshape(*flat.shape, -1)

    @cached_property
    def _change_from_prior(self) -> Floats:
        """The components' covariance, less what the penalty alone would give."""
        responses = self.model.responses
        skipped = self.model.fixed * responses
        covariance = self.fit.inverse_information[skipped:, skipped:]
        change = covariance - np.eye(len(covariance)) / self.ridge
        return change.reshape(len(covariance) // responses, -1)
