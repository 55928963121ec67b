"""The frame of cells that reading returns, before any column has a type."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import polars as pl

from clinrank.core.arrays import Ints
from clinrank.core.facts import Reading
from clinrank.core.schema import Notice

if TYPE_CHECKING:
    from scipy.sparse import csc_array


class Flags(NamedTuple):
    """Columns of 0 and 1 with no missing value, as one sparse matrix of rows by `names`."""

    names: list[str]
    matrix: "csc_array"


@dataclass(frozen=True, eq=False)
class Cells:
    """A table as its file holds it. A later stage returns a changed copy, with `but`.

    A column of `frame` has one of these types, and null for an empty cell:

    - a float or an integer, if every cell is a plain number. Flags may be as narrow as `Int8`;
    - `String`, as written. That includes numbers that a float would spoil (`007`, 18-digit keys)
      and numbers that need a judgement (`<0.01`, `1,234`, `1,3`);
    - where the format declares it: `Boolean`, `Date`, `Datetime`, `Time`, `Duration`, or
      `List(String)` for a list of codes.
    """

    frame: pl.DataFrame
    # Each row's line in the file, or its number from 1 where the format has no lines.
    lines: Ints
    line_word: str = "row"
    # More columns, which came as a sparse matrix or were made from event tables.
    flags: Flags | None = None
    # The columns whose header was empty, now named as `column_3`.
    unnamed: frozenset[str] = frozenset()
    # The `String` columns that the file declares to be categories.
    categorical: frozenset[str] = frozenset()
    # Those of them whose levels it declares to be in order.
    ordered: frozenset[str] = frozenset()
    # For categories that have value labels or a declared order, the code under each label.
    codes: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    # The columns made from event tables. Their names and values are exactly what they seem.
    made: frozenset[str] = frozenset()
    # The columns asked for as `copied`, exactly as the file has them.
    copies: Mapping[str, pl.Series] = field(default_factory=dict)
    reading: Reading = field(default_factory=Reading)
    warnings: tuple[Notice, ...] = ()
    sha256: str | None = None

    @property
    def rows(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        return self.frame.columns + (self.flags.names if self.flags else [])

    @property
    def text_columns(self) -> list[pl.Series]:
        return self.frame.select(pl.col(pl.String)).get_columns()

    def but(self, **changes: Any) -> Self:
        """Return the cells with these fields changed."""
        return replace(self, **changes)

    def where(self, row: int) -> str:
        """Name a row as a message should, such as `line 12`."""
        return f"{self.line_word} {self.lines[row]}"

    def take(self, rows: Ints) -> Self:
        """Return only these rows."""
        return replace(
            self,
            frame=self.frame[rows] if self.frame.width else self.frame,
            lines=self.lines[rows],
            flags=self.flags and Flags(self.flags.names, self.flags.matrix[rows]),
            copies={name: column.gather(rows) for name, column in self.copies.items()},
        )

    def without(self, names: Collection[str]) -> Self:
        """Return all but these columns."""
        if not (gone := set(names)):
            return self
        frame = pl.DataFrame([column for column in self.frame if column.name not in gone])
        flags = self.flags
        if flags and not gone.isdisjoint(flags.names):
            kept = np.flatnonzero([name not in gone for name in flags.names])
            flags = Flags([flags.names[place] for place in kept], flags.matrix[:, kept])
        return replace(self, frame=frame, flags=flags)

    def warned(self, code: str, message: str, columns: Collection[str] = ()) -> Self:
        """Return the cells with one more warning."""
        notice = Notice(code=code, message=message, columns=sorted(columns))
        return replace(self, warnings=(*self.warnings, notice))

    def noted(self, code: str, message: str, columns: Collection[str] = ()) -> Self:
        """Return the cells with one more note, which needs no action."""
        notice = Notice(code=code, message=message, columns=sorted(columns))
        return self.described(notes=[*self.reading.notes, notice])

    def described(self, **facts: object) -> Self:
        """Return the cells with these fields of `reading` filled in."""
        return replace(self, reading=self.reading.model_copy(update=facts))
