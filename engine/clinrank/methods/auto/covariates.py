"""The `adjust_for` columns as terms that can follow a curved effect."""

from itertools import combinations, product

import numpy as np

from clinrank.arrays import Floats
from clinrank.tables.table import Table

_MOST_KNOTS = 24
# Up to this many covariates are also crossed, as age may act differently in one sex.
_MOST_CROSSED = 4
_MOST_CROSSED_KNOTS = 4
_MOST_CROSSED_LEVELS = 4


def knot_counts(covariates: int, information: float) -> tuple[int, int]:
    """For a covariate's own curve, and for its products. Both grow with the `information`."""
    knots = int(np.clip(information ** (1 / 3) * min(1, 4 / covariates), 1, _MOST_KNOTS))
    return knots, min(knots // (4 * max(covariates - 1, 1)), _MOST_CROSSED_KNOTS)


def covariate_terms(covariates: Table, information: float) -> Floats:
    """(terms, rows), where some terms may repeat others."""
    knots, crossed_knots = knot_counts(covariates.width, information)
    terms, crossed = [], []
    for column, categorical in zip(covariates.values, covariates.categorical, strict=True):
        terms += [*_curve(column, categorical, knots), np.isnan(column)]
        coarse = _curve(column, categorical, crossed_knots)
        if not categorical or len(coarse) < _MOST_CROSSED_LEVELS:
            crossed.append(coarse)
    if len(crossed) <= _MOST_CROSSED:
        for first, second in combinations(crossed, 2):
            terms += [one * other for one, other in product(first, second)]
    return np.array(terms, np.float64)


def _curve(column: Floats, categorical: bool, knots: int) -> list[Floats]:
    """A term for each level but the first, or a broken line with more knots in the tails."""
    gaps = np.isnan(column)
    levels = np.unique(column[~gaps])
    if categorical or len(levels) <= knots + 2:
        return [column == level for level in levels[1:]]
    shares = (1 - np.cos(np.linspace(0, np.pi, knots + 2))) / 2
    points = np.unique(np.quantile(column[~gaps], shares, method="nearest"))
    return [np.where(gaps, 0, np.interp(column, points, hat)) for hat in np.eye(len(points))[1:]]
