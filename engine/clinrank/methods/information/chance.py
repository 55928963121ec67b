"""Allows for the information that a category of many levels seems to hold by chance."""

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table
from clinrank.methods.scores import Scores
from clinrank.methods.summaries import MOST_DEFAULT_BINS, level_counts_by_class

_MANY_LEVELS = "it has many levels, so it ranks by its value less what chance would give"


def chance_information(counts: Floats) -> Floats:
    """Return Miller and Madow's bias of each contingency table, in nats.

    It is 0 unless there are more levels than a number is ever cut into by default.
    """
    levels, classes = (np.count_nonzero(counts.sum(axis=axis), axis=1) for axis in (2, 1))
    bias = (levels - 1) * (classes - 1) / (2 * np.maximum(counts.sum(axis=(1, 2)), 1))
    return np.where(levels > MOST_DEFAULT_BINS, bias, 0.0)


def information_scores(value: Floats, table: Table, outcome: Outcome) -> Scores:
    """Return the scores of each column's mutual information, ordered with that bias taken off."""
    chance = np.zeros(table.width)
    if outcome.classes and table.level_counts.max(initial=0) > MOST_DEFAULT_BINS:
        chance[table.categorical] = chance_information(level_counts_by_class(table, outcome))
    notes = dict.fromkeys(np.flatnonzero(chance).tolist(), _MANY_LEVELS)
    rows = table.rows - np.isnan(table.values).sum(axis=1)
    return Scores(value, np.maximum(value - chance, 0), rows=rows, notes=notes)
