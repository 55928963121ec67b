"""Pearson's r over the rows that have both values, and its counterparts for categories."""

import numpy as np

from clinrank import threads
from clinrank.arrays import Floats
from clinrank.tables.outcome import Outcome, Task
from clinrank.tables.preparation import Preparation
from clinrank.tables.table import Table

_CHUNK_CELLS = 2**20


def pearson(first: Floats, second: Floats) -> Floats:
    """Of each row of `first` with each of `second`; NaN where either does not vary."""
    origins = [_origin(first), _origin(second)]
    step = max(_CHUNK_CELLS // (len(first) + len(second)), 64)

    def sums_over(start: int, stop: int) -> Floats:
        sums = np.zeros((6, len(first), len(second)))
        for low in range(start, stop, step):
            rows = slice(low, min(low + step, stop))
            x, y = first[:, rows] - origins[0], second[:, rows] - origins[1]
            has_x, has_y = (np.isfinite(part).astype(np.float64) for part in (x, y))
            x, y = np.where(has_x, x, 0), np.where(has_y, y, 0)
            factors = (has_x, has_y), (x, has_y), (has_x, y), (x * x, has_y), (has_x, y * y), (x, y)
            sums += [left @ right.T for left, right in factors]
        return sums

    rows = first.shape[1]
    parts = threads.blocks(sums_over, rows, work=first.size * len(second))
    n, x, y, xx, yy, xy = np.sum(parts, axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        spread_x, spread_y = xx - x * x / n, yy - y * y / n
        r = (xy - x * y / n) / np.sqrt(spread_x * spread_y)
    varies = (n > 2) & (spread_x > 1e-12 * xx) & (spread_y > 1e-12 * yy)
    return np.where(varies, np.clip(r, -1, 1), np.nan)


def _origin(values: Floats) -> Floats:
    """A value of each row, from which sums stay exact however far the row lies from zero."""
    return np.fmin.reduce(values, axis=1, keepdims=True)


def association(first: Floats, first_levels: int, second: Floats, second_levels: int) -> float:
    """The correlation ratio of a number on a category, or Cramér's V of two categories."""
    if first_levels < second_levels:
        return association(second, second_levels, first, first_levels)
    both = ~np.isnan(first + second)
    codes, other = first[both].astype(np.int64), second[both]
    sizes = np.bincount(codes)
    if np.count_nonzero(sizes) < 2 or not np.ptp(other):
        return np.nan
    if not second_levels:
        centred = other - other.mean()
        between = np.bincount(codes, centred) ** 2 / np.maximum(sizes, 1)
        return float(np.sqrt(between.sum() / (centred @ centred)))
    cells = codes * second_levels + other.astype(np.int64)
    counts = np.bincount(cells, minlength=len(sizes) * second_levels).reshape(-1, second_levels)
    counts = counts[sizes > 0][:, counts.any(axis=0)]
    phi = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    return float(np.sqrt(max(phi, 0) / (min(counts.shape) - 1)))


def pooled(table: Table) -> Table:
    """Chance alone would make a column of many rare levels look correlated with everything."""
    return Preparation.fit(table, "available").apply(table)


def with_outcome(table: Table, outcome: Outcome) -> Floats:
    y = outcome.y.astype(np.float64)
    classes = 0 if outcome.task is Task.REGRESSION else outcome.classes
    found = pearson(table.values, y[None])[:, 0]
    for position in np.flatnonzero((table.level_counts > 2) | (classes > 2)):
        levels = table.level_counts[position]
        found[position] = association(table.values[position], levels, y, classes)
    return found


def among(table: Table) -> Floats:
    """Of every pair of columns."""
    found, levels = pearson(table.values, table.values), table.level_counts
    for first in np.flatnonzero(levels > 2):
        for second in np.flatnonzero((levels <= 2) | (np.arange(table.width) > first)):
            found[first, second] = found[second, first] = association(
                table.values[first], levels[first], table.values[second], levels[second]
            )
    return found
