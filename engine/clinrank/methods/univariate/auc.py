"""The area under each column's ROC curve."""

from itertools import combinations

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.outcome import CLASSES, Outcome
from clinrank.core.table import Table
from clinrank.methods.registry import per_cell, ranker
from clinrank.methods.scores import Noise, Scores
from clinrank.methods.summaries import class_rank_sums, level_counts_by_class
from clinrank.stats.contingency import chi_square
from clinrank.stats.significance import Z_95, log_p_chi2


@ranker(name="auc", targets=CLASSES, cost=per_cell(25), flags="blocks", noise=Noise(0.5, 0.5))
def auc(table: Table, outcome: Outcome) -> Scores:
    """The chance that a row with the event has a higher value than a row without.

    Below 0.5 the column is protective; the strength is the larger of the AUC and 1 - AUC.
    """
    sums = class_rank_sums(table, outcome)
    rows = sums.sizes.sum(axis=1)
    value = sums.areas[:, 1, 0]
    if outcome.classes > 2:  # Hand and Till's mean, with each pair in its better direction.
        value = _mean_of_pairs(np.maximum(sums.areas, 1 - sums.areas))
    value = np.where(table.categorical, np.maximum(value, 1 - value), value)
    margin = Z_95 * np.sqrt(np.maximum(sums.variance, 0))
    # Kruskal and Wallis's statistic, which for two classes is the square of Mann and Whitney's z.
    statistic, df = (rows - 1) * sums.explained, sums.classes - 1
    if (table.level_counts > 2).any():
        counts = level_counts_by_class(table, outcome)
        pearson, levels, classes = chi_square(counts)
        many = (levels > 2) & (classes > 1)
        at = np.flatnonzero(table.categorical)[many]
        areas = np.reshape(
            [_leave_pair_out(each) for each in counts[many]], (-1, *sums.wins.shape[1:])
        )
        value[at], margin[at] = _mean_of_pairs(np.maximum(areas, 0.5)), np.nan
        statistic[at] = pearson[many] * (rows[at] - 1) / rows[at]
        df[at] *= levels[many] - 1
    return Scores(
        value,
        strength=np.maximum(value, 1 - value),
        log_p=log_p_chi2(statistic, df),
        ci_low=np.maximum(value - margin, 0),
        ci_high=np.minimum(value + margin, 1),
        rows=rows,
    )


def _mean_of_pairs(areas: Floats) -> Floats:
    """Average (columns, classes, classes) over the pairs of different classes that occur."""
    later, earlier = np.tril_indices(areas.shape[1], -1)
    pairs = areas[:, later, earlier]
    with np.errstate(invalid="ignore"):
        return np.nansum(pairs, axis=1) / (~np.isnan(pairs)).sum(axis=1)


def _leave_pair_out(counts: Floats) -> Floats:
    """Return, for each pair of classes, the AUC of the event rate in each level of a category.

    The rates leave out the two rows that are compared, or noise with many levels would score high.
    """
    areas = np.full((counts.shape[1],) * 2, np.nan)
    for a, b in combinations(np.flatnonzero(counts.any(axis=0)), 2):
        events, others = counts[:, b], counts[:, a]
        overall = (events.sum() - 1) / max(events.sum() + others.sum() - 2, 1)
        rest = events + others - 1
        rates = np.where(rest > 0, np.array([events - 1, events]) / np.maximum(rest, 1), overall)
        higher = np.sign(rates[0][:, None] - rates[1]) * (1 - np.eye(len(rest)))
        areas[b, a] = 0.5 + events @ higher @ others / (2 * events.sum() * others.sum())
    return areas
