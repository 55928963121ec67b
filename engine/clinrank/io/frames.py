"""Reads data frames, and brings columns of any library to the types that `Cells` may hold."""

import json
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from types import NoneType
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import pyarrow as pa

from clinrank.core.vocabulary import number_label
from clinrank.io.cells import Cells, Flags
from clinrank.io.names import cells_under, name_columns, name_key
from clinrank.io.numbers import EXACT_INTEGERS
from clinrank.io.request import Request

if TYPE_CHECKING:
    import pandas as pd

_LONG_INTEGERS = (pl.Int64, pl.UInt64)
_AS_THEY_ARE = {pl.Float64, pl.Float32, pl.String, pl.Boolean, pl.Int8, pl.Int32, *_LONG_INTEGERS}

# For a category, the code under each of its labels.
Codes = Mapping[str, float]


def read_frame(
    frame: pl.DataFrame,
    request: Request,
    written: Sequence[str] | None = None,
    categories: Mapping[str, Codes] | None = None,
    originals: Mapping[str, pl.Series] | None = None,
) -> Cells:
    """Return the cells of a typed frame.

    `written` are the columns' true names, where the format lets them repeat. By those names,
    `categories` has the codes under value labels, and `originals` the exact form of converted keys.
    """
    request.limit_shape(rows=frame.height)
    written = written or frame.columns
    if pl.Struct in map(type, frame.dtypes):
        fields = list(_unnested(map(pl.Series.alias, frame, written)))
        frame, written = numbered(fields), [field.name for field in fields]
    header, frame = name_columns(written, request), frame.clone()
    frame.columns = header.names
    named = dict(zip(written, header.names, strict=True))
    codes = {named[name]: under for name, under in (categories or {}).items()}
    exact = {named[name]: column.alias(named[name]) for name, column in (originals or {}).items()}
    copies = {name: _writable(exact.get(name, frame[name])) for name in request.copied}
    # Only the few columns that need it are touched, as a frame may have thousands.
    others = [
        frame[n]
        for n, k in zip(header.names, frame.dtypes, strict=True)
        if type(k) not in _AS_THEY_ARE
    ]
    orders = {c.name: c.dtype.categories for c in others if isinstance(c.dtype, pl.Enum)}
    codes |= {name: {x: float(n) for n, x in enumerate(levels)} for name, levels in orders.items()}
    unordered = [column.name for column in others if column.dtype == pl.Categorical]
    if (integers := frame.select(pl.col(*_LONG_INTEGERS))).width:
        ends = np.abs(pl.concat([integers.min(), integers.max()]).to_numpy().astype(np.float64))
        others += [
            integers[:, j] for j in np.flatnonzero((ends >= EXACT_INTEGERS).any(axis=0)).tolist()
        ]
    return cells_under(header, frame.with_columns(map(_plain, others)), request).but(
        categorical=frozenset([*codes, *unordered]),
        ordered=frozenset(orders),
        codes=codes,
        copies=copies,
    )


def numbered(columns: Sequence[pl.Series]) -> pl.DataFrame:
    """Return columns whose names may repeat as a frame, named by their positions."""
    return pl.DataFrame({str(place): column for place, column in enumerate(columns)})


