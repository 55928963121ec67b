"""Reads data frames, and brings columns of any library to the types that `Cells` may hold."""

import json
import uuid
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from types import NoneType
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import pyarrow as pa

from clinrank.core.vocabulary import number_label
from clinrank.io.cells import Cells, Flags
from clinrank.io.names import cells_under, name_columns
from clinrank.io.numbers import EXACT_INTEGERS
from clinrank.io.request import Request

if TYPE_CHECKING:
    import pandas as pd

# With fewer rows than this, fetching a pandas column costs more than copying it.
_TALL = 10_000
_AS_THEY_ARE = {pl.Float64, pl.Float32, pl.String, pl.Boolean, pl.Int8, pl.UInt8, pl.Int32}

# For a category, the code under each of its labels.
Codes = Mapping[str, float]


def read_series(
    columns: Sequence[pl.Series],
    request: Request,
    categories: Mapping[str, Codes] | None = None,
    originals: Mapping[str, pl.Series] | None = None,
) -> Cells:
    """Return the cells of typed columns.

    `categories` has the codes of each column that is declared as one, which may be none.
    `originals` has the exact form of each column that had to be converted.
    """
    columns, categories = list(_unnested(columns)), dict(categories or {})
    request.limit_shape(rows=max(map(len, columns), default=0))
    header = name_columns([column.name for column in columns], request)
    plain, copies, ordered = [], {}, set()
    codes: dict[str, Codes] = {}
    for name, column in zip(header.names, columns, strict=True):
        kind = type(column.dtype)
        if name in request.copied:
            copies[name] = _writable((originals or {}).get(column.name, column)).alias(name)
        if isinstance(column.dtype, pl.Enum):
            ordered.add(name)
            codes[name] = {label: float(n) for n, label in enumerate(column.dtype.categories)}
        elif kind is pl.Categorical or column.name in categories:
            codes[name] = categories.get(column.name, {})
        cell = column if kind in _AS_THEY_ARE else _plain(column)
        plain.append(cell if cell.name == name else cell.alias(name))
    return cells_under(header, pl.DataFrame(plain), request).but(
        categorical=frozenset(codes),
        ordered=frozenset(ordered),
        codes={name: under for name, under in codes.items() if under},
        copies=copies,
    )


def read_pandas(frame: "pd.DataFrame", request: Request) -> Cells:
    levels = [n for n in frame.index.names if n in request.required and n not in frame.columns]
    if levels:
        frame = frame.reset_index(levels)
    names = [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
        for name in frame.columns.tolist()
    ]
    request.limit_shape(rows=len(frame))
    dtypes = frame.dtypes.tolist()
    columns: dict[int, pl.Series] = {}
    for dtype in set(dtypes) if len(frame) < _TALL else ():
        if isinstance(dtype, np.dtype) and dtype.kind in "iufb":
            places = [place for place, other in enumerate(dtypes) if other == dtype]
            block = np.ascontiguousarray(frame.iloc[:, places].to_numpy().T)
            columns |= {j: pl.Series(names[j], row) for j, row in zip(places, block, strict=True)}
    ticked, originals = {}, {}
    # A column that the spec uses, or whose name needs mending, stays dense.
    header = name_columns(names, request)
    repeated = [names[first] for first, _ in header.repeats]
    may_be_sparse = set(header.names).difference(request.required, repeated)
    for place in sorted({*range(len(names))} - {*columns}):
        name, column = names[place], frame.iloc[:, place]
        if name in may_be_sparse and (rows := _ticked_rows(column)) is not None:
            ticked[name] = rows
            continue
        columns[place] = _from_pandas(name, column)
        if name in request.copied and getattr(column.dtype, "tz", None):
            originals[name] = exactly(name, pa.chunked_array([pa.array(column)]))
    cells = read_series([columns[place] for place in sorted(columns)], request, None, originals)
    if ticked:
        cells = cells.but(flags=_flags(ticked, len(frame)), lines=np.arange(1, len(frame) + 1))
    return cells


def _ticked_rows(column: "pd.Series") -> np.ndarray | None:
    """Return the rows that hold 1 in a sparse column of flags, or None for any other column."""
    import pandas as pd

    if not isinstance(column.dtype, pd.SparseDtype) or column.dtype.kind not in "iufb":
        return None
    values, fill = column.array.sp_values, column.dtype.fill_value
    # For floats pandas leaves NaN where a SciPy matrix has zeros.
    if (pd.isna(fill) and (values == 1).all()) or (fill == 0 and np.isin(values, (0, 1)).all()):
        return column.array.sp_index.to_int_index().indices[values == 1]
    return None


def _flags(ticked: dict[str, np.ndarray], rows: int) -> Flags:
    from scipy.sparse import csc_array

    indices = np.concatenate(list(ticked.values()))
    starts = np.cumsum([0, *map(len, ticked.values())], dtype=indices.dtype)
    ones = np.ones(len(indices), np.uint8)
    return Flags(list(ticked), csc_array((ones, indices, starts), shape=(rows, len(ticked))))


