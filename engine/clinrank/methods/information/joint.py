"""Information in binned columns and their pairs, for the greedy criteria."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table, shared
from clinrank.methods.information.greedy import GreedyOptions, pair_operations
from clinrank.methods.information.pair_counts import Coded, pair_entropies
from clinrank.methods.univariate.chance import chance_information
from clinrank.stats.bins import contingency, quantile_bins
from clinrank.stats.entropy import (
    Entropies,
    as_classes,
    count_log_counts,
    default_bins,
    entropies,
)


class BinnedOptions(GreedyOptions):
    bins: Annotated[int, Field(ge=2, le=100)] | None = None
    """Bins of near-equal size for a numeric column. By default 2 to 10, by the number of rows."""


def search_cost(table: Table, outcome: Outcome, options: BinnedOptions) -> float:
    return 7 * table.values.size + pair_operations(table, options.depth(table))


@dataclass(frozen=True, eq=False)
class Binned:
    """A table and its outcome in bins, with a column's gaps as one more bin."""

    table: Coded
    outcome: Coded
    nothing: Coded  # an outcome with one class
    single: Entropies
    chance: Floats  # what a category of many levels seems to tell by chance, which is taken off
    n_log_n: Floats

    @property
    def relevance(self) -> Floats:
        """I(column; outcome), or NaN for a constant."""
        found = np.maximum(self.single.common - self.chance, 0)
        return np.where(self.single.column > 0, found, np.nan)

    def redundancy(self, columns: Ints, others: Ints, found: Floats) -> None:
        """I(column; other)."""
        joint, _ = pair_entropies(self.table, self.nothing, self.n_log_n, columns, others)
        found[:] = np.maximum(self.single.column[columns] + self.single.column[others] - joint, 0)

    def gain(self, columns: Ints, others: Ints, found: Floats) -> None:
        """I(column; outcome | other)."""
        joint, with_y = pair_entropies(self.table, self.outcome, self.n_log_n, columns, others)
        left_by_other = self.single.outcome[others] - self.single.common[others]
        chance = self.chance[columns] * self.table.sizes[others]
        found[:] = np.maximum(left_by_other - (with_y - joint) - chance, 0)


@shared
def binned(table: Table, outcome: Outcome, bins: int | None) -> Binned:
    outcome = as_classes(table, outcome)
    codes, sizes, _ = quantile_bins(table, bins or default_bins(table.rows))
    counts = contingency(codes, sizes + 1, outcome)
    has_gaps = counts[np.arange(table.width), sizes].any(axis=1)
    chance = np.zeros(table.width)
    chance[table.categorical] = chance_information(counts[table.categorical])
    y = outcome.y[None].astype(np.uint32)
    return Binned(
        Coded.of(codes, sizes + has_gaps),
        Coded.of(y, np.array([outcome.classes])),
        Coded.of(0 * y, np.array([1])),
        entropies(counts),
        chance,
        count_log_counts(table.rows),
    )
