"""Hall's correlation-based feature selection, with Weka's greedy ranking."""

import numpy as np

from clinrank.core.arrays import Floats, Ints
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
from clinrank.methods.summaries import as_classes
from clinrank.stats.blocks import over_columns
from clinrank.stats.contingency import cross_counts, entropies

_ROUNDING = 1e-12
_WEKAS_ZERO = 1e-6


class CfsOptions(GreedyOptions):
    zero_is_redundant: bool = False
    """As Weka does, count two columns with no relation at all as fully redundant."""


def _share_missing(counts: Floats) -> Floats:
    """Spread each table's last row and column over its others, in proportion to what is known."""

    def shares(known: Floats) -> Floats:
        return known / np.maximum(known.sum(axis=(1, 2), keepdims=True), 1)

    both = counts[:, :-1, :-1]
    return (
        both
        + counts[:, -1:, -1:] * shares(both)
        + counts[:, -1:, :-1] * shares(counts[:, :-1].sum(axis=2, keepdims=True))
        + counts[:, :-1, -1:] * shares(counts[:, :, :-1].sum(axis=1, keepdims=True))
    )


def _redundancies(codes: Ints, sizes: Ints, columns: Ints, others: Ints) -> Floats:
    """Return each pair's symmetrical uncertainty. A column with one bin is redundant to all."""
    found = np.ones(len(columns))
    varying = np.flatnonzero((sizes[columns] > 1) & (sizes[others] > 1))
    size = int(sizes[[*columns[varying], *others[varying]]].max(initial=0))

    def with_missing_last(chosen: Ints) -> Ints:
        return np.maximum(
            codes[chosen], (codes[chosen] == sizes[chosen, None].astype(np.uint8)) * np.uint8(size)
        )

    def relate(part: slice) -> None:
        first, second = (with_missing_last(side[varying[part]]) for side in (columns, others))
        one, other, mutual = entropies(
            _share_missing(cross_counts(first, second, size + 1, size + 1))
        )
        constant = np.minimum(one, other) <= _ROUNDING
        found[varying[part]] = np.where(
            constant, 1, 2 * mutual / np.where(constant, 1, one + other)
        )

    over_columns(relate, len(varying), codes.shape[1] + size**2, cost=5)
    return found


def _cost(table: Table, outcome: Outcome, options: CfsOptions) -> float:
    return 15 * table.rows * table.width + pair_operations(table, options.depth(table))


@ranker(name="cfs", targets=CLASSES_OR_CONTINUOUS, cost=_cost, gaps="modelled", follows_weka=True)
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
        found[:] = _redundancies(*coded, columns, others)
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
