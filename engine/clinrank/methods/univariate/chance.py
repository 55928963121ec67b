"""Allowances for what noise gains from few rows or many levels, in measures that have no test."""

from dataclasses import replace

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table
from clinrank.methods.scores import Scores
from clinrank.stats.bins import level_counts_by_class
from clinrank.stats.entropy import MOST_DEFAULT_BINS
from clinrank.stats.moments import column_moments

_FEW_ROWS = "it has few rows, so it ranks lower than its value alone would put it"
_MANY_LEVELS = "it has many levels, so it ranks by its value less what chance would give"


def allowing_for_gaps(scores: Scores, rows: Floats, power: float, null: float = 0.0) -> Scores:
    """Ordered by strength, shrunk towards `null` for a column with under half the fullest's rows.

    The strength of noise grows as `rows ** -power`, so that of no such column outgrows the others'.
    """
    share = np.clip(2 * rows / max(rows.max(initial=0), 1), 0, 1)
    sparse = (share < 1) & (scores.strengths > null)
    strength = np.where(sparse, null + (scores.strengths - null) * share**power, scores.strengths)
    notes = dict.fromkeys(np.flatnonzero(sparse).tolist(), _FEW_ROWS)
    return replace(scores, strength=strength, priority=strength, notes=scores.notes | notes)


def chance_information(counts: Floats) -> Floats:
    """Miller and Madow's bias of each table of (columns, levels, classes), in nats.

    It is 0 unless there are more levels than a number is ever cut into by default.
    """
    levels, classes = (np.count_nonzero(counts.sum(axis=axis), axis=1) for axis in (2, 1))
    bias = (levels - 1) * (classes - 1) / (2 * np.maximum(counts.sum(axis=(1, 2)), 1))
    return np.where(levels > MOST_DEFAULT_BINS, bias, 0.0)


def information_scores(value: Floats, table: Table, outcome: Outcome) -> Scores:
    """Of mutual information on each column's own rows, which for a category is from counts."""
    chance = np.zeros(table.width)
    if outcome.classes and table.level_counts.max(initial=0) > MOST_DEFAULT_BINS:
        chance[table.categorical] = chance_information(level_counts_by_class(table, outcome))
    notes = dict.fromkeys(np.flatnonzero(chance).tolist(), _MANY_LEVELS)
    scores = Scores(value, np.maximum(value - chance, 0), notes=notes)
    return allowing_for_gaps(scores, column_moments(table).count, power=1)
