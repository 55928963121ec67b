"""Pearson's r over the rows that have both values, and its counterparts for categories."""

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.outcome import Outcome
from clinrank.core.table import Column, Table, shared
from clinrank.ingest.preparation import Preparation

_CHUNK_CELLS = 2**20


def _pearson(first: Table, second: Table) -> Floats:
    """Of each column of `first` with each of `second`; NaN where either does not vary."""
    step = max(_CHUNK_CELLS // (first.width + second.width), 64)

    def sums_over(start: int, stop: int) -> Floats:
        sums = np.zeros((6, first.width, second.width))
        for low in range(start, stop, step):
            rows = slice(low, min(low + step, stop))
            x, has_x = _filled(first, rows)
            y, has_y = (x, has_x) if second is first else _filled(second, rows)
            factors = (has_x, has_y), (x, has_y), (has_x, y), (x * x, has_y), (has_x, y * y), (x, y)
            sums += [left @ right.T for left, right in factors]
        return sums

    with threads.serial_blas():
        parts = threads.blocks(sums_over, first.rows, work=first.values.size * second.width / 4)
    n, x, y, xx, yy, xy = np.sum(parts, axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        spread_x, spread_y = xx - x * x / n, yy - y * y / n
        r = (xy - x * y / n) / np.sqrt(spread_x * spread_y)
    varies = (n > 2) & (spread_x > 1e-12 * xx) & (spread_y > 1e-12 * yy)
    return np.where(varies, np.clip(r, -1, 1), np.nan)


def _filled(table: Table, rows: slice) -> tuple[Floats, Floats]:
    """With 0 for a gap; and 1 for each value."""
    values = table.values[:, rows] - _origins(table)
    return np.fmax(values, 0), np.isfinite(values).astype(np.float64)


@shared
def _origins(table: Table) -> Floats:
    """Each column's lowest value, from which sums stay exact however far it lies from zero."""
    return np.fmin.reduce(table.values, axis=1, keepdims=True)


@kernel
def _tally(codes: Floats, values: Floats, origin: float, coded: bool, sums: Floats) -> None:
    """For each code: the rows of each level; or the rows, their sum and their sum of squares."""
    for row in range(len(codes)):
        if not np.isnan(codes[row] + values[row]):
            code, value = np.uint32(codes[row]), values[row] - origin
            if coded:
                sums[code, np.uint32(values[row])] += 1
            else:
                sums[code, 0] += 1
                sums[code, 1] += value
                sums[code, 2] += value * value


def _with_category(category: Table, table: Table, columns: Ints) -> Floats:
    """Each number's correlation ratio on the category, and each category's Cramér's V with it."""
    coded, origins = table.categorical[columns], _origins(table)[:, 0]
    sums = np.zeros(
        (len(columns), *category.level_counts, table.level_counts[columns].max(initial=3))
    )
    for column, has_levels, tally in zip(columns.tolist(), coded.tolist(), sums, strict=True):
        _tally(category.values[0], table.values[column], origins[column], has_levels, tally)
    by_code, by_level = sums.sum(axis=2, keepdims=True), sums.sum(axis=1, keepdims=True)
    rows, total, squares = by_level[:, 0, :3].T
    with np.errstate(invalid="ignore", divide="ignore"):
        phi = np.nansum(sums**2 / (by_code * by_level), axis=(1, 2)) - 1
        freedom = np.minimum((by_code > 0).sum(axis=(1, 2)), (by_level > 0).sum(axis=(1, 2))) - 1
        between = np.nansum(sums[..., 1] ** 2 / sums[..., 0], axis=1) - total**2 / rows
        spread = squares - total**2 / rows
        share = np.where(coded, phi / freedom, between / spread)
    varies = ((sums[..., 0] > 0).sum(axis=1) > 1) & (spread > 1e-12 * squares)
    return np.where(np.where(coded, freedom > 0, varies), share.clip(0, 1) ** 0.5, np.nan)


def pooled(table: Table) -> Table:
    """Chance alone would make a column of many rare levels look correlated with everything."""
    return Preparation.fit(table, "available").apply(table)


def with_outcome(table: Table, outcome: Outcome) -> Floats:
    y = Table([Column(outcome.name, levels=outcome.labels)], outcome.y[None].astype(np.float64))
    many = table.level_counts > 2
    if outcome.classes > 2:
        found = np.empty(table.width)
        found[~many] = _with_category(y, table, np.flatnonzero(~many))
    else:
        found = _pearson(table, y)[:, 0]
    for position in np.flatnonzero(many).tolist():
        found[position] = _with_category(table.select([position]), y, np.arange(1))[0]
    return found


def among(table: Table) -> Floats:
    """Of every pair of columns."""
    found, many = _pearson(table, table), table.level_counts > 2
    for position in np.flatnonzero(many).tolist():
        others = np.flatnonzero(~many | (np.arange(table.width) >= position))
        values = _with_category(table.select([position]), table, others)
        found[position, others] = found[others, position] = values
    return found
