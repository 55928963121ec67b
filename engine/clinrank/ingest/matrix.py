"""Builds the one matrix that holds a table's numbers and the indices of its levels."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from clinrank.core.arrays import Floats, Ints
from clinrank.core.warnings import Topic, counted
from clinrank.ingest.recipe import ColumnRecipe
from clinrank.ingest.summary import Summary, summarise
from clinrank.ingest.text import Conversion, Text
from clinrank.io.cells import Cells

_PLAIN_NUMBERS = {pl.Float64, pl.Int64, pl.Int8}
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
    names, frame = list(names), cells.frame
    dense = set(frame.columns).intersection(names)
    # One call for all columns is quicker than one for each, unless few of many are wanted.
    columns = frame.get_columns() if 4 * len(dense) > frame.width else map(frame.get_column, dense)
    found = {column.name: column for column in columns}
    for name in set(names) - dense:
        assert cells.flags is not None
        ones = cells.flags.matrix[:, [cells.flags.names.index(name)]]
        found[name] = pl.Series(name, ones.toarray()[:, 0].astype(np.int8))
    return {name: found[name] for name in names}


def as_numbers(column: pl.Series) -> np.ndarray:
    """Return a column that is not text as numbers, with dates and durations in days."""
    if (kind := type(column.dtype)) in _PLAIN_NUMBERS:
        return column.to_numpy()
    if kind.is_temporal():
        if kind is pl.Time:
            column = column.cast(pl.Duration)
        elif kind is not pl.Duration:
            column = column.dt.epoch("ms").cast(pl.Duration("ms"))
        column = column.dt.total_milliseconds() / _MILLISECONDS_A_DAY
    elif not (kind.is_float() or kind.is_integer()):
        column = column.cast(pl.Float64)
    return column.to_numpy()


class Matrix:
    """Columns as one new matrix, which typing corrects in place before it returns a `Typed`."""

    def __init__(
        self,
        columns: Mapping[str, pl.Series],
        converted: Mapping[str, tuple[Text, Conversion]],
        recipe_of: Callable[[str], ColumnRecipe],
        size: int,
        rows: Ints | None = None,
    ) -> None:
        """Fill it from the `converted` text, and from these `rows` of the other columns."""
        self.names, self.values = list(columns), np.empty((len(columns), size))
        self.recipes = [converted[x][1].recipe if x in converted else recipe_of(x) for x in columns]
        self.notes = {name: dict(found.notes) for name, (_, found) in converted.items()}

        def fill(at: slice) -> None:
            for name, out in zip(self.names[at], self.values[at], strict=True):
                if name in converted:
                    text, conversion = converted[name]
                    np.take(conversion.lookup, text.codes, out=out, mode="clip")
                else:
                    numbers = as_numbers(columns[name])
                    out[:] = numbers if rows is None else numbers[rows]

        self.summary: Summary = summarise(self.values, fill)
        _, low, high, whole = self.summary
        for position in np.flatnonzero((low < -_VAST) | (high > _VAST)).tolist():
            erased = self.put(position, np.abs(self.values[position]) > _VAST, np.nan)
            self.note(position, _INFINITE, counted(erased, "cell"))
        tiny = np.isclose(low, _SAS_ZERO, rtol=0.01, atol=0) | ((low < 0) & (low % 1 == 0) & ~whole)
        for position in np.flatnonzero(tiny).tolist():
            self.put(position, np.abs(self.values[position] - _SAS_ZERO) < _SAS_ZERO / 100, 0.0)

    def note(self, position: int, topic: Topic, detail: str = "") -> None:
        self.notes.setdefault(self.names[position], {})[topic] = detail

    def amend(self, position: int, **changes: object) -> None:
        """Change these fields of a column's recipe."""
        self.recipes[position] = self.recipes[position].but(**changes)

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
