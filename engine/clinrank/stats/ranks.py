"""Mid-ranks and the AUC of each row of a (columns, rows) array, in which NaN is missing."""

from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.stats.blocks import over_columns


class _Sorted(NamedTuple):
    """The columns in rising order with missing values last, laid end to end."""

    # Each place's row.
    order: Ints
    missing: Bools
    # The first place of each run of equal values, and its length.
    starts: Ints
    lengths: Ints

    @classmethod
    def of(cls, values: Floats) -> "_Sorted":
        # NumPy sorts ten times as fast without NaN.
        filled = np.fmin(np.minimum(values, np.finfo(float).max), np.inf)
        order = filled.argsort(axis=1)
        ordered = (
            np.take_along_axis(filled, order, axis=1) if len(filled) > 1 else filled.take(order)
        )
        first = np.ones(values.shape, bool)
        np.not_equal(ordered[:, 1:], ordered[:, :-1], out=first[:, 1:])
        starts = np.flatnonzero(first)
        return cls(order, ordered == np.inf, starts, np.diff(starts, append=values.size))

    def run_starts(self) -> Ints:
        """Return, for each place, where its run starts."""
        tied = len(self.starts) < self.order.size
        return (np.repeat(self.starts, self.lengths) if tied else self.starts).reshape(
            self.order.shape
        )


def midranks(values: Floats) -> Floats:
    """Return ranks from 1 along the last axis. Ties share their mean rank, and NaN stays NaN."""
    columns = np.atleast_2d(values)
    ranks, rows = np.empty(columns.shape), columns.shape[1]

    def rank(part: slice) -> None:
        runs = _Sorted.of(columns[part])
        offsets = rows * np.arange(len(runs.order))[:, None]
        middles = runs.starts + (runs.lengths + 1) / 2
        if len(middles) < runs.order.size:
            middles = np.repeat(middles, runs.lengths)
        ordered = middles.reshape(runs.order.shape) - offsets
        ordered[runs.missing] = np.nan
        ranks[part].reshape(-1)[runs.order + offsets] = ordered

    over_columns(rank, len(columns), rows, cost=20)
    return ranks.reshape(values.shape)


class RankSums(NamedTuple):
    """How the classes lie along each column's order, over the rows that have a value."""

    # The rows of each class, as (columns, classes).
    sizes: Floats
    # The pairs of rows in which class a has a higher value than class b, with ties counting half,
    # as (columns, a, b).
    wins: Floats
    # The sum of squares of the ranks about their mean.
    squares: Floats
    # DeLong's variance of the AUC. It is NaN with more than two classes.
    variance: Floats

    @property
    def areas(self) -> Floats:
        """The AUC of each class against each other, or NaN if one of them has no rows."""
        pairs = self.sizes[:, :, None] * self.sizes[:, None, :]
        return self.wins / np.where(pairs > 0, pairs, np.nan)

    @property
    def excess(self) -> Floats:
        """How far each class's sum of ranks lies above what chance would give it."""
        return (self.wins.sum(axis=2) - self.wins.sum(axis=1)) / 2

    @property
    def classes(self) -> Ints:
        return (self.sizes > 0).sum(axis=1)

    @property
    def explained(self) -> Floats:
        """The share of the ranks' variance between the classes, or NaN if either is constant."""
        between = (self.excess**2 / np.maximum(self.sizes, 1)).sum(axis=1)
        varies = (self.squares > 0) & (self.classes > 1)
        return np.minimum(between / np.where(varies, self.squares, np.nan), 1)


def rank_sums(values: Floats, y: Ints, classes: int) -> RankSums:
    """Compare the classes `y` along the order of each column."""
    width, rows = values.shape
    sums = RankSums(
        np.empty((width, classes)), np.empty((width, classes, classes)), *np.empty((2, width))
    )
    y = y.astype(np.intp)

    def add(part: slice) -> None:
        runs = _Sorted.of(values[part])
        labels, cells = y.take(runs.order), runs.order.size
        labels *= cells
        labels += runs.run_starts()
        # Each run's rows of each class stand at its first place, as (columns, classes, places).
        tied = np.bincount(labels.ravel(), ~runs.missing.ravel(), classes * cells)
        tied = tied.reshape(classes, -1, rows).swapaxes(0, 1)
        below = tied.cumsum(axis=2)
        sizes = sums.sizes[part] = below[:, :, -1].copy()
        below -= tied / 2
        wins = sums.wins[part] = np.vecdot(tied[:, :, None], below[:, None])
        lengths, present = tied.sum(axis=1), sizes.sum(axis=1)
        sums.squares[part] = (present**3 - np.vecdot(lengths, lengths**2)) / 12
        sums.squares[part] *= lengths.max(axis=1) < present
        sums.variance[part] = np.nan
        if classes == 2:
            # A row's placement is the share of the other class that lies below it.
            own, other = np.where(sizes > 1, sizes, np.nan), sizes[:, ::-1]
            spread = np.vecdot(tied, below[:, ::-1] ** 2) - wins[:, [0, 1], [1, 0]] ** 2 / own
            sums.variance[part] = (spread / (own * (own - 1) * np.maximum(other, 1) ** 2)).sum(
                axis=1
            )

    over_columns(add, width, rows * classes, cost=15)
    return sums


def auc(values: Floats, event: Ints | Bools) -> Floats:
    """Return the chance that a row with the event has a higher value than one without.

    `values` is one vector or (columns, rows). Ties count half. It is NaN if a class is absent.
    """
    areas = rank_sums(np.atleast_2d(values), event.astype(np.intp), 2).areas[:, 1, 0]
    return areas.reshape(values.shape[:-1])
