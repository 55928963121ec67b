"""What one pass over the numbers shows of each column."""

from typing import NamedTuple

import numpy as np

from clinrank import threads
from clinrank.arrays import Bools, Floats, Ints, kernel

_MAGNITUDE = 2**63 - 1


class Summary(NamedTuple):
    present: Ints
    # NaN for an empty column.
    low: Floats
    high: Floats
    whole: Bools

    def refresh(self, values: Floats, position: int) -> None:
        for part, fresh in zip(self, summarise(values[position : position + 1]), strict=True):
            part[position] = fresh[0]


@kernel
def _summarise(values: Floats, found: Ints) -> None:
    """Floats are compared as integers that sort alike, since only those loops vectorise."""
    for j in range(len(values)):
        column = values[j]
        bits = column.view(np.int64)
        present, fractions, low, high = 0, 0, _MAGNITUDE, -_MAGNITUDE - 1
        for i in range(len(column)):
            x = column[i]
            key = bits[i] ^ ((bits[i] >> 63) & _MAGNITUDE)
            present += x == x
            fractions += x > np.floor(x)
            low = min(low, key if x == x else _MAGNITUDE)
            high = max(high, key if x == x else -_MAGNITUDE - 1)
        found[j, 0], found[j, 1] = present, fractions
        found[j, 2] = low ^ ((low >> 63) & _MAGNITUDE)
        found[j, 3] = high ^ ((high >> 63) & _MAGNITUDE)


def summarise(values: Floats) -> Summary:
    found = np.empty((len(values), 4), np.int64)
    threads.blocks(
        lambda a, b: _summarise(values[a:b], found[a:b]), len(values), work=values.size / 2
    )
    present, fractions, low, high = found.T.copy()
    return Summary(present, low.view(np.float64), high.view(np.float64), fractions == 0)
