"""Mutual information of a number and a class.

From Ross, "Mutual Information between Discrete and Continuous Data Sets". Where distances tie, it
takes the exact mean over every way to break the tie, where others add random jitter.
"""

import numpy as np

from clinrank.core.arrays import Floats, Ints, kernel

# Distances that differ by less than this share of the values are equal but for rounding.
ROUNDING = 1e-15


@kernel
def _mean_digamma(before: int, needed: int, own: int, tied: int, digamma: Floats) -> float:
    """Return the mean digamma of a neighbour's place, over all orders of `tied` rows.

    The neighbour is the `needed`th of `own` among them, and `before` rows lie nearer.
    """
    chance = 1.0
    for i in range(needed):
        chance *= (own - i) / (tied - i)
    mean = covered = 0.0
    for place in range(needed, tied - own + needed + 1):
        mean += chance * digamma[before + place]
        covered += chance
        if covered > 1 - 1e-14:
            break
        chance *= place / (place - needed + 1) * (tied - place - own + needed) / (tied - place)
    return mean


@kernel
def _class_sum(
    ordered: Floats, labels: Ints, label: int, members: Floats, k: int, digamma: Floats
) -> float:
    """Sum digamma(k) - digamma(rows no farther than the kth neighbour) over one class.

    `members` holds the class's values in order, between `k` infinities on either side.
    """
    total, low, high, i = 0.0, 0, 0, k
    while i < len(members) - k:
        x, reach, copies = members[i], np.inf, 1
        for first in range(i - k, i + 1):
            reach = min(
                reach, max(x - members[np.uint32(first)], members[np.uint32(first + k)] - x)
            )
        while members[np.uint32(i + copies)] == x:
            copies += 1
        slack = ROUNDING * (abs(x) + reach)
        outer, inner = reach + slack, reach - slack
        while x - ordered[np.uint32(low)] > outer:
            low += 1
        while high < len(ordered) and ordered[np.uint32(high)] - x <= outer:
            high += 1
        # The rows at exactly that distance lie at the two ends.
        left = low + (x - ordered[np.uint32(low)] >= inner)
        right = high - (ordered[np.uint32(high - 1)] - x >= inner)
        if inner <= 0:
            own = 0
            for other in labels[low:high]:
                own += other == label
            term = digamma[own] - digamma[high - low]
        elif (
            right - left == high - low - 1
            and max(x - ordered[left], ordered[right - 1] - x) < inner
        ):
            term = digamma[k] - digamma[right - left]
        else:
            left, right, own, needed = low, high, 0, k + 1
            while x - ordered[left] >= inner:
                own, left = own + (labels[left] == label), left + 1
            while ordered[right - 1] - x >= inner:
                own, right = own + (labels[right - 1] == label), right - 1
            for near in members[i - k : i + k + 1]:
                needed -= abs(near - x) < inner
            tied = high - low - (right - left)
            term = digamma[k] - _mean_digamma(right - left - 1, needed, own, tied, digamma)
        total += copies * term
        i += copies
    return total


@kernel
def ross(
    ordered: Floats, labels: Ints, classes: int, k: int, digamma: Floats, room: Floats
) -> float:
    """Return the information in nats of rising values and uint32 labels, and overwrite both.

    `room` is working space, with a place for each value and 2 `k` for each class.
    """
    sizes = np.zeros(classes, np.int64)
    for label in labels:
        sizes[label] += 1
    ends, end = np.empty(classes, np.int64), 0
    for label in range(classes):
        room[end : end + k] = -np.inf
        ends[label] = end + k
        end += sizes[label] + 2 * k
        room[end - k : end] = np.inf
    rows = 0
    for i in range(len(labels)):
        label = labels[i]
        room[ends[label]] = ordered[rows] = ordered[i]
        labels[rows] = label
        ends[label] += 1
        rows += sizes[label] > 1  # a row alone in its class has no neighbour, and is left out
    if rows == 0:
        return 0.0
    total = 0.0
    for label in range(classes):
        if sizes[label] > 1:
            near = min(k, sizes[label] - 1)
            members = room[ends[label] - sizes[label] - near : ends[label] + near]
            total += _class_sum(ordered[:rows], labels[:rows], label, members, near, digamma)
            total -= sizes[label] * digamma[sizes[label]]
    return digamma[rows] + total / rows
