"""Grows one tree of a random forest on binned columns."""

import numpy as np
from numpy import uint64

from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.methods.forest.trees import LEAF, Sample, Tree, random_below, side_of

_BINS = 256
_FEW_ROWS = 160
_LARGEST_REGRESSION_LEAF = 5


@kernel
def _popcount(word: uint64) -> uint64:
    """Count the set bits. The compiler turns this standard form into one instruction."""
    word -= word >> uint64(1) & uint64(0x5555555555555555)
    word = (word & uint64(0x3333333333333333)) + (word >> uint64(2) & uint64(0x3333333333333333))
    word = word + (word >> uint64(4)) & uint64(0x0F0F0F0F0F0F0F0F)
    return word * uint64(0x0101010101010101) >> uint64(56)


@kernel
def _fill_histogram(
    codes: Ints, rows: Ints, masses: Floats, histogram: Floats, bits: Ints, seen: Ints
) -> int:
    """Sum the rows' `masses` by code, list the codes that occur in `seen`, and count them."""
    found = 0
    if len(rows) > _FEW_ROWS:
        for i in range(len(rows)):
            histogram[codes[rows[i]]] += masses[i]
        for code in range(_BINS):
            seen[uint64(found)] = code
            found += histogram[code].real > 0
        return found
    for i in range(len(rows)):
        code = codes[rows[i]]
        histogram[code] += masses[i]
        bits[uint64(code >> 6)] |= uint64(1) << uint64(code & 63)
    for word in range(4):
        left, bits[word] = bits[word], 0
        while left:
            trailing_zeros = _popcount(~left & left - uint64(1))
            seen[uint64(found)] = 64 * word + np.int64(trailing_zeros)
            left &= left - uint64(1)
            found += 1
    return found


@kernel
def _best_cut(
    histogram: Floats, seen: Ints, found: int, left: complex, weight: float
) -> tuple[float, int]:
    """Return the largest fall in variance, and how many of the `seen` codes then join `left`."""
    best, cut = -1.0, 0
    for i in range(found - 1):
        left += histogram[seen[i]]
        gain = left.imag * left.imag / (left.real * (weight - left.real))
        cut = i + 1 if gain > best else cut
        best = max(best, gain)
    return best, cut


@kernel
def _best_cut_of_classes(
    by_class: Floats, seen: Ints, found: int, missing_left: bool, sizes: Floats, left: Floats
) -> tuple[float, int]:
    """Return the same for Gini's impurity, from the weights of (codes, classes)."""
    best, cut, weight, on_left = -1.0, 0, 0.0, 0.0
    for label in range(len(sizes)):
        left[label] = by_class[seen[found], label] if missing_left else 0.0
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
def _sort_by_mean(histogram: Floats, seen: Ints, found: int) -> None:
    for i in range(1, found):
        code, own = seen[i], histogram[seen[i]]
        while i and histogram[seen[i - 1]].imag * own.real > own.imag * histogram[seen[i - 1]].real:
            seen[i] = seen[i - 1]
            i -= 1
        seen[i] = code


@kernel
def _send(goes_right: Ints, code: int, right: bool) -> None:
    word, place = uint64(code >> 6), uint64(code & 63)
    goes_right[word] = goes_right[word] & ~(uint64(1) << place) | uint64(right) << place


@kernel
def _write_split(
    goes_right: Ints, seen: Ints, cut: int, missing: int, categorical: bool, others_right: bool
) -> None:
    """Send the first `cut` codes of `seen` left, and any unseen code with the others."""
    if categorical:
        for word in range(4):
            goes_right[word] = ~uint64(0) if others_right else uint64(0)
        for i in range(len(seen)):
            _send(goes_right, np.int64(seen[i]), i >= cut)
        return
    lowest_right = (
        missing if seen[cut] == missing else (np.int64(seen[cut - 1]) + seen[cut]) // 2 + 1
    )
    for word in range(4):
        skipped = lowest_right - 64 * word
        goes_right[word] = uint64(0) if skipped > 63 else ~uint64(0) << uint64(max(skipped, 0))
    _send(goes_right, missing, others_right)


@kernel
def grow(sample: Sample, weights: Ints, rows: Ints, tries: int, state: Ints, tree: Tree) -> None:
    """Split each node until it is pure or no column tried varies in it. This reorders `rows`."""
    codes, missing, categorical, y, classes, _, _ = sample
    column, left, goes_right, prediction = tree
    # A row's mass is its weight, with its weighted deviation from the node's mean as the imaginary
    # part, so that one addition serves both. For two classes, that variance is Gini's impurity.
    masses, histogram = np.empty(len(rows), np.complex128), np.zeros(_BINS, np.complex128)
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
        own, column[node] = rows[start:stop], LEAF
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
            prediction[node] = random_below(state, 2) if mean == 0.5 else mean > 0.5
        elif classes:
            for label in range(classes):
                room[label] = 0
            for row in own:
                room[uint64(y[row])] += weights[row]
            most, first = 0.0, random_below(state, classes)  # a tie goes to a random class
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

        best, best_cut, best_found, missing_left, turn = -1.0, 0, 0, False, 0
        for tried in range(tries):
            pick = tried + random_below(state, len(codes) - tried)
            j, candidates[pick] = candidates[pick], candidates[tried]
            candidates[tried] = j
            listed = seen[turn]
            found = _fill_histogram(codes[j], own, masses, histogram, bits, listed)
            if categorical[j]:
                _sort_by_mean(histogram, listed, found)
            if present > 2:
                for i in range(len(own)):
                    by_class[codes[j, own[i]], slots[i]] += masses[i].real
            # A numeric column's missing values are tried on the right, and then on the left.
            for side in range(1 + (listed[found - 1] == missing[j] and not categorical[j])):
                if present > 2:
                    gain, cut = _best_cut_of_classes(
                        by_class, listed, found - side, side == 1, sizes[:present], room
                    )
                else:
                    joined = histogram[listed[found - 1]] if side else 0j
                    gain, cut = _best_cut(histogram, listed, found - side, joined, weight)
                if gain > best:
                    best, best_cut, best_found, missing_left = gain, cut, found, side == 1
                    column[node] = j
            for i in range(found):
                histogram[listed[i]] = 0
            if present > 2:
                for i in range(len(own)):
                    by_class[codes[j, own[i]], slots[i]] = 0
            turn ^= column[node] == j  # keep the best column's list
            if best >= unbeatable:
                break
        j = column[node]
        if j == LEAF:
            continue

        listed, split = seen[turn ^ 1, :best_found], goes_right[node]
        _write_split(split, listed, best_cut, missing[j], categorical[j], not missing_left)
        on_left = on_right = 0
        for row in own:
            code = codes[j, row]
            right = side_of(goes_right, node, code) > 0
            own[uint64(on_left)] = spare[uint64(on_right)] = row
            on_left += 1 - right
            on_right += right
        for i in range(on_right):
            own[uint64(on_left + i)] = spare[i]
        if on_left > on_right and (categorical[j] or listed[-1] != missing[j]):
            _write_split(split, listed, best_cut, missing[j], categorical[j], False)
        left[node] = nodes
        for first, last in ((start, start + on_left), (start + on_left, stop)):
            pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = nodes, first, last
            waiting += 1
            nodes += 1
