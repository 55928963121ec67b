"""Fits the panel to a table. Each part is worked out only when it is asked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Bools, Ints
from clinrank.core.outcome import Outcome, Task
from clinrank.core.sampling import shuffled_rows
from clinrank.core.table import Table
from clinrank.selection.panel.candidates import dictionary_of
from clinrank.selection.panel.core import Core, core_of
from clinrank.selection.panel.likelihood import Likelihood
from clinrank.selection.panel.regression import Regression, final_regression
from clinrank.selection.panel.scale import Scale, scale_of_outcome
from clinrank.selection.panel.search import Sample, search
from clinrank.selection.panel.support import FOLDS, CrossValidation, cross_validated
from clinrank.selection.panel.terms import Dictionary

# The search reads all rows, or as many as hold this many dense cells, but at least this many.
_SEARCHED_CELLS, _FEWEST_SEARCHED_ROWS = 20_000_000, 100_000
# Strata smaller than this would lose their comparisons if rows were left out.
_SMALL_STRATUM = 100


@dataclass(frozen=True, eq=False)
class FittedPanel:
    """The panel of a table that is already pooled and filled."""

    table: Table
    outcome: Outcome
    # For each column, whether `keep` names it.
    kept: Bools
    seed: int
    # Whether any column goes with the outcome by itself, at the false discovery rate.
    any_associated: bool = True

    @cached_property
    def rows(self) -> Ints:
        """The rows that the search reads, shuffled by their content and the seed."""
        return _searched_rows(self.table, self.outcome, self.seed)

    @cached_property
    def _searched(self) -> tuple[Table, Outcome]:
        return self.table.take(self.rows), self.outcome.take(self.rows)

    @cached_property
    def _dictionary(self) -> Dictionary:
        return dictionary_of(*self._searched)

    @cached_property
    def scale(self) -> Scale:
        return scale_of_outcome(self._searched[1], self._dictionary, self.kept)

    @cached_property
    @threads.serial_blas()
    def core(self) -> Core:
        sample = Sample(Likelihood.of(self.scale.outcome, self.scale.log_link))
        found = search(self._dictionary, sample, self.kept, thorough=True)
        return core_of(found, self.seed, self.any_associated)

    @cached_property
    @threads.serial_blas()
    def validation(self) -> CrossValidation | None:
        return cross_validated(self.core.search, self._dictionary, self._searched[0], self.seed)

    @cached_property
    @threads.serial_blas()
    def support(self) -> list[int]:
        has_sure_core = any(column.group_probability > 0.95 for column in self.core.columns)
        return [] if self.validation is None else self.validation.support(has_sure_core)

    @property
    def core_positions(self) -> list[int]:
        return [column.position for column in self.core.columns]

    @cached_property
    def positions(self) -> list[int]:
        """The core and then the support, each in order."""
        return self.core_positions + self.support

    def regression(self, table: Table, outcome: Outcome) -> Regression:
        """Return the final regression on these rows, which are all of them before any balancing."""
        found = self.core.search
        columns = list(dict.fromkeys(self.positions + found.columns.tolist()))
        return final_regression(table, outcome, self._searched, found, columns)


def panel_cost(table: Table, outcome: Outcome) -> float:
    """Return about how many nanoseconds it takes to choose a panel on one core."""
    cells = min(table.stored_cells, max(_SEARCHED_CELLS, table.stored_cells - table.dense.size))
    one = 8e6 + 100_000 * len(table.dense) + 60 * cells + 3_000 * min(table.rows, cells)
    return one * (FOLDS + 1 if table.rows <= 5_000 else 2) * max(outcome.classes / 2, 1)


def _searched_rows(table: Table, outcome: Outcome, seed: int) -> Ints:
    """Return all rows, or of a huge table a sample that thins the commonest classes first."""
    order = shuffled_rows(table, outcome, seed)
    most = max(_SEARCHED_CELLS // max(len(table.dense), 1), _FEWEST_SEARCHED_ROWS)
    small_strata = outcome.strata is not None and table.rows < _SMALL_STRATUM * outcome.strata.max()
    if table.rows <= most or small_strata:
        return order
    if outcome.task is not Task.CLASSIFICATION or outcome.ordered:
        return order[:most]
    sizes = np.sort(outcome.class_sizes)
    each = ((most - sizes.cumsum() + sizes) / np.arange(len(sizes), 0, -1)).max()
    places = [np.flatnonzero(outcome.y[order] == label) for label in range(outcome.classes)]
    return order[np.sort(np.concatenate([own[: int(each)] for own in places]))]
