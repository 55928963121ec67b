"""Tells a source's format from its content, and hands it to that format's reader."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import polars as pl

from clinrank.core.errors import InputError
from clinrank.core.warnings import counted
from clinrank.ingest.reading.arff import read_arff
from clinrank.ingest.reading.cells import Cells
from clinrank.ingest.reading.content import Content, as_utf8, content_of, pieces, unpack
from clinrank.ingest.reading.delimited import HEAD_BYTES, read_delimited
from clinrank.ingest.reading.formats import Format, format_of, text_format_of, unsupported
from clinrank.ingest.reading.frames import read_pandas, read_series
from clinrank.ingest.reading.records import read_json
from clinrank.ingest.reading.request import Request, empty_table
from clinrank.ingest.reading.typed_files import read_parquet, read_statistical
from clinrank.ingest.reading.workbook import read_workbook

# A pandas or polars data frame, the path of a file, or a file's bytes.
Source = Any


def read(source: Source, request: Request) -> tuple[Cells, str | None]:
    """The cells, and the SHA-256 of a file."""
    sha256 = None
    if isinstance(source, str | os.PathLike | bytes):
        content = source if isinstance(source, bytes) else content_of(Path(source))
        # A refusal does not wait for the hash.
        pool = ThreadPoolExecutor(1)
        hashing = pool.submit(_sha256, content)
        pool.shutdown(wait=False)
        cells, sha256 = _read_content(content, request), hashing.result()
    elif isinstance(source, pl.DataFrame):
        cells = read_series(source.get_columns(), request)
    elif hasattr(source, "iloc") and source.ndim == 2:
        cells = read_pandas(source, request)
    else:
        raise TypeError("The table must be a pandas or polars DataFrame, or the path of a file.")
    if not cells.rows:
        raise empty_table()
    request.limit_shape(rows=cells.rows)
    _limit_cells(cells, request)
    cells.drop_columns(_empty_unnamed(cells, request) | _exact_repeats(cells, request))
    return cells, sha256


def _sha256(content: Content) -> str:
    digest = hashlib.sha256()
    for piece in pieces(content):
        digest.update(piece)
    return digest.hexdigest()


def _read_content(content: Content, request: Request) -> Cells:
    if (unpacked := unpack(content, request)) is not None:
        content = unpacked
        if unpack(content, request) is not None:
            raise unsupported("an archive inside an archive")
    format = format_of(content[:HEAD_BYTES])
    if format is Format.TEXT:
        content = as_utf8(content, request)
        format = text_format_of(content[:HEAD_BYTES])
    request.reading.format = format.value
    match format:
        case Format.TEXT:
            return read_delimited(content, request)
        case Format.JSON:
            return read_json(content[:], request)
        case Format.ARFF:
            return read_arff(content[:], request)
        case Format.PARQUET:
            return read_parquet(content, request)
        case Format.WORKBOOK:
            return read_workbook(content[:], request)
    return read_statistical(content[:], format, request)


def _limit_cells(cells: Cells, request: Request) -> None:
    if not cells.spellings:
        return
    longest = pl.concat(list(cells.spellings.values())).str.len_bytes().to_numpy().max()
    if longest > request.limits.max_cell_chars:
        for name in cells.spellings:
            lengths = cells.text(name).str.len_chars().to_numpy()
            where = f"in column {name!r}, {cells.where(int(lengths.argmax()))}"
            request.limit_cell(int(lengths.max()), where)


def _empty_unnamed(cells: Cells, request: Request) -> set[str]:
    """What a spare separator leaves."""
    empty = {
        name
        for name in cells.header.unnamed
        if name not in request.required and cells.trimmed(name).is_null().all()
    }
    if empty:
        message = f"Ignored {counted(len(empty), 'column')} with neither a name nor a value."
        request.remarks.note("spare_separator", message)
    return empty


def _exact_repeats(cells: Cells, request: Request) -> set[str]:
    """A join often brings its key twice."""
    names = cells.header.names
    for first, later in cells.header.repeats:
        if not cells.trimmed(names[first]).equals(cells.trimmed(names[later]), check_names=False):
            line = f" on line {row}" if (row := request.reading.header_row) else ""
            detail = (
                f"Columns {first + 1} and {later + 1} are both named {names[first]!r}{line}, "
                "and hold different values. Rename or remove one."
            )
            raise InputError("duplicate_column", detail)
        message = f"Column {later + 1} repeats {names[first]!r} exactly, and was ignored."
        request.remarks.note("repeated_column", message, [names[first]])
    return {names[later] for _, later in cells.header.repeats}
