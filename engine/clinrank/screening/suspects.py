"""A quick look at every column, on a sample of rows, for those that may give the outcome away.

Its bars are far below those of the full tests that follow, so the sample changes no verdict.
"""

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Bools, Floats, Ints, kernel
from clinrank.ingest.typed import Typed

FEW_VALUES = 32
_SAMPLE_ROWS = 2_000
_PAIRS, _PAIRS_A_LOOK = 256, 32


@kernel
def _cross_count(values: Floats, columns: Ints, low: Floats, y: Ints, counts: Floats) -> None:
    gap = counts.shape[1] - 1
    for place in range(len(columns)):
        column = values[columns[place]]
        for row in range(len(column)):
            value = column[row] - low[place]
            counts[place, int(value) if value == value else gap, y[row]] += 1


@kernel
def _concordance(
    values: Floats, columns: Ints, lower: Ints, upper: Ints, until_mixed: bool
) -> Floats:
    """For each column, in how many of the pairs of rows it rises, falls, and has both values."""
    found = np.empty((3, len(columns)))
    for place, j in enumerate(columns):
        column = values[j]
        rises = falls = both = 0
        for start in range(0, len(lower), _PAIRS_A_LOOK):
            for pair in range(start, min(start + _PAIRS_A_LOOK, len(lower))):
                step = column[np.uint32(upper[pair])] - column[np.uint32(lower[pair])]
                rises += step > 0
                falls += step < 0
                both += step == step
            # With an AUC of 0.95, the chance of so many going each way is under one in a million.
            if until_mixed and min(rises, falls) > 7 + both / 8:
                break
        found[0, place], found[1, place], found[2, place] = rises, falls, both
    return found


def few_valued(typed: Typed) -> Bools:
    return typed.summary.whole & (typed.summary.high - typed.summary.low < FEW_VALUES)


def cross_counts(typed: Typed, values: Floats, columns: Ints, y: Ints, classes: int) -> Floats:
    """Of few-valued columns, as (columns, values, classes). The last value is the gap."""
    low = typed.summary.low[columns]
    size = int(np.max(typed.summary.high[columns] - low, initial=0)) + 2
    counts = np.zeros((len(columns), size, classes))
    _cross_count(values, columns, low, y, counts)
    return counts


def error_share(counts: Floats) -> Floats:
    """The errors of guessing the class from the value, over those of guessing it blind."""
    rows = counts.sum(axis=(-2, -1))
    blind = rows - counts.sum(axis=-2).max(axis=-1)
    informed = rows - counts.max(axis=-1).sum(axis=-1)
    return np.where(blind > 0, informed / np.maximum(blind, 1e-9), 1.0)


class ClassSample:
    def __init__(self, typed: Typed, y: Ints, sizes: Ints) -> None:
        self.typed, self.values, self.y, self.classes = typed, typed.values, y, len(sizes)
        if len(y) > _SAMPLE_ROWS:
            each = max(_SAMPLE_ROWS // len(sizes), 100)
            members = (np.flatnonzero(y == label) for label in range(len(sizes)))
            rows = np.sort(np.concatenate([spread_out(member, each) for member in members]))
            self.values, self.y = typed.values.take(rows, axis=1), y[rows]
        self.sizes = np.bincount(self.y, minlength=len(sizes))
        self.largest = np.argsort(-sizes, kind="stable")[:2]
        self.few = np.flatnonzero(few_valued(typed))
        # Scaled up to the whole table.
        self.counts = cross_counts(typed, self.values, self.few, self.y, len(sizes))
        self.counts *= sizes / np.maximum(self.sizes, 1)

    def by_values(self) -> Bools:
        rng = np.random.default_rng(0)
        first, second = (
            rng.choice(np.flatnonzero(self.y == label), _PAIRS) for label in self.largest
        )
        every = np.arange(len(self.values))
        rises, falls, both = _pairs(self.values, every, first, second, until_mixed=True)
        suspect = np.abs(rises - falls) > 0.7 * both
        # Codes such as 1, 20 and 62 need not rise with the class, but tie only within one.
        untied = both - rises - falls < 0.05 * both + 2
        coded = self.typed.summary.whole & untied & ~few_valued(self.typed)
        if coded.any():
            rows = np.concatenate([first, second])
            others = np.roll(rows, 1)
            pairs = rows[rows != others], others[rows != others]
            across = _pairs(self.values, every[coded], first, second)
            within = _pairs(self.values, every[coded], *pairs)
            suspect[coded] |= _ties(within) > 0.04 * within[2] + 8 * _ties(across)
        shares = [self.counts, self.counts[:, :-1], self.counts[:, :-1].swapaxes(1, 2)]
        suspect[self.few] |= np.min([error_share(counts) for counts in shares], axis=0) < 0.4
        many = [
            p for p, size in self.typed.distinct.items() if FEW_VALUES < size < self.typed.rows / 3
        ]
        suspect[many] = True
        return suspect

    def by_gaps(self) -> Bools:
        suspect = self.typed.summary.present < self.typed.rows
        members = (self.y[:, None] == np.arange(self.classes)) / np.maximum(self.sizes, 1)
        shares = np.isnan(self.values[suspect]) @ members
        suspect[suspect] = np.ptp(shares, axis=1) > 0.4
        return suspect


def quantity_suspects(typed: Typed, y: Floats) -> Bools:
    """Columns that rise or fall with `y`, or that change seldom along it."""
    rows = spread_out(np.arange(len(y)), _SAMPLE_ROWS)
    rows = rows[np.argsort(y[rows])]
    values, count = typed.values.take(rows, axis=1), len(rows)
    lower = np.arange(count - count // 2)
    rises, falls, _ = _pairs(values, np.arange(len(values)), lower, lower + count // 2)
    suspect = (np.abs(rises - falls) > 0.9 * (rises + falls)) & (rises + falls >= 3)
    few = few_valued(typed)
    steps = np.diff(values[few], axis=1)
    suspect[few] |= np.count_nonzero(np.abs(steps) > 0, axis=1) < min(FEW_VALUES, count / 5)
    return suspect


def _pairs(
    values: Floats, columns: Ints, lower: Ints, upper: Ints, until_mixed: bool = False
) -> Floats:
    parts = threads.blocks(
        lambda start, stop: _concordance(values, columns[start:stop], lower, upper, until_mixed),
        len(columns),
        work=len(columns) * len(lower),
    )
    return np.hstack(parts)


def _ties(concordance: Floats) -> Floats:
    rises, falls, both = concordance
    return both - rises - falls


def spread_out(rows: Ints, most: int) -> Ints:
    """At most so many, drawn at random, since the rows may follow a pattern."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]
