"""Parses a block of delimited lines with polars, and checks the answer by counting.

polars pads a short row with nulls and reads `007` as 7, both silently. Counts of the block's
separators and leading zeros show whether either happened.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clinrank.arrays import Bools, Floats, Ints, kernel
from clinrank.tables.codes import count_codes, encode_text
from clinrank.tables.reading.cells import EXACT_INTEGERS
from clinrank.tables.reading.content import decoded
from clinrank.tables.reading.layout import Layout
from clinrank.tables.reading.strict_rows import read_rows
from clinrank.tables.spellings import MISSING_CODES

_DECIMAL_COMMA = r"^[-+]?(\d+,(\d\d?|\d{4,})|0,\d+|\d{1,3}(\.\d{3})+,\d+)$"
_POINT_OR_THOUSANDS = r"^-?[1-9]\d{0,2}\.\d{3}$"


class Tally(NamedTuple):
    lines: int
    separators: int
    quotes: int
    leading_zeros: int
    padding: int


@kernel
def _tally(data: NDArray[np.uint8], separator: int) -> tuple[int, int, int, int, int]:
    lines = separators = quotes = zeros = padding = 0
    mark = np.uint8(separator)
    # Counting in bytes, 128 at a time, lets the loop use the widest vector instructions.
    for start in range(0, len(data) - 2, 128):
        before, here, after = data[start:], data[start + 1 :], data[start + 2 :]
        a = b = c = d = e = np.uint8(0)
        for i in range(min(128, len(after))):
            opens = (before[i] == mark) | (before[i] == 10)
            closes = (after[i] == mark) | (after[i] == 10) | (after[i] == 13)
            leads = opens | (before[i] == 34) | (before[i] == 32)
            a = np.uint8(a + ((here[i] == 10) | ((here[i] == 13) & (after[i] != 10))))
            b = np.uint8(b + (here[i] == mark))
            c = np.uint8(c + (here[i] == 34))
            d = np.uint8(d + (leads & (here[i] == 48) & (after[i] >= 48) & (after[i] <= 57)))
            e = np.uint8(e + ((here[i] == 32) & (opens | closes)))
        lines, separators, quotes = lines + int(a), separators + int(b), quotes + int(c)
        zeros, padding = zeros + int(d), padding + int(e)
    return lines, separators, quotes, zeros, padding


def tally(data: memoryview, separator: str) -> Tally:
    """Of whole lines; the last need not have its end."""
    mark = separator.encode()[0]
    inner = _tally(np.frombuffer(data, np.uint8), mark)
    # The loop looks to both sides of a byte, so the two at the ends are counted apart.
    first = _tally(np.frombuffer(b"\n" + bytes(data[:2]).ljust(2, b"\0"), np.uint8), mark)
    last = _tally(np.frombuffer(bytes(data[-2:]) + b"\0", np.uint8), mark)
    lines, *others = (int(sum(parts)) for parts in zip(first, inner, last, strict=True))
    return Tally(lines + (data[-1] not in b"\r\n"), *others)


class Block(NamedTuple):
    start: int
    stop: int
    first_line: int
    tally: Tally


class Plan(NamedTuple):
    """What is known of the file from the blocks parsed so far."""

    text: Bools
    # With None, the first block decides.
    decimal: str | None
    # The missing codes met among numbers. Where text must stay verbatim, polars is given none.
    nulls: tuple[str, ...] = ()
    settled: bool = False


class Parsed(NamedTuple):
    # One row for each column: its numbers, or its codes into `spellings`.
    values: Floats
    spellings: dict[int, pl.Series]
    lines: Ints
    skipped: int
    plan: Plan


def parse_block(data: bytes, block: Block, layout: Layout, plan: Plan) -> Parsed:
    """By the quickest route that gives a provably right answer."""
    lines = np.arange(block.first_line, block.first_line + block.tally.lines)
    if plan.settled and plan.decimal != "," and (typed := _as_planned(data, block, layout, plan)):
        return Parsed(*typed, lines, 0, plan)
    skipped, cells = 0, _as_text(data, block, layout)
    if cells is None:
        rows = read_rows(decoded(data, first_line=block.first_line), block.first_line, layout)
        flat = [cell for column in zip(*rows.cells, strict=True) for cell in column]
        cells, lines = pl.Series(flat, dtype=pl.String), np.array(rows.lines, np.int64)
        skipped = rows.skipped
    values, plan = _numbers_among(cells, block.tally, layout, plan)
    columns = [cells.slice(place * len(lines), len(lines)) for place in _places(plan.text)]
    return Parsed(values, _encode(columns, plan, values), lines, skipped, plan)


def _places(chosen: Bools) -> list[int]:
    return list(np.flatnonzero(chosen).tolist())


def _frame(data: bytes, block: Block, layout: Layout, plan: Plan | None) -> pl.DataFrame | None:
    """One row for each line, or None if the block is not that simple."""
    dialect = layout.dialect
    if block.tally.quotes % 2 or dialect.comment:
        return None
    text = [True] * len(layout.names) if plan is None else plan.text.tolist()
    string, number = pl.String(), pl.Float64()
    try:
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=dialect.separator,
            schema={str(place): string if chosen else number for place, chosen in enumerate(text)},
            null_values=list(plan.nulls) if plan and plan.nulls else None,
        )
    except (pl.exceptions.PolarsError, OSError):  # the second, for bytes that look compressed
        return None
    return frame if frame.height == block.tally.lines else None


def _separators_in_cells(block: Block, layout: Layout) -> int:
    """How many there must be, if no row is short."""
    return block.tally.separators - block.tally.lines * (len(layout.names) - 1)


def _as_text(data: bytes, block: Block, layout: Layout) -> pl.Series | None:
    """Every cell, column after column."""
    quoted, separator = _separators_in_cells(block, layout), layout.dialect.separator
    padded_quotes = block.tally.quotes and block.tally.padding
    if quoted < 0 or padded_quotes or (frame := _frame(data, block, layout, None)) is None:
        return None
    cells = pl.concat(frame.get_columns(), rechunk=True)  # slicing many chunks is quadratic
    if block.tally.quotes:
        quoted -= int(cells.str.count_matches(separator, literal=True).sum())
    return None if quoted else cells


def _as_planned(
    data: bytes, block: Block, layout: Layout, plan: Plan
) -> tuple[Floats, dict[int, pl.Series]] | None:
    if block.tally.quotes and block.tally.padding:
        return None
    if (frame := _frame(data, block, layout, plan)) is None:
        return None
    columns = frame.get_columns()
    values = np.empty((frame.width, frame.height))
    for place in _places(~plan.text):
        values[place] = columns[place].to_numpy()
    spellings = _encode([columns[place] for place in _places(plan.text)], plan, values)

    def accounts_for(expected: int, pattern: str) -> bool:
        for place, spelt in sorted(spellings.items(), key=lambda item: len(item[1])):
            if expected > 0:
                matches = spelt.str.count_matches(pattern).to_numpy()
                expected -= int(matches @ count_codes(values[place], len(spelt)))
        return expected == 0

    mark = f"\\x{{{ord(layout.dialect.separator):x}}}"
    even = accounts_for(_separators_in_cells(block, layout), mark)
    if even and accounts_for(block.tally.leading_zeros, f'(^|[{mark}" ])0[0-9]'):
        return values, spellings
    return None


def _encode(columns: list[pl.Series], plan: Plan, values: Floats) -> dict[int, pl.Series]:
    """Write the text columns' codes into `values`."""
    if not columns:
        return {}
    values[plan.text], spellings = encode_text(pl.concat(columns, rechunk=True), len(columns))
    return dict(zip(_places(plan.text), spellings, strict=True))


