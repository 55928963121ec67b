"""The area under each column's ROC curve."""

import numpy as np

from clinrank.core.arrays import Floats, kernel
from clinrank.core.outcome import CLASSES, Outcome
from clinrank.core.table import Table
from clinrank.methods.registry import per_cell, ranker
from clinrank.methods.scores import Scores
from clinrank.methods.univariate.chance import allowing_for_gaps
from clinrank.methods.univariate.rank_sums import rank_sums
from clinrank.stats.bins import chi_square, level_counts_by_class
from clinrank.stats.significance import Z_95, log_p_chi2


@ranker(name="auc", targets=CLASSES, cost=per_cell(8))
def auc(table: Table, outcome: Outcome) -> Scores:
    """The chance that a row with the event has a higher value than a row without.

    Below 0.5 the column is protective; the strength is the larger of the AUC and 1 - AUC.
    """
    sums = rank_sums(table, outcome)
    rows = sums.sizes.sum(axis=1)
    value = np.where(table.categorical, np.maximum(sums.auc, 1 - sums.auc), sums.auc)
    margin = Z_95 * np.sqrt(np.maximum(sums.variance, 0))
    # Kruskal and Wallis's statistic, which for two classes is the square of Mann and Whitney's z.
    statistic, df = (rows - 1) * sums.explained, sums.classes - 1
    if (table.level_counts > 2).any():
        counts = level_counts_by_class(table, outcome)
        pearson, levels, classes = chi_square(counts)
        many = (levels > 2) & (classes > 1)
        at = np.flatnonzero(table.categorical)[many]
        value[at], margin[at] = _of_categories(counts[many]), np.nan
        statistic[at] = pearson[many] * (rows[at] - 1) / rows[at]
        df[at] *= levels[many] - 1
    scores = Scores(
        value,
        strength=np.maximum(value, 1 - value),
        log_p=log_p_chi2(statistic, df),
        ci_low=np.maximum(value - margin, 0),
        ci_high=np.minimum(value + margin, 1),
    )
    return allowing_for_gaps(scores, rows, power=0.5, null=0.5)


@kernel
def _of_categories(counts: Floats) -> Floats:
    """The mean over the pairs of classes, from (columns, levels, classes)."""
    value = np.empty(len(counts))
    for j in range(len(counts)):
        total = pairs = 0.0
        for a in range(counts.shape[2]):
            for b in range(a):
                area = _leave_pair_out(counts[j, :, a], counts[j, :, b])
                if area == area:
                    total, pairs = total + max(area, 0.5), pairs + 1
        value[j] = total / pairs
    return value


@kernel
def _leave_pair_out(events: Floats, others: Floats) -> float:
    """The AUC of each level's event rate, found without the two rows that are being compared.

    Rates that included them would give noise with many levels a high AUC.
    """
    all_events, all_others = events.sum(), others.sum()
    overall = (all_events - 1) / max(all_events + all_others - 2, 1)
    wins = 0.0
    for a in range(len(events)):
        rest = events[a] + others[a] - 1
        of_event = (events[a] - 1) / rest if rest > 0 else overall
        for b in range(len(events) if events[a] else 0):
            rest = events[b] + others[b] - 1
            of_other = events[b] / rest if rest > 0 else overall
            tied = a == b or of_event == of_other
            wins += events[a] * others[b] * (0.5 if tied else 1.0 if of_event > of_other else 0.0)
    return wins / (all_events * all_others)
