"""One tree of a random forest on binned columns, and its out-of-bag permutation importance.

Indices are unsigned where speed matters, which spares numba its check for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy import uint64

from clinrank.arrays import Bools, Floats, Ints, kernel

_BINS = 256
_LEAF = -1
_FEW_ROWS = 160
_LARGEST_REGRESSION_LEAF = 5
_QUEUED = 2048


class Sample(NamedTuple):
    codes: Ints  # uint8 (columns, rows)
    gaps: Ints  # each column's code for a gap, which is its highest
    categorical: Bools
    y: Floats  # class numbers, or the outcome itself if `classes` is 0
    classes: int
    patients: Ints  # numbered from 0; they, and not rows, are drawn
    stakes: Floats  # what each row's error counts for


class Tree(NamedTuple):
    """By node. The right child follows the left one."""

    column: Ints
    left: Ints
    goes_right: Ints  # uint64 (nodes, 4): one bit for each code
    prediction: Floats

    @classmethod
    def for_rows(cls, rows: int) -> "Tree":
        column, left = np.empty((2, 2 * rows), np.int32)
        return cls(column, left, np.empty((2 * rows, 4), uint64), np.empty(2 * rows))


@kernel
def _below(state: Ints, limit: int) -> int:
    """A random whole number, from SplitMix64."""
    state[0] += uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ state[0] >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> uint64(27)) * uint64(0x94D049BB133111EB)
    return np.int64((bits >> uint64(32)) * uint64(limit) >> uint64(32))  # type: ignore[return-value]


@kernel
def _tally(codes: Ints, rows: Ints, masses: Floats, tally: Floats, bits: Ints, seen: Ints) -> int:
    """Add the rows' `masses` up by code, and list the codes that occur, in rising order."""
    found = 0
    if len(rows) > _FEW_ROWS:
        for i in range(len(rows)):
            tally[codes[rows[i]]] += masses[i]
        for code in range(_BINS):
            seen[uint64(found)] = code
            found += tally[code].real > 0
        return found
    for i in range(len(rows)):
        code = codes[rows[i]]
        tally[code] += masses[i]
        bits[uint64(code >> 6)] |= uint64(1) << uint64(code & 63)
    for word in range(4):
        left, bits[word] = bits[word], 0
        while left:
            seen[uint64(found)] = 64 * word + np.int64(trailing_zeros(left))  # type: ignore[call-arg]
            left &= left - uint64(1)
            found += 1
    return found


@kernel
def _best_cut(
    tally: Floats, seen: Ints, found: int, left: complex, weight: float
) -> tuple[float, int]:
    """The largest gain, and how many of the `seen` codes go left for it, joining `left`."""
    best, cut = -1.0, 0
    for i in range(found - 1):
        left += tally[seen[i]]
        gain = left.imag * left.imag / (left.real * (weight - left.real))
        cut = i + 1 if gain > best else cut
        best = max(best, gain)
    return best, cut


@kernel
def _best_cut_of_classes(
    by_class: Floats, seen: Ints, found: int, gaps_left: bool, sizes: Floats, left: Floats
) -> tuple[float, int]:
    """The same by Gini impurity, from the weights of (codes, classes)."""
    best, cut, weight, on_left = -1.0, 0, 0.0, 0.0
    for label in range(len(sizes)):
        left[label] = by_class[seen[found], label] if gaps_left else 0.0
        weight += sizes[label]
        on_left += left[label]
    for i in range(found - 1):
        for label in range(len(sizes)):
            left[label] += by_class[seen[i], label]
            on_left += by_class[seen[i], label]
        squares = 0.0
        for label in range(len(sizes)):
            squares += (left[label] * weight - on_left * sizes[label]) ** 2
        gain = squares / (on_left * (weight - on_left))
        cut = i + 1 if gain > best else cut
        best = max(best, gain)
    return best, cut


@kernel
def _sort_by_mean(tally: Floats, seen: Ints, found: int) -> None:
    for i in range(1, found):
        code, own = seen[i], tally[seen[i]]
        while i and tally[seen[i - 1]].imag * own.real > own.imag * tally[seen[i - 1]].real:
            seen[i] = seen[i - 1]
            i -= 1
        seen[i] = code


@kernel
def _side(goes_right: Ints, node: int, code: int) -> int:
    """1 for right."""
    return goes_right[uint64(node), uint64(code >> 6)] >> uint64(code & 63) & uint64(1)


@kernel
def _send(goes_right: Ints, code: int, right: bool) -> None:
    word, place = uint64(code >> 6), uint64(code & 63)
    goes_right[word] = goes_right[word] & ~(uint64(1) << place) | uint64(right) << place


