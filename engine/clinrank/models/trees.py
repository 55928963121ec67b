"""Fully grown Gini trees that predict exactly as scikit-learn's do with the same seed.

They draw the same random numbers and round in the same way. They are several times faster because
no node sorts: columns are ranked once, and a node reads its rows' ranks back from a bitmap. Test
rows go down a tree as it grows, so no tree is stored.

Equal predictions require that a node tries the same terms in the same order as scikit-learn's
splitter does (BSD 3-Clause licence, the scikit-learn developers).
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numba.cpython.unsafe import numbers
from numpy.typing import NDArray

from clinrank.core.arrays import Floats, Ints, kernel

Singles = NDArray[np.float32]
trailing_zeros: Any = numbers.trailing_zeros

_LARGEST_DRAW = 2**31 - 1
# Values this close are not split.
_SAME = np.float32(1e-7)
_CONSTANT = np.nan


class _Rows(NamedTuple):
    """Columns as (terms, rows)."""

    values: Singles
    rank: Ints
    by_rank: Ints
    y: Ints
    test: Singles


@dataclass
class Trees:
    count: int = 1
    bootstrap: bool = False
    # Try the root of the terms at each node, not all of them.
    sampled: bool = False
    # Try one random cut of a term, not its best.
    random_cuts: bool = False
    random_state: int = 0

    def fit(self, train: Floats, y: Ints) -> Self:
        self._values, self._y = np.ascontiguousarray(train.T, np.float32), y.astype(np.uint32)
        return self

    def predict_proba(self, test: Floats) -> Floats:
        terms, size = self._values.shape
        by_rank = np.argsort(self._values, axis=1).astype(np.uint32)
        rank = np.empty_like(by_rank)
        np.put_along_axis(rank, by_rank, np.arange(size, dtype=np.uint32), axis=1)
        rows = _Rows(self._values, rank, by_rank, self._y, np.ascontiguousarray(test.T, np.float32))
        tries = math.isqrt(terms) if self.sampled else terms
        votes = np.zeros((len(test), self._y.max() + 1))
        rng = np.random.RandomState(self.random_state)
        seeds = rng.randint(_LARGEST_DRAW, size=self.count) if self.count > 1 else None
        weights = np.ones(size, np.int64)
        for seed in [self.random_state] if seeds is None else seeds:
            if self.bootstrap:
                rng.seed(seed)
                weights = np.bincount(rng.randint(0, size, size), minlength=size)
            rng.seed(seed)
            _grow(rows, weights, tries, self.random_cuts, rng.randint(0, _LARGEST_DRAW), votes)
        return votes / self.count


@kernel
def _next_state(state: int) -> int:
    """Marsaglia's 32-bit xorshift. A draw is its lower 31 bits."""
    state = state if state else 1
    state ^= (state << 13) & 0xFFFFFFFF
    state ^= state >> 17
    return state ^ ((state << 5) & 0xFFFFFFFF)


@kernel
def _purity(left: int, left_squares: int, right: int, right_squares: int) -> float:
    """Minus the two sides' weighted Gini impurity, from their weights and squared class weights."""
    impurity_left = 1.0 - left_squares / (left * left)
    return -right * (1.0 - right_squares / (right * right)) - left * impurity_left


@kernel
def _in_order(rank: Ints, rows: Ints, bits: Ints, words: Ints, ranks: Ints) -> None:
    """The ranks of `rows`, rising. `words` marks the `bits` in use; both are left empty."""
    one = np.uint64(1)
    for row in rows:
        place = np.uint64(rank[row])
        word = place >> np.uint64(6)
        bits[word] |= one << (place & np.uint64(63))
        words[word >> np.uint64(6)] |= one << (word & np.uint64(63))
    found = np.uint64(0)
    for block in range(len(words)):
        used, words[block] = words[block], 0
        while used:
            word = np.uint64(64 * block) + trailing_zeros(used)
            used &= used - one
            marks, bits[word] = bits[word], 0
            while marks:
                ranks[found] = (word << np.uint64(6)) + trailing_zeros(marks)
                marks &= marks - one
                found += one


