"""A table whose columns have their types."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.table import Columns, Table
from clinrank.core.vocabulary import number_label
from clinrank.ingest.finding import Finding
from clinrank.ingest.names import Hint
from clinrank.ingest.recipe import ColumnRecipe
from clinrank.ingest.summary import Summary, summarise
from clinrank.ingest.text import Notes
from clinrank.io.cells import Flags


@dataclass(frozen=True, eq=False)
class Typed:
    """Columns as numbers or as indices into their levels, in no particular order."""

    names: list[str]
    # One row for each of `names`, with NaN for a missing value.
    values: Floats
    recipes: list[ColumnRecipe]
    summary: Summary
    # More columns, which are sparse, and are not among `names`.
    flags: Flags | None = None
    flag_recipes: Mapping[str, ColumnRecipe] = field(default_factory=dict)
    # What was done to each column, and the columns that cannot be used as they are written.
    notes: Mapping[str, Notes] = field(default_factory=dict)
    unusable: Mapping[str, Finding] = field(default_factory=dict)
    hints: Mapping[str, Hint] = field(default_factory=dict)
    # The names that clinrank made up, which say nothing.
    made_up: frozenset[str] = frozenset()

    # The other fields refer to columns by their position in `names`.
    # For each column that is neither numbers nor dates: how many different labels it has, and some.
    distinct: Mapping[int, int] = field(default_factory=dict)
    samples: Mapping[int, list[str]] = field(default_factory=dict)
    # For each column of text that is too varied to rank, the spellings that its values index.
    spellings: Mapping[int, pl.Series] = field(default_factory=dict)
    # The columns without a name in the file, and those whose type the spec gives.
    unnamed: frozenset[int] = frozenset()
    declared: frozenset[int] = frozenset()

    @cached_property
    def position(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @property
    def rows(self) -> int:
        return self.values.shape[1]

    @cached_property
    def opaque(self) -> set[int]:
        """The columns whose values only tell which cells are equal, and which are missing."""
        return set(self.spellings)

    @cached_property
    def dates(self) -> set[int]:
        return {position for position, recipe in enumerate(self.recipes) if recipe.date}

    @property
    def flag_names(self) -> list[str]:
        return self.flags.names if self.flags else []

    def recipes_by_name(self) -> dict[str, ColumnRecipe]:
        return {**dict(zip(self.names, self.recipes, strict=True)), **self.flag_recipes}

    def missing_shares(self, names: Iterable[str]) -> list[float]:
        shares, position = (1 - self.summary.present / self.rows).tolist(), self.position
        return [shares[position[name]] if name in position else 0.0 for name in names]

    def mask(self, positions: Collection[int]) -> Bools:
        chosen = np.zeros(len(self.names), np.bool_)
        chosen[list(positions)] = True
        return chosen

    def label(self, position: int, value: float) -> str:
        """Return the text of one of a column's values."""
        if position in self.spellings:
            return str(self.spellings[position][int(value)]).strip()
        levels = self.recipes[position].levels
        return levels[int(value)] if levels else number_label(float(value))

    def take(self, rows: Ints) -> "Typed":
        """Return these rows, without the levels that only other rows had."""
        values, recipes, distinct = (
            self.values.take(rows, axis=1),
            [*self.recipes],
            {**self.distinct},
        )
        for position in distinct.keys() - self.opaque:
            column, recipe = values[position], recipes[position]
            known = ~np.isnan(column)
            used, column[known] = np.unique(column[known].astype(np.int64), return_inverse=True)
            recipes[position] = recipe.but(levels=tuple(recipe.levels[code] for code in used))
            distinct[position] = len(used)
        flags = self.flags and Flags(self.flags.names, self.flags.matrix[rows])
        changed = replace(self, values=values, recipes=recipes, distinct=distinct, flags=flags)
        return replace(changed, summary=summarise(values))

    def table(self, names: Iterable[str]) -> Table:
        """Return these columns, sorted by name, and without a copy if they are the first ones."""
        names, position = sorted(names), self.position
        dense = [position[name] for name in names if name in position]
        first = dense == list(range(len(dense)))
        values = self.values[: len(dense)] if first else self.values[dense]
        levels = [self.recipes[position[name]].levels if name in position else () for name in names]
        heaps = {self.names[at]: self.recipes[at].heaps for at in dense if self.recipes[at].heaps}
        columns = Columns(names, levels, heaps)
        if self.flags is None or len(dense) == len(names):
            return Table(columns, values)
        slot = dict(zip(self.flags.names, range(len(self.flags.names)), strict=True))
        flags = self.flags.matrix[:, [slot[name] for name in names if name in slot]].T
        flags.sort_indices()
        flags.data = np.ones(flags.nnz)
        return Table(columns, values, flags, np.array([name in slot for name in names]))