def _from_pandas(name: str, column: "pd.Series") -> pl.Series:
    import pandas as pd

    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufb":
        return pl.Series(name, column.to_numpy())
    if isinstance(column.dtype, pd.CategoricalDtype):
        labels = pl.Series(name, list(map(as_text, column.cat.categories)), pl.String)
        codes = pl.Series(column.cat.codes.to_numpy()).replace(-1, None)
        kind = pl.Enum(labels.unique(maintain_order=True)) if column.cat.ordered else pl.Categorical
        return labels.gather(codes).cast(kind)
    if isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype):
        column = column.astype("str")
    if column.dtype == object:
        return series_of(name, column.where(column.notna(), None).tolist())
    return from_arrow(pa.table({name: pa.array(column)}))[0]


def from_arrow(table: pa.Table) -> list[pl.Series]:
    """Return an Arrow table's columns, with the types that polars lacks converted."""
    for place, field in enumerate(table.schema):
        column, kind = table.column(place), field.type
        if getattr(kind, "tz", None) and kind.tz[0] in "+-" and not kind.tz.endswith("00"):
            column = column.cast(pa.timestamp(kind.unit, "UTC"))
        elif isinstance(kind, pa.UuidType):
            column = exactly(field.name, column).to_arrow()
        elif pa.types.is_decimal256(kind):
            column = column.cast(pa.string())
        elif isinstance(kind, pa.BaseExtensionType):
            column = column.cast(kind.storage_type)
        else:
            continue
        table = table.set_column(place, field.name, column)
    # Arrow allows two columns of one name, and polars does not.
    numbered = table.rename_columns(list(map(str, range(table.num_columns))))
    columns = pl.DataFrame(pl.from_arrow(numbered, rechunk=False))
    return [column.alias(name) for column, name in zip(columns, table.column_names, strict=True)]


def exactly(name: str, column: pa.ChunkedArray) -> pl.Series:
    """Return zoned times or UUIDs unchanged: as text, if polars has no such type."""
    zone = getattr(column.type, "tz", None)
    if zone and zone[0] not in "+-":
        return pl.Series(name, column)
    return pl.Series(name, [None if v is None else str(v) for v in column.to_pylist()], pl.String)


def series_of(name: str, values: Sequence[Any]) -> pl.Series:
    """Return Python values as one typed column, or as text if they are of several types."""
    types = set(map(type, values)) - {NoneType}
    if types <= {int, float}:
        if int in types and any(abs(v) >= EXACT_INTEGERS for v in values if type(v) is int):
            return pl.Series(name, list(map(as_text, values)), pl.String)
        return pl.Series(name, values, pl.Int64 if types == {int} else pl.Float64, strict=False)
    if types in ({str}, {bool}):
        return pl.Series(name, values)
    if types <= {list, tuple, set, np.ndarray}:
        lists = [v.tolist() if isinstance(v, np.ndarray) else v for v in values]
        items = set(map(type, chain.from_iterable(filter(None, lists))))
        if all(issubclass(item, str | int | NoneType) for item in items):
            if items != {str}:
                lists = [v and list(map(as_text, v)) for v in lists]
            return pl.Series(name, pa.array(lists, pa.large_list(pa.large_string())))
    return pl.Series(name, list(map(as_text, values)), pl.String)


def as_text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, sort_keys=True, default=str)
    if isinstance(value, bytes):
        # Impala and Hive store text as bytes, and databases store a UUID as sixteen of them.
        text = value.decode(errors="backslashreplace")
        return str(uuid.UUID(bytes=value)) if len(value) == 16 and "\\x" in repr(text) else text
    if isinstance(value, float):
        return number_label(float(value))
    return None if value is None else str(value)


def whole_numbers(column: pl.Series) -> pl.Series:
    """Return floats as integers if all are whole. Some formats have only floats, even for keys."""
    if column.dtype.is_float() and ((column % 1 == 0) & (column.abs() < EXACT_INTEGERS)).all():
        return column.cast(pl.Int64)
    return column


def _unnested(columns: Sequence[pl.Series]) -> Iterator[pl.Series]:
    """Yield the columns, with one for each field of a struct, as in `labs.sodium`."""
    for column in columns:
        if isinstance(column.dtype, pl.Struct):
            yield from _unnested(column.to_frame().unnest(separator=".").get_columns())
        else:
            yield column


def _plain(column: pl.Series) -> pl.Series:
    kind = column.dtype
    if kind.is_integer() or kind.is_decimal():
        ends: list[Any] = [column.min() or 0, column.max() or 0]
        if max(map(abs, ends)) >= EXACT_INTEGERS:
            return column.cast(pl.String)
        return column.cast(pl.Float64) if kind in (pl.Decimal, pl.Int128, pl.UInt128) else column
    if kind.is_float() or kind == pl.Null:
        return column.cast(pl.Float64)
    if isinstance(kind, pl.List | pl.Array) and (
        kind.inner in (pl.String, pl.Categorical, pl.Enum, pl.Null) or kind.inner.is_integer()
    ):
        return column.cast(pl.List(pl.String))
    return column if kind.is_temporal() else _writable(column)


def _writable(column: pl.Series) -> pl.Series:
    """Return a column in a type that both CSV and Parquet can hold."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(column.name, list(map(as_text, column.to_list())), pl.String)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column
