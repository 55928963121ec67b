"""Reads delimited text in blocks, straight into the matrix of cells."""

import codecs
from functools import partial

import numpy as np
import polars as pl

from clinrank import threads
from clinrank.errors import InputError
from clinrank.tables.codes import merge_spellings, recode
from clinrank.tables.reading.blocks import Block, Parsed, Plan, parse_block, tally
from clinrank.tables.reading.cells import Cells, Header, name_columns
from clinrank.tables.reading.content import PIECE, Content, decoded
from clinrank.tables.reading.furniture import drop_furniture
from clinrank.tables.reading.layout import Layout, find_layout, is_blank_or_rule, is_footer
from clinrank.tables.reading.request import Request, empty_table
from clinrank.tables.reading.strict_rows import ragged, split_lines
from clinrank.tables.remarks import counted

HEAD_BYTES = 2**16
HEAD_LINES = 120
_FEWEST_HEAD_LINES = 8
# A larger file starts with a small block, parsed the slow way to learn which columns hold text.
_ONE_BLOCK = 2**20
# polars' work for each column of each block must stay small beside the parsing.
_BLOCK_BYTES_PER_COLUMN = 2_000
_LONGEST_QUOTED_LINES = 1_000


def read_delimited(content: Content, request: Request, separator: str | None = None) -> Cells:
    lines = head_lines(content, request)
    layout = find_layout(lines, request, separator)
    request.reading.separator = layout.dialect.separator
    return read_body(content, lines, layout, request)


def head_lines(content: Content, request: Request) -> list[str]:
    """The lines in which to look for the layout; fewer if they are long."""
    size = HEAD_BYTES
    while size < len(content) and not shows_layout(content[:size], request):
        *whole, last = content[:size].splitlines()
        _limit_line(last, len(whole) + 1, request)
        size *= 4
    lines = content[:size].splitlines(keepends=True)[: None if size >= len(content) else -1]
    if lines:
        _limit_line(lines[0], 1, request)
    wanted = lines[: (request.read.header_row or 1) + HEAD_LINES]
    return split_lines(decoded(b"".join(wanted).removeprefix(codecs.BOM_UTF8)))


def shows_layout(head: bytes, request: Request) -> bool:
    """Whether the start of a longer file has lines enough."""
    lines = max(head.count(b"\n"), head.count(b"\r"))
    return lines > (request.read.header_row or 1) + _FEWEST_HEAD_LINES


