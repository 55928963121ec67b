"""Sorted columns, quantile bins and contingency tables."""

from typing import NamedTuple

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table, shared

# Up to this many, a vectorised pass for each cut beats a binary search.
_FEW_CUTS = 32


class Bins(NamedTuple):
    # uint8 (columns, rows): a level, or the number of cuts below the value. A gap is `sizes`.
    codes: Ints
    # How many bins or levels each column has, gaps aside.
    sizes: Ints
    # (columns, bins - 1), padded with infinity. A value equal to a cut is in the lower bin.
    cuts: Floats


@shared
def sorted_values(table: Table) -> Floats:
    """Each column in rising order, with its gaps last."""
    ordered = np.empty_like(table.values)

    def sort(start: int, stop: int) -> None:
        ordered[start:stop] = table.values[start:stop]
        ordered[start:stop].sort(axis=1)

    threads.blocks(sort, table.width, work=5 * ordered.size)
    return ordered


@kernel
def _end_of_run(ordered: Floats, at: int) -> int:
    """The place after the last value that equals the one `at`."""
    if at + 1 == len(ordered) or ordered[at + 1] != ordered[at]:
        return at + 1
    return int(np.searchsorted(ordered, ordered[at], side="right"))


@kernel
def _quantile_cuts(ordered: Floats, cuts: Floats) -> int:
    """Cut between distinct values, sharing the rows that are left among the bins that are left."""
    present = np.searchsorted(ordered, np.inf)
    found = start = 0
    while found < len(cuts) and start < present and ordered[start] < ordered[present - 1]:
        cuts[found] = ordered[start]
        start = _end_of_run(ordered, start)
        found += 1
    if start >= present or ordered[start] == ordered[present - 1]:
        return found  # few enough values for each to have its own bin
    cuts[:] = np.inf
    found = start = 0
    while found < len(cuts):
        goal = start + (present - start) / (len(cuts) + 1 - found)
        before = max(int(np.ceil(goal)) - 1, start)
        after = _end_of_run(ordered, before)
        if before > start and ordered[before - 1] == ordered[before]:
            before = int(np.searchsorted(ordered, ordered[before]))
        nearer_before = after == present or goal - before < after - goal
        stop = before if before > start and nearer_before else after
        if stop == present:
            break
        cuts[found] = ordered[stop - 1]
        start = stop
        found += 1
    return found


@kernel
def _count_cuts_below(column: Floats, cuts: Floats, codes: Ints) -> None:
    """A block of rows takes each step together, so that no comparison waits for another."""
    for start in range(0, len(column), 2048):
        block, counted = column[start : start + 2048], codes[start : start + 2048]
        counted[:] = 0
        if len(cuts) <= _FEW_CUTS:
            for cut in cuts:
                for i in range(len(block)):
                    counted[i] += block[i] > cut
            continue
        span = len(cuts) + 1
        while span > 1:
            half = span >> 1
            later = cuts[half - 1 :]
            for i in range(len(block)):
                # The sign bit, since a comparison compiles to a branch that is ten times slower.
                below = np.float64(later[counted[i]] - block[i] + 0.0).view(np.int64) >> 63
                counted[i] += half & below
            span -= half


@kernel
def _bin(
    values: Floats, ordered: Floats, levels: Ints, codes: Ints, sizes: Ints, cuts: Floats
) -> None:
    for j in range(len(values)):
        column, coded = values[j], codes[j]
        if levels[j]:
            sizes[j] = levels[j]
            for i in range(len(column)):
                coded[i] = np.uint8(column[i]) if column[i] == column[i] else 0
        else:
            sizes[j] = _quantile_cuts(ordered[j], cuts[j]) + 1
            _count_cuts_below(column, cuts[j, : sizes[j] - 1], coded)
        gap = np.uint8(sizes[j])
        for i in range(len(column)):
            coded[i] = coded[i] if column[i] == column[i] else gap


@shared
def quantile_bins(table: Table, bins: int) -> Bins:
    """At most `bins` (up to 255) of near-equal size. A prepared column has under 255 levels."""
    binned = Bins(
        np.empty(table.values.shape, np.uint8),
        np.empty(table.width, np.int64),
        np.full((table.width, bins - 1), np.inf),
    )
    parts = (table.values, sorted_values(table), table.level_counts, *binned)
    threads.blocks(
        lambda a, b: _bin(*(part[a:b] for part in parts)), table.width, work=2 * table.values.size
    )
    return binned


@kernel
def _tabulate(codes: Ints, y: Ints, counts: Ints) -> None:
    for j in range(len(codes)):
        column, counted = codes[j], counts[j]
        for i in range(len(column)):
            counted[column[i], np.uint32(y[i])] += 1


def contingency(codes: Ints, sizes: Ints, outcome: Outcome) -> Floats:
    """Counts as (columns, most bins, classes), padded with zeros and without the gaps."""
    counts = np.zeros((len(codes), sizes.max(initial=0) + 1, outcome.classes), np.int64)
    threads.blocks(
        lambda a, b: _tabulate(codes[a:b], outcome.y, counts[a:b]), len(codes), work=codes.size
    )
    counts[np.arange(len(codes)), sizes] = 0
    return counts[:, :-1].astype(np.float64)


@shared
def level_counts_by_class(table: Table, outcome: Outcome) -> Floats:
    """The `contingency` of the categorical columns alone."""
    sizes = table.level_counts[table.categorical]
    levels = table.values[table.categorical]
    codes = np.where(np.isnan(levels), sizes[:, None], levels).astype(np.uint8)
    return contingency(codes, sizes, outcome)


def chi_square(counts: Floats) -> tuple[Floats, Ints, Ints]:
    """Pearson's statistic of each contingency table, and its occupied bins and classes."""
    by_bin, by_class = counts.sum(axis=2), counts.sum(axis=1)
    expected = by_bin[:, :, None] * by_class[:, None, :]
    expected /= np.maximum(by_bin.sum(axis=1), 1)[:, None, None]
    statistic = ((counts - expected) ** 2 / np.where(expected > 0, expected, 1)).sum(axis=(1, 2))
    return statistic, (by_bin > 0).sum(axis=1), (by_class > 0).sum(axis=1)
