"""Correlations between the rows of (columns, rows) arrays, over the pairs that are present."""

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.stats.blocks import sum_over_rows
from clinrank.stats.contingency import cramers_v, present_counts
from clinrank.stats.moments import correlation_ratio, moments_by_level


def pearson(first: Floats, second: Floats) -> Floats:
    """Return r of each column of `first` with each of `second`, or NaN if either is constant."""
    # Measured from its lowest value, a column's sums stay exact however far it lies from zero.
    origins = [np.fmin.reduce(each, axis=1, keepdims=True) for each in (first, second)]

    def filled(values: Floats) -> tuple[Floats, Floats]:
        return np.fmax(values, 0), np.isfinite(values).astype(np.float64)

    def sums_over(rows: slice) -> Floats:
        x, has_x = filled(first[:, rows] - origins[0])
        y, has_y = (x, has_x) if second is first else filled(second[:, rows] - origins[1])
        factors = (has_x, has_y), (x, has_y), (has_x, y), (x * x, has_y), (has_x, y * y), (x, y)
        return np.array([left @ right.T for left, right in factors])

    work = first.size * (4 + len(second) / 4)
    n, x, y, xx, yy, xy = sum_over_rows(sums_over, first.shape[1], len(first) + len(second), work)
    with np.errstate(invalid="ignore", divide="ignore"):
        spread_x, spread_y = xx - x * x / n, yy - y * y / n
        r = (xy - x * y / n) / np.sqrt(spread_x * spread_y)
    varies = (n > 2) & (spread_x > 1e-12 * xx) & (spread_y > 1e-12 * yy)
    return np.where(varies, np.clip(r, -1, 1), np.nan)


def associations(first: Floats, first_levels: Ints, second: Floats, second_levels: Ints) -> Floats:
    """Return `pearson`, with unsigned measures for a category of more than two levels.

    Such a category gets the correlation ratio with a number, and Cramér's V with another category.
    A number's level count is 0. Pool rare levels first, or chance makes these measures large.
    """
    found = pearson(first, second)
    for i in np.flatnonzero(first_levels > 2):
        found[i] = _with_category(first[i], first_levels[i], second, second_levels)
    for j in np.flatnonzero(second_levels > 2):
        if second is first:
            found[:, j] = found[j]
        else:
            found[:, j] = _with_category(second[j], second_levels[j], first, first_levels)
    return found


def _with_category(codes: Floats, size: int, values: Floats, levels: Ints) -> Floats:
    found, coded = correlation_ratio(moments_by_level(values, codes, size)), levels > 0
    labels = np.fmin(codes, size).astype(np.intp)
    found[coded] = cramers_v(
        present_counts(values[coded], levels[coded], labels, size + 1)[..., :size]
    )
    return found
