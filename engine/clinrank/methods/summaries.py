"""Summaries of a table that several methods need. Each is computed once for a table."""

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.outcome import Outcome, Task
from clinrank.core.table import Table, shared
from clinrank.stats.bins import Bins, bin_by_quantiles
from clinrank.stats.contingency import present_counts
from clinrank.stats.moments import Moments, moments_by
from clinrank.stats.ranks import RankSums, rank_sums

MOST_DEFAULT_BINS = 10


@shared
def class_moments(table: Table, outcome: Outcome) -> Moments:
    """Return each column's moments within each class."""
    return moments_by(table.values, outcome.y, outcome.classes)


@shared
def class_rank_sums(table: Table, outcome: Outcome) -> RankSums:
    """Return how the classes lie along each column's order."""
    return rank_sums(table.values, outcome.y, outcome.classes)


@shared
def level_counts_by_class(table: Table, outcome: Outcome) -> Floats:
    """Return the contingency table of each categorical column, without its missing values."""
    codes, sizes = table.values[table.categorical], table.level_counts[table.categorical]
    return present_counts(codes, sizes, outcome.y, outcome.classes)


@shared
def quantile_bins(table: Table, bins: int) -> Bins:
    """Return the numeric columns in at most `bins` bins, and the categories as they are."""
    return bin_by_quantiles(table.values, table.level_counts, bins)


def default_bins(rows: int) -> int:
    """Return few enough bins that a table of two columns and the outcome is not mostly empty."""
    return int(np.clip(round((rows / 5) ** (1 / 3)), 2, MOST_DEFAULT_BINS))


@shared
def as_classes(table: Table, outcome: Outcome) -> Outcome:
    """Cut a continuous outcome into classes of near-equal size, and leave any other as it is."""
    if outcome.task is not Task.REGRESSION:
        return outcome
    binned = bin_by_quantiles(outcome.y[None], np.zeros(1, np.int64), default_bins(table.rows))
    labels = tuple(map(str, range(binned.sizes[0])))
    return Outcome(outcome.name, Task.CLASSIFICATION, binned.codes[0].astype(np.int32), labels)
