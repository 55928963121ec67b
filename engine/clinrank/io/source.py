"""Tells a source's format from its content, and hands it to that format's reader.

To add a format, write a function from `(content, request)` to `Cells`, and list it below.
"""

import os
import re
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import chardet
import polars as pl

from clinrank.core.errors import InputError
from clinrank.core.limits import Limits
from clinrank.io import files, statistical
from clinrank.io.arff import read_arff
from clinrank.io.cells import Cells
from clinrank.io.delimited import read_delimited
from clinrank.io.excel import read_workbook
from clinrank.io.frames import read_frame, read_pandas
from clinrank.io.json_records import AROUND_JSON, read_json
from clinrank.io.options import ReadOptions
from clinrank.io.parquet import read_parquet, read_parts
from clinrank.io.request import Request, empty_table, unsupported

# A pandas or polars data frame, the path of a file or a folder, or a file's bytes.
Source = Any


class Format(NamedTuple):
    # As a result's `reading.format` gives it.
    name: str
    # A pattern for the file's first bytes, since a stored upload has no name.
    start: bytes
    read: Callable[[bytes, Request], Cells]


BINARY_FORMATS = (
    Format("spreadsheet", rb"PK\x03\x04|\xd0\xcf\x11\xe0", read_workbook),
    Format("parquet", files.PARQUET_START, read_parquet),
    Format("sas", rb"\x00{12}\xc2\xea\x81\x60\xb3\x14\x11\xcf", statistical.read_sas),
    Format("sas_transport", rb"HEADER RECORD\*{7}LIB", statistical.read_sas_transport),
    Format("spss", rb"\$FL[23]", statistical.read_spss),
    Format("stata", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01", statistical.read_stata),
)
# These are matched and read as UTF-8. The last takes whatever is left.
TEXT_FORMATS = (
    # `[age],[sex]` is how SQL Server heads a CSV file.
    Format("json", AROUND_JSON.encode() + rb"""(\[\s*([{\["\]]|$)|\{\s*["}])""", read_json),
    Format("arff", rb"(?i)(\s*%[^\r\n]*[\r\n])*+\s*@relation\b", read_arff),
    Format("delimited", rb"", read_delimited),
)
_NOT_TABLES = {
    "a PDF document": rb"%PDF",
    "an image": rb"\x89PNG|\xff\xd8\xff",
    "an archive other than gzip or zip": rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!",
    "an archive inside an archive": rb"\x1f\x8b",
    "a tar archive": rb"(?s).{257}ustar( {2})?\x00",
    "a SAS CPORT library, which only SAS can read": rb"\*\*COMPRESSED\*\*",
    "an SPSS portable file": rb"(?s).{,200}SPSS PORT FILE",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a SQLite database": rb"SQLite format",
    "an Arrow file": rb"ARROW1\x00",
    "an R object": rb"RD[AX]\d\n|X\n\x00\x00",
    "HTML or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)",
    "Markdown with JSON inside": rb"\s*```\w*\s+[\[{]\s*[{\"]",
}
# Left to choose among all its encodings, the detector takes `µmol,°C` for Chinese.
_UTF8 = ("ascii", "utf-8")
_ENCODINGS = (*_UTF8, "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def read(
    source: Source,
    options: ReadOptions,
    limits: Limits,
    *,
    required: Sequence[str] = (),
    verbatim: Collection[str] = (),
    copied: Collection[str] = (),
    excluded: Collection[str] = (),
    keep_empty_rows: bool = False,
) -> Cells:
    """Return the cells of a file or a data frame.

    `required` are the columns that the spec names, the outcome first. Of those, `verbatim` stay
    text in a text file even if they hold numbers, `copied` are also returned exactly, in `copies`,
    and `excluded` may be repeated in the header.
    """
    verbatim = {*verbatim, *copied}
    request = Request(options, limits, required, verbatim, copied, excluded, keep_empty_rows)
    if isinstance(source, str | os.PathLike | bytes):
        file = source if isinstance(source, bytes) else Path(source)
        # The hash is worked out meanwhile, and a refusal does not wait for it.
        pool = ThreadPoolExecutor(1)
        sha256 = pool.submit(files.sha256, file)
        pool.shutdown(wait=False)
        cells = _read_file(file, request).but(sha256=sha256.result())
    elif isinstance(source, pl.DataFrame):
        cells = read_frame(source, request)
    elif hasattr(source, "iloc") and source.ndim == 2:
        cells = read_pandas(source, request)
    else:
        raise TypeError("The table must be a pandas or polars DataFrame, or the path of a file.")
    if not cells.rows:
        raise empty_table()
    request.limit_shape(rows=cells.rows)
    _limit_cells(cells, request)
    return cells


def _read_file(file: files.File, request: Request) -> Cells:
    if parts := files.parquet_parts(file, request):
        return read_parts(parts, request).described(format="parquet")
    content = files.unpacked(file, request)
    if format := format_of(content, BINARY_FORMATS):
        return format.read(content, request).described(format=format.name)
    text, encoding = as_utf8(content, request.options)
    format = format_of(text, TEXT_FORMATS) or TEXT_FORMATS[-1]
    cells = format.read(text, request).described(format=format.name, encoding=encoding)
    if encoding == "cp1252" and not request.options.encoding:
        message = (
            "The file is not in Unicode, and was read as Windows-1252. "
            "If names look garbled, set `read.encoding`."
        )
        return cells.noted("encoding", message)
    return cells


def format_of(content: bytes, formats: Sequence[Format]) -> Format | None:
    return next((format for format in formats if re.match(format.start, content)), None)


def as_utf8(content: bytes, options: ReadOptions) -> tuple[bytes, str]:
    """Return a text file in UTF-8 without a byte order mark, and the encoding that it had."""
    for kind, start in _NOT_TABLES.items():
        if re.match(start, content):
            raise unsupported(kind)
    encoding = options.encoding
    if encoding is None:
        found = chardet.detect(
            content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, compat_names=False
        )
        if found["encoding"] in _UTF8:
            return content, "utf-8"
        # Hive's separator and a padding of zero bytes make the detector name no encoding.
        encoding = found["encoding"] or "utf-8"
    try:
        text = content.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise InputError("invalid_spec", "`read.encoding` is not a text encoding.") from None
    except UnicodeError:
        if not options.encoding:
            raise unsupported("binary data of an unknown kind") from None
        detail = f"The file is not {encoding} text. Set `read.encoding`, or save it as UTF-8."
        raise InputError("wrong_encoding", detail) from None
    return text, encoding.removesuffix("-sig")


def _limit_cells(cells: Cells, request: Request) -> None:
    text = cells.text_columns
    if text and (pl.concat(text).str.len_bytes() > request.limits.max_cell_chars).any():
        for column in text:
            lengths = column.str.len_chars().fill_null(0).to_numpy()
            where = f"in column {column.name!r}, {cells.where(int(lengths.argmax()))}"
            request.limit_cell(int(lengths.max()), where)
