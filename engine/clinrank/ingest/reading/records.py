"""Reads JSON and JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

import polars as pl

from clinrank.core.errors import InputError
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.vocabulary import clean
from clinrank.core.warnings import counted
from clinrank.ingest.reading.cells import Cells, name_key
from clinrank.ingest.reading.content import decoded
from clinrank.ingest.reading.formats import AROUND_JSON
from clinrank.ingest.reading.frames import read_series, series_of
from clinrank.ingest.reading.request import Request, empty_table

_LIKE_A_PATIENT = re.compile(r"[^\Wa-z\d_][^\WA-Z\d_]|[^\W\d_],? [^\W\d_]|\d{3}|^[A-Z]+$")
_SPACE = re.compile(AROUND_JSON)

Columns = dict[str, list[Any]]


def read_json(content: bytes, request: Request) -> Cells:
    return read_series(json_columns(content, request), request)


def json_columns(content: bytes, request: Request) -> list[pl.Series]:
    try:
        documents = _documents(decoded(content).removeprefix("\ufeff"))
        table = _table(documents[0] if len(documents) == 1 else documents, request)
        if not table:
            raise empty_table()
        if len(set(map(len, table.values()))) > 1:
            raise _not_a_table()
        columns = [series_of(clean(name), values) for name, values in _flattened(table, request)]
        return _without_patient_keys(columns, request)
    except InputError:
        raise
    except (RecursionError, ValueError, OverflowError):
        raise _not_a_table() from None


def _documents(text: str) -> list[Any]:
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    documents, position = [], 0
    try:
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            document, position = decoder.raw_decode(text, space.end())
            documents.append(document)
    except json.JSONDecodeError as error:
        detail = f"The JSON is not valid at line {error.lineno}, column {error.colno}: {error.msg}."
        raise InputError("invalid_json", detail) from None
    return documents


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for name, value in pairs:
            if fields[name] != value:
                detail = f"A JSON object has two different values for {name[:200]!r}."
                raise InputError("duplicate_column", detail)
    return fields


def _table(document: Any, request: Request) -> Columns:
    """From a list of objects, an object that wraps one, an object of columns, or a single row."""
    if isinstance(document, list):
        return _columns(document, request)
    lists = [value for value in document.values() if isinstance(value, list)]
    # As pandas writes with `orient="split"`, and many query services do.
    names, rows = document.get("columns"), document.get("data", document.get("rows"))
    if _is_list_of(list, rows):
        if not _is_list_of(str, names):
            raise _not_a_table()
        pairs = [list(zip(names, row, strict=True)) for row in rows]
        return _columns(list(map(_without_repeats, pairs)), request)
    if lists and len(lists) == len(document) and not any(_is_list_of(dict, v) for v in lists):
        _require_column_names(list(document), request)
        return dict(document)
    # A query service wraps its rows beside a short list of links or of column types.
    if wrapped := sorted(_lists_of_objects(document), key=len, reverse=True):
        if len(wrapped) == 1 or len(wrapped[0]) >= 5 * len(wrapped[1]):
            return _columns(wrapped[0], request)
        raise _not_a_table()
    if _is_list_of(dict, list(document.values())):
        _require_column_names(list(document), request)
        return _by_index(document)
    return _columns([document], request)


def _require_column_names(keys: list[str], request: Request) -> None:
    """Refuse keys that no two rows share, unless the spec or their spelling shows them columns."""
    if request.required:
        proven = not set(map(name_key, request.required)).isdisjoint(map(name_key, keys))
    else:
        proven = not any(map(_LIKE_A_PATIENT.search, keys))
    if not proven:
        detail = (
            "The JSON's keys may be patients, as none is a column that the spec names. "
            "Send a list of objects, one for each row."
        )
        raise InputError("invalid_json", detail)


def _without_patient_keys(columns: list[pl.Series], request: Request) -> list[pl.Series]:
    """Return the columns, unless the rows are too few to tell their keys from names."""
    if columns and len(columns[0]) < MIN_PATIENTS:
        _require_column_names([column.name for column in columns], request)
    return columns


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)


def _lists_of_objects(wrapper: dict[str, Any]) -> Iterator[list[Any]]:
    for value in wrapper.values():
        if isinstance(value, dict):
            yield from _lists_of_objects(value)
        elif _is_list_of(dict, value):
            yield value


def _columns(records: list[Any], request: Request, nested: bool = False) -> Columns:
    if not all(isinstance(record, dict) for record in records):
        raise _not_a_table()
    counts = Counter(chain.from_iterable(records))
    if counts and not nested and 2 * max(counts.values()) <= len(records):
        raise _not_a_table()
    named = {part for name in request.required for part in name_key(name).split(".")}
    enough = min(MIN_PATIENTS, len(records))
    names = [key for key, count in counts.items() if count >= enough or name_key(key) in named]
    if rare := len(counts) - len(names):
        message = f"Ignored {counted(rare, 'JSON key')} that fewer than {enough} rows have."
        request.remarks.warn("rare_keys", message)
    request.limit_shape(len(records), len(names))
    request.limit_unpacked(8 * len(records) * len(names))
    return {name: [record.get(name) for record in records] for name in names}


def _by_index(columns: dict[str, dict[str, Any]]) -> Columns:
    """As pandas writes by default. Keyed by anything but row numbers, the keys may be patients."""
    index = next(iter(columns.values())).keys()
    if not all(map(str.isdecimal, index)) or any(c.keys() != index for c in columns.values()):
        raise _not_a_table()
    return {name: [column[row] for row in index] for name, column in columns.items()}


def _flattened(columns: Columns, request: Request, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A column of objects gives one for each of their fields, as in `labs.sodium`."""
    for name, values in columns.items():
        if _have_fields(values):
            fields = _columns([value or {} for value in values], request, nested=True)
            yield from _flattened(fields, request, f"{prefix}{name}.")
        else:
            yield prefix + name, values


def _have_fields(values: list[Any]) -> bool:
    """Not objects whose keys differ from row to row, as dates do: those keys are patient data."""
    if not all(value is None or isinstance(value, dict) for value in values):
        return False
    objects = list(filter(None, values))
    return bool(objects) and len(set().union(*objects)) <= 2 * max(map(len, objects))


def _not_a_table() -> InputError:
    detail = "The JSON is not a table. Send a list of objects, one for each row."
    return InputError("invalid_json", detail)
