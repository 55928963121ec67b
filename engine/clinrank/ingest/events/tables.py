"""Opens an event table of any format as one query with the same five columns."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import polars as pl

from clinrank.core.errors import InputError
from clinrank.core.limits import Limits
from clinrank.ingest.event_spec import EventColumns, EventTable
from clinrank.ingest.events.times import DAY, END_OF_DAY, is_zoned, times_of_text
from clinrank.ingest.measurements import Numbers
from clinrank.ingest.recipe import ColumnRecipe
from clinrank.ingest.text import texts_of
from clinrank.io import files
from clinrank.io.frames import known_to_polars, whole_numbers
from clinrank.io.parquet import open_part, parquet_errors
from clinrank.io.request import Request
from clinrank.io.source import read

# An event table may have this many times the rows that the job's own table may have.
_ROWS_ALLOWED = 10


class Opened(NamedTuple):
    # `patient`, `time` (microseconds), `midnight`, `code`, `unit` and `value`.
    events: pl.LazyFrame
    # With the optional columns that the table turned out to have.
    columns: EventColumns
    zoned: bool | None
    unreadable_values: int
    sha256: str | None


def open_table(table: EventTable, columns: EventColumns, limits: Limits, fitting: bool) -> Opened:
    """Return the table's events. Only when `fitting` are MEDS's optional columns looked for."""
    source = Path(table.source) if isinstance(table.source, os.PathLike) else table.source
    if source is None:
        raise InputError("missing_field", "Only a service knows a `dataset_id`. Give a `source`.")
    choices = [columns]
    if fitting and table.patient is None:
        choices.append(columns.model_copy(update={"patient": "subject_id"}))
    if isinstance(source, Path | bytes):
        request = Request(table.read, limits)
        parts = files.parquet_parts(source, request)
        if not parts and files.starts_with(source, files.PARQUET_START):
            parts = [files.Part(source, {})]
        for choice in choices if parts else ():
            if scanned := _scanned(parts, choice, fitting):
                return _opened(*scanned, table, None, files.sha256(source))
    try:
        return _loaded(source, table, columns, limits, fitting)
    except InputError as error:
        if error.code == "unknown_column" and choices[1:]:
            with suppress(InputError):
                return _loaded(source, table, choices[1], limits, fitting)
        if error.code == "empty_table" and not fitting:  # A quiet month has no events.
            empty = pl.LazyFrame(schema=dict.fromkeys(_named(columns), pl.String))
            return _opened(empty, columns, table, None, None)
        raise


def as_keys(column: pl.Series) -> pl.Series:
    """Return patients or codes as text. The number 7 is `7` in any type, and never `007`."""
    if column.dtype.is_float():
        column = whole_numbers(column.fill_nan(None))
    return column.cast(pl.String).str.strip_chars().replace("", None)


def _named(columns: EventColumns) -> list[str]:
    named = (columns.time, columns.code, columns.patient, columns.value, columns.unit)
    return list(dict.fromkeys(filter(None, named)))


def _with_optional(columns: EventColumns, present: Sequence[str]) -> EventColumns:
    usual = {"value": "numeric_value", "unit": "unit"}
    found = {k: name for k, name in usual.items() if name in present and not getattr(columns, k)}
    return columns.model_copy(update=found)


def _scanned(
    parts: list[files.Part], columns: EventColumns, fitting: bool
) -> tuple[pl.LazyFrame, EventColumns] | None:
    """Return Parquet parts as a query that reads them piece by piece, if polars can as they are."""
    scans: list[pl.LazyFrame] = []
    with parquet_errors():
        for part in parts:
            schema = open_part(part).schema_arrow
            if fitting and not scans:
                columns = _with_optional(columns, [*schema.names, *part.partition])
            has_all = {*_named(columns)} <= {*schema.names, *part.partition}
            if not has_all or not all(map(known_to_polars, schema.types)):
                return None
            # An absolute path, with no patterns in it, can only be a local file.
            file = part.file.resolve() if isinstance(part.file, Path) else part.file
            given = {
                k: pl.lit(v, pl.String) for k, v in part.partition.items() if k not in schema.names
            }
            scan = pl.scan_parquet(file, glob=False, hive_partitioning=False).with_columns(**given)
            scans.append(scan.select(map(_column, _named(columns))))
        if len({is_zoned(scan.collect_schema()[columns.time]) for scan in scans}) > 1:
            return None
        return pl.concat(scans, how="vertical_relaxed"), columns


def _column(name: str) -> pl.Expr:
    """Return a column by its exact name, which `pl.col` might take for a pattern."""
    return pl.col(f"^{pl.escape_regex(name)}$")


def _loaded(
    source: object, table: EventTable, columns: EventColumns, limits: Limits, fitting: bool
) -> Opened:
    limits = limits.model_copy(update={"max_rows": _ROWS_ALLOWED * limits.max_rows})
    verbatim = [columns.patient, columns.time, columns.code, columns.unit or "unit"]
    cells = read(source, table.read, limits, required=_named(columns), verbatim=verbatim)
    columns = _with_optional(columns, cells.names) if fitting else columns
    frame = pl.DataFrame([cells.frame[name] for name in _named(columns)])
    return _opened(frame.lazy(), columns, table, cells.reading.decimal, cells.sha256)


def _opened(
    query: pl.LazyFrame,
    columns: EventColumns,
    table: EventTable,
    decimal: str | None,
    sha256: str | None,
) -> Opened:
    roles = {role: getattr(columns, role) for role in ("patient", "time", "code", "unit", "value")}
    absent = {"unit": pl.lit(None, pl.String), "value": pl.lit(None, pl.Float64)}
    query = query.select(**{k: _column(name) if name else absent[k] for k, name in roles.items()})
    types = query.collect_schema()
    if nested := [roles[role] for role, kind in types.items() if kind.is_nested()]:
        detail = f"The column {nested[0]!r} holds lists. Give each event a row of its own."
        raise InputError("invalid_events", detail)
    is_typed = isinstance(types["time"], pl.Date | pl.Datetime)
    has_numbers = types["value"].is_numeric() or types["value"] in (pl.Boolean, pl.Null)
    keys = [role for role in ("patient", "code", "unit") if types[role].is_float()]
    zoned: bool | None = is_zoned(types["time"])
    time, local = pl.col("time").dt.epoch("us"), pl.col("time").dt.replace_time_zone(None)
    midnight = (local.dt.epoch("us") if zoned else time) % DAY == 0
    bad_values = 0
    if not is_typed or not has_numbers or keys:
        # Text is read once and for all, since the query runs several times.
        frame = query.collect(engine="streaming")
        frame = frame.with_columns(as_keys(frame[role]) for role in keys)
        if not is_typed:
            text = frame["time"].alias(columns.time)
            moments, is_date, zoned = times_of_text(text, table.read.day_first)
            frame = frame.with_columns(time=moments + is_date.cast(pl.Int64) * END_OF_DAY)
            time, midnight = pl.col("time"), pl.col("time") % DAY == 0
        if not has_numbers:
            text = frame["value"].alias(columns.value or "")
            values, bad_values = _numbers_of_text(text, table.read.decimal or decimal)
            frame = frame.with_columns(value=values)
        query = frame.lazy()
    value = pl.col("value").cast(pl.Float64)
    patient = pl.col("patient")
    events = query.select(
        patient if types["patient"].is_integer() else patient.cast(pl.String).str.strip_chars(),
        pl.col("code", "unit").cast(pl.String).fill_null(""),
        time=time + END_OF_DAY if types["time"] == pl.Date else time,
        midnight=pl.lit(False) if types["time"] == pl.Date else midnight,
        value=pl.when(value.is_finite()).then(value),
    )
    return Opened(events, columns, zoned, bad_values, sha256)


def _numbers_of_text(column: pl.Series, decimal: str | None) -> tuple[pl.Series, int]:
    """Return results as numbers, read as in any table, and how many are words instead."""
    (text,) = texts_of([column], lambda _: ColumnRecipe(), lambda row: f"row {row + 1}")
    numbers = Numbers(text, unit="")
    lookup = numbers.convert(lambda: "," if decimal == "," else "." if decimal else None).lookup
    return pl.Series(lookup[text.codes]), int(text.sizes[list(numbers.words)].sum())
