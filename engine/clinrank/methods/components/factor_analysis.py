"""Maximum-likelihood factor analysis, as R's `factanal` does it.

For given uniquenesses the best loadings are eigenvectors, so only the logs of the uniquenesses
are searched, by L-BFGS-B.
"""

import itertools
from typing import Literal

import numpy as np

from clinrank.core import progress
from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome, Target
from clinrank.core.table import Table
from clinrank.methods.components.eigenvectors import (
    MOST_BY_DEFAULT,
    ComponentOptions,
    Correlations,
    Solution,
    component_scores,
    correlations,
)
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores
from clinrank.methods.terms import gram_cost, in_content_order, serial_if_thin, term_count

_LOWEST_UNIQUENESS = 0.005
_CONVERGED = 1e-7
_EMPTY = 1e-6
_MOST_STEPS = 500


class FactorOptions(ComponentOptions):
    rotation: Literal["varimax", "none"] = "varimax"
    """Changes the loadings and the factors, but not the ranking."""


class _Point:
    """The discrepancy and its gradient at one log uniqueness for each varying column."""

    def __init__(self, matrix: Correlations, factors: int, logs: Floats) -> None:
        varying = matrix.dimensions > 0
        dimensions = matrix.dimensions[varying]
        owner = (np.cumsum(varying) - 1)[matrix.source]
        self.scale = np.exp(-logs / 2)[owner]
        spectrum = matrix.scaled_spectrum(self.scale)
        self.excess = np.maximum(spectrum.values[:factors] - 1, 0)
        self.leading = spectrum.vectors(factors)
        common = np.sum(np.log1p(self.excess) - self.excess)
        self.discrepancy = common + dimensions @ (logs + np.exp(-logs))
        shared = np.bincount(owner, self.leading**2 @ self.excess)
        self.gradient = shared + dimensions * (1 - np.exp(-logs))


def _start(matrix: Correlations, factors: int) -> Floats:
    """Return Jöreskog's uniquenesses, or for a singular matrix those of probabilistic PCA."""
    values, vectors = matrix.spectrum.values, matrix.spectrum.vectors
    dimensions = matrix.dimensions.sum()
    if len(values) == dimensions:
        precision = matrix.per_dimension(vectors(len(values)) ** 2 @ (1 / values))
        return (1 - factors / dimensions / 2) / precision
    rest = values[factors:].sum() / max(dimensions - factors, 1)
    return 1 - matrix.per_dimension(vectors(factors) ** 2 @ (values[:factors] - rest))


def _maximise(matrix: Correlations, factors: int) -> _Point:
    from scipy.optimize import Bounds, minimize

    def evaluate(logs: Floats) -> tuple[float, Floats]:
        point = _Point(matrix, factors, logs)
        progress.advance(1 - 10 / next(calls))
        return point.discrepancy, point.gradient

    start, calls = _start(matrix, factors)[matrix.dimensions > 0], itertools.count(10)
    found = minimize(
        evaluate,
        np.log(np.clip(start, _LOWEST_UNIQUENESS, 1)),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(np.log(_LOWEST_UNIQUENESS), 0),
        options={"gtol": _CONVERGED, "ftol": 1e-15, "maxiter": _MOST_STEPS, "maxcor": 30},
    )
    return _Point(matrix, factors, found.x)


def _varimax(loadings: Floats, owners: Ints) -> Floats:
    """Return the varimax rotation, with Kaiser's normalisation of each column's loadings."""
    lengths = np.sqrt(np.bincount(owners, (loadings**2).sum(axis=1))[owners])
    unit = np.ascontiguousarray(loadings.T / np.maximum(lengths, 1e-12))
    rotation, reached = np.eye(loadings.shape[1]), 0.0
    for _ in range(1000):
        turned = rotation.T @ unit
        spread = turned**2 - (turned**2).mean(axis=1, keepdims=True)
        left, sizes, right = np.linalg.svd(unit @ (turned * spread).T)
        rotation, previous, reached = left @ right, reached, sizes.sum()
        if reached <= previous * (1 + 1e-5):  # R's rule, so that its loadings reproduce
            break
    return rotation


def _identifiable(dimensions: float) -> int:
    """Return Ledermann's bound on the number of factors, but at least 1."""
    return max(1, int((2 * dimensions + 1 - np.sqrt(8 * dimensions + 1)) / 2))


def _cost(table: Table, outcome: Outcome, options: FactorOptions) -> float:
    terms = term_count(table, outcome)
    side, factors = min(terms, table.rows), options.components or 5
    step = 5e5 + side**2 * (100 + side / 6) + side * terms * (2 + factors / 2)
    return gram_cost(table.rows, terms) + 25 * (step + (terms > side) * gram_cost(side, terms))


@ranker(
    name="factor_analysis",
    targets=frozenset(Target),
    cost=_cost,
    gaps="filled",
    instead="'pca'",
    ignores_outcome=True,
)
@serial_if_thin
def factor_analysis(table: Table, outcome: Outcome, options: FactorOptions) -> Scores:
    """Communality: the share of a column's variance that the common factors account for. It
    ignores the outcome."""
    # Where the likelihood is flat, rounding steers the search.
    table, outcome = in_content_order(table, outcome)
    matrix = correlations(table)
    dimensions = matrix.dimensions.sum()

    def solve(count: int) -> Solution:
        point = _maximise(matrix, min(count, _identifiable(dimensions)))
        # Where the columns share too little, later factors are empty, and are left out.
        excess = point.excess[point.excess > _EMPTY]
        scaled = point.leading[:, : len(excess)] * np.sqrt(excess)
        loadings = scaled / point.scale[:, None]
        weights = scaled * point.scale[:, None] / (1 + excess)  # Thomson's regression scores
        if options.rotation == "none" or len(excess) < 2:
            rotation = np.eye(len(excess))
        else:
            rotation = _varimax(loadings, matrix.source)
        rotation = rotation[:, np.argsort(-((loadings @ rotation) ** 2).sum(axis=0), kind="stable")]
        return Solution(loadings @ rotation, weights @ rotation)

    # Marchenko and Pastur's edge: the largest eigenvalue that unrelated columns give.
    chance = (1 + np.sqrt(dimensions / table.rows)) ** 2
    above = int(np.clip(np.count_nonzero(matrix.spectrum.values > chance), 1, MOST_BY_DEFAULT))
    count = options.components or above
    return component_scores("factor_analysis", "factor", table, outcome, options, count, solve)
