"""A ridge fit of every column at once, at a cost set by the shorter side of the table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinrank.arrays import Floats, Ints
from clinrank.methods.common.design import products
from clinrank.methods.common.likelihood import NEGLIGIBLE
from clinrank.methods.common.newton import CONVERGED, FAINT_RIDGE, Fit, fit_ridge
from clinrank.methods.common.predictors import Predictors

_BATCH_CELLS = 2**20
_MOST_COEFFICIENTS = 6000


def curvature_cost(coefficients: int, cells: int) -> float:
    """Of factoring a curvature matrix; infinite if it is large and would dwarf the table."""
    too_large = coefficients > _MOST_COEFFICIENTS and coefficients**2 > cells
    return np.inf if too_large else coefficients**3 / 30


@dataclass(frozen=True, eq=False)
class Ridge:
    predictors: Predictors
    ridge: float
    fit: Fit
    # With more terms than rows, `fit` is of their principal components: terms times this matrix.
    rotation: Floats | None

    @classmethod
    def of(
        cls,
        predictors: Predictors,
        ridge: float,
        start: Floats | None = None,
        curvature: Floats | None = None,
        tolerance: float = CONVERGED,
    ) -> "Ridge":
        """The fixed terms go unpenalised. `start` and `curvature` are guesses for all terms."""
        model, fixed, rotation = predictors.model, predictors.fixed, None
        start = model.null()[0] if start is None else start
        free = model.terms[fixed:]
        if len(free) > free.shape[1]:
            variances, directions = np.linalg.eigh(products(free.T))
            kept = variances > NEGLIGIBLE * variances[-1]
            lengths, directions = np.sqrt(variances[kept]), directions[:, kept]
            rotation, curvature = directions / lengths, None
            model = model.on(np.vstack([model.terms[:fixed], (directions * lengths).T]))
            start = np.vstack([start[:fixed], rotation.T @ (start[fixed:].T @ free).T])
        ridges = np.where(np.arange(len(model.terms)) < fixed, FAINT_RIDGE, ridge)
        return cls(
            predictors, ridge, fit_ridge(model, ridges, start, curvature, tolerance), rotation
        )

    @cached_property
    def coefficients(self) -> Floats:
        """(terms, responses)"""
        fitted, fixed = self.fit.coefficients, self.predictors.fixed
        if self.rotation is None:
            return fitted
        free = self.predictors.model.terms[fixed:]
        return np.vstack([fitted[:fixed], free @ (self.rotation @ fitted[fixed:])])

    def wald(self) -> Floats:
        """For each column, its coefficients' squared length in standard errors."""
        sizes, responses = self.predictors.sizes, self.predictors.model.responses
        statistic = np.full(len(sizes), np.nan)
        for size in np.unique(sizes[sizes > 0]):
            alike = np.flatnonzero(sizes == size)
            cells = len(alike) * size * responses * self.fit.coefficients.size
            for columns in np.array_split(alike, min(1 + cells // _BATCH_CELLS, len(alike))):
                terms = self.predictors.starts[columns, None] + np.arange(size)
                own = self.coefficients[terms].reshape(len(columns), -1, 1)
                scaled = np.linalg.solve(self._covariances(terms), own)
                statistic[columns] = (own * scaled).sum(axis=(1, 2))
        return np.maximum(statistic, 0)

    def _covariances(self, terms: Ints) -> Floats:
        """Within each row of `terms`, over the flattened coefficients."""
        responses = self.predictors.model.responses
        flat = (terms[:, :, None] * responses + np.arange(responses)).reshape(len(terms), -1)
        if self.rotation is None:
            return self.fit.covariance[flat[:, :, None], flat[:, None, :]]
        basis = self.predictors.model.terms[terms.ravel()] @ self.rotation
        learnt = (basis @ self._learnt).reshape(*flat.shape, -1, responses)
        learnt = basis.reshape(len(terms), 1, terms.shape[1], -1) @ learnt
        return np.eye(flat.shape[1]) / self.ridge + learnt.reshape(*flat.shape, -1)

    @cached_property
    def _learnt(self) -> Floats:
        """How the rows change the components' covariance from that of the penalty alone."""
        responses = self.predictors.model.responses
        skipped = self.predictors.fixed * responses
        covariance = self.fit.covariance[skipped:, skipped:]
        change = covariance - np.eye(len(covariance)) / self.ridge
        return change.reshape(len(covariance) // responses, -1)
