"""Reads Parquet, SAS, SPSS and Stata files, whose columns come with types."""

import io
from typing import Any

import polars as pl

from clinrank.core.vocabulary import is_missing, means_no_number, number_label
from clinrank.ingest.reading.cells import Cells, name_key
from clinrank.ingest.reading.content import Content, as_file
from clinrank.ingest.reading.formats import Format
from clinrank.ingest.reading.frames import read_series, zoned_times
from clinrank.ingest.reading.request import Request, unreadable

# For each format, its name in messages and pyreadstat's reader.
_STATISTICAL = {
    Format.SAS: ("a SAS data set", "read_sas7bdat"),
    Format.SAS_TRANSPORT: ("a SAS transport file", "read_xport"),
    Format.SPSS: ("an SPSS file", "read_sav"),
    Format.STATA: ("a Stata file", "read_dta"),
}


def read_parquet(content: Content, request: Request) -> Cells:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(as_file(content))
        about, schema = file.metadata, file.schema_arrow
        request.limit_shape(about.num_rows, about.num_columns)
        packed = sum(about.row_group(g).total_byte_size for g in range(about.num_row_groups))
        request.limit_unpacked(max(packed, 8 * about.num_rows * about.num_columns))
        known = pa.schema(field.with_type(_known_to_polars(field.type)) for field in schema)
        if known == schema:
            frame = pl.read_parquet(as_file(content), glob=False, hive_partitioning=False)
        else:
            frame = pl.DataFrame(file.read().cast(known))
    except pl.exceptions.DuplicateError:
        raise unreadable("Parquet with two columns of one name") from None
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise unreadable("Parquet") from None
    # pandas stores an index without a name as a column.
    frame = frame.drop(r"^__index_level_\d+__$")
    copied = set(map(name_key, request.copied))
    exact = {
        name_key(field.name): _exact(field.name, file.read([field.name]).column(0))
        for field in schema
        if name_key(field.name) in copied and field.type != _known_to_polars(field.type)
    }
    cells = read_series(frame.get_columns(), request)
    for name in request.copied:
        if name_key(name) in exact:
            cells.originals[name] = exact[name_key(name)].alias(name)
    return cells


def _exact(name: str, column: Any) -> pl.Series:
    """Return a column of a type that polars lacks, with nothing lost."""
    if getattr(column.type, "tz", None):
        return zoned_times(name, column)
    return pl.Series(name, [None if v is None else str(v) for v in column.to_pylist()], pl.String)


def _known_to_polars(kind: Any) -> Any:
    """Not an offset for a time zone, BigQuery's long decimals or an extension such as a UUID."""
    import pyarrow as pa

    if pa.types.is_timestamp(kind):
        return pa.timestamp(kind.unit)
    return pa.float64() if pa.types.is_decimal256(kind) else getattr(kind, "storage_type", kind)


def read_statistical(content: bytes, format: Format, request: Request) -> Cells:
    import pyreadstat

    description, reader = _STATISTICAL[format]
    options = {"output_format": "polars", "encoding": request.read.encoding}
    read = getattr(pyreadstat, reader)
    # A transport file states no number of rows, but is made of whole cards of 80 bytes.
    if format is Format.SAS_TRANSPORT and len(content) % 80:
        raise unreadable(description)
    try:
        _, about = read(io.BytesIO(content), metadataonly=True, **options)
        request.limit_shape(about.number_rows or 0, about.number_columns)
        request.limit_unpacked(8 * (about.number_rows or 0) * about.number_columns)
        frame, about = read(io.BytesIO(content), **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError):
        raise unreadable(description) from None
    labelled = [
        _labelled(frame[name], labels)
        for name, labels in about.variable_value_labels.items()
        if name in frame.columns and name not in request.copied and frame[name].dtype.is_numeric()
    ]
    return read_series(frame.with_columns(labelled).get_columns(), request)


def _labelled(column: pl.Series, labels: dict[Any, str]) -> pl.Series:
    """Codes become their labels if all have one. Otherwise labels only point out missing codes."""
    column = column.cast(pl.Float64)
    labels = {float(code): text for code, text in labels.items() if not isinstance(code, str)}
    gaps = [code for code, text in labels.items() if is_missing(text) or means_no_number(text)]
    codes = set(column.drop_nulls().unique())
    if codes - set(gaps) and codes <= labels.keys():
        named = {code: labels[code] or number_label(code) for code in codes}
        return column.replace_strict(named, default=None, return_dtype=pl.String)
    return column.set(column.is_in(gaps).fill_null(False), None) if gaps else column
