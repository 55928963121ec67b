"""Reads a Parquet file, or the parts of one table."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from clinrank.core import threads
from clinrank.core.errors import InputError
from clinrank.io.cells import Cells
from clinrank.io.files import Part
from clinrank.io.frames import category, exactly, from_arrow, read_frame
from clinrank.io.request import Request, unreadable

# pandas stores an index without a name as a column.
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(content: bytes, request: Request) -> Cells:
    return read_parts([Part(content, {})], request)


def read_parts(parts: Sequence[Part], request: Request) -> Cells:
    with parquet_errors():
        files = list(map(open_part, parts))
        rows, width = sum(file.metadata.num_rows for file in files), files[0].metadata.num_columns
        request.limit_shape(rows, width)
        groups = [f.metadata.row_group(g) for f in files for g in range(f.num_row_groups)]
        request.limit_unpacked(max(sum(g.total_byte_size for g in groups), 8 * rows * width))
        tables = [
            _with_partition(file.read(use_threads=threads.count() > 1), part)
            for file, part in zip(files, parts, strict=True)
        ]
        if len({frozenset(table.column_names) for table in tables}) > 1:
            detail = "The Parquet files have different columns, so they are not parts of one table."
            raise InputError("unsupported_format", f"{detail} Send each table by itself.")
        table = pa.concat_tables(tables, promote_options="permissive") if parts[1:] else tables[0]
        table = table.drop_columns(list(filter(_PANDAS_INDEX.fullmatch, table.column_names)))
        while any(map(pa.types.is_struct, table.schema.types)):
            table = table.flatten()
        names = table.column_names
        frame = from_arrow(table.rename_columns(list(map(str, range(len(names))))))
        categories = _pandas_categories(files[0].schema_arrow)
        frame = frame.with_columns(
            _as_category(table.column(place), categories[name]).alias(str(place))
            for place, name in enumerate(names)
            if name in categories
        )
    zoned = [
        field.name for field in table.schema if request.copied and getattr(field.type, "tz", None)
    ]
    return read_frame(frame, request, names, None, {name: exactly(table[name]) for name in zoned})


def open_part(part: Part) -> pq.ParquetFile:
    # Given a path, Arrow would also take it for a URL. This keeps it to local files.
    file = part.file
    return pq.ParquetFile(
        pa.BufferReader(file) if isinstance(file, bytes) else pa.OSFile(str(file))
    )


def _with_partition(table: pa.Table, part: Part) -> pa.Table:
    """Return a part's rows with the columns that its path gives."""
    for name, value in part.partition.items():
        if name not in table.column_names:
            table = table.append_column(name, pa.repeat(pa.scalar(value, pa.string()), len(table)))
    return table


@contextmanager
def parquet_errors() -> Iterator[None]:
    """Replace the libraries' errors, which may quote cells."""
    try:
        yield
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise unreadable("Parquet") from None


def _pandas_categories(schema: pa.Schema) -> dict[str, bool]:
    """Return whether each category is ordered. Parquet's own types lose those of numbers."""
    try:
        columns = (schema.pandas_metadata or {}).get("columns", [])
        categories = [column for column in columns if column["pandas_type"] == "categorical"]
        return {column["field_name"]: column["metadata"]["ordered"] for column in categories}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise unreadable("Parquet") from None


def _as_category(stored: pa.ChunkedArray, ordered: bool) -> pl.Series:
    # Text comes back with its levels in their declared order. Numbers come back plain.
    column = stored.to_pandas().astype("category")
    return category(column.cat.categories, column.cat.codes.to_numpy(), ordered)
