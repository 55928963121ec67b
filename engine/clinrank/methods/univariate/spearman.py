"""Spearman's rank correlation, and its usual forms for things that have no order."""

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome, Target
from clinrank.core.table import Table
from clinrank.methods.registry import per_cell, ranker
from clinrank.methods.scores import Scores
from clinrank.methods.summaries import class_rank_sums, level_counts_by_class
from clinrank.stats.blocks import over_columns
from clinrank.stats.contingency import chi_square, cramers_v
from clinrank.stats.moments import comoments, correlation_ratio, moments_by_level
from clinrank.stats.ranks import midranks
from clinrank.stats.significance import Z_95, log_p_chi2, log_p_f


@ranker(name="spearman", targets=CLASSES_OR_CONTINUOUS, cost=per_cell(25), flags="blocks")
def spearman(table: Table, outcome: Outcome) -> Scores:
    """Correlation of ranks, which finds any steady rise or fall and resists outliers.

    With a category or unordered classes it has no sign: it is the correlation ratio of the other
    side's ranks, or Cramér's V if neither side has an order.
    """
    if outcome.target is Target.CONTINUOUS or (outcome.ordered and outcome.classes > 2):
        return _with_continuous(table, outcome.y.astype(np.float64))
    sums = class_rank_sums(table, outcome)
    rho = np.sqrt(sums.explained)
    log_p = _log_p(rho, sums.sizes.sum(axis=1), sums.classes - 1)
    if outcome.target is Target.BINARY:
        rho[sums.excess[:, 1] < 0] *= -1
    if table.categorical.any():
        counts = level_counts_by_class(table, outcome)
        statistic, levels, classes = chi_square(counts)
        statistic[np.minimum(levels, classes) < 2] = np.nan
        rho[table.categorical] = cramers_v(counts)
        log_p[table.categorical] = log_p_chi2(statistic, (levels - 1) * (classes - 1))
    return Scores(rho, strength=np.abs(rho), log_p=log_p)


def _with_continuous(table: Table, y: Floats) -> Scores:
    (rho, rows, df), y_ranks = np.ones((3, table.width)), midranks(y)

    def correlate(part: slice) -> None:
        ranks = midranks(table.values[part])
        sums = comoments(ranks, y_ranks)
        rho[part], rows[part] = sums.correlation, sums.count
        for j in part.start + np.flatnonzero((sums.count < table.rows) | table.categorical[part]):
            present = ~np.isnan(table.values[j])
            own = y_ranks if present.all() else midranks(y[present])
            if table.categorical[j]:
                by_level = moments_by_level(
                    own[None], table.values[j, present], table.level_counts[j]
                )
                rho[j], df[j] = correlation_ratio(by_level)[0], np.count_nonzero(by_level.count) - 1
            elif len(own):
                rho[j] = comoments(ranks[j - part.start, present][None], own).correlation[0]

    over_columns(correlate, table.width, table.rows, cost=25)
    # Bonett and Wright's standard error of Fisher's z.
    spare = np.where(table.categorical | (rows <= 3), np.nan, rows - 3)
    margin = Z_95 * np.sqrt((1 + rho**2 / 2) / spare)
    with np.errstate(divide="ignore"):
        z = np.arctanh(rho)
    low, high = np.tanh(z - margin), np.tanh(z + margin)
    return Scores(rho, np.abs(rho), log_p=_log_p(rho, rows, df), ci_low=low, ci_high=high)


def _log_p(rho: Floats, rows: Floats, df: Floats | Ints) -> Floats:
    """Return the F test of the ranks, which with one degree of freedom is the t test of rho."""
    spare = np.where(rows - df > 1, rows - df - 1, np.nan)
    left_over = np.where(1 - rho**2 > 1e-13, 1 - rho**2, 0.0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return log_p_f(rho**2 / df / (left_over / spare), df, spare)
