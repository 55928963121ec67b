"""ReliefF's distances between rows, summed in 16-bit integers with a known largest error."""

import math
from typing import NamedTuple

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel

# Rows that are measured against a few others at once, and columns summed in 16 bits at once.
_TILE = 256
_GROUP = 8
# A difference of 1 in coarse units. This, for two groups, fits 16 bits.
_UNIT = 4094
_MISSING = 0xFFFF

# A group of planes as a tuple, which stays in registers.
Group = tuple[int, ...]


class Space(NamedTuple):
    # (rows, columns): numbers scaled to [0, 1], codes of categories, and NaN if missing.
    points: Floats
    # The most that a missing value differs by in each column: 1, or for a category 1 - 1/levels.
    missing_limit: Floats
    # uint16 (tiles, planes, rows of a tile): the numbers' planes, the codes, and what a mismatch
    # of each code costs. Each of the three is padded with zeros to whole groups.
    tiles: Ints
    number_planes: int
    # What a row's planes add to its every coarse distance.
    offsets: Ints
    # By how much coarse distances can misjudge which of two rows is nearer.
    slack: int


@kernel
def aligned(room: Ints, size: int) -> Ints:
    """Return a part of `room` that starts on a cache line, so that no vector load straddles two."""
    skipped = -np.int64(room.ctypes.data) % 64 // room.itemsize
    return room[skipped : skipped + size]


