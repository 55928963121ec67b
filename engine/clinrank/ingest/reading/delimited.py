"""Reads delimited text in blocks, straight into the matrix of cells."""

import codecs

import numpy as np
import polars as pl

from clinrank.core import threads
from clinrank.core.errors import InputError
from clinrank.core.warnings import counted
from clinrank.ingest.codes import merge_spellings, recode
from clinrank.ingest.reading.blocks import Block, cut_blocks
from clinrank.ingest.reading.cells import Cells, Header, name_columns
from clinrank.ingest.reading.content import Content, decoded
from clinrank.ingest.reading.furniture import drop_furniture
from clinrank.ingest.reading.layout import Layout, find_layout
from clinrank.ingest.reading.lines import footer_lines
from clinrank.ingest.reading.parsing import BlockParser, Parsed, Plan
from clinrank.ingest.reading.request import Request, empty_table
from clinrank.ingest.reading.strict_rows import ragged, split_lines

HEAD_BYTES = 2**16
HEAD_LINES = 120
_FEWEST_HEAD_LINES = 8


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
        request.limit_line(last, len(whole) + 1)
        size *= 4
    lines = content[:size].splitlines(keepends=True)[: None if size >= len(content) else -1]
    if lines:
        request.limit_line(lines[0], 1)
    wanted = lines[: (request.read.header_row or 1) + HEAD_LINES]
    return split_lines(decoded(b"".join(wanted).removeprefix(codecs.BOM_UTF8)))


def shows_layout(head: bytes, request: Request) -> bool:
    """Whether the start of a longer file has lines enough."""
    lines = max(head.count(b"\n"), head.count(b"\r"))
    return lines > (request.read.header_row or 1) + _FEWEST_HEAD_LINES


def read_body(content: Content, head: list[str], layout: Layout, request: Request) -> Cells:
    header = name_fields(layout, request)
    start = len("".join(head[: layout.lines_above]).encode())
    start += len(codecs.BOM_UTF8) * (content[:3] == codecs.BOM_UTF8)
    stop, footers = _end_of_table(content, start, layout)
    blocks = list(cut_blocks(content, start, stop, layout, request))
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
        named = list(filter(None, layout.names))
        if error.code == "unknown_column" and len(named) == 1 and not named[0].isidentifier():
            detail = (
                "The file seems to have only one column. Set `read.separator`, or remove any "
                "quotes around whole lines. Columns of fixed width are not read."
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
        text = line.decode(errors="replace")
        cells: list[str] = next(layout.dialect.reader([text]), [])
        is_sentence = layout.dialect.separator == " " and 2 * len(cells) <= len(layout.names)
        return [text.strip()] if is_sentence else cells

    while lines and lines[-1].count(b'"') % 2 == 0:
        if not (count := footer_lines(map(cells_of, reversed(lines)), len(layout.names))):
            break
        for line in (lines.pop() for _ in range(count)):
            footers += bool(line.strip(b" \r\n"))
            stop -= len(line)
    return stop, footers


def _fill(
    cells: Cells, content: Content, blocks: list[Block], layout: Layout, request: Request
) -> int:
    """Parse every block into `cells`, and count the blank lines."""
    slots, names = cells.slots, cells.header.names
    verbatim = [name in request.verbatim for name in names]
    # A block has room for as many rows as it has lines.
    offsets = [block.first_line - blocks[0].first_line for block in blocks]
    text = np.array(verbatim)
    plan = Plan(text, request.read.decimal)

    def parse(index: int) -> Parsed:
        block, room = blocks[index], cells.values[:, offsets[index] :]
        parser = BlockParser(content[block.start : block.stop], block, layout, room, slots)
        part = parser.run(plan._replace(text=text.copy()))
        text[part.plan.text] = True
        return part

    first = parse(0)
    plan = first.plan._replace(nulls=() if any(verbatim) else first.plan.nulls, settled=True)
    cells.decimal = request.reading.decimal = plan.decimal
    parts = [first, *threads.each(parse, range(1, len(blocks)), report=True)]
    # Where words came late in a column of numbers, its earlier cells are needed as text too.
    while stale := [index for index, part in enumerate(parts) if (part.plan.text != text).any()]:
        for index, part in zip(stale, threads.each(parse, stale, report=True), strict=True):
            parts[index] = part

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
    return sum(part.blank for part in parts)


def _require_empty_spares(cells: Cells, layout: Layout) -> None:
    for name in cells.header.names[len(layout.names) - layout.spare :]:
        if len(filled := cells.trimmed(name).is_not_null().arg_true()):
            raise ragged(int(cells.lines[filled[0]]), len(layout.names), layout)
