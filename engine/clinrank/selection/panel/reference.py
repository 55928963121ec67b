"""A model of all columns, and the order in which columns best reproduce it.

Choosing columns to match a good model's predictions is far steadier than choosing them to match
the noisy outcome ("Projective Inference in High-dimensional Problems: Prediction and Feature
Selection").
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.selection.panel.posterior import first_best
from clinrank.selection.panel.search import Search
from clinrank.selection.panel.terms import Dictionary, Singles, stacked
from clinrank.stats import glm

_STEPS = 12
_CANDIDATES = 32, 120
_CANDIDATE_OPERATIONS = 2e8
_FAINT_RIDGE = 0.01


class Setting(NamedTuple):
    """One way to make a model of all columns from the core's model."""

    # The share of the core's predictor that is kept as it is.
    core_share: float
    # The prior variance of what a ridge regression on all plain terms adds to that.
    variance: float


SETTINGS = [Setting(share, variance) for share in (1.0, 0.0) for variance in (0.1, 0.6, 4.0)]


class Reference(NamedTuple):
    """A model of all columns."""

    # For every row of the dictionary, as (responses, rows).
    predictor: Floats
    # How much each plain term counts in it.
    importance: Floats


class Path(NamedTuple):
    """Columns in order, with the models of the first 0, 1, 2, ... of them."""

    columns: list[int]
    core_size: int
    # The shape is (sizes, responses, rows asked for).
    predictors: Floats
    # At each size, the share of the reference's variance that is not yet reproduced.
    unexplained: Floats


def predictor_parts(search: Search, covariates: Floats) -> tuple[Floats, Floats]:
    """Return the part of the search's predictor that is the intercept and the covariates, and the
    part that is the core, for every row of the dictionary."""
    fit = search.fitted.regression
    fixed = fit.coefficients[: len(covariates)].T @ covariates + np.reshape(fit.intercept, (-1, 1))
    return fixed, (search.dictionary.values(search.terms).T @ search.fitted.coefficients).T


def references(search: Search, covariates: Floats, settings: list[Setting]) -> list[Reference]:
    """Return a ridge regression on all plain terms for each setting, by one Newton step from the
    search's fit. `covariates` are those of every row of the dictionary."""
    expansion, plain = search.expansion, search.dictionary.plain
    vectors = np.concatenate([expansion.weight[None], expansion.gradient])
    weight, gradient = np.split(search.sample.spread(vectors, plain.rows), [1])
    weight, (fixed, core) = weight[0] + 1e-12, predictor_parts(search, covariates)
    mean = core @ weight[:, None] / weight.sum()
    fixed, core = fixed + mean, core - mean

    shares, variances = np.array(settings).T
    targets = gradient + (1 - shares[:, None, None]) * (expansion.whitening.T @ core) * weight
    # A quantity's coefficients are on a smaller scale than log odds are.
    ridges = plain.variance / variances * search.sample.likelihood.usual_ridge / 4
    solution, added = _ridge(plain, weight, np.vstack(targets), ridges.repeat(len(core)))
    added = np.linalg.inv(expansion.whitening.T) @ added.reshape(targets.shape)
    importance = (solution**2).reshape(len(settings), len(core), -1).sum(axis=1)
    return list(map(Reference, fixed + shares[:, None, None] * core + added, importance))


def _ridge(
    plain: Dictionary, weight: Floats, targets: Floats, ridges: Floats
) -> tuple[Singles, Singles]:
    """Solve (X W X' + ridge) b = X target for each target, where X holds the centred terms, and
    return each b and X' b. Conjugate gradients need only products with X, whatever its shape."""
    weights, penalties = weight[:, None].astype(np.float32), ridges.astype(np.float32)
    shares = weights[:, 0] / weights.sum()

    def combined(coefficients: Singles) -> Singles:
        sums = plain.combine(coefficients)
        sums -= shares @ sums
        return sums

    residual = plain.project(np.ascontiguousarray(targets.T, np.float32))
    solution, direction = np.zeros_like(residual), residual.copy()
    size = np.einsum("ij,ij->j", residual, residual) + np.float32(1e-20)
    enough = 1e-3 * size + 1e-19
    for _ in range(_STEPS):
        curved = plain.project(weights * combined(direction)) + penalties * direction
        length = size / (np.einsum("ij,ij->j", direction, curved) + np.float32(1e-20))
        solution += length * direction
        residual -= length * curved
        size, before = np.einsum("ij,ij->j", residual, residual) + np.float32(1e-20), size
        if (size <= enough).all():
            break
        direction = residual + size / before * direction
    return solution.T, combined(solution).T


