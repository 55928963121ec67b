"""Turns covariates into what a model needs to adjust for them: terms, and strata to condition on.

A category with many levels cannot have a term for each. With few patients in a level, those terms
fit noise and bias every other estimate, so patients are compared only within a level instead.
"""

from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.stats import glm

# A category with more levels than this is conditioned on. So is one with over five small levels.
_MOST_LEVELS_AS_TERMS = 20
_FEW_LEVELS = 5
_SMALL_LEVEL_ROWS = 10
# A second such category splits the strata, if they then keep this share of their comparisons.
_LEAST_SHARE_KEPT = 0.75
# Otherwise it gets terms after all, unless they would take more memory or time than this allows.
_MOST_INDICATORS = 400
_MOST_INDICATOR_CELLS = 50_000_000

_MOST_KNOTS = 24
# Up to this many covariates also get interactions, as age may act differently in one sex.
_MOST_INTERACTING = 4
_MOST_INTERACTION_KNOTS = 4
_MOST_INTERACTING_LEVELS = 4


class Adjustment(NamedTuple):
    """What to put into a model. Some terms may repeat others, or be constant within strata."""

    # The shape is (terms, rows).
    terms: Floats
    # The first this many terms are the usual ones: each number itself, and indicators of levels.
    # The others let a covariate's effect bend, and let covariates interact.
    linear: int
    # Each row's stratum, numbered from 0 with no number unused.
    strata: Ints | None


def adjustment(
    covariates: Floats, categorical: Bools, strata: Ints | None, information: float
) -> Adjustment:
    """Return the terms and strata that adjust for complete (covariates, rows) within `strata`.

    `information` is the number of rows, or twice the number of events if that is less. More of it
    affords more knots.
    """
    strata, conditioned = conditioning(covariates, categorical, strata)
    kept = np.flatnonzero(~conditioned)
    share = min(1, _MOST_INTERACTING / max(len(kept), 1))
    knots = int(np.clip(information ** (1 / 3) * share, 1, _MOST_KNOTS))
    coarse_knots = min(knots // (4 * max(len(kept) - 1, 1)), _MOST_INTERACTION_KNOTS)

    linear, flexible, interacting = [], [], []
    for column, is_category in zip(covariates[kept], categorical[kept], strict=True):
        if is_category:
            indicators = [column == level for level in np.unique(column)[1:]]
            linear += indicators
            if len(indicators) < _MOST_INTERACTING_LEVELS:
                interacting.append(indicators)
        else:
            linear.append(column)
            flexible += _bends(column, knots)
            interacting.append([column - column.mean(), *_bends(column, coarse_knots)])
    if len(interacting) <= _MOST_INTERACTING:
        for first, second in combinations(interacting, 2):
            flexible += [one * other for one, other in product(first, second)]
    terms = np.array(linear + flexible, np.float64).reshape(-1, covariates.shape[1])
    return Adjustment(terms, len(linear), strata)


def standardised(terms: Floats) -> Floats:
    """Return those of (terms, rows) that vary, each with mean 0 and variance 1."""
    spans = np.ptp(terms, axis=1)
    terms = terms[spans > 0] / spans[spans > 0, None]  # Squares of tiny units would underflow.
    return (terms - terms.mean(axis=1, keepdims=True)) / terms.std(axis=1, keepdims=True)


def orthonormal_basis(terms: Floats, strata: Ints | None, weight: Floats) -> Floats:
    """Return a basis of `standardised` terms that is orthonormal under `weight`.

    Without strata it includes the intercept. With strata, it is centred within each.
    """
    if strata is None:
        terms = np.vstack([np.ones(len(weight)), terms])
    elif len(terms):
        terms = glm.centre_within(terms, strata, weight)
    sizes, directions = np.linalg.eigh(glm.gram(terms, weight))
    kept = sizes > 1e-7 * weight.sum()
    return (directions[:, kept] / np.sqrt(sizes[kept])).T @ terms


def residualise(terms: Floats, basis: Floats, strata: Ints | None, weight: Floats) -> Floats:
    """Return the part of each of (terms, rows) that the strata and an orthonormal basis leave."""
    if strata is not None:
        terms = glm.centre_within(terms, strata, weight)
    return terms - (terms * weight) @ basis.T @ basis


def _bends(column: Floats, knots: int) -> list[Floats]:
    """Return the terms that make a straight line a broken one, with more knots in the tails."""
    points = np.unique(column)
    if len(points) > knots + 2:
        shares = (1 - np.cos(np.linspace(0, np.pi, knots + 2))) / 2
        points = np.unique(np.quantile(column, shares, method="nearest"))
    return [np.interp(column, points, hat) for hat in np.eye(len(points))[1:-1]]


def conditioning(
    covariates: Floats, categorical: Bools, strata: Ints | None
) -> tuple[Ints | None, Bools]:
    """Return the strata, split by the categories with many levels, and which those are."""
    rows = covariates.shape[1]
    strata = None if strata is None else _numbered(strata)
    conditioned = np.zeros(len(covariates), np.bool_)
    categories = {
        position: _numbered(covariates[position]) for position in categorical.nonzero()[0]
    }
    for position, codes in sorted(categories.items(), key=lambda item: -item[1].max()):
        levels = int(codes.max()) + 1
        small = levels > _FEW_LEVELS and rows < _SMALL_LEVEL_ROWS * levels
        if levels <= _MOST_LEVELS_AS_TERMS and not small:
            continue
        split = codes if strata is None else _numbered(strata * levels + codes)
        wasteful = strata is not None and (
            rows - split.max() - 1 < _LEAST_SHARE_KEPT * (rows - strata.max() - 1)
        )
        affordable = levels <= _MOST_INDICATORS and levels * rows <= _MOST_INDICATOR_CELLS
        if small or not (wasteful and affordable):
            strata, conditioned[position] = split, True
    return strata, conditioned


def _numbered(values: Floats | Ints) -> Ints:
    return np.unique(values, return_inverse=True)[1]
