"""Reads JSON and JSON Lines.

JSON is also keyed by patient, and a column's name is shown in results. So a key becomes a column
only on evidence: several rows share it, or the spec names it or a key beside it.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import polars as pl

from clinrank.core.errors import InputError
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.vocabulary import clean
from clinrank.core.warnings import counted
from clinrank.io.cells import Cells
from clinrank.io.frames import as_text, numbered, read_frame, series_of
from clinrank.io.names import name_key
from clinrank.io.request import Request, empty_table

# The keys that lead to a value, as `("labs", "sodium")` does.
Path = tuple[str, ...]

# Blanks, comments, and the column name that SQL Server puts above its JSON.
AROUND_JSON = r"(?:\s+|//.*|JSON_F52E2B61[\w-]*)*+"
_SPACE = re.compile(AROUND_JSON)
_LIKE_A_PATIENT = re.compile(r"[^\Wa-z\d_][^\WA-Z\d_]|[^\W\d_],? [^\W\d_]|\d{3}|^[A-Z]+$")
# Python's objects take many times the room of their text, so only this much is decoded at once.
_PIECE_BYTES = 2**22
_BATCH_ROWS = 5_000
# An object with more keys than this, which no one row has half of, is not searched for columns.
_MOST_OPTIONAL_FIELDS = 200


def read_json(content: bytes, request: Request) -> Cells:
    try:
        documents = _documents(content)
        first = list(islice(documents, 2))
        records = _records(first[0], request) if len(first) == 1 else chain(first, documents)
        columns, rare = _columns(records, request)
    except InputError:
        raise
    except (RecursionError, ValueError, OverflowError):
        raise _not_a_table() from None
    cells = read_frame(numbered(columns), request, [column.name for column in columns])
    if rare:
        message = f"Ignored {counted(rare, 'JSON key')} that too few rows share to be a column."
        return cells.warned("rare_keys", message)
    return cells


def _documents(content: bytes) -> Iterator[Any]:
    """Yield each JSON value of the file, holding only a piece of it as text at a time."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    text, lines_before, start, size = "", 0, 0, _PIECE_BYTES
    while start < len(content):
        stop = content.find(b"\n", start + size) + 1 or len(content)
        text += content[start:stop].decode()
        start, position = stop, 0
        try:
            while (space := _SPACE.match(text, position)) and space.end() < len(text):
                document, position = decoder.raw_decode(text, space.end())
                yield document
            position = len(text)
        except json.JSONDecodeError as error:
            if stop == len(content) or error.pos < len(text):
                place = f"line {lines_before + error.lineno}, column {error.colno}"
                raise InputError("invalid_json", f"The JSON is not valid at {place}.") from None
            # A value runs past this piece. If it filled the piece, it is probably the whole file.
            size = size if position else len(content)
        lines_before += text.count("\n", 0, position)
        text = text[position:]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs) and any(fields[name] != value for name, value in pairs):
        raise InputError("duplicate_column", "A JSON object has two different values for one key.")
    return fields


def _records(document: Any, request: Request) -> Iterable[Any]:
    """Return the rows of a list, of an object that wraps one, or of an object of columns."""
    if isinstance(document, list):
        return document
    values = list(document.values())
    # As pandas writes with `orient="split"`, and many query services do.
    names, rows = document.get("columns"), document.get("data", document.get("rows"))
    if _is_list_of(list, rows):
        if not _is_list_of(str, names):
            raise _not_a_table()
        return (_without_repeats(list(zip(names, row, strict=True))) for row in rows)
    # A query service wraps its rows beside a short list of links or of column types.
    if wrapped := sorted(_lists_of_objects(document), key=len, reverse=True):
        if len(wrapped) == 1 or len(wrapped[0]) >= 5 * len(wrapped[1]):
            return wrapped[0]
        raise _not_a_table()
    # As pandas writes by default. Keyed by anything but row numbers, the keys may be patients.
    if _is_list_of(dict, values):
        index = values[0].keys()
        if not all(map(str.isdecimal, index)) or any(column.keys() != index for column in values):
            raise _not_a_table()
        values = [[column[row] for row in index] for column in values]
    if not _is_list_of(list, values):
        return [document]
    # Unlike patients' rows, columns differ in type while each keeps its own.
    texts = [{isinstance(cell, str) for cell in column if cell is not None} for column in values]
    if not ({True} in texts and {False} in texts and {True, False} not in texts):
        _require_column_names(list(document), request)
    return (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)