@kernel
def _fill_tiles(space: Space, plane: Ints, start: int, stop: int) -> float:
    """Write these rows in coarse units, and return the largest rounding error of a row.

    Coarse distances are halved: half the size of a - b is max(a, b) - a/2 - b/2, so a number costs
    one maximum and one sum. A missing value differs from z by max(z, 1 - z), which is a half more
    than z differs from a half.
    """
    codes, worst = (space.tiles.shape[1] - space.number_planes) // 2, 0.0
    for row in range(start, stop):
        point, tile, lane = space.points[row], space.tiles[row // _TILE], row % _TILE
        error, offset = 0.0, 0
        for j in range(len(point)):
            missing = point[j] != point[j]
            if plane[j] < space.number_planes:
                exact = _UNIT * (0.5 if missing else point[j])
                coarse = int(exact + 0.5)
                tile[plane[j], lane] = coarse
                offset += 0 if missing else coarse
            else:
                exact = _UNIT / 2 * (space.missing_limit[j] if missing else 1.0)
                coarse = int(exact + 0.5)
                tile[plane[j], lane] = _MISSING if missing else int(point[j])
                tile[plane[j] + codes, lane] = coarse
            error += abs(exact - coarse)
        space.offsets[row] = offset // 2
        worst = max(worst, error)
    return worst


def space_of(points: Floats, levels: Ints) -> Space:
    """Lay out (rows, columns) points for measuring. `levels` is 0 for a numeric column."""
    rows, width = points.shape
    numeric, nominal = np.flatnonzero(levels == 0), np.flatnonzero(levels)
    number_planes, code_planes = (-(-len(part) // _GROUP) * _GROUP for part in (numeric, nominal))
    plane = np.empty(width, np.int64)
    plane[numeric], plane[nominal] = (
        np.arange(len(numeric)),
        number_planes + np.arange(len(nominal)),
    )
    shape = (-(-rows // _TILE), number_planes + 2 * code_planes, _TILE)
    tiles = aligned(np.zeros(math.prod(shape) + 64, np.uint16), math.prod(shape)).reshape(shape)
    missing_limit = 1 - 1 / np.where(levels > 0, levels, np.inf)
    space = Space(
        points, missing_limit, tiles, number_planes, np.zeros(len(tiles) * _TILE, np.int32), 0
    )
    errors = threads.blocks(
        lambda a, b: _fill_tiles(space, plane, a, b), rows, work=3 * points.size
    )
    return space._replace(slack=int(2 * max(errors)) + 2)


@kernel
def coarse_distances(space: Space, queries: Ints, distances: Ints) -> None:
    """Fill int32 `distances` of (queries, rows in whole tiles), each row of it up to a constant.

    Memory is the limit, so queries go in pairs, and `distances` needs an even number of rows.
    """
    tiles, numbers, offsets = space.tiles, space.number_planes, space.offsets
    codes = (tiles.shape[1] - numbers) // 2
    own = np.zeros((len(queries) + 1, tiles.shape[1]), np.uint16)
    for q, row in enumerate(queries):
        for plane in range(tiles.shape[1]):
            # One less than the code for missing, since two missing values do not match.
            own[q, plane] = min(tiles[row // _TILE, plane, row % _TILE], _MISSING - 1)
    sums, flat = aligned(np.zeros(3 * _TILE, np.uint16), 2 * _TILE), tiles.reshape(-1)
    # Unsigned indices and no slices: either would keep these loops from being vectorised well.
    for t in range(len(tiles)):
        for q in range(0, len(queries), 2):
            for first in range(0, numbers + codes, _GROUP):
                a, b = _group(own, q, first), _group(own, q + 1, first)
                at = np.uint64((t * tiles.shape[1] + first) * _TILE)
                if first < numbers:
                    for lane in range(_TILE):
                        values = _down(flat, at + np.uint64(lane))
                        sums[lane] += _maxima(a, values)
                        sums[_TILE + lane] += _maxima(b, values)
                else:
                    a_cost, b_cost = (
                        _group(own, q, first + codes),
                        _group(own, q + 1, first + codes),
                    )
                    for lane in range(_TILE):
                        values = _down(flat, at + np.uint64(lane))
                        costs = _down(flat, at + np.uint64(codes * _TILE + lane))
                        sums[lane] += _mismatches(a, a_cost, values, costs)
                        sums[_TILE + lane] += _mismatches(b, b_cost, values, costs)
                if first % (2 * _GROUP) == 0 and first + _GROUP < numbers + codes:
                    continue
                for side in range(2):
                    query, start = np.uint64(q + side), np.uint64(t * _TILE)
                    if first < 2 * _GROUP:
                        for lane in range(_TILE):
                            cell = start + np.uint64(lane)
                            distances[query, cell] = -offsets[cell]
                    for lane in range(_TILE):
                        distances[query, start + np.uint64(lane)] += sums[side * _TILE + lane]
                        sums[side * _TILE + lane] = 0


@kernel
def _group(own: Ints, q: int, first: int) -> Group:
    v = own[q, first:]
    return v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]


@kernel
def _down(flat: Ints, at: int) -> Group:
    """Return one row's values in a group of planes."""
    s, u = np.uint64(_TILE), np.uint64
    return (
        flat[at], flat[at + s], flat[at + u(2) * s], flat[at + u(3) * s],
        flat[at + u(4) * s], flat[at + u(5) * s], flat[at + u(6) * s], flat[at + u(7) * s],
    )  # fmt: skip


@kernel
def _maxima(a: Group, b: Group) -> np.uint16:
    low = max(a[0], b[0]) + max(a[1], b[1]) + max(a[2], b[2]) + max(a[3], b[3])
    return np.uint16(low + max(a[4], b[4]) + max(a[5], b[5]) + max(a[6], b[6]) + max(a[7], b[7]))


@kernel
def _mismatches(a: Group, a_cost: Group, b: Group, b_cost: Group) -> np.uint16:
    """Sum the costs of the codes that differ. A loop over the tuples is 15 times slower."""
    return np.uint16(
        min(a_cost[0], b_cost[0]) * (a[0] != b[0])
        + min(a_cost[1], b_cost[1]) * (a[1] != b[1])
        + min(a_cost[2], b_cost[2]) * (a[2] != b[2])
        + min(a_cost[3], b_cost[3]) * (a[3] != b[3])
        + min(a_cost[4], b_cost[4]) * (a[4] != b[4])
        + min(a_cost[5], b_cost[5]) * (a[5] != b[5])
        + min(a_cost[6], b_cost[6]) * (a[6] != b[6])
        + min(a_cost[7], b_cost[7]) * (a[7] != b[7])
    )
