"""The `adjust_for` columns as terms that can follow a curved effect."""

from itertools import combinations

import numpy as np

from clinrank.arrays import Floats
from clinrank.tables.table import Table

_MOST_KNOTS = 24
# Up to this many covariates also get their products, as age may matter more in one sex.
_MOST_CROSSED = 4


def covariate_terms(covariates: Table, information: float) -> Floats:
    """(terms, rows). The curves get more knots as the outcome gives more `information`."""
    knots = int(np.clip(information ** (1 / 3) * min(1, 4 / covariates.width), 1, _MOST_KNOTS))
    terms, simple = [], []
    for column, categorical in zip(covariates.values, covariates.categorical, strict=True):
        gaps = np.isnan(column)
        levels = np.unique(column[~gaps])
        if len(levels) > knots + 2 and not categorical:
            own = _broken_line(column, knots)
        else:
            own = [column == level for level in levels]
        terms += [*own, gaps]
        if len(levels) == 2 or (len(levels) > 2 and not categorical):
            rank = np.searchsorted(levels, column)
            simple.append(np.where(gaps, 0, rank - rank[~gaps].mean()))
    if len(simple) <= _MOST_CROSSED:
        terms += [first * second for first, second in combinations(simple, 2)]
    return np.array(terms, np.float64)


def _broken_line(column: Floats, knots: int) -> list[Floats]:
    """Hat functions, with knots closer together in the tails, where curves bend most."""
    gaps = np.isnan(column)
    shares = (1 - np.cos(np.linspace(0, np.pi, knots + 2))) / 2
    points = np.unique(np.quantile(column[~gaps], shares))
    return [np.where(gaps, 0, np.interp(column, points, hat)) for hat in np.eye(len(points))]
