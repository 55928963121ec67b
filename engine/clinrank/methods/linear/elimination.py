"""Gram-Schmidt elimination by groups of terms, the step of forward and backward selection."""

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints, summing_kernel


@summing_kernel
def _factor(gram: Floats, floor: float, lower: Floats) -> None:
    """Write Cholesky's factor, with zeros for each term that the earlier ones explain."""
    for i in range(len(gram)):
        for j in range(i + 1):
            left = gram[i, j]
            for k in range(j):
                left -= lower[i, k] * lower[j, k]
            if j < i:
                lower[i, j] = left / lower[j, j] if lower[j, j] > 0 else 0.0
            else:
                lower[i, i] = np.sqrt(left) if left > floor else 0.0


@summing_kernel
def _appraise(
    blocks: Floats, cross: Floats, starts: Ints, floor: float, gains: Floats, ranks: Ints
) -> None:
    largest = 1
    for group in range(len(gains)):
        largest = max(largest, starts[group + 1] - starts[group])
    lower, solved, offset = np.empty((largest, largest)), np.empty(largest), 0
    for group in range(len(gains)):
        first, size = starts[group], starts[group + 1] - starts[group]
        if size == 1:
            lower[0, 0] = np.sqrt(blocks[offset]) if blocks[offset] > floor else 0.0
        else:
            _factor(blocks[offset : offset + size * size].reshape(size, size), floor, lower)
        offset += size * size
        for response in range(cross.shape[1]):
            for i in range(size):
                left = cross[first + i, response]
                for k in range(i):
                    left -= lower[i, k] * solved[k]
                solved[i] = left / lower[i, i] if lower[i, i] > 0 else 0.0
                gains[group] += solved[i] ** 2
        for i in range(size):
            ranks[group] += lower[i, i] > 0


def independent_terms(gram: Floats, floor: float) -> Bools:
    """Find the terms of which the earlier ones leave a sum of squares above `floor`."""
    lower = np.empty_like(gram)
    _factor(gram, floor, lower)
    return lower.diagonal() > 0


class Elimination:
    """What each group of `vectors` explains of `targets`, beyond the groups eliminated so far.

    Group g is the rows from `starts[g]` to `starts[g + 1]`. A vector whose remaining squared
    length is at most `floor` counts for nothing.
    """

    def __init__(self, vectors: Floats, targets: Floats, starts: Ints, floor: float) -> None:
        self._vectors, self._targets, self._starts, self._floor = vectors, targets, starts, floor
        self._basis = np.empty((min(vectors.shape), vectors.shape[1]))
        self.rank = 0
        # Of the Gram matrix only the blocks within groups are kept, flat, with their indices.
        sizes = np.diff(starts)
        group = np.repeat(np.arange(len(sizes)), sizes**2)
        within = np.arange(len(group)) - (np.cumsum(sizes**2) - sizes**2)[group]
        self._left, self._right = np.divmod(within, sizes[group]) + starts[group]
        self._blocks = np.einsum("ij,ij->i", vectors, vectors)[self._left]
        for g in np.flatnonzero(sizes > 1):
            own = vectors[starts[g] : starts[g + 1]]
            offset = np.searchsorted(group, g)
            self._blocks[offset : offset + len(own) ** 2] = (own @ own.T).ravel()
        self._cross = vectors @ targets.T

    def appraise(self) -> tuple[Floats, Ints]:
        """Return the sum of squares that each group would explain, and with how many terms."""
        groups = len(self._starts) - 1
        gains, ranks = np.zeros(groups), np.zeros(groups, np.int64)
        _appraise(self._blocks, self._cross, self._starts, self._floor, gains, ranks)
        return gains, ranks

    def eliminate(self, terms: slice) -> float:
        """Project these vectors out of the others, and return the sum of squares they explain."""
        before = self.rank
        for vector in self._vectors[terms]:
            basis = self._basis[: self.rank]
            for _ in range(2):  # the second pass removes the rounding error of the first
                vector = vector - (basis @ vector) @ basis
            if vector @ vector > self._floor and self.rank < len(self._basis):
                self._basis[self.rank] = vector / np.sqrt(vector @ vector)
                self.rank += 1
        found = self._basis[before : self.rank]
        along, explained = found @ self._vectors.T, found @ self._targets.T
        self._cross -= along.T.dot(explained)
        for products in along:
            self._blocks -= products[self._left] * products[self._right]
        return float(np.vdot(explained, explained))
