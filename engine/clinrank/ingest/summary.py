"""What one pass over the numbers shows of each column."""

from typing import NamedTuple

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Bools, Floats, Ints, summing_kernel

_LANES = 128


class Summary(NamedTuple):
    present: Ints
    # NaN for an empty column.
    low: Floats
    high: Floats
    whole: Bools

    def refresh(self, values: Floats, position: int) -> None:
        found = np.empty((1, 4))
        _summarise(values[position : position + 1], found)
        self.present[position], self.low[position], self.high[position], self.whole[position] = (
            found[0]
        )


@summing_kernel
def _summarise(values: Floats, found: Floats) -> None:
    # One running minimum does not vectorise where there may be NaN; many side by side do.
    lanes = _LANES if values.shape[1] > 16 * _LANES else _LANES // 4
    lows, highs = np.empty(lanes), np.empty(lanes)
    for j in range(len(values)):
        lows[:] = np.inf
        highs[:] = -np.inf
        present = fractions = 0.0
        for start in range(0, values.shape[1], lanes):
            part = values[j, start : start + lanes]
            for lane in range(len(part)):
                x = part[lane]
                lows[lane] = x if x < lows[lane] else lows[lane]
                highs[lane] = x if x > highs[lane] else highs[lane]
                present += 1.0 if x == x else 0.0
                fractions += 1.0 if x > np.floor(x) else 0.0
        low, high = np.inf, -np.inf
        for lane in range(lanes):
            low, high = min(low, lows[lane]), max(high, highs[lane])
        found[j, 0], found[j, 3] = present, fractions == 0
        found[j, 1], found[j, 2] = (low, high) if present else (np.nan, np.nan)


def summarise(values: Floats) -> Summary:
    found = np.empty((len(values), 4))
    threads.blocks(
        lambda a, b: _summarise(values[a:b], found[a:b]), len(values), work=values.size / 2
    )
    present, low, high, whole = found.T.copy()
    return Summary(present.astype(np.int64), low, high, whole > 0)
