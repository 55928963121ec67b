"""Each row's nearest rows by ReliefF's distance, exactly, without a matrix of all distances.

Distances are first summed in 16-bit integers, with a known largest error. Only the few rows that
this leaves in doubt are measured exactly.
"""

from typing import NamedTuple

import numpy as np

from clinrank import threads
from clinrank.arrays import Floats, Ints, kernel, summing_kernel

# Rows that are measured against a few others at once, and columns summed in 16 bits at once.
_TILE = 256
_GROUP = 8
# A difference of 1 in coarse units. Twice this, for a whole group, fits 16 bits.
_UNIT = 4094
_GAP = 0xFFFF
_FAR = 2**31 - 1
# Exact distances this close are a tie.
_TIE = 1e-12


class Space(NamedTuple):
    # (rows, columns): numbers scaled to [0, 1], codes of categories, and NaN for gaps.
    points: Floats
    # The most that a gap differs by in each column: 1, or for a category 1 - 1/levels.
    gap_limit: Floats
    # uint16 (tiles, planes, rows of a tile): the numbers' planes, the codes, and what a mismatch
    # of each code costs. Each of the three is padded with zeros to whole groups.
    tiles: Ints
    number_planes: int
    # What a row's planes add to its every coarse distance.
    offsets: Ints
    # By how much coarse distances can misjudge which of two rows is nearer.
    slack: int


@kernel
def _fill_tiles(space: Space, plane: Ints, start: int, stop: int) -> float:
    """Return the largest rounding error of a row.

    The size of a - b is 2 max(a, b) - a - b, so a number costs one maximum and one sum. A gap's
    max(z, 1 - z) is the distance from a half, and a half more.
    """
    codes, worst = (space.tiles.shape[1] - space.number_planes) // 2, 0.0
    for row in range(start, stop):
        point, tile, lane = space.points[row], space.tiles[row // _TILE], row % _TILE
        error, offset = 0.0, 0
        for j in range(len(point)):
            gap = point[j] != point[j]
            if plane[j] < space.number_planes:
                exact = _UNIT * (0.5 if gap else point[j])
                coarse = int(exact + 0.5)
                tile[plane[j], lane] = 2 * coarse
                offset += 0 if gap else coarse
            else:
                exact = _UNIT * (space.gap_limit[j] if gap else 1.0)
                coarse = int(exact + 0.5)
                tile[plane[j], lane] = _GAP if gap else int(point[j])
                tile[plane[j] + codes, lane] = coarse
            error += abs(exact - coarse)
        space.offsets[row] = offset
        worst = max(worst, error)
    return worst


def space_of(points: Floats, levels: Ints) -> Space:
    """`levels` is 0 for a numeric column."""
    rows, width = points.shape
    numeric, nominal = np.flatnonzero(levels == 0), np.flatnonzero(levels)
    number_planes, code_planes = (-(-len(part) // _GROUP) * _GROUP for part in (numeric, nominal))
    plane = np.empty(width, np.int64)
    plane[numeric], plane[nominal] = (
        np.arange(len(numeric)),
        number_planes + np.arange(len(nominal)),
    )
    tiles = np.zeros((-(-rows // _TILE), number_planes + 2 * code_planes, _TILE), np.uint16)
    gap_limit = 1 - 1 / np.where(levels > 0, levels, np.inf)
    space = Space(
        points, gap_limit, tiles, number_planes, np.zeros(len(tiles) * _TILE, np.int32), 0
    )
    errors = threads.blocks(
        lambda a, b: _fill_tiles(space, plane, a, b), rows, work=3 * points.size
    )
    return space._replace(slack=int(4 * max(errors)) + 1)


@kernel
def coarse_distances(space: Space, queries: Ints, distances: Ints) -> None:
    """Fill int32 `distances` of (queries, rows in whole tiles), each up to a constant."""
    tiles, numbers = space.tiles, space.number_planes
    codes = (tiles.shape[1] - numbers) // 2
    own = np.empty((len(queries), tiles.shape[1]), np.uint16)
    for q, row in enumerate(queries):
        for plane in range(tiles.shape[1]):
            own[q, plane] = min(tiles[row // _TILE, plane, row % _TILE], _GAP - 1)
    for t in range(len(tiles)):
        tile, offsets = tiles[t].reshape(-1), space.offsets[t * _TILE :]
        for q in range(len(queries)):
            total = distances[q, t * _TILE :]
            for lane in range(_TILE):
                total[lane] = -offsets[lane]
            for first in range(0, numbers, _GROUP):
                a, b = _group(own[q], first), tile[first * _TILE :]
                for lane in range(_TILE):
                    part = np.uint16(0)
                    for g in range(_GROUP):
                        part = np.uint16(part + max(a[g], b[g * _TILE + lane]))
                    total[lane] += part
            for first in range(numbers, numbers + codes, _GROUP):
                a, b = _group(own[q], first), tile[first * _TILE :]
                a_cost, b_cost = _group(own[q], first + codes), tile[(first + codes) * _TILE :]
                for lane in range(_TILE):
                    part = np.uint16(0)
                    for g in range(_GROUP):
                        cost = min(a_cost[g], b_cost[g * _TILE + lane])
                        part = np.uint16(part + cost * (a[g] != b[g * _TILE + lane]))
                    total[lane] += part


@kernel
def _group(values: Ints, first: int) -> tuple[int, ...]:
    """As a tuple, which stays in registers."""
    v = values[first:]
    return v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]


@kernel
def difference(a: float, b: float, gap_limit: float) -> float:
    known = b if a != a else a
    farthest = max(known, 1 - known)
    apart = abs(a - b)
    return min(apart, 1.0) if apart == apart else farthest if farthest < gap_limit else gap_limit


@summing_kernel
def _distance(a: Floats, b: Floats, gap_limit: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += difference(a[j], b[j], gap_limit[j])
    return total


@kernel
def _keep(least: Floats, value: float) -> None:
    """Put `value` in its place among the rising `least`, dropping the last."""
    at = len(least) - 1
    while at > 0 and least[at - 1] > value:
        least[at] = least[at - 1]
        at -= 1
    least[at] = value


@kernel
def _shortlist(coarse: Ints, slack: int, least: Floats, lanes: Ints, found: Ints) -> int:
    """List in `found` every position that may be among the `len(least)` nearest."""
    width = min(len(coarse), max(_TILE, 4 * len(least)))
    for lane in range(width):
        lanes[lane] = coarse[lane]
    for start in range(width, len(coarse), width):
        part = coarse[start : start + width]
        for lane in range(len(part)):
            lanes[lane] = min(lanes[lane], part[lane])
    least[:] = np.inf
    for lane in range(width):
        if lanes[lane] < least[-1]:
            _keep(least, np.float64(lanes[lane]))
    bar, count = int(min(least[-1] + slack, _FAR - 1)), 0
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
    count = _shortlist(coarse[start:stop], space.slack, least, lanes, found)
    least[:] = np.inf
    for c in range(count):
        found[c] = other = start + found[c]
        shares[c] = _distance(space.points[row], space.points[other], space.gap_limit)
        for _ in range(min(copies[other] - (other == row), len(least))):
            if shares[c] < least[-1]:
                _keep(least, shares[c])
    inner, outer = least[-1] * (1 - _TIE) - _TIE, least[-1] * (1 + _TIE) + _TIE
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
