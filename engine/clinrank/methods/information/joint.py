"""Greedy criteria on the information in pairs of binned columns.

`jmi` is Yang and Moody's joint mutual information, and `cmim` is Fleuret's conditional mutual
information maximisation.
"""

from dataclasses import dataclass
from itertools import islice
from typing import Annotated

import numpy as np
from pydantic import Field

from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome
from clinrank.core.table import Table, shared
from clinrank.methods.information.chance import chance_information
from clinrank.methods.information.greedy import (
    GreedyOptions,
    Search,
    in_picked_order,
    pair_operations,
)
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

    codes: Ints
    sizes: Ints
    y: Ints
    classes: int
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
        joint, _ = self._entropies(columns, others)
        found[:] = np.maximum(self.single.column[columns] + self.single.column[others] - joint, 0)

    def gain(self, columns: Ints, others: Ints, found: Floats) -> None:
        """Fill `found` with I(column; outcome | other) for each pair."""
        joint, with_y = self._entropies(columns, others)
        left_by_other = self.single.outcome[others] - self.single.mutual[others]
        chance = self.chance[columns] * self.sizes[others]
        found[:] = np.maximum(left_by_other - (with_y - joint) - chance, 0)

    def _entropies(self, columns: Ints, others: Ints) -> Floats:
        given = self.codes, self.sizes, self.y, self.classes, self.n_log_n
        return _pair_entropies(*given, columns, others)


@kernel
def _pair_entropies(
    codes: Ints, sizes: Ints, y: Ints, classes: int, n_log_n: Floats, columns: Ints, others: Ints
) -> Floats:
    """Return the entropy of each pair of columns, and of that pair with `y`, as (2, pairs).

    A search needs up to a million of these, so the counts are never kept as tables.
    """
    rows, found = len(y), np.empty((2, len(columns)))
    counts, cells = np.zeros(sizes.max() ** 2 * classes, np.uint32), np.empty(rows, np.uint32)
    for pair in range(len(columns)):
        first, second, width = codes[columns[pair]], codes[others[pair]], sizes[others[pair]]
        size = sizes[columns[pair]] * width
        for i in range(rows):
            cells[i] = (first[i] * width + second[i]) * classes + y[i]
        for i in range(rows):
            counts[cells[i]] += 1
        # A table with more cells than there are rows is read, and cleared, through the rows.
        of_pair = with_y = 0.0
        for visit in range(min(size, rows)):
            start, total = visit * classes if size <= rows else cells[visit] - y[visit], 0
            for cell in range(start, start + classes):
                total += counts[cell]
                with_y += n_log_n[counts[cell]]
                counts[cell] = 0
            of_pair += n_log_n[total]
        found[0, pair] = (n_log_n[rows] - of_pair) / rows
        found[1, pair] = (n_log_n[rows] - with_y) / rows
    return found


@shared
def binned(table: Table, outcome: Outcome, bins: int | None) -> Binned:
    outcome = as_classes(table, outcome)
    codes, sizes, _ = quantile_bins(table, bins or default_bins(table.rows))
    counts = cross_counts(codes, outcome.y, sizes.max(initial=0) + 1, outcome.classes)
    has_missing = counts[np.arange(table.width), sizes].any(axis=1)
    chance = np.zeros(table.width)
    chance[table.categorical] = chance_information(counts[table.categorical])
    single, n_log_n = entropies(counts), count_log_counts(table.rows)
    return Binned(codes, sizes + has_missing, outcome.y, outcome.classes, single, chance, n_log_n)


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
