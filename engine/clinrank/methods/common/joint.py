"""Entropies of pairs of binned columns, for the greedy information criteria."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from clinrank.arrays import Floats, Ints, kernel
from clinrank.methods.common.bins import contingency, quantile_bins
from clinrank.methods.common.entropy import (
    Entropies,
    as_classes,
    count_log_counts,
    default_bins,
    entropies,
)
from clinrank.methods.common.greedy import GreedyOptions, pair_operations
from clinrank.tables.outcome import Outcome
from clinrank.tables.table import Table, shared


class BinnedOptions(GreedyOptions):
    bins: Annotated[int, Field(ge=2, le=100)] | None = None
    """Bins of near-equal size for a numeric column. By default 2 to 10, by the number of rows."""


def search_cost(table: Table, outcome: Outcome, options: BinnedOptions) -> float:
    return 7 * table.values.size + pair_operations(table, options.depth(table))


@kernel
def _pair_entropies(
    codes: Ints, sizes: Ints, y: Ints, classes: int, n_log_n: Floats, columns: Ints, others: Ints
) -> Floats:
    """Rows of the entropy of each pair, and of the pair with `y`."""
    rows, found = len(y), np.empty((2, len(columns)))
    side = 0
    for pair in range(len(columns)):
        side = max(side, sizes[columns[pair]], sizes[others[pair]])
    counts, cells = np.zeros(side * side * classes, np.uint32), np.empty(rows, np.uint32)
    for pair in range(len(columns)):
        first, second = codes[columns[pair]], codes[others[pair]]
        width = sizes[others[pair]]
        for i in range(rows):
            cells[i] = first[i] * width + second[i]
        for i in range(rows):
            counts[np.uint32(cells[i] * classes + y[i])] += 1
        # A table with more cells than there are rows is read, and cleared, through the rows.
        size = sizes[columns[pair]] * width
        of_pair = with_y = 0.0
        for visit in range(min(size, rows)):
            start, total = (visit if size <= rows else np.int64(cells[visit])) * classes, 0
            for cell in range(start, start + classes):
                total += counts[cell]
                with_y += n_log_n[counts[cell]]
                counts[cell] = 0
            of_pair += n_log_n[total]
        found[0, pair] = (n_log_n[rows] - of_pair) / rows
        found[1, pair] = (n_log_n[rows] - with_y) / rows
    return found


@dataclass(frozen=True, eq=False)
class Binned:
    """A table and its outcome in bins, with a column's gaps as one more bin."""

    codes: Ints
    sizes: Ints
    outcome: Outcome
    single: Entropies
    n_log_n: Floats

    @property
    def relevance(self) -> Floats:
        """I(column; outcome), or NaN for a constant."""
        return np.where(self.single.column > 0, self.single.common, np.nan)

    def redundancy(self, columns: Ints, others: Ints, found: Floats) -> None:
        """I(column; other)."""
        joint, _ = self._entropies(np.zeros(len(self.outcome.y), np.int32), 1, columns, others)
        found[:] = np.maximum(self.single.column[columns] + self.single.column[others] - joint, 0)

    def gain(self, columns: Ints, others: Ints, found: Floats) -> None:
        """I(column; outcome | other)."""
        joint, with_y = self._entropies(self.outcome.y, self.outcome.classes, columns, others)
        left_by_other = self.single.outcome[others] - self.single.common[others]
        found[:] = np.maximum(left_by_other - (with_y - joint), 0)

    def _entropies(self, y: Ints, classes: int, columns: Ints, others: Ints) -> Floats:
        return _pair_entropies(self.codes, self.sizes, y, classes, self.n_log_n, columns, others)


@shared
def binned(table: Table, outcome: Outcome, bins: int | None) -> Binned:
    outcome = as_classes(table, outcome)
    codes, sizes, _ = quantile_bins(table, bins or default_bins(table.rows))
    single = entropies(contingency(codes, sizes + 1, outcome))
    return Binned(codes, sizes + 1, outcome, single, count_log_counts(table.rows))
