"""The F test of each column: one-way analysis of variance, or regression on a quantity."""

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome, Target
from clinrank.core.table import Table
from clinrank.methods.registry import per_cell, ranker
from clinrank.methods.scores import Scores
from clinrank.methods.summaries import class_moments, level_counts_by_class
from clinrank.stats.contingency import chi_square
from clinrank.stats.moments import Moments, between_squares, comoments, moments_by_level
from clinrank.stats.significance import log_p_f


@ranker(name="anova_f", targets=CLASSES_OR_CONTINUOUS, cost=per_cell(0.5), flags="blocks")
def anova_f(table: Table, outcome: Outcome) -> Scores:
    """Variance between groups over variance within them, with its F test."""
    if outcome.target is Target.CONTINUOUS:
        parts = _regression(table, outcome.y)
    else:
        parts = _one_way(class_moments(table, outcome))
        if table.categorical.any():
            parts[:, table.categorical] = _pillai(level_counts_by_class(table, outcome))
    explained, residual, df1, df2 = parts
    with np.errstate(divide="ignore", invalid="ignore"):
        f = np.where((df1 > 0) & (df2 > 0), (explained / df1) / (residual / df2), np.nan)
    return Scores(f, log_p=log_p_f(f, df1, df2))


def _one_way(moments: Moments) -> Floats:
    """Return the explained and residual sums of squares, and their degrees of freedom."""
    groups, rows = (moments.count > 0).sum(axis=1), moments.count.sum(axis=1)
    within = moments.squares.sum(axis=1)
    return np.array([between_squares(moments), within, groups - 1, rows - groups])


def _pillai(counts: Floats) -> Floats:
    """Return the same for Pillai's test of a category's levels, which is exact for two classes."""
    statistic, levels, classes = chi_square(counts)
    rows = counts.sum(axis=(1, 2))
    trace, most = statistic / np.maximum(rows, 1), np.minimum(levels, classes) - 1
    df2 = most * (rows - np.maximum(levels, classes))
    return np.array([trace, _left_over(most, trace), (levels - 1) * (classes - 1), df2])


def _regression(table: Table, y: Floats) -> Floats:
    sums = comoments(table.values, y)
    varies = (sums.xx > 0) & (sums.yy > 0)
    explained = sums.xy**2 / np.where(varies, sums.xx, np.inf)
    parts = np.array([explained, _left_over(sums.yy, explained), varies, sums.count - 2])
    for position in np.flatnonzero(table.categorical).tolist():
        parts[:, position] = _one_way(
            moments_by_level(y[None], table.values[position], table.level_counts[position])
        )[:, 0]
    return parts


def _left_over(total: Floats, explained: Floats) -> Floats:
    """Return the residual sum of squares, with 0 in place of a perfect fit's rounding error."""
    return np.where(total - explained > 1e-13 * total, total - explained, 0.0)
