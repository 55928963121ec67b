"""Forward selection by a criterion of each column's relations with those already picked."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import PositiveInt

from clinrank.core import progress, threads
from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.schema import Spec
from clinrank.core.table import Table
from clinrank.methods.scores import Scores, order_of_tiers, ranks_of, tiers_of

# Beside its rows, a pair of columns costs about as much as this many more.
_PAIR_OVERHEAD = 100
_STEP_OVERHEAD = 30_000
_CHEAP_SEARCH = 3e7
_USUAL_STEPS = 50
# Fewer cells than this are not worth a round of their own.
_CELLS_IN_A_ROUND = 50_000
_TIE = 1e-12
_UNREACHED = "Not picked by the search, so placed after it, by its own relation to the outcome."


class GreedyOptions(Spec):
    steps: PositiveInt | None = None
    """How many columns to pick at least. By default, all of a small table's; else as many as the
    cut-off counts, or 50."""

    def depth(self, table: Table, wanted: int = 0) -> int:
        if self.steps is None and pair_operations(table, table.width) <= _CHEAP_SEARCH:
            return table.width
        return min(max(self.steps or 0, wanted) or _USUAL_STEPS, table.width)


def pair_operations(table: Table, depth: int) -> float:
    """Return the cost of a search that skips no pair."""
    return depth * (_STEP_OVERHEAD + (table.width - depth / 2) * (table.rows + _PAIR_OVERHEAD) / 2)


@dataclass(frozen=True)
class Search:
    """A search that picks the most relevant column, and then repeatedly the best by `criterion`."""

    # How many rows a relation reads.
    rows: int
    # NaN for a column that is never picked.
    relevance: Floats
    # Fills its third argument with the relation of each column to the pick paired with it.
    relate: Callable[[Ints, Ints, Floats], Any]
    # Every column's score, from its combined relations and the picks so far.
    criterion: Callable[[Floats, Ints], Floats]
    combine: np.ufunc = np.add
    # Whether one more relation can only lower a score. Then an old score is an upper bound, and a
    # column is brought up to date only when that bound could win.
    lazy: bool = True
    # The relations of all pairs, as (pick, column), where that is the quicker way to have them.
    every_pair: Floats | None = None

    def picks(self, depth: int) -> Iterator[tuple[int, float]]:
        """Yield each pick and its score. `depth` is only for reporting progress."""
        width = len(self.relevance)
        combined = np.full(width, np.inf if self.combine is np.minimum else 0.0)
        seen, picked = np.zeros(width, np.int64), np.empty(width, np.int64)
        open_, known = ~np.isnan(self.relevance), self.every_pair
        for step in range(np.count_nonzero(open_)):
            if not step:
                scores = np.where(open_, self.relevance, -np.inf)
            elif known is None:
                scores = self._contest(open_, combined, seen, picked[:step])
            else:
                self.combine(combined, known[picked[step - 1]], out=combined, where=open_)
                scores = np.where(open_, self.criterion(combined, picked[:step]), -np.inf)
            picked[step] = pick = (scores >= _lowest_tie(float(scores.max()))).argmax()
            open_[pick] = False
            progress.advance((step + 1) / depth)
            yield int(pick), float(scores[pick])

    def _contest(self, open_: Bools, combined: Floats, seen: Ints, picked: Ints) -> Floats:
        """Return scores that are exact for every column that could win, and -inf for the rest."""
        scores, stale = np.full(len(open_), -np.inf), np.flatnonzero(open_)
        bounds = self.criterion(combined, picked)
        batch = max(2, _CELLS_IN_A_ROUND // self.rows) if self.lazy else len(stale)
        while len(stale):
            if len(stale) > batch:
                stale = stale[np.argpartition(-bounds[stale], batch)]
            chosen, stale = stale[:batch], stale[batch:]
            self._catch_up(chosen, combined, seen, picked)
            scores[chosen] = self.criterion(combined, picked)[chosen]
            stale = stale[bounds[stale] >= _lowest_tie(scores.max())]
            batch *= 2
        return scores

    def _catch_up(self, chosen: Ints, combined: Floats, seen: Ints, picked: Ints) -> None:
        """Add to the chosen columns their relations with the picks that they have not seen."""
        behind = len(picked) - seen[chosen]
        ends = np.cumsum(behind)
        columns = np.repeat(chosen, behind)
        others = picked[np.arange(ends[-1]) - np.repeat(ends - len(picked), behind)]
        related = np.empty(len(columns))
        threads.blocks(
            lambda a, b: self.relate(columns[a:b], others[a:b], related[a:b]),
            len(columns),
            work=len(columns) * (self.rows + _PAIR_OVERHEAD) / 2,
        )
        news = self.combine.reduceat(related, ends - behind)
        combined[chosen], seen[chosen] = self.combine(combined[chosen], news), len(picked)


def _lowest_tie(best: float) -> float:
    return best * (1 - _TIE if best > 0 else 1 + _TIE) - _TIE


def in_picked_order(
    picks: list[tuple[int, float]],
    relevance: Floats,
    worth: Floats | None = None,
    subset: Bools | None = None,
) -> Scores:
    """Return scores that order the picks first, and then the other columns by relevance.

    A pick's strength is the highest `worth` (by default, the score) of it or any later pick. It
    never rises along the order, so a threshold takes the head of the order.
    """
    picked = np.array([pick for pick, _ in picks], np.int64)
    value, strength = np.full((2, len(relevance)), np.nan)
    value[picked] = [score for _, score in picks]
    backwards = picked[::-1]
    strength[backwards] = np.maximum.accumulate((value if worth is None else worth)[backwards])
    rest = np.flatnonzero(np.isnan(value))
    rest = rest[order_of_tiers(tiers_of(relevance[rest]))]
    return Scores(
        value,
        strength=strength,
        priority=-ranks_of(np.concatenate([picked, rest])).astype(np.float64),
        subset=subset,
        notes=dict.fromkeys(rest.tolist(), _UNREACHED),
    )