def _numbers_among(
    cells: pl.Series, counts: Tally, layout: Layout, plan: Plan
) -> tuple[Floats, Plan]:
    """The cells as numbers, and the plan with every column as text that has anything else."""
    width = len(layout.names)
    rows = max(len(cells) // width, 1)
    if counts.padding:
        cells = cells.str.strip_chars()
    numbers = cells.cast(pl.Float64, strict=False)
    decimal = plan.decimal or _decimal_mark(cells, numbers, plan.text, layout)
    if decimal == ",":
        # A point is then a thousands mark, or a stray; typing decides which.
        swapped = cells.str.replace_many([".", ","], ["?", "."])
        numbers = swapped.cast(pl.Float64, strict=False)
    values = numbers.to_numpy(writable=True).reshape(width, -1)
    text, nulls = plan.text.copy(), plan.nulls
    unread = np.flatnonzero(np.isnan(values) & ~text[:, None])
    if len(unread):
        words = cells.gather(unread).fill_null("")
        text[unread[~words.is_in(["", *MISSING_CODES]).to_numpy()] // rows] = True
        if not plan.settled:
            nulls = tuple(set(words.filter(~text[unread // rows]).unique()) - {""})
    if counts.leading_zeros:
        text[cells.str.contains(r"^0[0-9]").arg_true().to_numpy() // rows] = True
    if decimal is None and layout.dialect.separator == ";":
        text |= (values > np.floor(values)).any(axis=1)  # 1.234 may be a thousand there
    text |= np.fmax.reduce(values, axis=1, initial=0) >= EXACT_INTEGERS
    return values, Plan(text, decimal, nulls, plan.settled)


def _decimal_mark(cells: pl.Series, numbers: pl.Series, text: Bools, layout: Layout) -> str | None:
    """The one that the cells prove; `text` marks columns that are known to hold no numbers."""
    values = numbers.to_numpy().reshape(len(text), -1)
    points = np.flatnonzero((values > np.floor(values)) & ~text[:, None])
    unread = np.flatnonzero(np.isnan(values))
    commas = unread[cells.gather(unread).str.contains(_DECIMAL_COMMA).arg_true().to_numpy()]
    columns = len(np.unique(commas // max(values.shape[1], 1)))
    # In a comma-separated file, one column of `1,2` is more likely a list of ticked boxes.
    if columns > (layout.dialect.separator == ",") and 2 * len(commas) > len(points):
        return ","
    some = cells.gather(points[:: len(points) // 500 + 1])
    return None if some.str.contains(_POINT_OR_THOUSANDS).all() else "."
