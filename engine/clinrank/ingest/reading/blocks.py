"""Cuts delimited text into runs of whole rows, and counts the bytes that vouch for a parse."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clinrank.core.arrays import kernel
from clinrank.ingest.reading.content import PIECE, Content
from clinrank.ingest.reading.layout import Layout
from clinrank.ingest.reading.request import Request

# A larger file starts with a small block, parsed as text to learn which columns hold words.
_ONE_BLOCK = 2**19
_FIRST_BLOCK_SHARE = 32
# The work for each column of each block must stay small beside the parsing.
_BLOCK_BYTES_PER_COLUMN = 2_000
_LONGEST_QUOTED_LINES = 1_000


class Tally(NamedTuple):
    lines: int
    separators: int
    quotes: int
    leading_zeros: int
    padding: int


class Block(NamedTuple):
    start: int
    stop: int
    first_line: int
    tally: Tally


def cut_blocks(
    content: Content, start: int, stop: int, layout: Layout, request: Request
) -> Iterator[Block]:
    separator, width = layout.dialect.separator, len(layout.names)
    usual, size = max(PIECE, width * _BLOCK_BYTES_PER_COLUMN), stop - start
    if size > max(_ONE_BLOCK, width * _BLOCK_BYTES_PER_COLUMN):
        size = min(size, usual) // _FIRST_BLOCK_SHARE + 1
    line, rows = layout.lines_above + 1, 0
    while start < stop:
        data = content[start : min(start + size, stop)]
        is_last = start + size >= stop
        end = len(data) if is_last else data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
        if not end:
            request.limit_line(data, line)
            size *= 2
            continue
        counts = tally(memoryview(data)[:end], separator)
        if counts.quotes % 2 and not is_last:
            end = _before_open_quote(data, end)
            counts = tally(memoryview(data)[:end], separator)
        yield Block(start, start + end, line, counts)
        start, line, size = start + end, line + counts.lines, usual
        # Blank lines have no separators, and a quoted value may hold both lines and separators.
        most = min(counts.lines, counts.separators // max(width - 1, 1))
        rows += most // 2 if counts.quotes else most
        request.limit_shape(rows=rows)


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


def tally(data: memoryview, separator: str) -> Tally:
    """Of whole lines; the last need not have its end."""
    mark = separator.encode()[0]
    inner = _tally(np.frombuffer(data, np.uint8), mark)
    # The loop looks to both sides of a byte, so the two at the ends are counted apart.
    first = _tally(np.frombuffer(b"\n" + bytes(data[:2]).ljust(2, b"\0"), np.uint8), mark)
    last = _tally(np.frombuffer(bytes(data[-2:]) + b"\0", np.uint8), mark)
    lines, *others = (int(sum(parts)) for parts in zip(first, inner, last, strict=True))
    return Tally(lines + (data[-1] not in b"\r\n"), *others)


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
