"""The rows and trees of a random forest, as its kernels see them.

Indices are unsigned where speed matters, which spares numba its check for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from clinrank.core.arrays import Bools, Floats, Ints, kernel

LEAF = -1


class Sample(NamedTuple):
    codes: Ints  # uint8 (columns, rows)
    missing: Ints  # each column's code for a missing value, which is its highest
    categorical: Bools
    y: Floats  # class numbers, or the outcome itself if `classes` is 0
    classes: int
    patients: Ints  # numbered from 0; they, and not rows, are drawn
    error_weights: Floats  # what each row's error counts for


class Tree(NamedTuple):
    """A tree as arrays by node. A node's right child follows its left one."""

    column: Ints
    left: Ints
    goes_right: Ints  # uint64 (nodes, 4): one bit for each code
    prediction: Floats

    @classmethod
    def for_rows(cls, rows: int) -> "Tree":
        column, left = np.empty((2, 2 * rows), np.int32)
        return cls(column, left, np.empty((2 * rows, 4), uint64), np.empty(2 * rows))


@kernel
def random_below(state: Ints, limit: int) -> int:
    """Return a random whole number below `limit`, from the SplitMix64 generator."""
    state[0] += uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ state[0] >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> uint64(27)) * uint64(0x94D049BB133111EB)
    return np.int64((bits >> uint64(32)) * uint64(limit) >> uint64(32))  # type: ignore[return-value]


@kernel
def side_of(goes_right: Ints, node: int, code: int) -> int:
    """Return 1 if this code goes right at this node, and 0 if it goes left."""
    return goes_right[uint64(node), uint64(code >> 6)] >> uint64(code & 63) & uint64(1)
