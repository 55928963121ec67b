"""Counts of concordant pairs, for many models and many weightings of the rows at once.

`scores` is (models, outputs, rows) and `weights` is (rows, weightings). One pass over the sorted
rows serves every weighting, which is what makes a bootstrap of the AUC or the concordance cheap.
"""

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel

# What happens to a row at one moment, in the order in which it happens as time runs backwards.
_LEAVES, _JOINS_CENSORED, _IS_COMPARED, _JOINS_AFTER_EVENT = range(4)


@kernel
def _walk_scores(score: Floats, order: Ints, event: Floats, weights: Floats, sums: Floats) -> None:
    """Add up concordant pairs and precisions, going down the scores by runs of ties."""
    width = weights.shape[1]
    concordant, precisions = sums[0], sums[1]
    events, others = np.zeros(width), np.zeros(width)
    tied_events, tied_others = np.zeros(width), np.zeros(width)
    any_event = False
    for place in range(len(order)):
        row = order[place]
        weight, tied = weights[row], (tied_events if event[row] else tied_others)
        any_event |= event[row] != 0
        for w in range(width):
            tied[w] += weight[w]
        if place + 1 < len(order) and score[order[place + 1]] == score[row]:
            continue
        for w in range(width):
            concordant[w] += tied_others[w] * (events[w] + tied_events[w] / 2)
            others[w] += tied_others[w]
            tied_others[w] = 0.0
        if any_event:
            for w in range(width):
                events[w] += tied_events[w]
                precisions[w] += tied_events[w] * events[w] / max(events[w] + others[w], 1e-9)
                tied_events[w] = 0.0
            any_event = False


def ranking_sums(scores: Floats, events: Floats, weights: Floats) -> dict[str, Floats]:
    """Return the sums behind the ROC and precision-recall areas of (outputs, rows) `events`."""
    models, outputs, _ = scores.shape
    sums = np.zeros((models, outputs, 2, weights.shape[1]))

    def add(start: int, stop: int) -> None:
        for model in range(start, stop):
            for score, event, into in zip(scores[model], events, sums[model], strict=True):
                _walk_scores(score, np.argsort(-score), event, weights, into)

    threads.blocks(add, models, work=scores.size * (20 + weights.shape[1] / 2))
    concordant, precisions = sums.transpose(2, 0, 3, 1)
    count = np.broadcast_to((events @ weights).T, concordant.shape)
    pairs = count * ((1 - events) @ weights).T
    return {"concordant": concordant, "pairs": pairs, "precisions": precisions, "events": count}


@kernel
def _walk_time(rank: Ints, rows: Ints, steps: Ints, weights: Floats, sums: Floats) -> None:
    """Compare each event with its risk set, which a Fenwick tree holds by the rank of its score."""
    width, size = weights.shape[1], rank.max() + 1
    tree, at_risk, lower = np.zeros((size + 1, width)), np.zeros(width), np.zeros(width)
    concordant, pairs = sums[0], sums[1]
    for step in range(len(rows)):
        weight, node = weights[rows[step]], rank[rows[step]] + 1
        if steps[step] == _IS_COMPARED:
            lower[:] = 0.0
            # Lower scores are in both sums and ties in only one, so that a tie counts as a half.
            for top in (node - 1, node):
                while top:
                    held = tree[top]
                    for w in range(width):
                        lower[w] += held[w]
                    top &= top - 1
            for w in range(width):
                concordant[w] += weight[w] * lower[w] / 2
                pairs[w] += weight[w] * at_risk[w]
            continue
        sign = -1.0 if steps[step] == _LEAVES else 1.0
        for w in range(width):
            at_risk[w] += sign * weight[w]
        while node <= size:
            held = tree[node]
            for w in range(width):
                held[w] += sign * weight[w]
            node += node & -node


def concordance_sums(
    scores: Floats,
    time: Floats,
    event: Ints | Floats,
    weights: Floats,
    entry: Floats | None = None,
    strata: Ints | None = None,
) -> tuple[Floats, Floats]:
    """Return Harrell's concordant and comparable pairs for (models, rows) `scores`.

    Each event is compared with the rows of its stratum that are at risk then and outlast it.
    """
    every, events = np.arange(len(time)), np.flatnonzero(event)
    leaving = every[:0] if entry is None and strata is None else every
    rows = np.concatenate([every, events, leaving])
    left_at = np.full(len(leaving), -np.inf) if entry is None else entry
    moments = np.concatenate([time, time[events], left_at])
    steps = np.repeat(
        [_JOINS_CENSORED, _IS_COMPARED, _LEAVES], [len(every), len(events), len(leaving)]
    )
    steps[events] = _JOINS_AFTER_EVENT
    order = np.lexsort((steps, -moments, *([] if strata is None else [strata[rows]])))
    rows, steps = rows[order], steps[order]
    sums = np.zeros((len(scores), 2, weights.shape[1]))

    def add(start: int, stop: int) -> None:
        for score, into in zip(scores[start:stop], sums[start:stop], strict=True):
            _walk_time(np.unique(score, return_inverse=True)[1], rows, steps, weights, into)

    threads.blocks(add, len(scores), work=scores.size * (100 + 10 * weights.shape[1]))
    return sums[:, 0], sums[:, 1]
