"""The sums behind every metric, for many models and many weightings of the rows at once.

Each sum is an array of (models, weightings), with a last axis of classes where it has one. Sums
of different folds add up, and the weightings are what makes a bootstrap cheap.
"""

from collections.abc import Sequence

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.outcome import Outcome, Task
from clinrank.models.prediction import Prediction, observed

Tally = dict[str, Floats]

_SMALLEST_PROBABILITY = np.finfo(np.float64).eps


@kernel
def _rank_sums(score: Floats, order: Ints, event: Floats, weights: Floats, sums: Floats) -> None:
    """Walk down the scores, a run of ties at a time, for concordant pairs and precisions."""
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
                precisions[w] += tied_events[w] * events[w] / max(events[w] + others[w], 1.0)
                tied_events[w] = 0.0
            any_event = False


def rank_sums(scores: Floats, events: Floats, weights: Floats) -> Tally:
    """For `scores` of (models, outputs, rows) and whole `weights` of (rows, weightings)."""
    models, outputs, _ = scores.shape
    sums = np.zeros((models, outputs, 2, weights.shape[1]))

    def add(start: int, stop: int) -> None:
        for model in range(start, stop):
            for score, event, into in zip(scores[model], events, sums[model], strict=True):
                _rank_sums(score, np.argsort(-score), event, weights, into)

    threads.blocks(add, models, work=scores.size * (20 + weights.shape[1] / 2))
    concordant, precisions = sums.transpose(2, 0, 3, 1)
    count = np.broadcast_to((events @ weights).T, concordant.shape)
    pairs = count * (weights.sum(axis=0)[:, None] - count)
    return {"concordant": concordant, "pairs": pairs, "precisions": precisions, "events": count}


def tally(
    predictions: Sequence[Prediction], outcome: Outcome, rows: Ints, weights: Floats
) -> Tally:
    """Of predictions for `rows`, whose whole `weights` are (rows, weightings)."""
    truth = observed(outcome, rows)
    expected = np.array([prediction.expected for prediction in predictions])
    error = expected - truth
    size = weights.sum(axis=0)
    shape = (len(predictions), len(size))
    seconds = np.array([[prediction.seconds] for prediction in predictions])
    sums = {
        "rows": np.broadcast_to(size, shape),
        "seconds": np.broadcast_to(seconds, shape),
        "squared_error": (error**2).mean(axis=1) @ weights,
    }
    if outcome.task is Task.REGRESSION:
        centred = truth[0] - np.median(outcome.y)  # one centre, so that folds add up
        sums["values"] = np.broadcast_to(centred @ weights, shape)
        sums["squares"] = np.broadcast_to(centred**2 @ weights, shape)
        return sums | {"absolute_error": np.abs(error[:, 0]) @ weights}

    y = outcome.y[rows]
    labels = np.array([prediction.label for prediction in predictions])
    classes = range(outcome.classes)
    given = 1 - np.abs(error[:, 0]) if outcome.classes == 2 else (expected * truth).sum(axis=1)
    given = np.clip(given, _SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY)
    sums["log_loss"] = -np.log(given) @ weights
    sums["predicted"] = np.stack([(labels == c) @ weights for c in classes], axis=-1)
    sums["hits"] = np.stack([((labels == c) & (y == c)) @ weights for c in classes], axis=-1)
    actual = np.stack([(y == c) @ weights for c in classes], axis=-1)
    sums["actual"] = np.broadcast_to(actual, sums["hits"].shape)
    scores = np.array([prediction.score for prediction in predictions])
    return sums | rank_sums(scores, truth, weights)
