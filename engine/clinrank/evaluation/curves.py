"""The curves of some predictions, in steps so coarse that none shows a single patient."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.evaluation.calibration import calibration
from clinrank.evaluation.result import (
    CalibrationBin,
    ConfusionMatrix,
    Curves,
    DecisionPoint,
    PrecisionRecallPoint,
    RocPoint,
)
from clinrank.models.tasks import Classes, Prediction, PredictionTask

_CURVE_STEPS = 100
_CALIBRATION_BINS = 10
# Groups of ten or more keep a calibration curve from being mostly noise.
_FEWEST_ROWS_CALIBRATED = 10
_DECISION_THRESHOLDS = np.append(np.arange(1, 10) / 1000, np.arange(1, 100) / 100)


def curves(task: PredictionTask, prediction: Prediction) -> list[Curves]:
    """Return the curves of each output."""
    return [_curves(task, *output) for output in enumerate(prediction.expected)]


def confusion(task: PredictionTask, prediction: Prediction) -> ConfusionMatrix | None:
    """Return the confusion matrix, if the outcome is made of classes."""
    if not isinstance(task, Classes):
        return None
    outcome = task.outcome
    cells = np.bincount(
        outcome.y * outcome.classes + prediction.label, minlength=outcome.classes**2
    )
    counts = cells.reshape(outcome.classes, -1).tolist()
    return ConfusionMatrix(labels=list(outcome.labels), counts=counts)


def _curves(task: PredictionTask, output: int, predicted: Floats) -> Curves:
    order = np.argsort(-predicted, kind="stable")
    falling, weights = predicted[order], task.weights[order]
    # How many rows, and how many events, lie above each place in the order.
    flagged = np.append(0, np.cumsum(weights))
    found = np.append(0, np.cumsum(weights * task.observed[output, order]))

    def may_show_rate(start: int, stop: int) -> bool:
        return task.may_show(order[start:stop][weights[start:stop] > 0], output)

    def enough_patients(start: int, stop: int) -> bool:
        return task.count_patients(order[start:stop]) >= MIN_PATIENTS

    size = max(_FEWEST_ROWS_CALIBRATED, len(order) // _CALIBRATION_BINS)
    bins = [
        CalibrationBin(
            predicted=np.average(falling[a:b], weights=task.risk_weights[order[a:b]]),
            observed=(found[b] - found[a]) / (flagged[b] - flagged[a]),
            rows=b - a,
        )
        for a, b in pairwise([0, *_step_ends(falling, size, may_show_rate)])
    ]
    label = task.output_labels[output]
    result = Curves(label=label, roc=[], precision_recall=[], calibration=bins[::-1])
    if label is None or not bins:
        return result
    ends = np.array(_step_ends(falling, len(order) // _CURVE_STEPS, enough_patients))
    recall, false_alarms = found / found[-1], (flagged - found) / (flagged - found)[-1]
    result.roc = [
        RocPoint(false_positive_rate=false_alarms[end], true_positive_rate=recall[end])
        for end in (0, *ends)
    ]
    result.precision_recall = [
        PrecisionRecallPoint(recall=recall[end], precision=found[end] / flagged[end])
        for end in ends[flagged[ends] > 0]
    ]
    result.decision = _decision_curve(falling, flagged, found, enough_patients)
    if len(task.observed) > 1:
        result.metrics = calibration(task, predicted, output)
    return result


def _decision_curve(
    falling: Floats, flagged: Floats, found: Floats, enough: Callable[[int, int], bool]
) -> list[DecisionPoint]:
    """Return the net benefit of Vickers and Elkin's "Decision curve analysis" (2006).

    A threshold is left out if it parts too few patients from those of the one before it.
    """
    points, previous = [], len(falling)
    for threshold in _DECISION_THRESHOLDS[found[-1] / flagged[-1] / 20 <= _DECISION_THRESHOLDS]:
        above = int(np.searchsorted(-falling, -threshold))
        if (above == previous or enough(above, previous)) and (not above or enough(0, above)):
            odds = threshold / (1 - threshold)
            benefits = (found[[above, -1]] * (1 + odds) - flagged[[above, -1]] * odds) / flagged[-1]
            points.append(
                DecisionPoint(threshold=threshold, net_benefit=benefits[0], treat_all=benefits[1])
            )
            previous = above
        if not above:
            break
    return points


def _step_ends(falling: Floats, size: int, enough: Callable[[int, int], bool]) -> list[int]:
    """Return where steps of about `size` rows end. Each has `enough`, and none parts tied rows."""
    size = max(size, 1)
    possible: Ints = np.searchsorted(-falling, -falling[size - 1 :: size], "right")
    ends = [0]
    for end in np.unique(np.append(possible, len(falling))).tolist():
        if (2 * (end - ends[-1]) >= size or len(ends) == 1) and enough(ends[-1], end):
            ends.append(end)
    return [*ends[1:-1], len(falling)] if len(ends) > 1 else []
