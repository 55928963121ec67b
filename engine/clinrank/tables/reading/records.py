"""Reads JSON and JSON Lines."""

import json
import re
from typing import Any

import polars as pl

from clinrank.errors import InputError
from clinrank.tables.reading.cells import Cells
from clinrank.tables.reading.content import decoded
from clinrank.tables.reading.frames import read_polars, series_of
from clinrank.tables.reading.request import Request, empty_table
from clinrank.tables.spellings import clean

_SPACE = re.compile(r"(\s|^```\w*|^//.*)*", re.MULTILINE)


def read_json(content: bytes, request: Request) -> Cells:
    columns = json_columns(content, request)
    try:
        frame = pl.DataFrame(list(map(series_of, columns, columns.values())))
    except (UnicodeError, OverflowError, pl.exceptions.ShapeError):
        raise _not_a_table() from None
    return read_polars(frame, request)


def json_columns(content: bytes, request: Request) -> dict[str, list[Any]]:
    documents = _documents(decoded(content).removeprefix("\ufeff"))
    columns = _columns(documents[0] if len(documents) == 1 else documents, request)
    cleaned = {clean(name): values for name, values in columns.items()}
    return cleaned if len(cleaned) == len(columns) else columns


def _documents(text: str) -> list[Any]:
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    documents = []

    def skip_space(position: int) -> int:
        return found.end() if (found := _SPACE.match(text, position)) else position

    position = skip_space(0)
    try:
        while position < len(text):
            document, position = decoder.raw_decode(text, position)
            documents.append(document)
            position = skip_space(position)
    except json.JSONDecodeError as error:
        detail = f"The JSON is not valid at line {error.lineno}, column {error.colno}: {error.msg}."
        raise InputError("invalid_json", detail) from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise _not_a_table() from None
    return documents


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for name, value in pairs:
            if fields[name] != value:
                detail = f"A JSON object has two different values for {name[:200]!r}."
                raise InputError("duplicate_column", detail)
    return fields


def _columns(document: Any, request: Request) -> dict[str, list[Any]]:
    """From a list of objects, an object that wraps one, an object of columns, or a single row."""
    if isinstance(document, dict):
        lists = [value for value in document.values() if isinstance(value, list)]
        wrapped = [value for value in lists if value and isinstance(value[0], dict)]
        if len(wrapped) == 1:
            document = wrapped[0]
        elif lists and len(lists) == len(document):
            return document
        elif document and all(isinstance(value, dict) for value in document.values()):
            return _by_index(document)
        else:
            document = [document]
    if not all(isinstance(record, dict) for record in document):
        raise _not_a_table()
    if not any(document):
        raise empty_table()
    names = dict.fromkeys(name for record in document for name in record)
    request.limit_shape(len(document), len(names))
    request.limit_unpacked(8 * len(document) * len(names))
    return {name: [record.get(name) for record in document] for name in names}


def _by_index(columns: dict[str, dict[str, Any]]) -> dict[str, list[Any]]:
    """As pandas writes by default. Keyed by anything but row numbers, the keys may be patients."""
    index = next(iter(columns.values())).keys()
    if not all(map(str.isdecimal, index)) or any(c.keys() != index for c in columns.values()):
        raise _not_a_table()
    return {name: [column[row] for row in index] for name, column in columns.items()}


def _not_a_table() -> InputError:
    detail = "The JSON is not a table. Send a list of objects, one for each row."
    return InputError("invalid_json", detail)