def _limit_line(line: bytes, number: int, request: Request) -> None:
    if len(line) > HEAD_BYTES:
        fields = 1 + max(map(line.count, (b",", b";", b"\t", b"|")))
        request.limit_cell(len(line) // fields // 4, f"on line {number}")
        request.limit_shape(columns=fields // 2)


def read_body(content: Content, head: list[str], layout: Layout, request: Request) -> Cells:
    header = name_fields(layout, request)
    start = len("".join(head[: layout.lines_above]).encode())
    start += len(codecs.BOM_UTF8) * (content[:3] == codecs.BOM_UTF8)
    stop, footers = _end_of_table(content, start, layout)
    blocks = _blocks(content, start, stop, layout, request)
    if not blocks:
        raise empty_table()
    rows = sum(block.tally.lines for block in blocks)
    request.limit_unpacked(rows * len(header.names))
    cells = Cells.allocate(header, rows, request)
    cells.line_word = "line"
    blank = _fill(cells, content, blocks, layout, request)
    if any(block.tally.padding for block in blocks):
        request.remarks.note("padding", "Blanks around values were ignored.")
    _require_empty_spares(cells, layout)
    skipped = [*layout.skipped, *[counted(footers, "line") + " below the table"] * (footers > 0)]
    drop_furniture(cells, skipped, blank, request)
    return cells


def name_fields(layout: Layout, request: Request) -> Header:
    try:
        return name_columns(layout.names, request)
    except InputError as error:
        unsplit = len(layout.names) == 1 and not layout.names[0].isidentifier()
        if error.code == "unknown_column" and unsplit:
            detail = (
                "The file seems to have only one column. Set `read.separator`, or remove any "
                "quotes around whole lines."
            )
            raise InputError("unknown_separator", detail) from None
        raise


def _end_of_table(content: Content, start: int, layout: Layout) -> tuple[int, int]:
    """Where the data end, and how many lines that are more than blank follow."""
    stop = len(content)
    tail = content[max(start, stop - HEAD_BYTES) :].splitlines(keepends=True)
    lines = tail[stop - HEAD_BYTES > start :]
    footers = 0

    def cells_of(line: bytes) -> list[str]:
        return list(next(layout.dialect.reader([line.decode(errors="replace")]), []))

    while lines and lines[-1].count(b'"') % 2 == 0:
        cells = cells_of(lines[-1])
        if not is_blank_or_rule(cells):
            after_gap = len(lines) > 1 and is_blank_or_rule(cells_of(lines[-2]))
            if not is_footer(cells, len(layout.names), after_gap):
                break
        footers += bool(lines[-1].strip(b" \r\n"))
        stop -= len(lines.pop())
    return stop, footers


def _blocks(
    content: Content, start: int, stop: int, layout: Layout, request: Request
) -> list[Block]:
    """Runs of whole rows."""
    worth_a_block = len(layout.names) * _BLOCK_BYTES_PER_COLUMN
    usual, size = max(PIECE, worth_a_block), stop - start
    if size > max(_ONE_BLOCK, worth_a_block):
        size = min(size, usual) // 16
    blocks: list[Block] = []
    line, rows = layout.lines_above + 1, 0
    while start < stop:
        data = content[start : min(start + size, stop)]
        end = len(data) if start + size >= stop else _row_end(data)
        if not end:
            _limit_line(data, line, request)
            size *= 2
            continue
        counts = tally(memoryview(data)[:end], layout.dialect.separator)
        if counts.quotes % 2 and start + end < stop:
            end = _before_open_quote(data, end)
            counts = tally(memoryview(data)[:end], layout.dialect.separator)
        blocks.append(Block(start, start + end, line, counts))
        start, line, size = start + end, line + counts.lines, usual
        # Blank lines have no separators, and a quoted value may hold both lines and separators.
        most = min(counts.lines, counts.separators // max(len(layout.names) - 1, 1))
        rows += most // 2 if counts.quotes else most
        request.limit_shape(rows=rows)
    return blocks


def _row_end(data: bytes) -> int:
    return data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1


def _before_open_quote(data: bytes, end: int) -> int:
    """The start of the row whose quoted value is still open at `end`, if it is near."""
    later = end
    for _ in range(_LONGEST_QUOTED_LINES):
        earlier = data.rfind(b"\n", 0, later - 1) + 1
        if not earlier:
            break
        if data.count(b'"', earlier, later) % 2:
            return earlier
        later = earlier
    return end


def _fill(
    cells: Cells, content: Content, blocks: list[Block], layout: Layout, request: Request
) -> int:
    """Parse every block into `cells`, and count the blank lines."""
    slots, names = cells.slots(), cells.header.names
    offsets = np.cumsum([0, *(block.tally.lines for block in blocks)]).tolist()
    verbatim = np.array([name in request.verbatim for name in names])

    def parse(index: int, plan: Plan) -> Parsed:
        block = blocks[index]
        parsed = parse_block(content[block.start : block.stop], block, layout, plan)
        cells.values[slots, offsets[index] : offsets[index] + len(parsed.lines)] = parsed.values
        return parsed._replace(values=np.empty(0))

    plan = Plan(verbatim, request.read.decimal)
    while True:
        first = parse(0, plan)
        nulls = () if verbatim.any() else first.plan.nulls
        plan = Plan(first.plan.text, first.plan.decimal or ".", nulls, settled=True)
        later = partial(parse, plan=plan)
        parts = [first, *threads.each(later, range(1, len(blocks)), report=True)]
        text = np.any([part.plan.text for part in parts], axis=0)
        if np.array_equal(text, plan.text):
            break
        # Words came late in a column of numbers, whose earlier cells are needed as text too.
        plan = Plan(text, first.plan.decimal)

    cells.decimal = request.reading.decimal = first.plan.decimal

    def merge(place: int) -> pl.Series:
        pieces = [part.spellings.pop(place) for part in parts]
        if len(pieces) == 1:
            return pieces[0]
        spellings, lookups = merge_spellings(pieces, cells.rows)
        for offset, part, lookup in zip(offsets, parts, lookups, strict=False):
            recode(cells.values[slots[place], offset : offset + len(part.lines)], lookup)
        return spellings

    places = np.flatnonzero(text).tolist()
    merged = threads.each(merge, places, work=cells.rows * (len(parts) > 1) * 10)
    cells.spellings = {names[place]: spelt for place, spelt in zip(places, merged, strict=True)}
    if sum(len(part.lines) for part in parts) < cells.rows:
        filled = zip(offsets, parts, strict=False)
        cells.keep_rows(np.concatenate([at + np.arange(len(part.lines)) for at, part in filled]))
    cells.lines = np.concatenate([part.lines for part in parts])
    return sum(part.skipped for part in parts)


def _require_empty_spares(cells: Cells, layout: Layout) -> None:
    for name in cells.header.names[len(layout.names) - layout.spare :]:
        if name in cells.spellings:
            filled = (cells.text(name).str.strip_chars() != "").to_numpy()
        else:
            filled = ~np.isnan(cells.column(name))
        if filled.any():
            raise ragged(int(cells.lines[filled.argmax()]), len(layout.names), layout)
