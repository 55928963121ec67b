"""Hall's correlation-based feature selection, with Weka's greedy ranking."""

import numpy as np

from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome
from clinrank.core.table import Table
from clinrank.methods.information.greedy import (
    GreedyOptions,
    Search,
    in_picked_order,
    pair_operations,
)
from clinrank.methods.information.mdl import mdl_codes
from clinrank.methods.registry import RANKERS, ranker
from clinrank.methods.scores import Scores
from clinrank.stats.entropy import as_classes

_ROUNDING = 1e-12
_WEKAS_ZERO = 1e-6


class CfsOptions(GreedyOptions):
    zero_is_redundant: bool = False
    """As Weka does, count two columns with no relation at all as fully redundant."""


@kernel
def _share_gaps(counts: Floats, margins: Floats) -> None:
    """Spread the last row and column over the others, in proportion to what is known."""
    height, width = counts.shape[0] - 1, counts.shape[1] - 1
    by_row, by_column = margins[0], margins[1]
    by_row[:height], by_column[:width] = 0.0, 0.0
    both = row_known = column_known = 0.0
    for a in range(height + 1):
        for b in range(width + 1):
            by_row[a] += counts[a, b]
            by_column[b] += counts[a, b]
            row_known += counts[a, b] if a < height else 0.0
            column_known += counts[a, b] if b < width else 0.0
            both += counts[a, b] if a < height and b < width else 0.0
    for a in range(height):
        for b in range(width):
            counts[a, b] += (
                counts[a, b] * counts[height, width] / max(both, 1.0)
                + counts[height, b] * by_row[a] / max(row_known, 1.0)
                + counts[a, width] * by_column[b] / max(column_known, 1.0)
            )


@kernel
def _uncertainty(counts: Floats, margins: Floats) -> float:
    """Without the last row and column. A column with one bin is redundant beside any other."""
    height, width = counts.shape[0] - 1, counts.shape[1] - 1
    margins[0, :height], margins[1, :width] = 0.0, 0.0
    total = joint = 0.0
    for a in range(height):
        for b in range(width):
            if counts[a, b] > 0:
                margins[0, a] += counts[a, b]
                margins[1, b] += counts[a, b]
                total += counts[a, b]
                joint -= counts[a, b] * np.log(counts[a, b])
    separate = 0.0
    for side in range(2):
        entropy = 0.0
        for count in margins[side, : width if side else height]:
            entropy -= count * np.log(count / total) if count > 0 else 0.0
        if entropy <= _ROUNDING * total:
            return 1.0
        separate += entropy
    return max(2 * (1 - (joint + total * np.log(total)) / separate), 0.0)


@kernel
def _redundancies(codes: Ints, sizes: Ints, columns: Ints, others: Ints, found: Floats) -> None:
    room, margins = np.empty(256 * 256), np.zeros((2, 256))
    tally = np.empty(256 * 256, np.int32)
    for pair in range(len(columns)):
        first, second = codes[columns[pair]], codes[others[pair]]
        height, width = sizes[columns[pair]] + 1, sizes[others[pair]] + 1
        if height == 2 or width == 2:
            found[pair] = 1.0
            continue
        tally[: height * width] = 0
        for i in range(len(first)):
            tally[np.uint32(first[i] * width + second[i])] += 1
        for cell in range(height * width):
            room[cell] = tally[cell]
        counts = room[: height * width].reshape(height, width)
        _share_gaps(counts, margins)
        found[pair] = _uncertainty(counts, margins)


def _cost(table: Table, outcome: Outcome, options: CfsOptions) -> float:
    return 15 * table.values.size + pair_operations(table, options.depth(table))


@ranker(name="cfs", targets=CLASSES_OR_CONTINUOUS, cost=_cost, gaps="modelled")
def cfs(table: Table, outcome: Outcome, options: CfsOptions, wanted: int) -> Scores:
    """Builds a set of columns that are related to the outcome but not to each other.

    A column's value is the set's merit once it has joined. The subset ends where that first falls.
    """
    relevance = RANKERS["symmetrical_uncertainty"].score(table, outcome).value
    coded = mdl_codes(table, as_classes(table, outcome))

    def merit(redundancy: Floats, picked: Ints) -> Floats:
        pairs = redundancy[picked].sum() + redundancy
        return (relevance[picked].sum() + relevance) / np.sqrt(len(picked) + 1 + 2 * pairs)

    def relate(columns: Ints, others: Ints, found: Floats) -> None:
        _redundancies(*coded, columns, others, found)
        if options.zero_is_redundant:
            found[found < _WEKAS_ZERO] = 1

    search = Search(table.rows, relevance, relate, merit)
    depth, subset = options.depth(table, wanted), np.zeros(table.width, np.bool_)
    picks, best, rising = [], 0.0, True
    for pick, score in search.picks(depth):
        picks.append((pick, score))
        subset[pick] = rising = rising and score > best + _ROUNDING
        best = score
        if len(picks) >= depth and not rising:
            break
    return in_picked_order(picks, relevance, relevance, subset)
