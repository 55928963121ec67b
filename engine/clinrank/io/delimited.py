"""Reads delimited text in blocks of whole rows, each parsed by Arrow.

A block is parsed straight into the types that earlier rows suggest. If it does not fit them, it is
parsed as text, which shows the right types and any faulty line.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv as arrow_csv

from clinrank.core import threads
from clinrank.core.arrays import Ints
from clinrank.core.errors import InputError
from clinrank.core.vocabulary import MISSING_CODES
from clinrank.io.bad_lines import mended_row, ragged, require_closed_quotes
from clinrank.io.cells import Cells
from clinrank.io.layout import Layout, find_layout, head_lines
from clinrank.io.lines import find_separator, footer_lines, split_rows
from clinrank.io.names import Header, cells_under, is_empty, name_columns
from clinrank.io.non_data import without_non_data
from clinrank.io.numbers import EXACT_INTEGERS, Storage, decimal_mark, plain_numbers
from clinrank.io.request import Request, empty_table

# Arrow is quickest on a block that stays in the processor's cache.
BLOCK_BYTES = 2**20
# The work for each column of each block must stay small beside the parsing.
BLOCK_BYTES_PER_COLUMN = 2_000
_LONGEST_QUOTED_LINES = 1_000
_SAMPLE_CELLS = 50_000
_TAIL_BYTES = 2**16
_TILE_BYTES = 2**17
_TYPES = (pa.int8(), pa.float64(), pa.string())
_LINE_END = r"\r\n|\r|\n"
_NEWLINE, _RETURN, _QUOTE, _ZERO = b'\n\r"0'
# Given as the decimal mark, a character that no table holds lets only whole numbers through.
_NO_MARK = "\x1e"


def read_delimited(content: bytes, request: Request) -> Cells:
    lines = head_lines(content, request)
    separator, layout = layout_of(lines, request)
    start = len("".join(lines[: layout.lines_above]).encode())
    stop, footers = _end_of_table(content, start, separator, len(layout.names))
    cells = read_body(content, slice(start, stop), separator, layout, request)
    return without_non_data(cells, layout.skipped, footers, request).described(
        separator=separator, header_row=layout.header_line
    )


def layout_of(lines: list[str], request: Request) -> tuple[str, Layout]:
    """Return the separator and the layout that a file's first lines show."""
    skip = (request.options.header_row or 1) - 1
    separator = request.options.separator or find_separator(lines[skip:])
    return separator, find_layout(split_rows(lines[skip:], separator, skip + 1), request)


def header_of(layout: Layout, request: Request) -> Header:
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


