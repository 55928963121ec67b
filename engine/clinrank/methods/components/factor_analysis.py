"""Maximum-likelihood factor analysis, as R's `factanal` does it.

For given uniquenesses the best loadings are eigenvectors, so only the logs of the uniquenesses
are searched, by Newton steps that are solved with conjugate gradients.
"""

from typing import Literal

import numpy as np

from clinrank.core import progress
from clinrank.core.arrays import Bools, Floats, Ints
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

_LOWEST_LOG_UNIQUENESS = np.log(0.005)
_CONVERGED = 1e-11
_EMPTY = 1e-6
_MOST_STEPS = 200
_MOST_DIRECTIONS = 50


class FactorOptions(ComponentOptions):
    rotation: Literal["varimax", "none"] = "varimax"
    """Changes the loadings and the factors, but not the ranking."""


class _Point:
    """The discrepancy and its derivatives at one log uniqueness for each varying column."""

    def __init__(self, matrix: Correlations, factors: int, logs: Floats) -> None:
        varying = matrix.dimensions > 0
        self.logs, self._dimensions = logs, matrix.dimensions[varying]
        self._owner = (np.cumsum(varying) - 1)[matrix.source]
        self.scale = np.exp(-logs / 2)[self._owner]
        self._spectrum = matrix.scaled_spectrum(self.scale)
        self.excess = np.maximum(self._spectrum.values[:factors] - 1, 0)
        self.leading = self._spectrum.vectors(factors)
        common = np.sum(np.log1p(self.excess) - self.excess)
        self.discrepancy = common + self._dimensions @ (logs + np.exp(-logs))
        shared = np.bincount(self._owner, self.leading**2 @ self.excess)
        self.gradient = shared + self._dimensions * (1 - np.exp(-logs))

    def newton_step(self, free: Bools) -> Floats:
        values, along, combined = self._spectrum
        used = np.count_nonzero(self.excess)
        leading, excess, top = self.leading[:, :used], self.excess[:used], values[:used]
        values = values[:, None]
        # How each leading eigenvector turns towards every other, by perturbation theory.
        turning = excess - (top + values) * excess / np.maximum(top - values, 1e-9)
        turning[:used] = excess - (top + values[:used]) / 2
        diagonal = self._dimensions * np.exp(-self.logs)

        def curve(direction: Floats) -> Floats:
            pushed = direction[self._owner, None] * leading
            change = combined(turning * along(pushed)) - pushed * excess
            by_term = np.einsum("ij,ij->i", leading, change)
            return (np.bincount(self._owner, by_term) + diagonal * direction) * free

        residual = direction = -self.gradient * free
        step, size = np.zeros(len(free)), residual @ residual
        goal = size * min(0.01, size)
        for _ in range(_MOST_DIRECTIONS):
            curved = curve(direction)
            if direction @ curved <= 1e-9 * (direction @ direction):  # no minimum this way
                return step + direction * (0.5 / np.abs(direction).max())
            length = size / (direction @ curved)
            step, residual = step + length * direction, residual - length * curved
            size, previous = residual @ residual, size
            if size <= max(goal, _CONVERGED**2 / 100):
                break
            direction = residual + size / previous * direction
        return step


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
    def at(logs: Floats) -> _Point:
        return _Point(matrix, factors, np.clip(logs, _LOWEST_LOG_UNIQUENESS, 0))

    point = at(np.log(np.maximum(_start(matrix, factors)[matrix.dimensions > 0], 1e-3)))
    for done in range(_MOST_STEPS):
        free = (point.logs > _LOWEST_LOG_UNIQUENESS) | (point.gradient < 0)
        if np.abs(point.gradient[free]).max(initial=0) < _CONVERGED:
            break
        ceiling = point.discrepancy + 1e-13 * (abs(point.discrepancy) + point.excess.sum())
        newton = point.newton_step(free)
        # Cut short by a bound, Newton's step may not descend at all. The gradient's always does.
        steps = [(newton / max(1, np.abs(newton).max() / 2), 8), (-point.gradient, 30)]
        trials = (at(point.logs + step / 2**k) for step, halvings in steps for k in range(halvings))
        point = next((trial for trial in trials if trial.discrepancy <= ceiling), point)
        progress.advance(done / (done + 10))
    return point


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
    return gram_cost(table.rows, terms) + 15 * (step + (terms > side) * gram_cost(side, terms))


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
    if table.width <= table.rows:  # few columns with little in common leave the likelihood flat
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