@kernel
def _best_cut(
    column: Singles, by_rank: Ints, ranks: Ints, y: Ints, weights: Ints, sides: Ints, best: float
) -> tuple[float, float]:
    """The first cut purer than `best`, and its purity. `sides` holds each class's weight."""
    previous = column[by_rank[ranks[0]]]
    if column[by_rank[ranks[-1]]] <= previous + _SAME:
        return _CONSTANT, best
    left = left_squares = right = right_squares = 0
    for label in range(sides.shape[1]):
        sides[1, label] = 0
        right += sides[0, label]
        right_squares += sides[0, label] ** 2
    total, cut = right, 0.0
    for place in ranks:
        row = by_rank[place]
        value = column[row]
        # Most cuts fall so far short that this can be seen without dividing.
        near = left_squares * float(right) + right_squares * float(left)
        if near >= (best + total * (1 - 1e-9)) * left * right and value > previous + _SAME:
            purity = _purity(left, left_squares, right, right_squares)
            if purity > best:
                best, cut = purity, np.float64(previous) / 2 + np.float64(value) / 2
        label, weight, previous = y[row], weights[row], value
        moved = sides[1, label]
        left_squares += weight * (2 * moved + weight)
        right_squares -= weight * (2 * (sides[0, label] - moved) - weight)
        sides[1, label] = moved + weight
        left, right = left + weight, right - weight
    return cut, best


@kernel
def _random_cut(
    column: Singles, rows: Ints, y: Ints, sides: Ints, draw: int
) -> tuple[float, float]:
    low = high = column[rows[0]]
    for row in rows:
        low, high = min(low, column[row]), max(high, column[row])
    if high <= low + _SAME:
        return _CONSTANT, 0.0
    cut = (np.float64(high) - np.float64(low)) * draw / _LARGEST_DRAW + low
    cut = low if cut == high else cut
    sides[1] = 0
    for row in rows:
        sides[1, y[row]] += column[row] <= cut
    left = left_squares = right_squares = 0
    for label in range(sides.shape[1]):
        left += sides[1, label]
        left_squares += sides[1, label] ** 2
        right_squares += (sides[0, label] - sides[1, label]) ** 2
    return cut, _purity(left, left_squares, len(rows) - left, right_squares)


@kernel
def _partition(column: Singles, cut: float, rows: Ints) -> int:
    """Move the rows at or below the cut to the front, and count them."""
    below = 0
    for index in range(len(rows)):
        row = rows[index]
        rows[index], rows[below] = rows[below], row
        below += column[row] <= cut
    return below


@kernel
def _grow(
    data: _Rows, weights: Ints, tries: int, random_cuts: bool, state: int, votes: Floats
) -> None:
    """Grow one tree, left side first, and add its leaves' class shares to the test rows' votes."""
    values, rank, by_rank, y, test = data
    trained = np.flatnonzero(weights).astype(np.uint32)
    tested = np.arange(len(votes)).astype(np.uint32)
    bits, words = np.zeros(len(y) // 64 + 1, np.uint64), np.zeros(len(y) // 4096 + 1, np.uint64)
    ranks = np.empty(len(y), np.uint32)
    sides = np.empty((2, votes.shape[1]), np.int64)  # the node's class weights, and its left's
    terms = np.arange(len(values))
    pending = [(0, len(trained), 0, len(tested), 0)]
    while pending:
        start, stop, test_start, test_stop, flat = pending.pop()
        rows, node_ranks = trained[start:stop], ranks[: stop - start]
        sides[0] = 0
        total = 0
        for row in rows:
            sides[0, y[row]] += weights[row]
            total += weights[row]
        mixed = sides[0, y[rows[0]]] < total
        best_term, best_cut, best = -1, 0.0, -2.0 * total
        # The first `flat` terms are constant here. The node draws without replacement from the
        # rest, and from a blank for each that its ancestors found so. A blank uses up a try.
        blanks, end, tries_left = flat, len(terms), tries
        while mixed and flat < end and (tries_left > 0 or best_term < 0):
            tries_left -= 1
            state = _next_state(state)
            place = flat - blanks + (state & _LARGEST_DRAW) % (blanks + end - flat)
            if place < flat:
                blanks -= 1
                continue
            term = terms[place]
            if random_cuts:
                draw = _next_state(state) & _LARGEST_DRAW
                cut, purity = _random_cut(values[term], rows, y, sides, draw)
            else:
                _in_order(rank[term], rows, bits, words, node_ranks)
                column, order = values[term], by_rank[term]
                cut, purity = _best_cut(column, order, node_ranks, y, weights, sides, best)
            if np.isnan(cut):
                retired, flat = flat, flat + 1
            else:
                retired = end = end - 1
                state = _next_state(state) if random_cuts else state
                if purity > best:
                    best_term, best_cut, best = term, cut, purity
            terms[place], terms[retired] = terms[retired], term
        if best_term < 0:
            for row in tested[test_start:test_stop]:
                for label in range(votes.shape[1]):
                    votes[row, label] += sides[0, label] / total
            continue
        middle = start + _partition(values[best_term], best_cut, rows)
        test_rows = tested[test_start:test_stop]
        test_middle = test_start + _partition(test[best_term], best_cut, test_rows)
        pending.append((middle, stop, test_middle, test_stop, flat))
        pending.append((start, middle, test_start, test_middle, flat))
