"""How lines split into fields, and which lines are no rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

# `Limits.max_cell_chars` is the limit, and gives a better error.
csv.field_size_limit(2**31 - 1)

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


class Dialect(NamedTuple):
    separator: str
    quote: str = '"'
    comment: str | None = None
    escape: str | None = None

    def reader(self, lines: Sequence[str], strict: bool = False) -> Any:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )


def find_separator(lines: list[str]) -> str:
    """The one that splits the most lines into the same number of fields."""
    text = "".join(lines)
    present = [separator for separator in _SEPARATORS if separator in text]
    if len(present) == 1 and present[0] in lines[0]:
        return present[0]
    shapes = {}
    for separator in present:
        widths = Counter(len(cells) for cells in Dialect(separator).reader(lines))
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
    """As R's `write.table` does by default."""
    header, *body = (count_filled(cells) for cells in Dialect(" ").reader([*lines, ""]))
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
    """How many of these last lines, from the very last, are sure to be below the table."""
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
    """A remark below the table, as opposed to a last row that is nearly empty or cut short."""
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
