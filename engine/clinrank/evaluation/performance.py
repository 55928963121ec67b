"""The discrimination and calibration of fixed predictions against an outcome, with intervals."""

import math

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.evaluation.calibration import calibration
from clinrank.evaluation.curves import confusion, curves
from clinrank.evaluation.resampling import deviation, draw_patients, interval, rarest_rows
from clinrank.evaluation.result import Performance, Scored
from clinrank.models.metrics import metrics_for
from clinrank.models.tasks import Prediction, PredictionTask, task_of

# A larger table's standard errors come from this many rows, and are scaled down to its size.
_MOST_ROWS_RESAMPLED = 20_000
_FEWEST_EVENTS_RESAMPLED = 200


def validate(
    predicted: Floats,
    outcome: Outcome,
    *,
    horizon: float | None = None,
    risk_threshold: float | None = None,
    seed: int = 0,
) -> Performance:
    """Return the performance of (outputs, rows) predictions that were made without these rows.

    They are risks, risks by the `horizon`, or values. A patient is flagged above `risk_threshold`,
    which by default is the mean predicted risk.
    """
    predicted = np.atleast_2d(predicted)
    # The resamples then follow the rows' content, and not the file's order.
    keys = (
        [outcome.y, *predicted] if outcome.time is None else [outcome.time, outcome.y, *predicted]
    )
    rows = np.lexsort(keys)
    task, predicted = task_of(outcome.take(rows), horizon), predicted[:, rows]
    bar = risk_threshold or predicted.mean(axis=1, keepdims=True)
    prediction = Prediction(predicted, predicted, task.decide(predicted, bar))
    scored = score(task, prediction, seed)
    if not scored.metrics:
        return Performance(**dict(scored), curves=[], confusion=None)
    return Performance(
        **dict(scored), curves=curves(task, prediction), confusion=confusion(task, prediction)
    )


def score(task: PredictionTask, prediction: Prediction, seed: int) -> Scored:
    """Return every metric with its interval, unless too few patients have or lack the outcome."""
    rows = len(task.weights)
    if not task.may_show(np.arange(rows)):
        return Scored(rows=rows, events=None, metrics={})
    sums = task.sums([prediction], np.ones((rows, 1)))
    fewest, sample = rarest_rows(task), np.arange(rows)
    share = max(_MOST_ROWS_RESAMPLED / rows, _FEWEST_EVENTS_RESAMPLED / fewest)
    if share < 1:
        chosen = np.random.default_rng(seed).random(task.patients.max() + 1) < share
        sample = np.flatnonzero(chosen[task.patients])
    counts, patient = draw_patients(task.patients[sample], len(sample), seed)
    resampled = task.take(sample).sums(
        [take(prediction, sample)], counts[patient].astype(np.float64)
    )
    metrics = {}
    for metric in metrics_for(task.outcome.task):
        if metric.criterion:
            error = deviation(metric.of(resampled)[0]) * math.sqrt(len(sample) / rows)
            metrics[metric.name] = interval(metric, metric.of(sums)[0, 0], error, fewest)
    if len(prediction.expected) == 1:
        metrics |= calibration(task, prediction.expected[0])
    events = int(task.observed.sum()) if task.has_one_risk else None
    return Scored(rows=rows, events=events, metrics=metrics)


def take(prediction: Prediction, rows: Ints) -> Prediction:
    """Return the prediction for these of its rows."""
    score, expected, label, seconds = prediction
    return Prediction(
        score[:, rows], expected[:, rows], label[rows] if len(label) else label, seconds
    )
