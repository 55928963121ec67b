"""Reads delimited text row by row, to mend what is harmless and to name the line of what is not."""

import csv
import io
from typing import NamedTuple

from clinrank.core.errors import InputError
from clinrank.core.warnings import counted
from clinrank.ingest.reading.layout import Layout
from clinrank.ingest.reading.lines import is_blank_or_rule


class Rows(NamedTuple):
    cells: list[list[str]]
    lines: list[int]
    skipped: int


def split_lines(text: str) -> list[str]:
    """With their ends. Unlike `str.splitlines`, only at what ends a row."""
    return io.StringIO(text, newline="").readlines()


def read_rows(text: str, first_line: int, layout: Layout) -> Rows:
    """Rows of exactly the layout's width."""
    dialect, width = layout.dialect, len(layout.names)
    lines = split_lines(text)
    if comment := dialect.comment:
        lines = ["\n" if line.lstrip().startswith(comment) else line for line in lines]
    reader = dialect.reader(lines)
    rows: list[list[str]] = []
    numbers, uneven = [], []
    done = skipped = 0
    for cells in reader:
        start, done = done, reader.line_num
        if done - start > 1 or (done == len(lines) and lines[-1].count(dialect.quote) % 2):
            _require_closed_quotes(lines[start:done], first_line + start, layout)
        if len(cells) != width:
            if is_blank_or_rule(cells):
                skipped += 1
                continue
            uneven.append(len(rows))
        rows.append(cells)
        numbers.append(first_line + start)
    if uneven:
        # Where the last column has gaps, an empty extra field may be a gap pushed to the right.
        pushed = any(len(cells) == width and not cells[-1].strip() for cells in rows)
        for at in uneven:
            rows[at] = _evened(rows[at], numbers[at], layout, pushed)
    return Rows(rows, numbers, skipped)


def _evened(cells: list[str], line: int, layout: Layout, pushed: bool) -> list[str]:
    """The row with its spare separators put right, if that is all that is wrong with it."""
    width = len(layout.names)
    named = max((place + 1 for place, name in enumerate(layout.names) if name), default=width)
    ends_well = len(cells) >= named and cells[named - 1].strip()
    if ends_well and not "".join(cells[named:]).strip() and (len(cells) < width or not pushed):
        return cells[:named] + [""] * (width - named)
    raise ragged(line, len(cells), layout)


def ragged(line: int, fields: int, layout: Layout) -> InputError:
    names = layout.names[: len(layout.names) - layout.spare]
    if fields < len(names):
        column = repr(names[fields]) if names[fields] else str(fields + 1)
        problem = f"it ends before column {column}. The line may be cut short or broken in two."
    else:
        column = repr(names[-1]) if names[-1] else str(len(names))
        problem = (
            f"it runs past the last column, {column}. A separator may be doubled, or stand in a "
            "value that lacks quotes; or the header may lack a name, as above R's row names."
        )
    detail = (
        f"Line {line} has {counted(fields, 'field')} where {len(names)} are expected: {problem}"
    )
    return InputError("ragged_row", detail)


def _require_closed_quotes(lines: list[str], line: int, layout: Layout) -> None:
    """A stray quote would swallow every row up to the next one."""
    mark, separators = layout.dialect.separator, len(layout.names) - 1
    # A note may have as many commas as a row by chance, but with spaces after them.
    spaced = {2 * text.count(f"{mark} ") > separators for text in lines}
    like_rows = len(spaced) == 1 and all(text.count(mark) == separators for text in lines)
    swallowed = like_rows and len(lines) > 1 and separators > 2
    try:
        list(layout.dialect.reader([*lines[:-1], lines[-1].rstrip()], strict=True))
    except csv.Error:
        swallowed = True
    if swallowed:
        detail = f"A quote that opens a value on line {line} is not closed there."
        raise InputError("unclosed_quote", detail)