def path_to(
    reference: Reference, search: Search, covariates: Floats, rows: Ints, most: int
) -> Path:
    """Add the core's columns and then `most` others, each time the one that best reproduces the
    reference by weighted least squares, and predict for these `rows` at each size."""
    dictionary, expansion = search.dictionary, search.expansion
    core = search.columns
    # A core column brings its plain terms too, or its twin would be taken in for their sake.
    is_core = np.isin(dictionary.plain.columns[0], core)
    inside, outside = np.union1d(search.terms, np.flatnonzero(is_core)), np.flatnonzero(~is_core)
    count = int(np.clip(np.sqrt(_CANDIDATE_OPERATIONS / dictionary.rows), *_CANDIDATES))
    candidates = outside[np.argsort(-reference.importance[outside], kind="stable")[:count]]
    terms = np.concatenate([inside, candidates]).astype(np.int64)
    fixed = np.concatenate([np.ones((1, dictionary.rows)), covariates])
    design = stacked(fixed, dictionary.values(terms))
    weight = search.sample.spread(expansion.weight[None], dictionary.rows)[0]

    products = design @ (reference.predictor * weight).T
    sweep = _Sweep(glm.gram(design, weight), products)
    sweep.add(range(len(fixed)))
    first, second = dictionary.columns[:, terms]
    in_core, held = np.arange(len(terms)) < len(inside), np.zeros(dictionary.width, bool)
    columns: list[int] = []
    coefficients = [sweep.coefficients()]
    while len(columns) < len(core) + most:
        waiting = ~(held[first] & held[second]) & (in_core | (len(columns) >= len(core)))
        if not waiting.any():
            break
        gains = np.where(waiting, sweep.gains(expansion.whitening)[len(fixed) :], -1)
        term = first_best(gains)
        columns.append(int(second[term] if held[first[term]] else first[term]))
        held[columns[-1]] = True
        sweep.add(len(fixed) + np.flatnonzero(waiting & held[first] & held[second]))
        coefficients.append(sweep.coefficients())
    by_size = (design[:, rows].T @ np.hstack(coefficients)).T
    shape = len(coefficients), len(reference.predictor), len(rows)
    metric = expansion.whitening @ expansion.whitening.T
    left = ((metric @ reference.predictor) * reference.predictor).sum(axis=0) @ weight
    left -= (np.array(coefficients) * (products @ metric)).sum(axis=(1, 2))
    return Path(columns, len(core), by_size.reshape(shape), left / max(left[0], 1e-300))


class _Sweep:
    """Least squares that grows by a term at a time, by the sweep operator."""

    def __init__(self, information: Floats, products: Floats):
        self.size = len(information)
        self.matrix = np.hstack([information + _FAINT_RIDGE * np.eye(self.size), products])
        self.added = np.zeros(self.size, bool)

    def gains(self, whitening: Floats) -> Floats:
        """Return how much each term that is not yet added would explain."""
        squares = ((self.matrix[:, self.size :] @ whitening) ** 2).sum(axis=1)
        return squares / np.maximum(self.matrix.diagonal(), _FAINT_RIDGE)

    def add(self, terms: Iterable[int]) -> None:
        for term in terms:
            pivot = self.matrix[term] / max(self.matrix[term, term], _FAINT_RIDGE)
            self.matrix -= self.matrix[:, term, None] * pivot
            self.matrix[term], self.added[term] = pivot, True

    def coefficients(self) -> Floats:
        return self.matrix[:, self.size :] * self.added[:, None]
