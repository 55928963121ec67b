"""How much a tree's error rises when each column is permuted."""

import numpy as np
from numpy import uint64

from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.methods.forest.trees import LEAF, Sample, Tree, random_below, side_of

_QUEUED = 2048


@kernel
def permute(sample: Sample, rows: Ints, state: Ints, tree: Tree, rises: Floats) -> None:
    """Add to `rises` the error that permuting each column among `rows` adds to the tree's.

    A row is sent down again only from a node where the permuted value turns it the other way.
    Those detours advance together, a step at a time, so that none waits for memory alone.
    """
    codes, y, classes = sample.codes, sample.y, sample.classes
    column, left, goes_right, prediction = tree
    # The rows are in random order, so a rotation of them is a random permutation.
    rotation, turned_at = np.empty(len(codes), np.int64), np.full(len(codes), -1)
    for each in range(len(codes)):
        rotation[each] = random_below(state, len(rows))
    detours = np.empty((_QUEUED + len(codes) + 1, 4), np.uint32)  # node, place, column, code
    ended, errors, queued = np.empty_like(detours), np.empty(len(rows)), 0
    for place in range(len(rows)):
        row, node = rows[place], uint64(0)
        while column[node] != LEAF:
            j = uint64(column[node])
            donor = place + rotation[j]
            code = codes[j, row]
            other = codes[j, rows[uint64(donor - len(rows) if donor >= len(rows) else donor)]]
            side = side_of(goes_right, node, code)
            turn = side_of(goes_right, node, other)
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
                side = side_of(goes_right, node, code)
                at, leaf = uint64(going), column[node] == LEAF
                detours[at, 0], detours[at, 1] = uint64(left[node]) + side, who
                detours[at, 2], detours[at, 3] = j, other
                going += 1 - leaf
                finished += leaf
            queued = going
        for i in range(finished):
            who = ended[i, 1]
            error = (prediction[ended[i, 0]] - y[rows[who]]) ** 2
            rise = (min(error, 1.0) if classes else error) - errors[who]
            rises[ended[i, 2]] += rise * sample.error_weights[rows[who]]
