"""scikit-learn's default `MLPClassifier`, to rounding, as a compiled loop.

Its own training loop is mostly Python, so fits of it cannot run side by side on threads.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from clinrank.core.arrays import Floats, Ints, summing_kernel

_UNITS = 100
_BATCH = 200
_MOST_EPOCHS = 200
_PENALTY = 1e-4
_TOLERANCE = 1e-4
_PATIENCE = 10
_SMALLEST_PROBABILITY = np.finfo(np.float64).eps


@dataclass
class Network:
    random_state: int = 0

    def fit(self, train: Floats, y: Ints) -> Self:
        rng = np.random.RandomState(self.random_state)
        outputs = 1 if y.max() == 1 else y.max() + 1
        # A layer is its weights, a row of intercepts, and Adam's two running moments of both.
        self._layers = hidden, last = [
            np.zeros((3, inputs + 1, units))
            for inputs, units in ((train.shape[1], _UNITS), (_UNITS, outputs))
        ]
        for layer in self._layers:
            bound = math.sqrt(6 / (layer.shape[1] - 1 + layer.shape[2]))
            layer[0] = rng.uniform(-bound, bound, layer.shape[1:])
        train, order = _with_ones(train), np.arange(len(y))
        best, stale = math.inf, 0
        for epoch in range(_MOST_EPOCHS):
            order = order[rng.permutation(len(y))]
            loss = _epoch(train, y, order, hidden, last, epoch * math.ceil(len(y) / _BATCH))
            best, stale = min(best, loss), stale + 1 if loss > best - _TOLERANCE else 0
            if stale > _PATIENCE:
                break
        return self

    def predict_proba(self, test: Floats) -> Floats:
        hidden, last = self._layers
        probability = _forward(_with_ones(test), hidden[0], last[0])[1]
        return np.hstack([1 - probability, probability]) if last.shape[2] == 1 else probability


def _with_ones(rows: Floats) -> Floats:
    return np.ascontiguousarray(np.hstack([rows, np.ones((len(rows), 1))]))


@summing_kernel
def _forward(rows: Floats, hidden: Floats, last: Floats) -> tuple[Floats, Floats]:
    """The hidden units' activity, and the probabilities."""
    active = rows @ hidden
    for row in range(len(rows)):
        for unit in range(_UNITS):
            active[row, unit] = max(active[row, unit], 0.0)
    probability = active @ last[:_UNITS]
    outputs = last.shape[1]
    for row in range(len(rows)):
        odds = probability[row]
        top = 0.0 if outputs == 1 else -np.inf
        for output in range(outputs):
            odds[output] += last[_UNITS, output]
            top = max(top, odds[output])
        total = np.exp(-top) if outputs == 1 else 0.0  # a lone output competes with log odds of 0
        for output in range(outputs):
            odds[output] = np.exp(odds[output] - top)
            total += odds[output]
        for output in range(outputs):
            odds[output] /= total
    return active, probability


@summing_kernel
def _adam(layer: Floats, slope: Floats, rows: int, step: int) -> float:
    """Take one step, and give the penalty on the weights before it."""
    rate = 0.001 * math.sqrt(1 - 0.999**step) / (1 - 0.9**step)
    penalty = 0.0
    for source in range(len(slope)):
        weights, first, second = layer[0, source], layer[1, source], layer[2, source]
        ridge = _PENALTY if source < len(slope) - 1 else 0.0
        for unit in range(len(weights)):
            penalty += ridge * weights[unit] ** 2 / 2
            gradient = (slope[source, unit] + ridge * weights[unit]) / rows
            first[unit] = 0.9 * first[unit] + (1 - 0.9) * gradient
            second[unit] = 0.999 * second[unit] + (1 - 0.999) * gradient**2
            weights[unit] -= rate * first[unit] / (np.sqrt(second[unit]) + 1e-8)
    return penalty


@summing_kernel
def _epoch(train: Floats, y: Ints, order: Ints, hidden: Floats, last: Floats, step: int) -> float:
    """One pass over the rows, in batches. Gives the mean loss."""
    loss, outputs = 0.0, last.shape[2]
    for start in range(0, len(order), _BATCH):
        batch = order[start : start + _BATCH]
        rows = train[batch]
        active, error = _forward(rows, hidden[0], last[0])
        last_slope = np.zeros((_UNITS + 1, outputs))
        for row in range(len(batch)):
            label = y[batch[row]]
            given = abs(1 - label - error[row, 0]) if outputs == 1 else error[row, label]
            loss -= np.log(max(given, _SMALLEST_PROBABILITY))
            for output in range(outputs):
                error[row, output] -= label == (1 if outputs == 1 else output)
                last_slope[_UNITS, output] += error[row, output]
        through_weights, back = active.T @ error, error @ last[0, :_UNITS].T
        for unit in range(_UNITS):
            for output in range(outputs):
                last_slope[unit, output] = through_weights[unit, output]
        for row in range(len(batch)):
            for unit in range(_UNITS):
                back[row, unit] = back[row, unit] if active[row, unit] > 0 else 0.0
        step += 1
        loss += _adam(hidden, rows.T @ back, len(batch), step)
        loss += _adam(last, last_slope, len(batch), step)
    return loss / len(order)