def _lists_of_objects(wrapper: dict[str, Any]) -> Iterator[list[Any]]:
    for value in wrapper.values():
        if isinstance(value, dict):
            yield from _lists_of_objects(value)
        elif _is_list_of(dict, value):
            yield value


def _require_column_names(keys: list[str], request: Request) -> None:
    """Refuse keys that no rows share, unless the spec or their spelling shows them as columns."""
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


def _columns(records: Iterable[Any], request: Request) -> tuple[list[pl.Series], int]:
    """Return the records' columns, and how many keys were left out as possibly patients."""
    pieces: dict[Path, dict[int, pl.Series]] = defaultdict(dict)
    # How many rows have each path, and the most keys that one row has in the object at each.
    having: Counter[Path] = Counter()
    widest: dict[Path, int] = defaultdict(int)
    keyed_by_data: set[Path] = set()

    def gather(objects: list[dict[str, Any]], parent: Path) -> None:
        keys = Counter(chain.from_iterable(objects))
        widest[parent] = max(widest[parent], *map(len, objects))
        if parent and len(keys) > max(2 * widest[parent], _MOST_OPTIONAL_FIELDS):
            keyed_by_data.add(parent)
            return
        for key, count in keys.items():
            path = (*parent, key)
            having[path] += count
            request.limit_shape(columns=len(having))
            values = [fields.get(key) for fields in objects]
            if dict in map(type, values):
                gather([value if isinstance(value, dict) else {} for value in values], path)
                values = [None if isinstance(value, dict) else value for value in values]
            pieces[path][len(sizes)] = series_of(".".join(map(clean, path)), values)

    sizes: list[int] = []
    records = iter(records)
    while batch := list(islice(records, _BATCH_ROWS)):
        if not _is_list_of(dict, batch):
            raise _not_a_table()
        # Rows with no key in common are patients under their own names.
        if not sizes and 2 * max(Counter(chain(*batch)).values(), default=len(batch)) <= len(batch):
            raise _not_a_table()
        gather(batch, ())
        sizes.append(len(batch))
        request.limit_shape(rows=sum(sizes))
        request.limit_unpacked(8 * sum(sizes) * len(pieces))
    if not pieces:
        raise empty_table()
    if sum(sizes) < MIN_PATIENTS:
        _require_column_names([".".join(path) for path in pieces], request)
    named = set(map(name_key, request.required))
    siblings = Counter(path[:-1] for path in having)
    # An object whose keys differ from row to row is keyed by data, such as dates.
    keyed_by_data |= {path for path, count in siblings.items() if count > 2 * widest[path]}

    def is_column(path: Path) -> bool:
        steady = keyed_by_data.isdisjoint(path[:n] for n in range(1, len(path) + 1))
        shared = having[path] >= min(MIN_PATIENTS, sum(sizes))
        return (steady and shared) or name_key(".".join(path)) in named

    leaves = [path for path in having if path not in siblings or _has_values(pieces[path])]
    columns = [_joined(pieces[path], sizes) for path in leaves if is_column(path)]
    return columns, len(leaves) - len(columns)


def _has_values(pieces: dict[int, pl.Series]) -> bool:
    return any(piece.null_count() < len(piece) for piece in pieces.values())


def _joined(pieces: dict[int, pl.Series], sizes: list[int]) -> pl.Series:
    """Return one column from its batches, as text if they differ in type."""
    name = next(iter(pieces.values())).name
    filled = {batch: piece for batch, piece in pieces.items() if piece.null_count() < len(piece)}
    kinds = {piece.dtype for piece in filled.values()}
    kind = kinds.pop() if len(kinds) == 1 else pl.Float64()
    if not all(other.is_numeric() for other in kinds):
        kind = pl.String()
        filled = {
            n: pl.Series(list(map(as_text, p.to_list())), dtype=kind) for n, p in filled.items()
        }
    whole = [
        filled[batch].cast(kind) if batch in filled else pl.Series(dtype=kind).clear(size)
        for batch, size in enumerate(sizes)
    ]
    return pl.concat(whole).alias(name)


def _not_a_table() -> InputError:
    detail = "The JSON is not a table. Send a list of objects, one for each row."
    return InputError("invalid_json", detail)
