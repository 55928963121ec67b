"""Finds the header among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from clinrank.core.errors import InputError
from clinrank.core.vocabulary import clean, is_missing
from clinrank.io.lines import Row, count_filled, is_blank_or_rule, split_lines
from clinrank.io.names import name_key
from clinrank.io.request import Request, empty_table

HEAD_BYTES = 2**16
HEAD_LINES = 120
FEWEST_HEAD_LINES = 8
_MOST_COMMENT_LINES = 10_000
_ROWS_COMPARED = 20
_COLUMNS_COMPARED = 40
_HEADER_SEARCH = 8
_MOST_UNITS_ROWS = 3
# A number, a date or a time.
_FIGURE = re.compile(r"[<>=+\-\s$]*[.,]?\d[\d\s.,:/'TZ+\-]*([eE][-+]?\d+)?%?")
_LINE = re.compile(rb"[^\r\n]*(\r\n|\r|\n|$)")


class Layout(NamedTuple):
    # One for each field of a data row; empty where the header has none.
    names: list[str]
    header_line: int | None
    lines_above: int
    # The first data rows that have the right number of fields.
    sample: list[list[str]]
    # How many fields at the end of a row come from a spare separator, and must be empty.
    spare: int = 0
    # The lines that are neither header nor data, in words.
    skipped: tuple[str, ...] = ()


def head_lines(content: bytes, request: Request) -> list[str]:
    """Return the lines in which to look for the layout, which are fewer if they are long."""
    above, end = request.options.header_row or 1, 0
    for number, line in enumerate(_LINE.finditer(content), 1):
        if len(text := line[0]) > HEAD_BYTES:
            # Refuse a line that no separator could bring within the limits, before it is split.
            fields = 1 + max(map(text.count, b",;\t|"))
            request.limit_cell(len(text) // fields // 4, f"on line {number}")
            request.limit_shape(columns=fields // 2)
        above += text.startswith(b"#") and number < _MOST_COMMENT_LINES
        end = line.end()
        if number >= above + (FEWEST_HEAD_LINES if end > HEAD_BYTES else HEAD_LINES):
            break
    return split_lines(content[:end].decode())


def find_layout(rows: list[Row], request: Request) -> Layout:
    """Return the layout of a table whose first rows, from `read.header_row` on, are these."""
    read, first_line = request.options, request.options.header_row or 1
    rows = [row for row in rows if not is_blank_or_rule(row.cells)]
    if not rows:
        raise empty_table(
            "The file is empty." if first_line == 1 else "`read.header_row` is past the end."
        )
    at = 0
    if not read.header_row:
        comments = _comment_rows(rows, request)
        rows = rows[comments:]
        at = _first_table_row(rows, read.header)
        if read.header and at:
            rows[at] = _under_merged_names(rows[at], rows[at - 1])
        at = _row_that_names(rows, at, request.required) if read.header else at
        above_table = _span("above the table", first_line, rows[at].line - 1)
    skipped = [above_table] if not read.header_row and (at or comments) else []
    if not read.header:
        names = [""] * _usual_width(rows[at:])
        return Layout(names, None, rows[at].line - 1, _sample(rows[at:], names), 0, tuple(skipped))
    header, body = rows[at], rows[at + 1 :]
    written = [clean(cell) for cell in header.cells]
    names, spare = _aligned(written, [row for row in body if len(row.cells) > 1] or body)
    body = [row for row in body if row.cells != header.cells]
    if not read.header_row and _looks_like_data(names, body[:_ROWS_COMPARED], request.required):
        detail = (
            f"Line {header.line} looks like a data row, not a header. If the file has no header, "
            "set `read.header` to false; otherwise give its line as `read.header_row`."
        )
        raise InputError("no_header", detail)
    units, above = 0, header.last_line
    while units < min(len(body), _MOST_UNITS_ROWS) and _is_units_row(
        body[units], body[units + 1 : _ROWS_COMPARED]
    ):
        above, units = body[units].last_line, units + 1
    if units:
        skipped.append(_span("with units or labels", body[0].line, above))
    return Layout(names, header.line, above, _sample(body[units:], names), spare, tuple(skipped))


def _span(what: str, first: int, last: int) -> str:
    return f"line {first} {what}" if first == last else f"lines {first} to {last} {what}"


def _sample(rows: list[Row], names: list[str]) -> list[list[str]]:
    return [row.cells for row in rows if len(row.cells) == len(names)]


def _usual_width(rows: list[Row]) -> int:
    return Counter(len(row.cells) for row in rows).most_common(1)[0][0]


def _comment_rows(rows: list[Row], request: Request) -> int:
    """Count the first rows that start with `#`, but for one that is the header, as `#id` is."""
    count = sum(1 for _ in takewhile(lambda row: row.cells[0].startswith("#"), rows))
    if not count or count == len(rows):
        return 0
    last, after = rows[count - 1], rows[count]
    if not request.options.header or len(last.cells) != len(after.cells):
        return count
    if _names_required(after.cells, request.required):
        return count
    is_header = _is_units_row(after, rows[count + 1 :]) and all(after.cells)
    return count - (not is_header)


def _first_table_row(rows: list[Row], has_header: bool) -> int:
    """Return the first row that fills most cells, or a fuller header below such group names."""
    # Not the very fullest row, which may be two that lost the line break between them.
    widest = sorted(count_filled(row.cells) for row in rows)[len(rows) * 9 // 10]
    if not has_header:
        return next(at for at, row in enumerate(rows) if count_filled(row.cells) >= min(widest, 3))
    at = next(
        (
            at
            for at, row in enumerate(rows)
            if 2 * count_filled(row.cells) > widest and not row.cells[0].rstrip().endswith(":")
        ),
        0,
    )
    for later in range(at + 1, min(at + _HEADER_SEARCH, len(rows))):
        after_gap = later == at + 1 and rows[later].line > rows[at].last_line + 1
        more_names = _name_count(rows[later]) + after_gap > _name_count(rows[at])
        if more_names and _is_units_row(rows[later], rows[later + 1 :]):
            at = later
    return at


def _under_merged_names(header: Row, above: Row) -> Row:
    """Return the header with its empty cells filled from the row of group names above it."""
    adjacent = above.last_line + 1 == header.line and len(above.cells) == len(header.cells)
    is_title = count_filled(above.cells) < 2 or above.cells[0].rstrip().endswith(":")
    if is_title or not adjacent or any(map(_FIGURE.fullmatch, header.cells[:_COLUMNS_COMPARED])):
        return header
    pairs = zip(header.cells, above.cells, strict=True)
    return header._replace(cells=[own or upper for own, upper in pairs])


def _row_that_names(rows: list[Row], guess: int, required: Sequence[str]) -> int:
    """Return the row that has the spec's columns, since a title can be as wide as the header."""
    if not required or _names_required(rows[guess].cells, required):
        return guess
    for at, row in enumerate(rows[: guess + _HEADER_SEARCH]):
        if _names_required(row.cells, required) and len(row.cells) == len(rows[-1].cells):
            below = zip(row.cells, _columns(rows[at + 1 :], len(row.cells)), strict=False)
            if not any(_FIGURE.fullmatch(cell) or cell in column for cell, column in below):
                return at
    return guess


