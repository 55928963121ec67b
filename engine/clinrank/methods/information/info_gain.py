"""Weka's three entropy scores, which differ only in what the gain is divided by."""

from typing import Literal

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome
from clinrank.core.schema import Spec
from clinrank.core.table import Table, shared
from clinrank.methods.information.mdl import mdl_codes
from clinrank.methods.registry import per_cell, ranker
from clinrank.methods.scores import Scores
from clinrank.methods.summaries import as_classes
from clinrank.stats.contingency import Entropies, entropies, present_counts

_COST = per_cell(15)


class GainOptions(Spec):
    gaps: Literal["shared", "level"] = "shared"
    """Share each class's gaps among the bins by their sizes, or make the gaps a bin."""


@ranker(
    name="info_gain",
    targets=CLASSES_OR_CONTINUOUS,
    cost=_COST,
    gaps="modelled",
    flags="blocks",
    follows_weka=True,
)
def info_gain(table: Table, outcome: Outcome, options: GainOptions) -> Scores:
    """Bits of the outcome's entropy that a column removes, after supervised cuts."""
    return Scores(_entropies(table, outcome, options.gaps).mutual / np.log(2))


@ranker(
    name="gain_ratio",
    targets=CLASSES_OR_CONTINUOUS,
    cost=_COST,
    gaps="modelled",
    flags="blocks",
    follows_weka=True,
)
def gain_ratio(table: Table, outcome: Outcome, options: GainOptions) -> Scores:
    """Information gain over the column's own entropy, so that many levels earn nothing."""
    found = _entropies(table, outcome, options.gaps)
    return Scores(_share(found.mutual, found.column))


@ranker(
    name="symmetrical_uncertainty",
    targets=CLASSES_OR_CONTINUOUS,
    cost=_COST,
    gaps="modelled",
    flags="blocks",
    follows_weka=True,
)
def symmetrical_uncertainty(table: Table, outcome: Outcome, options: GainOptions) -> Scores:
    """Information gain over the mean entropy of the column and the outcome, from 0 to 1."""
    found = _entropies(table, outcome, options.gaps)
    return Scores(_share(2 * found.mutual, found.column + found.outcome))


def _share(gain: Floats, entropy: Floats) -> Floats:
    return np.minimum(gain / np.where(gain > 0, entropy, 1), 1)


@shared
def _entropies(table: Table, outcome: Outcome, gaps: str) -> Entropies:
    outcome = as_classes(table, outcome)
    counts = present_counts(*mdl_codes(table, outcome), outcome.y, outcome.classes)
    missing = (outcome.class_sizes - counts.sum(axis=1))[:, None, :]
    if gaps == "level":
        return entropies(np.concatenate([counts, missing], axis=1))
    by_bin = counts.sum(axis=2, keepdims=True)
    return entropies(counts + missing * by_bin / np.maximum(by_bin.sum(axis=1, keepdims=True), 1))
