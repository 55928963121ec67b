"""The typed table that every method reads."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.errors import LimitError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_EXPANDED_BYTES = 2**30
_BLOCK_CELLS = 2**23


class Kind(StrEnum):
    NUMERIC = "numeric"
    CATEGORICAL = "categorical"


# Closed ranges of values that lie far from a measurement's others, and may be codes. They stay in
# the table as they are, and a model takes each as a level of its own beside the trend.
Heaps = tuple[tuple[float, float], ...]


class Column(NamedTuple):
    name: str
    kind: Kind = Kind.NUMERIC
    levels: tuple[str, ...] = ()
    heaps: Heaps = ()


@dataclass(frozen=True)
class Columns(Sequence[Column]):
    """Makes each `Column` on demand: 20,000 at once would set off a full garbage collection."""

    names: list[str]
    levels: list[tuple[str, ...]]
    heaps: Mapping[str, Heaps] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return tuple(self)[at]
        name, levels = self.names[at], self.levels[at]
        kind = Kind.CATEGORICAL if levels else Kind.NUMERIC
        return Column(name, kind, levels, self.heaps.get(name, ()))

    def only(self, positions: list[int]) -> "Columns":
        names = [self.names[p] for p in positions]
        heaps = {name: self.heaps[name] for name in names if name in self.heaps}
        return Columns(names, [self.levels[p] for p in positions], heaps)

    @cached_property
    def level_counts(self) -> Ints:
        return np.fromiter(map(len, self.levels), np.int64, len(self))


@dataclass(frozen=True, eq=False)
class Table:
    """Features by rows, held in a dense block and, for rare flags, a sparse one. It never changes.

    A category is held as its index in `levels`, which no method may treat as a quantity; a level
    may be absent from a subset of the rows. A missing value is NaN, and no value is infinite. A
    loaded table has its columns and levels sorted by name, so the file's order changes nothing.
    """

    columns: Sequence[Column]
    # One C-contiguous row for each column that is not sparse, in the columns' order.
    dense: Floats
    # One row for each sparse column, in the columns' order, with sorted indices and float64 ones.
    # Such a column is numeric, holds only 0 and 1, and has no missing value.
    flags: "csr_array | None" = None
    # For each column, whether it is in `flags`. It is given exactly when `flags` is.
    in_flags: Bools | None = None
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def rows(self) -> int:
        return self.dense.shape[1]

    @property
    def stored_cells(self) -> int:
        """How many numbers the table holds, which is what one pass over it costs."""
        return self.dense.size + (0 if self.flags is None else self.flags.nnz)

    @cached_property
    def _columns(self) -> Columns:
        if isinstance(self.columns, Columns):
            return self.columns
        heaps = {c.name: c.heaps for c in self.columns if c.heaps}
        return Columns([c.name for c in self.columns], [c.levels for c in self.columns], heaps)

    @property
    def heaps(self) -> Mapping[str, Heaps]:
        """By name, for the few columns that have any."""
        return self._columns.heaps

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

    @cached_property
    def sparse(self) -> Bools:
        """For each column, whether it is stored in `flags`."""
        return np.zeros(self.width, bool) if self.in_flags is None else self.in_flags

    @cached_property
    def slots(self) -> Ints:
        """For each column, its row in `dense` or in `flags`."""
        return np.where(self.sparse, np.cumsum(self.sparse), np.cumsum(~self.sparse)) - 1

    @cached_property
    def values(self) -> Floats:
        """All columns as one C-contiguous (columns, rows) matrix, unless that is too large."""
        if self.flags is None:
            return self.dense
        self.require_dense("This step")
        values = np.zeros((self.width, self.rows))
        values[~self.sparse] = self.dense
        flags, rows = self.flags.nonzero()
        values[np.flatnonzero(self.sparse)[flags], rows] = 1.0
        return values

    def require_dense(self, what: str, advice: str = "") -> None:
        """Refuse, before anything is allocated, to expand flags that would not fit in memory."""
        size = 8 * self.rows * int(self.sparse.sum())
        if size > _MOST_EXPANDED_BYTES:
            raise LimitError(
                "too_large",
                f"{what} needs every cell as a number: {size / 2**30:,.1f} GiB for the "
                f"{self.sparse.sum():,} flags of {self.rows:,} rows. "
                f"{advice or 'Name fewer columns in `features`.'}",
            )

    def column(self, position: int) -> Floats:
        """One column's values, which the caller must not change."""
        slot = self.slots[position]
        if self.flags is None or not self.sparse[position]:
            return self.dense[slot]
        values = np.zeros(self.rows)
        values[self.flags.indices[self.flags.indptr[slot] : self.flags.indptr[slot + 1]]] = 1.0
        return values

    def dense_part(self) -> "Table":
        """The columns that are not sparse, without a copy."""
        if self.flags is None:
            return self
        return Table(self._columns.only(np.flatnonzero(~self.sparse).tolist()), self.dense)

    def blocks(self) -> Iterator[tuple[Ints, "Table"]]:
        """Dense tables of a bounded size that hold each column once, with those positions."""
        if not self.sparse.all():
            yield np.flatnonzero(~self.sparse), self.dense_part()
        flags, at_once = np.flatnonzero(self.sparse), max(_BLOCK_CELLS // max(self.rows, 1), 1)
        for start in range(0, len(flags), at_once):
            block = self.select(flags[start : start + at_once])
            yield flags[start : start + at_once], Table(block.columns, block.values)

    def take(self, rows: Ints) -> "Table":
        """These rows, in this order."""
        flags = None
        if self.flags is not None:
            flags = self.flags[:, rows]
            flags.sort_indices()
        return Table(self._columns, np.take(self.dense, rows, axis=1), flags, self.in_flags)

    def select(self, positions: Iterable[int]) -> "Table":
        """These columns, in this order."""
        chosen = np.fromiter(positions, np.int64)
        columns, sparse = self._columns.only(chosen.tolist()), self.sparse[chosen]
        dense = self.dense[self.slots[chosen[~sparse]]]
        if self.flags is None or not sparse.any():
            return Table(columns, dense)
        return Table(columns, dense, self.flags[self.slots[chosen[sparse]]], sparse)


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
