"""The best variant's curves, in steps so coarse that none shows a single patient."""

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome, Task
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.evaluation.result import (
    CalibrationBin,
    ConfusionMatrix,
    Curves,
    PrecisionRecallPoint,
    RocPoint,
)
from clinrank.models.folds import Fold, patient_of_row
from clinrank.models.prediction import Prediction, observed

_CURVE_STEPS = 100
_CALIBRATION_BINS = 10
# Groups of ten or more keep a calibration curve from being mostly noise.
_FEWEST_ROWS_CALIBRATED = 10


def curves(predictions: list[Prediction], folds: list[Fold], outcome: Outcome) -> list[Curves]:
    rows = np.concatenate([fold.test for fold in folds])
    expected = np.concatenate([prediction.expected for prediction in predictions], axis=1)
    patient = patient_of_row(outcome)[rows]
    labels = {0: [None], 2: outcome.labels[1:]}.get(outcome.classes, outcome.labels)
    return [
        _curves(label, predicted, truth, patient)
        for label, predicted, truth in zip(labels, expected, observed(outcome, rows), strict=True)
    ]


def confusion(
    predictions: list[Prediction], folds: list[Fold], outcome: Outcome
) -> ConfusionMatrix | None:
    if outcome.task is Task.REGRESSION:
        return None
    counts = np.zeros((outcome.classes, outcome.classes), np.int64)
    for prediction, fold in zip(predictions, folds, strict=True):
        np.add.at(counts, (outcome.y[fold.test], prediction.label), 1)
    return ConfusionMatrix(labels=list(outcome.labels), counts=counts.tolist())


def _curves(label: str | None, predicted: Floats, truth: Floats, patient: Ints) -> Curves:
    order = np.argsort(-predicted, kind="stable")
    predicted, truth, patient = predicted[order], truth[order], patient[order]
    size = max(_FEWEST_ROWS_CALIBRATED, len(order) // _CALIBRATION_BINS)
    ends = _step_ends(predicted, patient, size)
    calibration = [
        CalibrationBin(predicted=predicted[a:b].mean(), observed=truth[a:b].mean(), rows=b - a)
        for a, b in zip([0, *ends], ends, strict=False)
    ][::-1]
    if label is None:
        return Curves(label=None, roc=[], precision_recall=[], calibration=calibration)
    flagged = np.array(_step_ends(predicted, patient, len(order) // _CURVE_STEPS), np.int64)
    found = np.cumsum(truth)[flagged - 1]
    recall, false_alarms = found / truth.sum(), (flagged - found) / (1 - truth).sum()
    return Curves(
        label=label,
        roc=[
            RocPoint(false_positive_rate=x, true_positive_rate=y)
            for x, y in zip([0.0, *false_alarms], [0.0, *recall], strict=True)
        ],
        precision_recall=[
            PrecisionRecallPoint(recall=x, precision=y)
            for x, y in zip(recall, found / flagged, strict=True)
        ],
        calibration=calibration,
    )


def _step_ends(falling: Floats, patient: Ints, size: int) -> list[int]:
    """Steps of at least `size` rows and enough patients, which never part tied rows."""
    ends: list[int] = []
    seen: set[int] = set()
    start = 0
    may_end = np.append(falling[1:] != falling[:-1], True).tolist()
    for row, who in enumerate(patient.tolist()):
        if len(seen) < MIN_PATIENTS:
            seen.add(who)
        if may_end[row] and row + 1 - start >= size and len(seen) >= MIN_PATIENTS:
            start, seen = row + 1, set()
            ends.append(start)
    return [*ends[:-1], len(falling)] if ends else []