def read_pandas(frame: "pd.DataFrame", request: Request) -> Cells:
    import pandas as pd

    levels = [n for n in frame.index.names if n in request.required and n not in frame.columns]
    if levels:
        frame = frame.reset_index(levels)
    names = [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
        for name in frame.columns.tolist()
    ]
    request.limit_shape(len(frame), len(names))
    by_type = defaultdict(list)
    for place, dtype in enumerate(frame.dtypes.tolist()):
        by_type[dtype].append(place)
    # A sparse column that the spec uses, or whose name needs mending, becomes dense.
    once = {name for name, count in Counter(names).items() if count == 1 and name}
    used, ticked, originals, pieces = set(map(name_key, request.required)), {}, {}, []
    for dtype, places in by_type.items():
        # A column costs as much to fetch as a few rows do, so a wide block goes over by rows.
        if (
            isinstance(dtype, np.dtype)
            and dtype.kind in "iufb"
            and 1 < len(frame) < 4 * len(places)
        ):
            block = pl.DataFrame(frame.iloc[:, places].to_numpy(), orient="col")
            pieces.append(block.transpose(column_names=list(map(str, places))))
            continue
        arrays = {}
        for place in places:
            name, column = names[place], frame.iloc[:, place]
            may_be_flag = isinstance(dtype, pd.SparseDtype) and name in once
            if (
                may_be_flag
                and name_key(name) not in used
                and (rows := _ticked_rows(column)) is not None
            ):
                ticked[name] = rows
            elif isinstance(converted := _from_pandas(column), pl.Series):
                pieces.append(converted.to_frame(str(place)))
            else:
                arrays[str(place)] = converted
                if request.copied and getattr(dtype, "tz", None):
                    originals[name] = exactly(converted)
        pieces.append(from_arrow(pa.table(arrays)))
    kept = [place for place, name in enumerate(names) if name not in ticked]
    pieces = [piece for piece in pieces if piece.width] or [pl.DataFrame()]
    dense = pl.concat(pieces, how="horizontal")[list(map(str, kept))]
    cells = read_frame(dense, request, [names[place] for place in kept], None, originals)
    if ticked:
        return cells.but(flags=_flags(ticked, len(frame)), lines=np.arange(1, len(frame) + 1))
    return cells


def _ticked_rows(column: "pd.Series") -> np.ndarray | None:
    """Return the rows that hold 1 in a sparse column, or None if it is not one of flags."""
    import pandas as pd

    if column.dtype.kind not in "iufb":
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


def _from_pandas(column: "pd.Series") -> pl.Series | pa.Array | pa.ChunkedArray:
    import pandas as pd

    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufb":
        return pl.Series(column.to_numpy())
    if isinstance(column.dtype, pd.CategoricalDtype):
        return category(column.cat.categories, column.cat.codes.to_numpy(), column.cat.ordered)
    if column.dtype == object or column.dtype.kind == "c":
        return series_of("", column.astype(object).where(column.notna(), None).tolist())
    is_span = isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype)
    return pa.array(column.astype("str") if is_span else column)


def category(levels: Iterable[Any], codes: np.ndarray, ordered: bool) -> pl.Series:
    """Return the levels at these positions, as text of a categorical type. -1 is missing."""
    labels = pl.Series(list(map(as_text, levels)), dtype=pl.String)
    kind = pl.Enum(labels.unique(maintain_order=True)) if ordered else pl.Categorical
    return labels.gather(pl.Series(codes).replace(-1, None)).cast(kind)


def from_arrow(table: pa.Table) -> pl.DataFrame:
    """Return an Arrow table as a frame, with the types that polars lacks converted."""
    for place, kind in enumerate(table.schema.types):
        if not known_to_polars(kind):
            column = table.column(place)
            if pa.types.is_timestamp(kind):
                column = column.cast(pa.timestamp(kind.unit, "UTC"))
            elif isinstance(kind, pa.UuidType) or pa.types.is_decimal256(kind):
                column = exactly(column).to_arrow()
            else:
                column = column.cast(kind.storage_type)
            table = table.set_column(place, table.field(place).name, column)
    return (
        pl.Series(table.to_struct_array()).struct.unnest() if table.num_columns else pl.DataFrame()
    )


def known_to_polars(kind: pa.DataType) -> bool:
    """Return false for a zone such as +05:30, BigQuery's long decimals, and a type such as UUID."""
    is_offset = (getattr(kind, "tz", None) or "UTC")[0] in "+-"
    return not (is_offset or isinstance(kind, pa.BaseExtensionType | pa.Decimal256Type))


def exactly(column: pa.Array | pa.ChunkedArray) -> pl.Series:
    """Return a column unchanged, as text if polars has no such type."""
    if known_to_polars(column.type):
        return pl.Series(column)
    return pl.Series(list(map(as_text, column.to_pylist())), dtype=pl.String)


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


def _unnested(columns: Iterable[pl.Series]) -> Iterator[pl.Series]:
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
