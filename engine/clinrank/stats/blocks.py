"""Runs array work in blocks that stay in the processor's cache, spread over the threads."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints

_CACHED_CELLS = 2**16
_FEWEST_ROWS = 2048
_SHARES = 16


def over_columns(work: Callable[[slice], object], columns: int, rows: int, cost: float) -> None:
    """Call `work` on slices that cover the columns. A cell takes `cost` operations."""
    step = max(_CACHED_CELLS // max(rows, 1), 1)

    def run(start: int, stop: int) -> None:
        for first in range(start, stop, step):
            work(slice(first, min(first + step, stop)))

    threads.blocks(run, columns, work=cost * columns * rows)


def sum_over_rows(part: Callable[[slice], Floats], rows: int, width: int, work: float) -> Floats:
    """Sum `part` over slices that cover the rows of a matrix with `width` terms."""
    run = max(2 * _CACHED_CELLS // max(width, 1), _FEWEST_ROWS)

    def over(firsts: Ints) -> Floats:
        return reduce(np.add, (part(slice(first, min(first + run, rows))) for first in firsts))

    if rows <= run:
        return part(slice(0, rows))
    # The shares do not depend on the threads, so neither does the rounding of the sum. A wide
    # part is left to the threads of BLAS, which need no copy of the answer each.
    firsts = np.arange(0, rows, run)
    shares = np.array_split(firsts, min(len(firsts), _SHARES) if width < 1000 else 1)
    return reduce(np.add, threads.each(over, shares, work=work / len(shares)))
