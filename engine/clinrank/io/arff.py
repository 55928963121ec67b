"""Reads ARFF as Weka does: values are split at commas or blanks, and `%` starts a comment."""

import re

import numpy as np
import polars as pl

from clinrank.core.vocabulary import clean
from clinrank.io.bad_lines import ragged
from clinrank.io.cells import Cells
from clinrank.io.delimited import read_body
from clinrank.io.layout import Layout
from clinrank.io.lines import split_lines
from clinrank.io.names import cells_under, name_columns, name_key
from clinrank.io.numbers import Storage, plain_numbers
from clinrank.io.request import Request, unreadable

_DATA = re.compile(rb"(?:^|\r)[ \t]*@data\b[^\r\n]*\r?\n?", re.IGNORECASE | re.MULTILINE)
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}]|[^\s,{}%]+""")
# Without any of these the data are plain CSV, which is read many times faster.
_NOT_PLAIN = (*(bytes([mark]) for mark in b"'\"%{ \t"), b",,", b",\r", b",\n", b"\n,")


def read_arff(content: bytes, request: Request) -> Cells:
    data = _DATA.search(content)
    head = split_lines(content[: data.end()].decode()) if data else []
    declared = [t for t in map(_tokens, head) if len(t) > 2 and t[0].lower() == "@attribute"]
    if not data or not declared:
        raise unreadable("ARFF")
    layout = Layout([clean(_unquoted(tokens[1])) for tokens in declared], None, len(head), [])
    if any(content.find(mark, data.end()) >= 0 for mark in _NOT_PLAIN):
        # A sparse row leaves out zeros, and a nominal attribute's zero is its first label.
        zeros = [tokens[3] if tokens[2] == "{" and tokens[3:] else "0" for tokens in declared]
        cells = _read_rows(split_lines(content[data.end() :].decode()), zeros, layout, request)
    else:
        cells = read_body(content, slice(data.end(), len(content)), ",", layout, request)
    nominal = {name_key(_unquoted(tokens[1])) for tokens in declared if tokens[2] == "{"}
    categorical = frozenset(name for name in cells.names if name_key(name) in nominal)
    return cells.but(categorical=categorical, line_word="line").described(decimal=".")


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "nrt" else escape[1], token[1:-1])


def _read_rows(lines: list[str], zeros: list[str], layout: Layout, request: Request) -> Cells:
    header, width, rows = name_columns(layout.names, request), len(zeros), {}
    for line, tokens in enumerate(map(_tokens, lines), layout.lines_above + 1):
        if len(tokens) > 3 and tokens[-3::2] == ["{", "}"]:  # The row's weight is not used.
            tokens = tokens[:-3]
        if tokens[:1] == ["{"]:
            given = dict(zip(tokens[1:-1:2], tokens[2:-1:2], strict=False))
            tokens = [given.pop(str(place), zero) for place, zero in enumerate(zeros)] + [*given]
        if tokens:
            if len(tokens) != width:
                raise ragged(line, len(tokens), layout)
            rows[line] = [None if token == "?" else _unquoted(token) for token in tokens]
            request.limit_unpacked(64 * len(rows) * width)
    text = pl.DataFrame(list(rows.values()), dict.fromkeys(header.names, pl.String), orient="row")
    values, storage = plain_numbers(pl.concat(text.get_columns()), width, ".")
    columns = [
        column
        if kind == Storage.TEXT or column.name in request.verbatim
        else pl.Series(column.name, numbers, nan_to_null=True)
        for column, numbers, kind in zip(text, values, storage, strict=True)
    ]
    cells = cells_under(header, pl.DataFrame(columns), request, np.array(list(rows), np.int64))
    return cells.but(copies={name: text[name] for name in request.copied})
