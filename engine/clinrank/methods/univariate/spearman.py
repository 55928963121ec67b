"""Spearman's rank correlation, and its usual forms for things that have no order."""

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome, Target
from clinrank.core.table import Table
from clinrank.methods.registry import per_cell, ranker
from clinrank.methods.scores import Scores
from clinrank.methods.univariate.rank_sums import rank_sums
from clinrank.stats.bins import chi_square, level_counts_by_class
from clinrank.stats.ranks import order_of, rank_column, row_order
from clinrank.stats.significance import Z_95, log_p_chi2, log_p_f


@ranker(name="spearman", targets=CLASSES_OR_CONTINUOUS, cost=per_cell(10))
def spearman(table: Table, outcome: Outcome) -> Scores:
    """Correlation of ranks, which finds any steady rise or fall and resists outliers.

    With a category or many classes it has no sign: it is the correlation ratio of the other
    side's ranks, or Cramér's V if neither side has an order.
    """
    if outcome.target is Target.CONTINUOUS:
        return _with_continuous(table, outcome.y)
    sums = rank_sums(table, outcome)
    rho = np.sqrt(sums.explained)
    log_p = _log_p(rho, sums.sizes.sum(axis=1), sums.classes - 1)
    if outcome.target is Target.BINARY:
        rho[sums.excess[:, 1] < 0] *= -1
    if table.categorical.any():
        counts = level_counts_by_class(table, outcome)
        statistic, levels, classes = chi_square(counts)
        most = counts.sum(axis=(1, 2)) * (np.minimum(levels, classes) - 1)
        statistic[most <= 0] = np.nan
        rho[table.categorical] = np.sqrt(np.minimum(statistic / most, 1))
        log_p[table.categorical] = log_p_chi2(statistic, (levels - 1) * (classes - 1))
    return Scores(rho, strength=np.abs(rho), log_p=log_p)


def _with_continuous(table: Table, y: Floats) -> Scores:
    found, order, y_order = np.empty((table.width, 3)), row_order(table), order_of(y[None])[0]
    parts = (table.values, order, table.level_counts, found)
    threads.blocks(
        lambda a, b: _correlate(y, y_order, *(part[a:b] for part in parts)),
        table.width,
        work=4 * table.values.size,
    )
    rho, rows, df = np.clip(found[:, 0], -1, 1), found[:, 1], found[:, 2]
    # Bonett and Wright's standard error of Fisher's z.
    spare = np.where(table.categorical | (rows <= 3), np.nan, rows - 3)
    margin = Z_95 * np.sqrt((1 + rho**2 / 2) / spare)
    with np.errstate(divide="ignore"):
        z = np.arctanh(rho)
    low, high = np.tanh(z - margin), np.tanh(z + margin)
    return Scores(rho, np.abs(rho), log_p=_log_p(rho, rows, df), ci_low=low, ci_high=high)


def _log_p(rho: Floats, rows: Floats, df: Floats | Ints) -> Floats:
    """The F test of ranks, which with one degree of freedom is the usual t test of rho."""
    spare = np.where(rows - df > 1, rows - df - 1, np.nan)
    left_over = np.where(1 - rho**2 > 1e-13, 1 - rho**2, 0.0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return log_p_f(rho**2 / df / (left_over / spare), df, spare)


@kernel
def _correlate(
    y: Floats, y_order: Ints, values: Floats, order: Ints, levels: Ints, found: Floats
) -> None:
    """Fill `found` with each column's rho, rows and degrees of freedom."""
    of_all, of_some, own_rows = np.empty(len(y)), np.empty(len(y)), np.empty_like(y_order)
    rank_column(y, y_order, of_all)
    for j in range(len(values)):
        column, rows, y_ranks, size = values[j], order[j], of_all, len(y)
        if np.isnan(column[rows[-1]]):
            y_ranks, size = of_some, 0
            for row in y_order:
                own_rows[size] = row
                size += column[row] == column[row]
            rank_column(y, own_rows[:size], y_ranks)
        middle = (size + 1) / 2
        xx = xy = yy = between = 0.0
        start = runs = 0
        total = 0.0
        for stop in range(1, size + 1):
            row = rows[stop - 1]
            total += y_ranks[row] - middle
            yy += (y_ranks[row] - middle) ** 2
            if stop == size or column[rows[stop]] != column[row]:
                x = (start + stop + 1) / 2 - middle
                xx += (stop - start) * x * x
                xy += x * total
                if levels[j]:
                    between += total * total / (stop - start)
                start, runs, total = stop, runs + 1, 0.0
        rho = np.sqrt(between / yy) if levels[j] and runs > 1 else xy / np.sqrt(xx * yy)
        found[j, 0], found[j, 1], found[j, 2] = rho, size, runs - 1 if levels[j] else 1
