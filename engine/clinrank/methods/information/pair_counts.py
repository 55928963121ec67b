"""Entropies of pairs of binned columns, counted by rows or, with few bins, by bits."""

from typing import NamedTuple

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.stats.bits import popcount

_MOST_MASKS = 12
# Up to this many cells, a pass over the masks for each is quicker than one over the rows.
_MOST_MASKED_CELLS = 256
_WORDS_IN_CACHE = 256


class Coded(NamedTuple):
    codes: Ints  # (columns, rows)
    sizes: Ints  # how many codes each column has
    masks: Ints  # uint64 (columns, first codes, words): a bit for each row that has the code

    @classmethod
    def of(cls, codes: Ints, sizes: Ints) -> "Coded":
        rows, count = codes.shape[1], min(sizes.max(initial=0), _MOST_MASKS)
        masks = np.zeros((len(codes), count, -(-rows // 64) * 8), np.uint8)

        def pack(start: int, stop: int) -> None:
            for code in range(count):
                bits = np.packbits(codes[start:stop] == code, axis=1)
                masks[start:stop, code, : bits.shape[1]] = bits

        threads.blocks(pack, len(codes), work=codes.size * count / 10)
        return cls(codes, sizes, masks.view(np.uint64))


@kernel
def _count_by_masks(table: Coded, a: int, b: int, y: Coded, counts: Ints) -> None:
    masks, labels, words = table.masks, y.masks, table.masks.shape[2]
    for start in range(0, words, _WORDS_IN_CACHE):
        span, cell = range(np.uint64(start), np.uint64(min(start + _WORDS_IN_CACHE, words))), 0
        for first in range(table.sizes[a]):
            for second in range(table.sizes[b]):
                for label in range(y.sizes[0]):
                    total = np.uint64(0)
                    for w in span:
                        both = masks[a, first, w] & masks[b, second, w]
                        total += popcount(both & labels[0, label, w])
                    counts[cell] += total
                    cell += 1


@kernel
def pair_entropies(table: Coded, y: Coded, n_log_n: Floats, columns: Ints, others: Ints) -> Floats:
    """Return the entropy of each pair of columns, and of that pair with `y`, as (2, pairs)."""
    codes, sizes, labels, classes = table.codes, table.sizes, y.codes[0], y.sizes[0]
    rows, found, side = len(labels), np.empty((2, len(columns))), 0
    for pair in range(len(columns)):
        side = max(side, sizes[columns[pair]], sizes[others[pair]])
    counts, cells = np.zeros(side * side * classes, np.uint32), np.empty(rows, np.uint32)
    for pair in range(len(columns)):
        a, b = columns[pair], others[pair]
        size, width = sizes[a] * sizes[b], sizes[b]
        masked = max(sizes[a], width, classes) <= _MOST_MASKS
        if masked and size * classes <= min(_MOST_MASKED_CELLS, rows // 8):
            _count_by_masks(table, a, b, y, counts)
        else:
            for i in range(rows):
                cells[i] = codes[a, i] * width + codes[b, i]
            for i in range(rows):
                counts[np.uint32(cells[i] * classes + labels[i])] += 1
        # A table with more cells than there are rows is read, and cleared, through the rows.
        of_pair = with_y = 0.0
        for visit in range(min(size, rows)):
            start, total = (visit if size <= rows else np.int64(cells[visit])) * classes, 0
            for cell in range(start, start + classes):
                total += counts[cell]
                with_y += n_log_n[counts[cell]]
                counts[cell] = 0
            of_pair += n_log_n[total]
        found[0, pair] = (n_log_n[rows] - of_pair) / rows
        found[1, pair] = (n_log_n[rows] - with_y) / rows
    return found
