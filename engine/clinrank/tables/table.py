"""The typed table that every method reads."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from clinrank.arrays import Bools, Floats, Ints


class Kind(StrEnum):
    NUMERIC = "numeric"
    CATEGORICAL = "categorical"


class Column(NamedTuple):
    name: str
    kind: Kind = Kind.NUMERIC
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Columns(Sequence[Column]):
    """Makes each `Column` on demand: 20,000 at once would set off a full garbage collection."""

    names: list[str]
    levels: list[tuple[str, ...]]

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return tuple(self)[at]
        levels = self.levels[at]
        return Column(self.names[at], Kind.CATEGORICAL if levels else Kind.NUMERIC, levels)

    def only(self, positions: list[int]) -> "Columns":
        return Columns([self.names[p] for p in positions], [self.levels[p] for p in positions])

    @cached_property
    def level_counts(self) -> Ints:
        return np.fromiter(map(len, self.levels), np.int64, len(self))


@dataclass(frozen=True, eq=False)
class Table:
    """Features, one to a row of `values`, which is C-contiguous and never changed.

    A category is held as its index in `levels`, which no method may treat as a quantity; a level
    may be absent from a subset of the rows. A gap is NaN, and no value is infinite. A loaded
    table has its columns and levels sorted by name, so the file's column order changes nothing.
    """

    columns: Sequence[Column]
    values: Floats
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def width(self) -> int:
        return self.values.shape[0]

    @property
    def rows(self) -> int:
        return self.values.shape[1]

    @cached_property
    def _columns(self) -> Columns:
        if isinstance(self.columns, Columns):
            return self.columns
        return Columns([c.name for c in self.columns], [c.levels for c in self.columns])

    @property
    def names(self) -> list[str]:
        return self._columns.names

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @property
    def level_counts(self) -> Ints:
        """How many levels each column has; 0 for a numeric one."""
        return self._columns.level_counts

    @cached_property
    def categorical(self) -> Bools:
        return self.level_counts > 0

    def take(self, rows: Ints) -> "Table":
        """These rows, in this order."""
        return Table(self._columns, np.take(self.values, rows, axis=1))

    def select(self, positions: Iterable[int]) -> "Table":
        """These columns, in this order."""
        chosen = list(positions)
        return Table(self._columns.only(chosen), self.values[chosen])


Computation = TypeVar("Computation", bound=Callable[..., Any])


def shared(compute: Computation) -> Computation:
    """Remember `compute(table, *args)` on the table, so that the methods of a job share it."""

    @wraps(compute)
    def remembered(table: Table, *args: Any) -> Any:
        key = (compute, *args)
        if key not in table.memo:
            table.memo[key] = compute(table, *args)
        return table.memo[key]

    return cast(Computation, remembered)
