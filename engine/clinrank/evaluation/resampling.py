"""The bootstrap of patients, and the intervals that come from it."""

import math

import numpy as np
from numpy.typing import NDArray

from clinrank.core.arrays import Floats, Ints
from clinrank.evaluation.result import Interval
from clinrank.models.metrics import Metric
from clinrank.models.tasks import PredictionTask
from clinrank.stats.significance import Z_95

_MOST_RESAMPLES = 200
_FEWEST_RESAMPLES = 50
_MOST_WEIGHTS = 4_000_000


def draw_patients(patients: Ints, at_once: int, seed: int) -> tuple[NDArray[np.uint8], Ints]:
    """Return how often each patient is drawn, as (patients, resamples), and each row's patient.

    Patients are numbered in the order of their rows, which should follow the rows' content.
    There are fewer resamples if the rows that are scored `at_once` are many.
    """
    _, first, patient = np.unique(patients, return_index=True, return_inverse=True)
    size = len(first)
    resamples = min(_MOST_RESAMPLES, max(_MOST_WEIGHTS // at_once, _FEWEST_RESAMPLES))
    rng = np.random.default_rng(seed)
    counts = np.empty((size, resamples), np.uint8)
    for resample in range(resamples):
        counts[:, resample] = np.bincount(rng.integers(size, size=size), minlength=size)
    return counts, np.argsort(np.argsort(first))[patient]


def deviation(values: Floats) -> float:
    """Return the standard deviation of the values that are not NaN, or NaN if under two are."""
    known = values[~np.isnan(values)]
    return float(known.std(ddof=1)) if len(known) > 1 else math.nan


def known(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def interval(metric: Metric, value: float, error: float, fewest: int) -> Interval:
    """Return a score with its 95% interval, from its standard error.

    No resample can show the error of a perfect score. So by the rule of three, no lower limit is
    above 1 - 3/n, where n is `fewest`, the number of test rows in the rarest class.
    """
    reach = Z_95 * error if metric.criterion or metric.formula is None else math.nan
    numbers = (value, value - reach, value + reach)
    mean, low, high = (min(max(number, metric.low), metric.high) for number in numbers)
    if low > (highest := max(metric.high - 3 / max(fewest, 1), metric.low)):
        low = highest
    return Interval(mean=known(mean), ci_low=known(low), ci_high=known(high))


def rarest_rows(task: PredictionTask) -> int:
    """Return the rows of the rarest class that occurs, or all rows for a quantity."""
    sizes = (
        np.bincount(task.observed_classes)
        if task.outcome.classes
        else np.array([len(task.weights)])
    )
    return int(sizes[sizes > 0].min())
