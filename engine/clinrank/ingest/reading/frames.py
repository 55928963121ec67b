"""Reads pandas and polars data frames, and the formats that come as one."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clinrank.core import threads
from clinrank.core.arrays import Floats
from clinrank.ingest.codes import encode_text
from clinrank.ingest.reading.cells import EXACT_INTEGERS, Cells, name_columns
from clinrank.ingest.reading.request import Request

if TYPE_CHECKING:
    import pandas as pd

_MILLISECONDS_A_DAY = 86_400_000
# With fewer rows than this, fetching a column costs more than copying it.
_TALL = 10_000
# Of a row-major array, so many cells stay in the cache while each column takes its share.
_TILE_CELLS = 2**17


def read_series(columns: list[pl.Series], request: Request) -> Cells:
    columns = list(_unnested(columns))
    cells = _allocate(
        [column.name for column in columns], max(map(len, columns), default=0), request
    )
    plain = [place for place, column in enumerate(columns) if _is_plain(column.dtype)]
    _copy_columns(cells, plain, lambda place: columns[place].to_numpy())
    _fill_others(cells, plain, columns.__getitem__, request)
    return cells


def read_pandas(frame: "pd.DataFrame", request: Request) -> Cells:
    import pandas as pd

    levels = [n for n in frame.index.names if n in request.required and n not in frame.columns]
    if levels:
        frame = frame.reset_index(levels)
    names = [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
        for name in frame.columns.tolist()
    ]
    cells = _allocate(names, len(frame), request)
    dtypes = frame.dtypes.tolist()
    plain = [place for place, dtype in enumerate(dtypes) if dtype.kind in "iuf"]

    def numbers(place: int) -> NDArray[Any]:
        column = columns[place]
        if isinstance(column.dtype, np.dtype):
            return column.to_numpy()
        return column.to_numpy(np.float64, na_value=np.nan)

    def series(place: int) -> pl.Series:
        column = frame.iloc[:, place]
        if isinstance(column.dtype, pd.CategoricalDtype):
            return pl.Series(column.astype("str")).cast(pl.String).cast(pl.Categorical)
        if isinstance(column.dtype, pd.DatetimeTZDtype):
            column = column.dt.tz_convert(None)  # polars knows no zone such as +05:30
        if column.dtype.kind not in "iufbmM" or isinstance(column.dtype, pd.SparseDtype):
            column = column.astype("str")
        return pl.Series(column)

    if len(frame) >= _TALL:
        columns = [column for _, column in frame.items()]
        _copy_columns(cells, plain, numbers)
    elif plain:
        numeric = frame if len(plain) == len(names) else frame.iloc[:, plain]
        masked = any(not isinstance(dtype, np.dtype) for dtype in set(numeric.dtypes))
        gaps = {"na_value": np.nan} if masked else {}
        cells.values[cells.slots[plain]] = numeric.to_numpy(np.float64, **gaps).T
    _fill_others(cells, plain, series, request)
    for place, name in enumerate(cells.header.names):
        if name in request.copied and isinstance(dtypes[place], pd.DatetimeTZDtype):
            cells.originals[name] = zoned_times(name, frame.iloc[:, place])
    return cells


def zoned_times(name: str, times: Any) -> pl.Series:
    """Return times in their own zone, or as text if that is an offset such as +05:30."""
    import pyarrow as pa

    times = times if isinstance(times, pa.ChunkedArray) else pa.array(times)
    try:
        return pl.Series(name, times)
    except pl.exceptions.ComputeError:
        return pl.Series(name, times.cast(pa.string()))


def series_of(name: str, values: Sequence[Any]) -> pl.Series:
    """Python values as one typed column, or as text if they are of several types."""
    types = set(map(type, values)) - {type(None)}
    if types == {float, int}:
        return pl.Series(name, values, pl.Float64, strict=False)
    if types in ({str}, {float}, {bool}):
        return pl.Series(name, values)
    if types == {int} and all(abs(value) < 2**63 for value in values if value):
        return pl.Series(name, values, pl.Int64)
    return pl.Series(name, [_as_text(value) for value in values], pl.String)


def _as_text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, sort_keys=True, default=str)
    if isinstance(value, bytes):  # Impala and Hive store text so
        return value.decode(errors="backslashreplace")
    return None if value is None else str(value)


def _unnested(columns: list[pl.Series]) -> Iterator[pl.Series]:
    """A struct gives a column for each field, as in `labs.sodium`."""
    for column in columns:
        if isinstance(column.dtype, pl.Struct):
            yield from _unnested(column.to_frame().unnest(separator=".").get_columns())
        else:
            yield column


def _is_plain(dtype: pl.DataType) -> bool:
    return dtype.is_float() or (dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128))


def _allocate(names: list[str], rows: int, request: Request) -> Cells:
    request.limit_shape(rows=rows)
    return Cells.allocate(name_columns(names, request), rows, request)


def _copy_columns(cells: Cells, places: list[int], fetch: Callable[[int], NDArray[Any]]) -> None:
    slots = cells.slots
    strided: list[tuple[Floats, NDArray[Any]]] = []

    def copy_whole(start: int, stop: int) -> None:
        for place in places[start:stop]:
            source, target = fetch(place), cells.values[slots[place]]
            if source.flags.c_contiguous:
                target[:] = source
            else:
                strided.append((target, source))

    def copy_tiles(start: int, stop: int) -> None:
        step = max(_TILE_CELLS // len(strided), 2048)
        for low in range(start, stop, step):
            tile = slice(low, min(low + step, stop))
            for target, source in strided:
                target[tile] = source[tile]

    threads.blocks(copy_whole, len(places), work=len(places) * cells.rows * (cells.rows >= _TALL))
    if strided:
        threads.blocks(copy_tiles, cells.rows, work=len(strided) * cells.rows)


def _fill_others(
    cells: Cells, plain: list[int], series: Callable[[int], pl.Series], request: Request
) -> None:
    names, slots = cells.header.names, cells.slots
    sample = np.abs(cells.values[:, :: max(cells.rows // 16, 1)][slots[plain]])
    huge = np.array(plain, np.int64)[(sample >= EXACT_INTEGERS).any(axis=1)].tolist()
    inexact = [place for place in huge if series(place).dtype.is_integer()]
    text = {}
    for place in sorted({*range(len(names))}.difference(plain).union(inexact)):
        name, column = names[place], series(place)
        if isinstance(column.dtype, pl.Categorical | pl.Enum):
            cells.categorical.add(name)
        if isinstance(column.dtype, pl.Date | pl.Datetime | pl.Time):
            cells.dates.add(name)
        if column.dtype.is_temporal() or column.dtype.is_decimal() or column.dtype == pl.Null:
            cells.values[slots[place]] = _as_numbers(column)
        elif column.dtype == pl.Boolean:
            cells.values[slots[place]] = column.cast(pl.Float64).fill_null(2).to_numpy()
            cells.spellings[name] = pl.Series(["False", "True", ""])
        else:
            text[name] = _as_strings(column)
    batch = max(_TILE_CELLS // max(cells.rows, 1), 1)
    batches = [list(text)[start : start + batch] for start in range(0, len(text), batch)]

    def encode(batch: list[str]) -> None:
        codes, spellings = encode_text(pl.concat([text[name] for name in batch]), len(batch))
        cells.values[[cells.position[name] for name in batch]] = codes
        cells.spellings.update(zip(batch, spellings, strict=True))

    threads.each(encode, batches, work=cells.rows * batch * 10)
    for place, name in enumerate(names):
        if name in request.copied:
            column = series(place).alias(name)
            if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Categorical):
                column = _as_strings(column).alias(name)
            cells.originals[name] = column


def _as_numbers(column: pl.Series) -> Floats:
    """Dates and durations in days."""
    if isinstance(column.dtype, pl.Duration):
        column = column.dt.total_milliseconds() / _MILLISECONDS_A_DAY
    elif isinstance(column.dtype, pl.Datetime):
        column = column.dt.epoch("ms") / _MILLISECONDS_A_DAY
    elif not column.dtype.is_decimal():
        column = column.to_physical()
    return column.cast(pl.Float64).to_numpy()


def _as_strings(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or isinstance(column.dtype, pl.Object | pl.Binary):
        return pl.Series([_as_text(value) for value in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)
