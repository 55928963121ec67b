"""Greedy criteria on the information in pairs of binned columns.

`jmi` is Yang and Moody's joint mutual information, and `cmim` is Fleuret's conditional mutual
information maximisation.
"""

from dataclasses import dataclass
from itertools import islice
from typing import Annotated

import numpy as np
from pydantic import Field

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome
from clinrank.core.table import Table, shared
from clinrank.methods.information.chance import chance_information
from clinrank.methods.information.greedy import (
    GreedyOptions,
    Search,
    in_picked_order,
    pair_operations,
)
from clinrank.methods.information.pair_counts import Coded, pair_entropies
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores
from clinrank.methods.summaries import as_classes, default_bins, quantile_bins
from clinrank.stats.contingency import Entropies, count_log_counts, cross_counts, entropies


class BinnedOptions(GreedyOptions):
    bins: Annotated[int, Field(ge=2, le=100)] | None = None
    """Bins of near-equal size for a numeric column. By default 2 to 10, by the number of rows."""


def search_cost(table: Table, outcome: Outcome, options: BinnedOptions) -> float:
    return 7 * table.rows * table.width + pair_operations(table, options.depth(table))


@dataclass(frozen=True, eq=False)
class Binned:
    """A table and its outcome in bins, with a column's missing values as one more bin."""

    table: Coded
    outcome: Coded
    # An outcome with one class, for the entropy of a pair alone.
    nothing: Coded
    single: Entropies
    # What a category of many levels seems to tell by chance, which is taken off.
    chance: Floats
    n_log_n: Floats

    @property
    def relevance(self) -> Floats:
        """The information I(column; outcome), or NaN for a constant column."""
        found = np.maximum(self.single.mutual - self.chance, 0)
        return np.where(self.single.column > 0, found, np.nan)

    def redundancy(self, columns: Ints, others: Ints, found: Floats) -> None:
        """Fill `found` with I(column; other) for each pair."""
        joint, _ = pair_entropies(self.table, self.nothing, self.n_log_n, columns, others)
        found[:] = np.maximum(self.single.column[columns] + self.single.column[others] - joint, 0)

    def gain(self, columns: Ints, others: Ints, found: Floats) -> None:
        """Fill `found` with I(column; outcome | other) for each pair."""
        joint, with_y = pair_entropies(self.table, self.outcome, self.n_log_n, columns, others)
        left_by_other = self.single.outcome[others] - self.single.mutual[others]
        chance = self.chance[columns] * self.table.sizes[others]
        found[:] = np.maximum(left_by_other - (with_y - joint) - chance, 0)


@shared
def binned(table: Table, outcome: Outcome, bins: int | None) -> Binned:
    outcome = as_classes(table, outcome)
    codes, sizes, _ = quantile_bins(table, bins or default_bins(table.rows))
    counts = cross_counts(codes, outcome.y, sizes.max(initial=0) + 1, outcome.classes)
    has_missing = counts[np.arange(table.width), sizes].any(axis=1)
    chance = np.zeros(table.width)
    chance[table.categorical] = chance_information(counts[table.categorical])
    y = outcome.y[None].astype(np.uint32)
    return Binned(
        Coded.of(codes, sizes + has_missing),
        Coded.of(y, np.array([outcome.classes])),
        Coded.of(0 * y, np.array([1])),
        entropies(counts),
        chance,
        count_log_counts(table.rows),
    )


@ranker(name="jmi", targets=CLASSES_OR_CONTINUOUS, cost=search_cost, gaps="modelled")
def jmi(table: Table, outcome: Outcome, options: BinnedOptions, wanted: int) -> Scores:
    """Picks the column that tells most about the outcome in pairs with those already picked.

    The value is the sum of I(column, pick; outcome) over the earlier picks, in nats. That sum grows
    with every step, so the strength is the column's own part: its mean gain over a pick alone.
    """
    data, depth = binned(table, outcome, options.bins), options.depth(table, wanted)
    relevance = data.relevance
    search = Search(table.rows, relevance, data.gain, lambda gain, picked: gain, lazy=False)
    picks, mean_gain, earlier = [], np.zeros(table.width), 0.0
    for step, (pick, gain) in enumerate(islice(search.picks(depth), depth)):
        picks.append((pick, earlier + gain))
        mean_gain[pick] = gain / max(step, 1)
        earlier += relevance[pick]
    return in_picked_order(picks, relevance, mean_gain)


@ranker(name="cmim", targets=CLASSES_OR_CONTINUOUS, cost=search_cost, gaps="modelled")
def cmim(table: Table, outcome: Outcome, options: BinnedOptions, wanted: int) -> Scores:
    """Picks the column whose information about the outcome no single earlier pick already holds.

    The value is the least of I(column; outcome) and each I(column; outcome | pick), in nats.
    """
    data, depth = binned(table, outcome, options.bins), options.depth(table, wanted)
    relevance = data.relevance
    search = Search(
        table.rows, relevance, data.gain, lambda gain, _: np.minimum(relevance, gain), np.minimum
    )
    return in_picked_order(list(islice(search.picks(depth), depth)), relevance)
