"""Builds the matrix of a table's numbers, and makes the changes that recipes ask of them."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints
from clinrank.core.warnings import Topic, counted
from clinrank.ingest.summary import Summary, summarise
from clinrank.ingest.text import Notes
from clinrank.io.cells import Cells

_MILLISECONDS_A_DAY = 86_400_000
# The square of this is about the most that a float holds. Some systems write 1.8e308 for missing.
_VAST = 1e150
# SAS's zero is often written out as 5.4e-79, the smallest number of IBM's floating point.
_SAS_ZERO = 2.0**-260
_INFINITE = Topic(
    "infinite_values", "Values that are infinite or beyond 1e150 were read as missing"
)


def columns_of(cells: Cells, names: Iterable[str]) -> dict[str, pl.Series]:
    """Return these columns of the cells, whether they are stored sparse or not."""
    found = dict(zip(cells.frame.columns, cells.frame.get_columns(), strict=True))
    if cells.flags and not found.keys() >= set(names := list(names)):
        for name in set(names) - found.keys():
            ones = cells.flags.matrix[:, [cells.flags.names.index(name)]]
            found[name] = pl.Series(name, ones.toarray()[:, 0].astype(np.int8))
    return {name: found[name] for name in names}


def as_numbers(column: pl.Series) -> np.ndarray:
    """Return a column that is not text as numbers, with dates and durations in days."""
    if column.dtype.is_temporal():
        if column.dtype == pl.Time:
            column = column.cast(pl.Duration)
        elif column.dtype != pl.Duration:
            column = column.dt.epoch("ms").cast(pl.Duration("ms"))
        column = column.dt.total_milliseconds() / _MILLISECONDS_A_DAY
    elif not (column.dtype.is_float() or column.dtype.is_integer()):
        column = column.cast(pl.Float64)
    return column.to_numpy()


class Matrix:
    """A new matrix with one row for each column, which typing changes before it returns it.

    A source is a column of numbers, or a column of text as its lookup and its codes.
    """

    def __init__(
        self,
        sources: Sequence[pl.Series | tuple[Floats, Ints]],
        size: int,
        rows: Ints | None = None,
    ) -> None:
        self.values = np.empty((len(sources), size))
        # What was done to the column at each position.
        self.notes: dict[int, Notes] = {}

        def fill(start: int, stop: int) -> None:
            for source, out in zip(sources[start:stop], self.values[start:stop], strict=True):
                if isinstance(source, tuple):
                    np.take(*source, out=out, mode="clip")
                else:
                    out[:] = as_numbers(source) if rows is None else as_numbers(source)[rows]

        # Short columns cost mostly Python, over which threads would only compete.
        threads.blocks(fill, len(sources), work=self.values.size * (size >= 10_000))
        self.summary: Summary = summarise(self.values)
        _, low, high, whole = self.summary
        for position in np.flatnonzero((low < -_VAST) | (high > _VAST)).tolist():
            erased = self.put(position, np.abs(self.values[position]) > _VAST, np.nan)
            self.note(position, _INFINITE, counted(erased, "cell"))
        tiny = np.isclose(low, _SAS_ZERO, rtol=0.01, atol=0) | ((low < 0) & (low % 1 == 0) & ~whole)
        for position in np.flatnonzero(tiny).tolist():
            self.put(position, np.abs(self.values[position] - _SAS_ZERO) < _SAS_ZERO / 100, 0.0)

    def note(self, position: int, topic: Topic, detail: str = "") -> None:
        self.notes.setdefault(position, {})[topic] = detail

    def put(self, position: int, rows: np.ndarray, value: float) -> int:
        """Give the marked rows of a column this value, and return how many they are."""
        if count := int(np.count_nonzero(rows)):
            self.values[position][rows] = value
            self.summary.refresh(self.values, position)
        return count

    def replace(self, position: int, values: Floats) -> None:
        self.values[position] = values
        self.summary.refresh(self.values, position)

    def erase(self, position: int, codes: Sequence[float]) -> int:
        """Replace these missing-value codes with NaN, and return how many cells held one."""
        low, high = self.summary.low[position], self.summary.high[position]
        within = [code for code in codes if low <= code <= high]
        return self.put(position, np.isin(self.values[position], within), np.nan) if within else 0
