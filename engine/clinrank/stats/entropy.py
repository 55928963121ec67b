"""Entropies of tables of counts, in nats."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome, Task
from clinrank.core.table import Column, Table, shared
from clinrank.stats.bins import quantile_bins

MOST_DEFAULT_BINS = 10
# Information below this is the rounding error of a difference of entropies.
_ROUNDING = 1e-13


class Entropies(NamedTuple):
    column: Floats
    outcome: Floats
    # The mutual information.
    common: Floats


def entropies(counts: Floats) -> Entropies:
    """Of each table in `counts`, which is (columns, bins, classes)."""
    shares = counts / np.maximum(counts.sum(axis=(1, 2), keepdims=True), 1)
    by_bin, by_class = shares.sum(axis=2), shares.sum(axis=1)
    column, outcome = -xlogy(by_bin, by_bin).sum(axis=1), -xlogy(by_class, by_class).sum(axis=1)
    common = column + outcome + xlogy(shares, shares).sum(axis=(1, 2))
    return Entropies(column, outcome, np.where(common > _ROUNDING, common, 0.0))


def count_log_counts(rows: int) -> Floats:
    """n log n for each count up to `rows`, to be looked up in a loop."""
    counts = np.arange(rows + 1.0)
    return counts * np.log(np.maximum(counts, 1))


def default_bins(rows: int) -> int:
    """Few enough that a table of two columns and the outcome is not mostly empty."""
    return int(np.clip(round((rows / 5) ** (1 / 3)), 2, MOST_DEFAULT_BINS))


@shared
def as_classes(table: Table, outcome: Outcome) -> Outcome:
    """A continuous outcome in bins of near-equal size, and any other as it is."""
    if outcome.task is not Task.REGRESSION:
        return outcome
    binned = quantile_bins(
        Table((Column(outcome.name),), outcome.y[None]), default_bins(table.rows)
    )
    labels: Ints = binned.codes[0].astype(np.int32)
    return Outcome(
        outcome.name, Task.CLASSIFICATION, labels, tuple(map(str, range(binned.sizes[0])))
    )