def read_body(
    content: bytes, span: slice, separator: str, layout: Layout, request: Request
) -> Cells:
    """Return the cells of the rows in `content[span]`."""
    header, width = header_of(layout, request), len(layout.names)
    mark = request.options.decimal or decimal_mark(layout.sample, separator)
    # Where commas may be decimal marks, 1.234 may be a thousand, which type inference settles.
    plain_mark = mark or (None if separator == ";" else ".")
    columns = zip(*layout.sample[: 1 + _SAMPLE_CELLS // width], strict=True)
    storage = plain_numbers(pl.Series(list(chain(*columns)), dtype=pl.String), width, plain_mark)[1]
    storage[[name in request.verbatim for name in header.names]] = Storage.TEXT
    # Arrow would apply the missing codes to columns that must stay as written too.
    nulls = [""] if request.verbatim else ["", *MISSING_CODES]
    parser = _Parser(header.names, separator, layout, plain_mark, nulls)
    blocks = list(_blocks(content, span, layout, request))
    if not blocks:
        raise empty_table()

    def parse(block: _Block) -> _Parsed:
        parsed = parser.parse(block, storage.copy())
        for level in (Storage.NUMBER, Storage.TEXT):
            storage[(parsed.storage == level) & (storage < level)] = level
        return parsed

    parts = threads.each(parse, blocks, report=True)
    # Where words came late in a column of numbers, its earlier cells are needed as text too.
    storage = np.max([part.storage for part in parts], axis=0)
    stale = [
        n for n, p in enumerate(parts) if (p.storage[storage == Storage.TEXT] < Storage.TEXT).any()
    ]
    for place, part in zip(stale, threads.each(parse, [blocks[n] for n in stale]), strict=True):
        parts[place] = part
    lines = np.concatenate([part.lines for part in parts])
    frames = [pl.Series(part.table.to_struct_array()).struct.unnest() for part in parts]
    frame = pl.concat(frames, how="vertical_relaxed")
    for name in header.names[width - layout.spare :]:
        if len(filled := (~is_empty(frame[name])).arg_true()):
            raise ragged(int(lines[filled[0]]), width, layout)
    cells = cells_under(header, frame, request, lines).described(decimal=mark)
    return cells.but(line_word="line", copies={name: frame[name] for name in request.copied})


def _end_of_table(content: bytes, start: int, separator: str, width: int) -> tuple[int, int]:
    """Return where the data end, and how many lines that are not blank follow."""
    stop, footers = len(content), 0
    tail = content[max(start, stop - _TAIL_BYTES) :].splitlines(keepends=True)
    lines = tail[stop - _TAIL_BYTES > start :]

    def cells_of(line: bytes) -> list[str]:
        cells = split_rows([text := line.decode()], separator)[0].cells
        is_sentence = separator == " " and 2 * len(cells) <= width
        return [text.strip()] if is_sentence else cells

    while lines and lines[-1].count(b'"') % 2 == 0:
        if not (count := footer_lines(map(cells_of, reversed(lines)), width)):
            break
        for line in (lines.pop() for _ in range(count)):
            footers += bool(line.strip(b" \r\n"))
            stop -= len(line)
    return stop, footers


class _Block(NamedTuple):
    data: np.ndarray
    first_line: int
    # Where in `data` each line starts.
    line_starts: Ints
    has_quotes: bool


class _Parsed(NamedTuple):
    table: pa.Table
    lines: Ints
    storage: Ints


def _blocks(content: bytes, span: slice, layout: Layout, request: Request) -> Iterator[_Block]:
    size = max(BLOCK_BYTES, len(layout.names) * BLOCK_BYTES_PER_COLUMN)
    start, line, rows = span.start, layout.lines_above + 1, 0
    while start < span.stop:
        end = re.compile(_LINE_END.encode()).search(content, start + size, span.stop)
        stop = end.end() if end else span.stop
        data = np.frombuffer(content, np.uint8, stop - start, start)
        ends = data[:-1] == _NEWLINE
        if content.find(b"\r", start, stop) >= 0:
            ends |= (data[:-1] == _RETURN) & (data[1:] != _NEWLINE)
        starts = np.append(0, np.flatnonzero(ends) + 1)
        has_quotes = content.find(b'"', start, stop) >= 0
        if has_quotes and stop < span.stop and np.count_nonzero(data == _QUOTE) % 2:
            # A quoted value is still open, so the block ends before the line that opened it.
            for back in range(1, min(len(starts), _LONGEST_QUOTED_LINES)):
                if np.count_nonzero(data[starts[-back] :] == _QUOTE) % 2:
                    data, starts = data[: starts[-back]], starts[:-back]
                    break
        yield _Block(data, line, starts, has_quotes)
        start, line = start + len(data), line + len(starts)
        # Some lines may be blank or inside quotes, so the exact count of rows comes later.
        rows += min(len(starts), len(data) // len(layout.names)) // (4 if has_quotes else 2)
        request.limit_shape(rows=rows)
        request.limit_unpacked(2 * rows * len(layout.names))


@dataclass(frozen=True)
class _Parser:
    names: list[str]
    separator: str
    layout: Layout
    mark: str | None
    nulls: list[str]

    def parse(self, block: _Block, storage: Ints) -> _Parsed:
        """Return a block's rows, with each column in the given storage or a wider one."""
        try:
            table, uneven = self._arrow(block, storage, self.nulls)
            fits = not uneven and self._numbers_are_exact(block, table, storage)
        except pa.ArrowInvalid:
            fits = False
        if not fits:
            table, uneven = self._arrow(block, np.full_like(storage, Storage.TEXT), [""])
        lines = self._lines(block, table, uneven)
        if uneven:
            table, lines = self._mended(table, lines, uneven)
        blank = np.isin(
            block.data[block.line_starts[lines - block.first_line]], (_NEWLINE, _RETURN)
        )
        if blank.any() and len(self.names) > 1:
            table, lines = table.filter(pa.array(~blank)), lines[~blank]
        if not fits:
            table, storage = self._with_numbers(table, storage)
        return _Parsed(table, lines, storage)

    def _arrow(
        self, block: _Block, storage: Ints, nulls: list[str]
    ) -> tuple[pa.Table, list[arrow_csv.InvalidRow]]:
        """Return the rows that have the right number of fields, and the others."""
        uneven: list[arrow_csv.InvalidRow] = []

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            uneven.append(row)
            return "skip"

        types = {
            name: _TYPES[kind] for name, kind in zip(self.names, storage.tolist(), strict=True)
        }
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(block.data)),
            arrow_csv.ReadOptions(
                column_names=self.names, use_threads=False, block_size=len(block.data) + 1
            ),
            arrow_csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=block.has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                null_values=nulls,
                strings_can_be_null=True,
                decimal_point=self.mark or _NO_MARK,
            ),
        )
        return table, uneven

    def _numbers_are_exact(self, block: _Block, table: pa.Table, storage: Ints) -> bool:
        """Return whether no number lost a leading zero or its last digits."""
        for batch in table.select(np.flatnonzero(storage == Storage.NUMBER).tolist()).to_batches():
            if batch.num_columns and batch.num_rows:
                values = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()
                low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
                if max(-low, high) >= EXACT_INTEGERS:
                    return False
        zeros = _count_leading_zeros(block.data, mark := ord(self.separator))
        pattern = f'(^|[\\x{{{mark:x}}}\\x00-"])0[0-9]'
        return not zeros or zeros == _text_cells(table).str.count_matches(pattern).sum()

    def _lines(self, block: _Block, table: pa.Table, uneven: list[arrow_csv.InvalidRow]) -> Ints:
        """Return the first line of each row, even or not, after checking any that span several."""
        spans = np.ones(table.num_rows + len(uneven), np.int64)
        if len(spans) == len(block.line_starts):
            return block.first_line + np.arange(len(spans))
        doubtful = np.zeros(len(spans), np.bool_)
        for row in uneven:
            spans[row.number - 1] += len(re.findall(_LINE_END, row.text))
            doubtful[row.number - 1] = True
        even = np.flatnonzero(~doubtful)
        for column in table.columns:
            if column.type == pa.string():
                breaks = pl.Series(column).str.count_matches(_LINE_END).fill_null(0).to_numpy()
                if breaks.any():
                    spans[even] += breaks
                    marks = pl.Series(column).str.count_matches(self.separator, literal=True)
                    doubtful[even] |= (marks >= len(self.names) - 1).fill_null(False).to_numpy()
        firsts = np.cumsum(spans) - spans
        starts = np.append(block.line_starts, len(block.data))
        for row in np.flatnonzero(doubtful & (spans > 1)):
            last = min(firsts[row] + spans[row], len(block.line_starts))
            text = block.data[starts[firsts[row]] : starts[last]].tobytes().decode()
            require_closed_quotes(text, block.first_line + firsts[row], self.separator, self.layout)
        return block.first_line + firsts

    def _mended(
        self, table: pa.Table, lines: Ints, uneven: list[arrow_csv.InvalidRow]
    ) -> tuple[pa.Table, Ints]:
        """Return the table with those uneven rows whose only fault is a spare separator."""
        places = np.array([row.number - 1 for row in uneven])
        has_gaps = table.column(table.num_columns - 1).null_count > table.column(0).null_count
        mended = {
            line: cells
            for row, line in zip(uneven, lines[places].tolist(), strict=True)
            if (cells := mended_row(row.text, line, self.separator, self.layout, has_gaps))
        }
        lines = np.append(np.delete(lines, places), np.array(list(mended), np.int64))
        if mended:
            columns = [
                [cell or None for cell in column] for column in zip(*mended.values(), strict=True)
            ]
            table = pa.concat_tables([table, pa.table(columns, schema=table.schema)])
        return table.take(np.argsort(lines)), np.sort(lines)

    def _with_numbers(self, table: pa.Table, storage: Ints) -> tuple[pa.Table, Ints]:
        """Return a table of text with its columns of plain numbers converted."""
        columns, storage = table.columns, storage.copy()
        if len(places := np.flatnonzero(storage < Storage.TEXT)):
            values, found = plain_numbers(
                _text_cells(table.select(places.tolist())), len(places), self.mark
            )
            storage[places] = np.maximum(storage[places], found)
            for place, numbers in zip(places.tolist(), values, strict=True):
                if storage[place] < Storage.TEXT:
                    columns[place] = pa.array(numbers, from_pandas=True).cast(
                        _TYPES[storage[place]]
                    )
        return pa.table(columns, names=self.names), storage


def _count_leading_zeros(data: np.ndarray, separator: int) -> int:
    """Count the places where a field may start with a zero and another digit, as `007` does."""
    count = int(data[:2].tobytes().isdigit() and data[0] == _ZERO and len(data) > 1)
    for start in range(0, len(data), _TILE_BYTES):
        tile = data[start : start + _TILE_BYTES + 2]
        found = tile[2:] - _ZERO < 10
        found &= tile[1:-1] == _ZERO
        # Of the bytes that can come before a field, all but the separator are at most a quote.
        found &= (tile[:-2] == separator) | (tile[:-2] <= _QUOTE)
        count += int(np.count_nonzero(found))
    return count


def _text_cells(table: pa.Table) -> pl.Series:
    """Return a table's columns of text, laid end to end."""
    chunks = [chunk for c in table.columns if c.type == pa.string() for chunk in c.chunks]
    return pl.Series(pa.chunked_array(chunks, pa.string()).combine_chunks())
