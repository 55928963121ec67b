"""A table as it was read, before any column has a type."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from clinrank.core.arrays import Floats, Ints
from clinrank.core.errors import unknown
from clinrank.core.vocabulary import clean
from clinrank.ingest.codes import pack
from clinrank.ingest.reading.request import Request

# Past this, a float cannot tell whole numbers apart, so such record numbers are held as text.
EXACT_INTEGERS = 2.0**53


class Header(NamedTuple):
    # In the file's order, and all different.
    names: list[str]
    unnamed: list[str]
    # The positions of each repeated name's first and later column.
    repeats: list[tuple[int, int]]


def name_columns(written: Sequence[str], request: Request) -> Header:
    """Give every column a name of its own, spelt as the spec spells it."""
    request.limit_shape(columns=len(written))
    request.limit_cell(max(map(len, written), default=0), "in the header")
    names, unnamed, repeats = list(written), [], []
    taken = set(names)
    if "" in taken or len(taken) < len(names):
        first: dict[str, int] = {}
        for position, name in enumerate(written):
            if name and first.setdefault(name, position) == position:
                continue
            stand_in = f"column_{position + 1}"
            while stand_in in taken:
                stand_in += "_"
            names[position] = stand_in
            if name:
                repeats.append((first[name], position))
            else:
                unnamed.append(stand_in)
    for wanted in sorted(set(request.required).difference(names)):
        position = _only_match(wanted, names, request.required)
        message = f"The column {names[position]!r} was taken for {wanted!r}."
        request.remarks.note("column_renamed", message, [wanted])
        names[position] = wanted
    return Header(names, unnamed, repeats)


def name_key(name: str) -> str:
    return clean(name).casefold()


def _only_match(wanted: str, names: list[str], claimed: Collection[str]) -> int:
    key = name_key(wanted)
    matches = [position for position, name in enumerate(names) if name_key(name) == key]
    if len(matches) != 1 or names[matches[0]] in claimed:
        raise unknown("column", wanted, names)
    return matches[0]


@dataclass(eq=False)
class Cells:
    """One column to a row of `values`, sorted by name but for the request's last columns."""

    header: Header
    names: list[str]
    values: Floats
    # Each row's line in the file, or its number from 1 where there are no lines.
    lines: Ints
    line_word: str = "row"
    # For each text column, what its values index.
    spellings: dict[str, pl.Series] = field(default_factory=dict)
    # What the format itself declares. Dates are days since 1970.
    categorical: set[str] = field(default_factory=set)
    dates: set[str] = field(default_factory=set)
    # The copied columns of a format that has types of its own.
    originals: dict[str, pl.Series] = field(default_factory=dict)
    # The decimal mark that the file's plain numbers show.
    decimal: str | None = None

    @classmethod
    def allocate(cls, header: Header, rows: int, request: Request) -> "Cells":
        last = dict.fromkeys(request.last)
        names = sorted(name for name in header.names if name not in last) + list(last)
        return cls(header, names, np.empty((len(names), rows)), np.arange(1, rows + 1))

    @property
    def rows(self) -> int:
        return self.values.shape[1]

    @cached_property
    def position(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @cached_property
    def slots(self) -> Ints:
        """The row of `values` for each of the file's columns, before any is dropped."""
        return np.array([self.position[name] for name in self.header.names], np.int64)

    def column(self, name: str) -> Floats:
        return self.values[self.position[name]]

    def text(self, name: str, rows: Ints | slice = slice(None)) -> pl.Series:
        return self.spellings[name].gather(self.column(name)[rows].astype(np.int64)).alias(name)

    def as_written(self, name: str) -> pl.Series:
        if name in self.originals:
            return self.originals[name]
        return self.text(name).replace("", None)

    def trimmed(self, name: str) -> pl.Series:
        """The column's numbers or text, with null for a blank cell."""
        if name not in self.spellings:
            return pl.Series(self.column(name).copy(), nan_to_null=True)
        return self.text(name).str.strip_chars().replace("", None)

    def where(self, row: int) -> str:
        return f"{self.line_word} {self.lines[row]}"

    def keep_rows(self, rows: Ints) -> None:
        if len(rows) < self.rows:
            self.values, self.lines = pack(self.values, rows=rows), self.lines[rows]

    def drop_columns(self, names: Collection[str]) -> None:
        if names:
            kept = [place for place, name in enumerate(self.names) if name not in names]
            self.values = pack(self.values, columns=np.array(kept, np.int64))
            self.names = [self.names[place] for place in kept]
            self.spellings = {k: v for k, v in self.spellings.items() if k not in names}
            vars(self).pop("position", None)