def _name_count(row: Row) -> int:
    """Count a row's different names. The first cell always counts, as row names have no header."""
    return len(set(row.cells[1:]) - {""}) + 1


def _columns(rows: list[Row], width: int) -> list[list[str]]:
    """Return the filled cells of the first columns of the first rows."""
    whole = [row.cells for row in rows if len(row.cells) >= width][:_ROWS_COMPARED]
    columns = islice(zip(*whole, strict=False), min(width, _COLUMNS_COMPARED))
    return [[cell for cell in map(str.strip, column) if cell] for column in columns]


def _holds_figures(column: list[str]) -> bool:
    figures = sum(1 for cell in column[:8] if _FIGURE.fullmatch(cell))
    if figures in (0, len(column[:8])):
        return figures > 0
    return 2 * figures > sum(not is_missing(cell) for cell in column[:8])


def _is_units_row(row: Row, below: list[Row]) -> bool:
    """Return whether a row has words, and no figures, above columns of figures."""
    cells = [cell.strip() for cell in row.cells[:_COLUMNS_COMPARED]]
    if any(map(_FIGURE.fullmatch, cells)):
        return False
    words = figures = 0
    for cell, column in zip(cells, _columns(below, len(row.cells)), strict=False):
        if _holds_figures(column):
            figures += 1
            words += not is_missing(cell) and cell != "-"
        elif cell in column:
            return False
    return words > 0 and 3 * (words + cells.count("-")) >= figures


def _aligned(names: list[str], body: list[Row]) -> tuple[list[str], int]:
    """Return one name for each field of the data rows, and how many last fields are spare."""
    width = _usual_width(body) if body else len(names)
    usual = [row.cells for row in body if len(row.cells) == width]
    if width < len(names) and not any(names[width:]):
        return names[:width], 0
    if width > len(names) and not any("".join(row[len(names) :]).strip() for row in usual[:5]):
        return names + [""] * (width - len(names)), width - len(names)
    if width == len(names) + 1 and _starts_with_row_names(names, usual):
        return ["", *names], 0
    return names, 0


def _starts_with_row_names(names: list[str], rows: list[list[str]]) -> bool:
    """Return whether the rows are numbered in a column without a name, as R and pandas write."""
    start = int(rows[0][0] == "1")
    counted = all(row[0] == str(number) for number, row in enumerate(rows, start))
    named = re.search(r"id$|^(mrn|no|nr|row|index|patient|subject)", names[0], re.IGNORECASE)
    return counted and len(rows) > 2 and not named


def _looks_like_data(names: list[str], body: list[Row], required: Sequence[str]) -> bool:
    """Return whether, in most columns, the supposed name is like the cells below it."""
    figures = [name for name in names[:_COLUMNS_COMPARED] if _FIGURE.fullmatch(name)]
    if _is_series(figures):
        return False
    votes = 0
    for name, column in zip(names, _columns(body, len(names)), strict=False):
        if not column or is_missing(name):
            continue
        if _holds_figures(column):
            votes += 1 if _FIGURE.fullmatch(name) else -1
        elif name in column or (_shape(name) != name and _shape(name) == _shape(column[0])):
            votes += 1
        elif 2 * len(set(column)) <= len(column):
            votes -= 1
    # Unless something shows a header, the nearest name to an unknown column could be a cell.
    unproven = votes == 0 and len(names) > 1 and bool(required)
    if unproven and set(map(name_key, required)).isdisjoint(map(name_key, names)):
        return True
    if not body:
        votes = 2 * len(figures) - len(names)
    words = [name for name in names if not _FIGURE.fullmatch(name)]
    cells = {cell.strip() for row in body for cell in row.cells} if votes > 0 else set()
    return votes > 0 and not _names_required([w for w in words if w not in cells], required)


def _names_required(names: list[str], required: Sequence[str]) -> bool:
    if not required:
        return False
    return required[0] in names or name_key(required[0]) in map(name_key, names)


def _is_series(figures: list[str]) -> bool:
    """Return whether these count upwards, as years and pandas' column numbers do."""
    whole = len(figures) >= 3 and all(map(str.isdecimal, figures))
    return whole and all(int(b) - int(a) == 1 for a, b in pairwise(figures))


def _shape(cell: str) -> str:
    return re.sub(r"\d", "\0", cell)
