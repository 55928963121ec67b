"""Looks at a few lines of text: which separator they use, and which are no rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

# The earlier wins a tie. A comma is also a decimal mark.
_SEPARATORS = "\t;|,~^\x01"
_RULE = re.compile(r"[\s\-=+_:|`~*\0\x1a\u2500-\u257f]*|```\w*")
_RULE_STROKE = re.compile(r"[-=_~`\u2500-\u257f]{2}")
_FOOTER_WORDS = re.compile(
    r"\b(rows?|records?|generated|printed|exported|created|source|notes?|page|end of|total"
    r"|completion time|confidential)\b|^[#*]|^\w[\w ]*: |^(eof|trl|trailer)$",
    re.IGNORECASE,
)

_LABEL = re.compile(r"\D+")
_LONGEST_SUMMARY = 20


class Row(NamedTuple):
    # From 1. A quoted line break makes the two differ.
    line: int
    last_line: int
    cells: list[str]


def split_lines(text: str) -> list[str]:
    """Return lines with their ends. Unlike `str.splitlines`, split only at what ends a row."""
    return io.StringIO(text, newline="").readlines()


def split_rows(lines: Sequence[str], separator: str, first_line: int = 1) -> list[Row]:
    """Return the rows of a few lines, to judge their layout by. Arrow parses the data."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    while (done := reader.line_num) < len(lines):
        try:
            cells = next(reader)
        except csv.Error:  # The field is longer than the module allows, so quotes are ignored.
            cells = lines[done].split(separator)
        rows.append(Row(first_line + done, first_line + reader.line_num - 1, cells))
    return rows


def find_separator(lines: list[str]) -> str:
    """Return the separator that splits the most lines into the same number of fields."""
    lines = [line for line in lines if not line.startswith("#")] or lines
    text = "".join(lines)
    present = [separator for separator in _SEPARATORS if separator in text]
    if len(present) == 1 and present[0] in lines[0]:
        return present[0]
    shapes = {}
    for separator in present:
        widths = Counter(len(row.cells) for row in split_rows(lines, separator))
        split = [(rows, width) for width, rows in widths.items() if width > 1]
        rows, width = max(split, default=(0, 0))
        # A header may lack the spare separator that ends every data row.
        shapes[separator] = rows + (separator != "," and width > 2 and widths[width - 1] > 0), width
    most = max((rows for rows, _ in shapes.values()), default=0)
    if 2 * most <= len(lines) and _splits_at_spaces(lines):
        return " "
    if not most:
        return ","
    tied = {separator: width for separator, (rows, width) in shapes.items() if rows == most}
    return next(mark for mark, width in tied.items() if 2 * width >= max(tied.values()))


def _splits_at_spaces(lines: list[str]) -> bool:
    """Return whether spaces separate the fields, as R's `write.table` has it by default."""
    header, *body = (count_filled(row.cells) for row in split_rows([*lines, ""], " "))
    widths = set(body) - {0}
    return header > 2 and widths in ({header}, {header + 1})


def count_filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def is_blank_or_rule(cells: Sequence[str]) -> bool:
    joined = "".join(cells)
    if not _RULE.fullmatch(joined):
        return False
    return not joined.strip(" \t\f\xa0\0\x1a") or any(map(_RULE_STROKE.search, cells))


def footer_lines(upwards: Iterator[list[str]], width: int) -> int:
    """Return how many of these lines, given from the very last, are surely below the table."""
    if is_blank_or_rule(last := next(upwards)):
        return 1
    above = next(upwards, None)
    if _is_remark(last, width, above is not None and is_blank_or_rule(above)):
        return 1
    # A few labelled figures under an empty line, such as `Mean age` beside 61.5.
    for count, cells in enumerate(islice(chain([last, above or []], upwards), _LONGEST_SUMMARY)):
        if is_blank_or_rule(cells):
            return count if count > 1 else 0
        if count_filled(cells) > width // 3 or not _LABEL.fullmatch(next(filter(None, cells))):
            break
    return 0


def _is_remark(cells: Sequence[str], width: int, after_gap: bool) -> bool:
    """Return whether a last line is a remark, and not a row that is nearly empty or cut short."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if width == 1:
        return bool(re.fullmatch(r"\(\d+ rows?( affected)?\)", filled[0]))
    if filled == ["\\."]:  # the end of PostgreSQL's COPY
        return True
    short = len(cells) < width
    if len(filled) > max(width // 3, 2 * short, 1) or not any(map(str.isalpha, filled[0])):
        return False
    if _FOOTER_WORDS.search(filled[0]):
        return short or after_gap or len(filled) == 1
    return " " in filled[0] and (len(cells) == 1 or (after_gap and len(filled) == 1))
