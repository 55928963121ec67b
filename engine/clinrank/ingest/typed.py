"""A table whose columns have their types."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from clinrank.core.arrays import Bools, Floats
from clinrank.core.table import Columns
from clinrank.ingest.naming import Hint
from clinrank.ingest.recipe import ColumnRecipe
from clinrank.ingest.summary import Summary


@dataclass(eq=False)
class Typed:
    """Some adjacent columns of the cells, as numbers or as indices into their levels."""

    names: list[str]
    values: Floats
    hints: dict[str, Hint]
    recipes: list[ColumnRecipe]
    summary: Summary = field(init=False)
    # For each column that is neither numbers nor dates: how many different values it has, and some.
    distinct: dict[int, int] = field(default_factory=dict)
    samples: dict[int, list[str]] = field(default_factory=dict)
    # Columns that cannot be ranked, whose values only tell equal cells and gaps.
    opaque: set[int] = field(default_factory=set)
    dates: set[int] = field(default_factory=set)
    # Columns without a name in the file, and those whose type the spec gives.
    unnamed: set[int] = field(default_factory=set)
    declared: set[int] = field(default_factory=set)

    @cached_property
    def position(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @property
    def rows(self) -> int:
        return self.values.shape[1]

    def mask(self, positions: Collection[int]) -> Bools:
        chosen = np.zeros(len(self.names), np.bool_)
        chosen[list(positions)] = True
        return chosen

    def columns(self, positions: list[int]) -> Columns:
        """`positions` must rise."""
        levels: list[tuple[str, ...]] = [()] * len(self.names)
        for position in self.distinct:
            levels[position] = self.recipes[position].levels
        every = Columns(self.names, levels)
        return every if len(positions) == len(every) else every.only(positions)
