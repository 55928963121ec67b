"""Cuts numeric columns into bins of near-equal size."""

from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.stats.blocks import over_columns

# Up to this many, a vectorised pass for each cut beats a binary search.
_FEW_CUTS = 32


class Bins(NamedTuple):
    # uint8 (columns, rows): a level, or the number of cuts below the value. Missing is `sizes`.
    codes: Ints
    # How many bins or levels each column has, missing values aside.
    sizes: Ints
    # (columns, bins - 1), padded with infinity. A value equal to a cut is in the lower bin.
    cuts: Floats


@kernel
def _end_of_run(ordered: Floats, at: int) -> int:
    """Return the place after the last value that equals `ordered[at]`."""
    if at + 1 == len(ordered) or ordered[at + 1] != ordered[at]:
        return at + 1
    return int(np.searchsorted(ordered, ordered[at], side="right"))


@kernel
def _quantile_cuts(ordered: Floats, cuts: Floats) -> int:
    """Fill `cuts` and return their number. The remaining bins share the remaining rows."""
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
    """Fill `codes` a block of rows at a time, so that no comparison waits for another."""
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
        missing = np.uint8(sizes[j])
        for i in range(len(column)):
            coded[i] = coded[i] if column[i] == column[i] else missing


def bin_by_quantiles(values: Floats, level_counts: Ints, bins: int) -> Bins:
    """Cut each numeric row of `values` into at most `bins` bins of near-equal size.

    A row with a level count above 0 is a category, and keeps its codes. Neither may exceed 255.
    """
    width, rows = values.shape
    binned = Bins(
        np.empty(values.shape, np.uint8),
        np.empty(width, np.int64),
        np.full((width, bins - 1), np.inf),
    )

    def cut(part: slice) -> None:
        own = values[part]
        _bin(own, np.sort(own, axis=1), level_counts[part], *(each[part] for each in binned))

    over_columns(cut, width, rows, cost=7)
    return binned
