"""Counts, means and sums of squares in one pass, exact however far a column lies from zero."""

from typing import NamedTuple

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel, summing_kernel
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table, shared

# A sum of squares below this share of the one that it was subtracted from is rounding error.
_ROUNDING = 1e-13


class Moments(NamedTuple):
    """Over each column's own rows. Means are measured from `origin`, a value of the column."""

    origin: Floats
    count: Floats  # type: ignore[assignment]
    mean: Floats
    squares: Floats


class Comoments(NamedTuple):
    """Centred sums of each column, x, with one variable, y, over the column's own rows."""

    count: Floats  # type: ignore[assignment]
    xx: Floats
    xy: Floats
    yy: Floats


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
    """Of each row of `values` within each int32 label, as arrays of (columns, classes)."""
    origin, sums = np.empty(len(values)), np.zeros((len(values), max(classes, 2), 3))
    add = _two_class_sums if classes <= 2 else _class_sums
    threads.blocks(
        lambda a, b: add(values[a:b], labels, origin[a:b], sums[a:b]),
        len(values),
        work=values.size / 2,
    )
    count, total, squares = np.moveaxis(sums[:, :classes], 2, 0)
    return Moments(origin, count, total / np.maximum(count, 1), _centred(squares, total, count))


@shared
def class_moments(table: Table, outcome: Outcome) -> Moments:
    return moments_by(table.values, outcome.y, outcome.classes)


@shared
def column_moments(table: Table) -> Moments:
    """Over all rows, with one entry for each column."""
    origin, *by_class = moments_by(table.values, np.zeros(table.rows, np.int32), 1)
    return Moments(origin, *(part[:, 0] for part in by_class))


def between_squares(moments: Moments) -> Floats:
    """The sum of squares between the classes."""
    return (moments.count * class_deviations(moments) ** 2).sum(axis=1)


def class_deviations(moments: Moments) -> Floats:
    """Each class's mean less the column's."""
    rows = np.maximum(moments.count.sum(axis=1, keepdims=True), 1)
    return moments.mean - (moments.count * moments.mean).sum(axis=1, keepdims=True) / rows


def comoments(values: Floats, y: Floats) -> Comoments:
    """Of each row of `values` with `y`, which has no gaps."""
    centred, sums = y - y.mean(), np.empty((len(values), 6))
    threads.blocks(
        lambda a, b: _cross_sums(values[a:b], centred, sums[a:b]), len(values), work=values.size / 2
    )
    count, sum_x, sum_y, xx, xy, yy = sums.T
    xy = xy - sum_x * sum_y / np.maximum(count, 1)
    return Comoments(count, _centred(xx, sum_x, count), xy, _centred(yy, sum_y, count))