@kernel
def _write_split(
    goes_right: Ints, seen: Ints, cut: int, gap: int, categorical: bool, others_right: bool
) -> None:
    """The first `cut` of `seen` go left. Unless in `seen`, a level or gap goes with the others."""
    if categorical:
        for word in range(4):
            goes_right[word] = ~uint64(0) if others_right else uint64(0)
        for i in range(len(seen)):
            _send(goes_right, np.int64(seen[i]), i >= cut)
        return
    lowest_right = gap if seen[cut] == gap else (np.int64(seen[cut - 1]) + seen[cut]) // 2 + 1
    for word in range(4):
        skipped = lowest_right - 64 * word
        goes_right[word] = uint64(0) if skipped > 63 else ~uint64(0) << uint64(max(skipped, 0))
    _send(goes_right, gap, others_right)


@kernel
def _grow(sample: Sample, weights: Ints, rows: Ints, tries: int, state: Ints, tree: Tree) -> None:
    """Split until a node is pure or none of the columns tried varies in it. Reorders `rows`."""
    codes, gaps, categorical, y, classes, _, _ = sample
    column, left, goes_right, prediction = tree
    # A row's mass is its weight, with its weighted deviation from the node's mean as the imaginary
    # part, so that one addition serves both. For two classes, that variance is Gini's impurity.
    masses, tally = np.empty(len(rows), np.complex128), np.zeros(_BINS, np.complex128)
    by_class, (sizes, room) = np.zeros((_BINS, classes)), (np.empty(classes), np.empty(classes))
    slots, slot_of = np.empty(len(rows), np.uint32), np.empty(classes, np.uint32)
    seen, bits = np.empty((2, _BINS + 1), np.uint8), np.zeros(4, uint64)
    candidates, spare = np.arange(len(codes)), np.empty(len(rows), np.uint32)
    pending = np.empty((len(rows) + 1, 3), np.int64)
    pending[0, 0], pending[0, 1], pending[0, 2] = 0, 0, len(rows)
    waiting = nodes = 1
    while waiting:
        waiting -= 1
        node, start, stop = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
        own, column[node] = rows[start:stop], _LEAF
        weight = total = 0.0
        present, varies = 0, False
        for row in own:
            weight += weights[row]
            total += weights[row] * y[row]
            varies |= y[row] != y[own[0]]
        mean = prediction[node] = total / weight if varies else y[own[0]]
        if not varies or (not classes and weight <= _LARGEST_REGRESSION_LEAF):
            continue
        if classes == 2:
            prediction[node] = _below(state, 2) if mean == 0.5 else mean > 0.5
        elif classes:
            for label in range(classes):
                room[label] = 0
            for row in own:
                room[uint64(y[row])] += weights[row]
            most, first = 0.0, _below(state, classes)  # a tie goes to a random class
            for turn in range(classes):
                label = first + turn - (classes if first + turn >= classes else 0)
                if room[label]:
                    slot_of[label], sizes[present] = present, room[label]
                    present += 1
                if room[label] > most:
                    most, prediction[node] = room[label], label
            mean = most / weight
        squares = 0.0
        for i in range(len(own)):
            value = y[own[i]]
            if classes > 2:
                slots[i], value = slot_of[uint64(value)], np.float64(value == prediction[node])
            masses[i] = complex(weights[own[i]], weights[own[i]] * (value - mean))
            squares += masses[i].imag * (value - mean)
        unbeatable = np.inf if present > 2 else squares / weight * (1 - 1e-9)

        best, best_cut, best_found, gaps_left, turn = -1.0, 0, 0, False, 0
        for tried in range(tries):
            pick = tried + _below(state, len(codes) - tried)
            j, candidates[pick] = candidates[pick], candidates[tried]
            candidates[tried] = j
            listed = seen[turn]
            found = _tally(codes[j], own, masses, tally, bits, listed)
            if categorical[j]:
                _sort_by_mean(tally, listed, found)
            if present > 2:
                for i in range(len(own)):
                    by_class[codes[j, own[i]], slots[i]] += masses[i].real
            # A numeric column's gaps are tried on the right, and then on the left.
            for side in range(1 + (listed[found - 1] == gaps[j] and not categorical[j])):
                if present > 2:
                    gain, cut = _best_cut_of_classes(
                        by_class, listed, found - side, side == 1, sizes[:present], room
                    )
                else:
                    joined = tally[listed[found - 1]] if side else 0j
                    gain, cut = _best_cut(tally, listed, found - side, joined, weight)
                if gain > best:
                    best, best_cut, best_found, gaps_left = gain, cut, found, side == 1
                    column[node] = j
            for i in range(found):
                tally[listed[i]] = 0
            if present > 2:
                for i in range(len(own)):
                    by_class[codes[j, own[i]], slots[i]] = 0
            turn ^= column[node] == j  # keep the best column's list
            if best >= unbeatable:
                break
        j = column[node]
        if j == _LEAF:
            continue

        listed, split = seen[turn ^ 1, :best_found], goes_right[node]
        _write_split(split, listed, best_cut, gaps[j], categorical[j], not gaps_left)
        on_left = on_right = 0
        for row in own:
            code = codes[j, row]
            right = _side(goes_right, node, code) > 0
            own[uint64(on_left)] = spare[uint64(on_right)] = row
            on_left += 1 - right
            on_right += right
        for i in range(on_right):
            own[uint64(on_left + i)] = spare[i]
        if on_left > on_right and (categorical[j] or listed[-1] != gaps[j]):
            _write_split(split, listed, best_cut, gaps[j], categorical[j], False)
        left[node] = nodes
        for first, last in ((start, start + on_left), (start + on_left, stop)):
            pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = nodes, first, last
            waiting += 1
            nodes += 1


