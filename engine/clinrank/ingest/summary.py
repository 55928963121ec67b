"""What one pass over the numbers shows of each column."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Bools, Floats, Ints

# So many cells stay in the processor's cache while each figure is taken from them.
_TILE_CELLS = 2**17


class Summary(NamedTuple):
    present: Ints
    # NaN for an empty column.
    low: Floats
    high: Floats
    whole: Bools

    def refresh(self, values: Floats, position: int) -> None:
        """Take one column's figures again, after its values have changed."""
        for mine, new in zip(self, summarise(values[position : position + 1]), strict=True):
            mine[position] = new[0]


def summarise(values: Floats, fill: Callable[[slice], None] | None = None) -> Summary:
    """Return the summary. `fill` first writes each few columns, which are then still in cache."""
    width, rows = values.shape
    low, high = np.full(width, np.nan), np.full(width, np.nan)
    present, whole = np.full(width, rows), np.ones(width, np.bool_)
    step = max(_TILE_CELLS // max(rows, 1), 1)

    def summarise_columns(start: int, stop: int) -> None:
        for first in range(start, stop, step):
            at = slice(first, min(first + step, stop))
            if fill:
                fill(at)
            for row in range(0, rows, _TILE_CELLS):
                tile = values[at, row : row + _TILE_CELLS]
                if np.isnan(least := tile.min(axis=1)).any():
                    present[at] -= np.count_nonzero(np.isnan(tile), axis=1)
                    least = np.fmin.reduce(tile, axis=1)
                np.fmin(low[at], least, out=low[at])
                np.fmax(high[at], np.fmax.reduce(tile, axis=1), out=high[at])
                if whole[at].any():
                    # The lowest value of a measurement usually shows that it has fractions.
                    fractions = least > np.floor(least)
                    if not fractions.all():
                        fractions = (tile > np.floor(tile)).any(axis=1)
                    whole[at] &= ~fractions

    # Short columns cost mostly Python, over which threads would only compete.
    threads.blocks(summarise_columns, width, work=values.size * (rows >= 10_000))
    return Summary(present, low, high, whole)
