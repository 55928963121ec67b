"""Counts, means and sums of squares in one pass, exact however far a column lies from zero."""

from typing import NamedTuple

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel, summing_kernel

# A sum of squares below this share of the one that it was subtracted from is rounding error.
_ROUNDING = 1e-13


class Moments(NamedTuple):
    """Summaries of the values that are present. A mean is measured from `origin`."""

    origin: Floats
    count: Floats  # type: ignore[assignment]
    mean: Floats
    squares: Floats


class Comoments(NamedTuple):
    """Centred sums of products of each column, x, and one variable, y, where x is present."""

    count: Floats  # type: ignore[assignment]
    xx: Floats
    xy: Floats
    yy: Floats

    @property
    def correlation(self) -> Floats:
        """Pearson's r, or NaN if either side is constant."""
        spread = np.sqrt(self.xx * self.yy)
        return np.clip(self.xy / np.where(spread > 0, spread, np.nan), -1, 1)


@kernel
def _first_present(column: Floats) -> float:
    for value in column:
        if not np.isnan(value):
            return value
    return 0.0


@summing_kernel
def _two_class_sums(values: Floats, y: Ints, origin: Floats, sums: Floats) -> None:
    for j in range(len(values)):
        column = values[j]
        shift = origin[j] = _first_present(column)
        n0 = n1 = sum0 = sum1 = squares0 = squares1 = 0.0
        for i in range(len(column)):
            present = column[i] == column[i]
            x = column[i] - shift
            in0, in1 = present & (y[i] == 0), present & (y[i] != 0)
            x0, x1 = (x if in0 else 0.0), (x if in1 else 0.0)
            n0 += 1.0 if in0 else 0.0
            n1 += 1.0 if in1 else 0.0
            sum0 += x0
            sum1 += x1
            squares0 += x0 * x0
            squares1 += x1 * x1
        sums[j, 0, 0], sums[j, 0, 1], sums[j, 0, 2] = n0, sum0, squares0
        sums[j, 1, 0], sums[j, 1, 1], sums[j, 1, 2] = n1, sum1, squares1


@kernel
def _class_sums(values: Floats, y: Ints, origin: Floats, sums: Floats) -> None:
    for j in range(len(values)):
        column, of_column = values[j], sums[j]
        shift = origin[j] = _first_present(column)
        for i in range(len(column)):
            x = column[i] - shift
            if x == x:
                label = np.uint32(y[i])
                of_column[label, 0] += 1.0
                of_column[label, 1] += x
                of_column[label, 2] += x * x


@summing_kernel
def _cross_sums(values: Floats, y: Floats, sums: Floats) -> None:
    for j in range(len(values)):
        column = values[j]
        shift = _first_present(column)
        n = sum_x = sum_y = xx = xy = yy = 0.0
        for i in range(len(column)):
            present = column[i] == column[i]
            x, other = (column[i] - shift if present else 0.0), (y[i] if present else 0.0)
            n += 1.0 if present else 0.0
            sum_x += x
            sum_y += other
            xx += x * x
            xy += x * other
            yy += other * other
        sums[j, 0], sums[j, 1], sums[j, 2] = n, sum_x, sum_y
        sums[j, 3], sums[j, 4], sums[j, 5] = xx, xy, yy


def _centred(squares: Floats, total: Floats, count: Floats) -> Floats:
    centred = squares - total * total / np.maximum(count, 1)
    return np.where(centred > _ROUNDING * squares, centred, 0.0)


def moments_by(values: Floats, labels: Ints, classes: int) -> Moments:
    """Return the moments of each row of `values` within int32 labels, as (columns, classes)."""
    origin, sums = np.empty(len(values)), np.zeros((len(values), max(classes, 2), 3))
    add = _two_class_sums if classes <= 2 else _class_sums
    threads.blocks(
        lambda a, b: add(values[a:b], labels, origin[a:b], sums[a:b]),
        len(values),
        work=values.size / 2,
    )
    count, total, squares = np.moveaxis(sums[:, :classes], 2, 0)
    return Moments(origin, count, total / np.maximum(count, 1), _centred(squares, total, count))


def column_moments(values: Floats) -> Moments:
    """Return the moments of each row of `values` over all its entries."""
    origin, *by_class = moments_by(values, np.zeros(values.shape[1], np.int32), 1)
    return Moments(origin, *(part[:, 0] for part in by_class))


def moments_by_level(values: Floats, codes: Floats, levels: int) -> Moments:
    """Return `moments_by` for the codes of a category, leaving out rows where that is NaN."""
    origin, *by_level = moments_by(values, np.fmin(codes, levels).astype(np.int32), levels + 1)
    return Moments(origin, *(part[:, :levels] for part in by_level))


def between_squares(moments: Moments) -> Floats:
    """Return each column's sum of squares between the classes."""
    return (moments.count * class_deviations(moments) ** 2).sum(axis=1)


def correlation_ratio(moments: Moments) -> Floats:
    """Return the root of the share of variance between the classes, or NaN if nothing varies."""
    between = between_squares(moments)
    total = between + moments.squares.sum(axis=1)
    varies = ((moments.count > 0).sum(axis=1) > 1) & (total > 0)
    return np.sqrt(between / np.where(varies, total, np.nan))


def class_deviations(moments: Moments) -> Floats:
    """Return each class's mean less the column's mean."""
    rows = np.maximum(moments.count.sum(axis=1, keepdims=True), 1)
    return moments.mean - (moments.count * moments.mean).sum(axis=1, keepdims=True) / rows


def comoments(values: Floats, y: Floats) -> Comoments:
    """Return the sums of products of each row of `values` with `y`, which is complete."""
    centred, sums = y - y.mean(), np.empty((len(values), 6))
    threads.blocks(
        lambda a, b: _cross_sums(values[a:b], centred, sums[a:b]), len(values), work=values.size / 2
    )
    count, sum_x, sum_y, xx, xy, yy = sums.T
    xy = xy - sum_x * sum_y / np.maximum(count, 1)
    return Comoments(count, _centred(xx, sum_x, count), xy, _centred(yy, sum_y, count))