@kernel
def _permute(sample: Sample, rows: Ints, state: Ints, tree: Tree, rises: Floats) -> None:
    """Add to `rises` the error that permuting each column among `rows` adds to the tree's.

    A row is sent down again only from a node where the permuted value turns it the other way.
    Those detours advance together, a step at a time, so that none waits for memory alone.
    """
    codes, y, classes = sample.codes, sample.y, sample.classes
    column, left, goes_right, prediction = tree
    # The rows are in random order, so a rotation of them is a random permutation.
    rotation, turned_at = np.empty(len(codes), np.int64), np.full(len(codes), -1)
    for each in range(len(codes)):
        rotation[each] = _below(state, len(rows))
    detours = np.empty((_QUEUED + len(codes) + 1, 4), np.uint32)  # node, place, column, code
    ended, errors, queued = np.empty_like(detours), np.empty(len(rows)), 0
    for place in range(len(rows)):
        row, node = rows[place], uint64(0)
        while column[node] != _LEAF:
            j = uint64(column[node])
            donor = place + rotation[j]
            code = codes[j, row]
            other = codes[j, rows[uint64(donor - len(rows) if donor >= len(rows) else donor)]]
            side = _side(goes_right, node, code)
            turn = _side(goes_right, node, other)
            at = uint64(queued)
            detours[at, 0], detours[at, 1] = uint64(left[node]) + turn, place
            detours[at, 2], detours[at, 3] = j, other
            turns = (turn != side) & (turned_at[j] != place)
            turned_at[j] = max(turned_at[j], (place + 1) * turns - 1)
            queued += turns
            node = uint64(left[node]) + side
        error = (prediction[node] - y[row]) ** 2
        errors[place] = min(error, 1.0) if classes else error
        if queued < _QUEUED and place < len(rows) - 1:
            continue
        finished = 0
        while queued:
            going = 0
            for i in range(queued):
                node, who, j, other = (
                    uint64(detours[i, 0]),
                    detours[i, 1],
                    detours[i, 2],
                    detours[i, 3],
                )
                asked, at = uint64(max(column[node], 0)), uint64(finished)
                ended[at, 0], ended[at, 1], ended[at, 2] = node, who, j
                code = codes[asked, rows[who]]
                code = np.uint8(other) if asked == j else code
                side = _side(goes_right, node, code)
                at, leaf = uint64(going), column[node] == _LEAF
                detours[at, 0], detours[at, 1] = uint64(left[node]) + side, who
                detours[at, 2], detours[at, 3] = j, other
                going += 1 - leaf
                finished += leaf
            queued = going
        for i in range(finished):
            who = ended[i, 1]
            error = (prediction[ended[i, 0]] - y[rows[who]]) ** 2
            rise = (min(error, 1.0) if classes else error) - errors[who]
            rises[ended[i, 2]] += rise * sample.stakes[rows[who]]


@kernel
def add_trees(sample: Sample, tries: int, seeds: Ints, tree: Tree, sums: Floats) -> int:
    """Grow a tree for each uint64 seed, and add its importances and their squares to `sums`.

    Gives the number of trees that had rows out of bag.
    """
    patients, size = sample.patients, len(sample.y)
    weights, rises, counted = np.empty(size, np.uint32), np.empty(len(sample.codes)), 0
    inside, outside = np.empty(size, np.uint32), np.empty(size, np.uint32)
    for number in range(len(seeds)):
        state, draws = seeds[number : number + 1], np.zeros(patients.max() + 1, np.uint32)
        for _ in range(len(draws)):
            draws[uint64(_below(state, len(draws)))] += 1
        drawn = 0
        for row in range(size):
            weights[row] = draws[uint64(patients[row])]
            inside[uint64(drawn)] = outside[uint64(row - drawn)] = row
            drawn += weights[row] > 0
        if drawn == size:
            continue
        _grow(sample, weights, inside[:drawn], tries, state, tree)
        rises[:] = 0
        _permute(sample, outside[: size - drawn], state, tree, rises)
        for j in range(len(rises)):
            sums[0, j] += rises[j] / (size - drawn)
            sums[1, j] += (rises[j] / (size - drawn)) ** 2
        counted += 1
    return counted
