"""How the classes lie along each column's order: what rank tests and the AUC are made of."""

from typing import NamedTuple

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table, shared
from clinrank.stats.ranks import row_order


class RankSums(NamedTuple):
    """Over each column's own rows. They mean nothing for a category of over two levels."""

    # (columns, classes): the rows, and the sum of their ranks' distances from the mean rank.
    sizes: Floats
    excess: Floats
    # The ranks' sum of squares.
    squares: Floats
    # With two classes, the AUC and DeLong's variance. With more, Hand and Till's mean over the
    # pairs of classes, each in its better direction, and no variance.
    auc: Floats
    variance: Floats

    @property
    def explained(self) -> Floats:
        """The share of the ranks' variance between the classes; NaN if either is constant."""
        between = (self.excess**2 / np.maximum(self.sizes, 1)).sum(axis=1)
        varies = (self.squares > 0) & (self.classes > 1)
        return np.minimum(between / np.where(varies, self.squares, np.nan), 1)

    @property
    def classes(self) -> Ints:
        return (self.sizes > 0).sum(axis=1)


@kernel
def _two_classes(values: Floats, order: Ints, y: Ints, into: RankSums) -> None:
    for j in range(len(values)):
        column, rows = values[j], order[j]
        n0 = n1 = wins = placed0 = placed1 = squares = 0.0
        tied = events = 0
        following = column[rows[0]]
        for i in range(len(rows)):
            value = following
            if value != value:
                break
            following = column[rows[i + 1]] if i + 1 < len(rows) else np.nan
            tied, events = tied + 1, events + y[rows[i]]
            if following != value:
                t0, t1 = float(tied - events), float(events)
                beaten0, beaten1 = n0 + t0 / 2, n1 + t1 / 2
                wins += t1 * beaten0
                placed1 += t1 * beaten0 * beaten0
                placed0 += t0 * beaten1 * beaten1
                squares += (t0 + t1) * (n0 + n1) * (n0 + n1 + t0 + t1)
                n0, n1, tied, events = n0 + t0, n1 + t1, 0, 0
        into.sizes[j, 0], into.sizes[j, 1] = n0, n1
        into.excess[j, 0], into.excess[j, 1] = n0 * n1 / 2 - wins, wins - n0 * n1 / 2
        into.squares[j], into.auc[j] = squares / 4, wins / (n0 * n1)
        of_events = (placed1 - wins**2 / n1) / (n1 * (n1 - 1) * n0**2)
        of_others = (placed0 - (n0 * n1 - wins) ** 2 / n0) / (n0 * (n0 - 1) * n1**2)
        into.variance[j] = of_events + of_others if min(n0, n1) > 1 else np.nan


@kernel
def _many_classes(values: Floats, order: Ints, y: Ints, into: RankSums) -> None:
    classes = into.sizes.shape[1]
    above, tied = np.empty((classes, classes)), np.zeros(classes)
    for j in range(len(values)):
        column, rows, below = values[j], order[j], into.sizes[j]
        above[:] = 0.0
        start = 0
        while start < len(rows) and not np.isnan(column[rows[start]]):
            stop = start + 1
            while stop < len(rows) and column[rows[stop]] == column[rows[start]]:
                stop += 1
            for i in range(start, stop):
                tied[np.uint32(y[rows[i]])] += 1
            for i in range(start, stop):
                label = np.uint32(y[rows[i]])
                count = tied[label]
                if count > 0:
                    for other in range(classes):
                        above[label, other] += count * below[other]
                    tied[label] = 0.0
            for i in range(start, stop):
                below[np.uint32(y[rows[i]])] += 1
            into.squares[j] += float(stop - start) * start * stop / 4
            start = stop
        total = pairs = 0.0
        for a in range(classes):
            for b in range(classes):
                if a != b and below[a] * below[b] > 0:
                    lead = (above[a, b] - above[b, a]) / 2
                    into.excess[j, a] += lead
                    total += abs(lead) / (below[a] * below[b])
                    pairs += 1
        into.auc[j], into.variance[j] = 0.5 + total / pairs, np.nan


@shared
def rank_sums(table: Table, outcome: Outcome) -> RankSums:
    sums = RankSums(*np.zeros((2, table.width, outcome.classes)), *np.zeros((3, table.width)))
    add, order = _two_classes if outcome.classes == 2 else _many_classes, row_order(table)
    threads.blocks(
        lambda a, b: add(
            table.values[a:b], order[a:b], outcome.y, RankSums(*(part[a:b] for part in sums))
        ),
        table.width,
        work=3 * table.values.size,
    )
    return sums
