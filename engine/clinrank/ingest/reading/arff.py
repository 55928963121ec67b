"""Reads Weka's ARFF, whose data are delimited text under a list of attributes."""

import re

from clinrank.core.errors import InputError
from clinrank.core.vocabulary import clean
from clinrank.ingest.reading.cells import Cells, name_key
from clinrank.ingest.reading.content import decoded
from clinrank.ingest.reading.delimited import read_body
from clinrank.ingest.reading.layout import Layout
from clinrank.ingest.reading.lines import Dialect
from clinrank.ingest.reading.request import Request, unreadable
from clinrank.ingest.reading.strict_rows import split_lines

_DATA = re.compile(rb"^[ \t]*@data\b.*\n?", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(\S)""", re.IGNORECASE)
_SPARSE_ROW = re.compile(rb"^\s*\{", re.MULTILINE)


def read_arff(content: bytes, request: Request) -> Cells:
    if not (data := _DATA.search(content)):
        raise unreadable("ARFF")
    if _SPARSE_ROW.search(content, data.end()):
        raise InputError("unsupported_format", "Sparse ARFF is not read. Save it as dense ARFF.")
    head = split_lines(decoded(content[: data.end()]).removeprefix("\ufeff"))
    attributes = [found for line in head if (found := _ATTRIBUTE.match(line))]
    if not attributes:
        raise unreadable("ARFF")
    names = [clean(found[1]) for found in attributes]
    quote = "'" if content.count(b"'", data.end()) >= content.count(b'"', data.end()) else '"'
    # Without these marks the data are plain CSV, which is read many times faster.
    marked = any(content.find(mark, data.end()) >= 0 for mark in b"'%\\")
    dialect = Dialect(",", quote, comment="%", escape="\\") if marked else Dialect(",")
    layout = Layout(dialect, names, len(head))
    cells = read_body(content, head, layout, request)
    nominal = {name_key(found[1]) for found in attributes if found[2] == "{"}
    cells.categorical = {name for name in cells.names if name_key(name) in nominal}
    return cells
