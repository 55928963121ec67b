"""The order of each column's rows, and their ranks."""

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Bools, Floats, Ints, kernel
from clinrank.core.table import Table, shared

_CELLS_IN_CACHE = 2**16
_GAP_KEY = np.iinfo(np.int64).max


@kernel
def _pack(values: Floats, row_mask: int, keys: Ints) -> None:
    """Integers in the order of the values, whose last bits give way to the row's number."""
    for j in range(len(values)):
        column, packed = values[j], keys[j]
        bits = column.view(np.int64)
        for i in range(len(column)):
            key = bits[i] ^ ((bits[i] >> 63) & _GAP_KEY)
            packed[i] = ((key if column[i] == column[i] else _GAP_KEY) & ~row_mask) | i


@kernel
def _unpack(values: Floats, row_mask: int, keys: Ints, order: Ints, settled: Bools) -> None:
    """Put right the few values that differ only in the lost bits, giving up if there are many."""
    for j in range(len(values)):
        column, packed, rows = values[j], keys[j], order[j]
        for i in range(len(rows)):
            rows[i] = packed[i] & row_mask
        moves_left = 4 * len(rows)
        for i in range(1, len(rows)):
            if (packed[i] ^ packed[i - 1]) & ~row_mask == 0 and moves_left > 0:
                at = i
                while at > 0 and column[rows[at - 1]] > column[rows[at]]:
                    rows[at - 1], rows[at] = rows[at], rows[at - 1]
                    at -= 1
                moves_left -= i - at
        settled[j] = moves_left > 0


def order_of(values: Floats) -> Ints:
    """A uint32 `argsort` of each row of `values`, gaps last.

    Sorting packed integers is twice as fast as NumPy's `argsort`, and ten times if there are gaps.
    """
    width, rows = values.shape
    order, settled = np.empty(values.shape, np.uint32), np.empty(width, np.bool_)
    row_mask = (1 << rows.bit_length()) - 1
    step = max(1, _CELLS_IN_CACHE // max(rows, 1))

    def sort(start: int, stop: int) -> None:
        room = np.empty((min(step, stop - start), rows), np.int64)
        for first in range(start, stop, step):
            part = slice(first, min(first + step, stop))
            keys = room[: part.stop - first]
            _pack(values[part], row_mask, keys)
            keys.sort(axis=1)
            _unpack(values[part], row_mask, keys, order[part], settled[part])
        for j in start + np.flatnonzero(~settled[start:stop]):
            order[j] = np.argsort(np.where(np.isnan(values[j]), np.inf, values[j]))

    threads.blocks(sort, width, work=6 * values.size)
    return order


@shared
def row_order(table: Table) -> Ints:
    """Each column's rows by rising value, as (columns, rows), with its gaps last."""
    return order_of(table.values)


@kernel
def gather(column: Floats, order: Ints, y: Ints, ordered: Floats, labels: Ints) -> int:
    """Fill `ordered` and `labels` from `column` and `y`, in `order`. Return the rows present."""
    for i in range(len(order)):
        value = column[order[i]]
        if value != value:
            return i
        ordered[i], labels[i] = value, y[order[i]]
    return len(order)


@kernel
def rank_column(column: Floats, order: Ints, ranks: Floats) -> None:
    """Fill `ranks` with the mid-ranks of the values of `column`."""
    start = 0
    while start < len(order):
        value, stop = column[order[start]], start + 1
        while stop < len(order) and column[order[stop]] == value:
            stop += 1
        rank = (start + stop + 1) / 2 if value == value else np.nan
        for i in range(start, stop):
            ranks[order[i]] = rank
        start = stop


@kernel
def _rank_columns(values: Floats, order: Ints, ranks: Floats) -> None:
    for j in range(len(values)):
        rank_column(values[j], order[j], ranks[j])


@shared
def midranks(table: Table) -> Floats:
    """(columns, rows), from 1, with ties sharing their mean rank and NaN for a gap."""
    order, ranks = row_order(table), np.empty_like(table.values)
    threads.blocks(
        lambda a, b: _rank_columns(table.values[a:b], order[a:b], ranks[a:b]),
        table.width,
        work=3 * ranks.size,
    )
    return ranks
