"""Each row's nearest rows by ReliefF's distance, exactly, without a matrix of all distances.

Only the few rows that the coarse distances leave in doubt are measured exactly.
"""

import numpy as np

from clinrank.core.arrays import Floats, Ints, kernel, summing_kernel
from clinrank.methods.relieff.distances import Space

_LANES = 256
_FAR = 2**31 - 1
# Exact distances this close are a tie.
_TIE = 1e-12


@kernel
def difference(a: float, b: float, missing_limit: float) -> float:
    """Return how far two scaled values differ, at its greatest if either is missing."""
    known = b if a != a else a
    farthest = max(known, 1 - known)
    apart = abs(a - b)
    return (
        min(apart, 1.0)
        if apart == apart
        else farthest
        if farthest < missing_limit
        else missing_limit
    )


@summing_kernel
def _distance(a: Floats, b: Floats, missing_limit: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += difference(a[j], b[j], missing_limit[j])
    return total


@kernel
def _last_place(
    distances: Floats, found: Ints, count: int, copies: Ints, row: int, least: Floats
) -> float:
    """Return the distance of the `len(least)`th nearest row, or infinity if there are fewer."""
    least[:] = np.inf
    for c in range(count):
        for _ in range(min(copies[found[c]] - (found[c] == row), len(least))):
            at = len(least) - 1
            if distances[c] < least[at]:
                while at > 0 and least[at - 1] > distances[c]:
                    least[at] = least[at - 1]
                    at -= 1
                least[at] = distances[c]
    return least[-1]


@kernel
def _shortlist(coarse: Ints, slack: int, k: int, lanes: Ints, found: Ints) -> int:
    """List in `found` every position that may be among the `k` nearest."""
    width = min(len(coarse), max(_LANES, 4 * k))
    for lane in range(width):
        lanes[lane] = coarse[lane]
    for start in range(width, len(coarse), width):
        part = coarse[start : start + width]
        for lane in range(len(part)):
            lanes[lane] = min(lanes[lane], part[lane])
    # The minima of separate sets of rows bound the distance to the last neighbour.
    folded, size = lanes[width:], width
    for lane in range(width):
        folded[lane] = lanes[lane]
    while size >= 6 * k:
        size //= 2
        upper = folded[size:]
        for lane in range(size):
            folded[lane] = min(folded[lane], upper[lane])
    bound = _FAR
    for value in folded[:size]:
        no_farther = 0
        for lane in range(size):
            no_farther += folded[lane] <= value
        bound = min(bound, value if no_farther >= k else _FAR)
    bar, count = min(bound + slack, _FAR - 1), 0
    for lane in range(width):
        if lanes[lane] <= bar:
            for position in range(lane, len(coarse), width):
                found[count] = position
                count += coarse[position] <= bar
    return count


@kernel
def nearest(
    space: Space,
    copies: Ints,
    row: int,
    coarse: Ints,
    start: int,
    stop: int,
    least: Floats,
    lanes: Ints,
    found: Ints,
    shares: Floats,
) -> int:
    """Fill `found` with the `len(least)` rows nearest to `row` among those from `start` to `stop`.

    A row stands for its `copies`. Rows tied for the last place share it, so there may be more, or
    fewer in a small class: return how many. Their `shares` add up to 1.
    """
    if copies[row] == 1:
        coarse[row] = _FAR
    count = _shortlist(coarse[start:stop], space.slack, len(least), lanes, found)
    for c in range(count):
        found[c] += start
        shares[c] = coarse[found[c]]
    # A row that is surely among the nearest needs no exact distance, so it counts as at 0.
    sure = _last_place(shares, found, count, copies, row, least) - space.slack
    for c in range(count):
        points, doubted = space.points, shares[c] >= sure
        shares[c] = (
            _distance(points[row], points[found[c]], space.missing_limit) if doubted else 0.0
        )
    last = _last_place(shares, found, count, copies, row, least)
    inner, outer = last * (1 - _TIE) - _TIE, last * (1 + _TIE) + _TIE
    inside = tied = 0
    for c in range(count):
        rows = copies[found[c]] - (found[c] == row)
        inside += rows * (shares[c] < inner)
        tied += rows * (inner <= shares[c] <= outer)
    places, kept = min(len(least), inside + tied), 0
    for c in range(count):
        if shares[c] <= outer:
            share = 1.0 if shares[c] < inner else (places - inside) / tied
            shares[kept] = share * (copies[found[c]] - (found[c] == row)) / places
            found[kept] = found[c]
            kept += 1
    return kept
