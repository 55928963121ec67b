"""The metrics. With three or more classes, each is a mean over the classes.

A metric is a function of `Sums`, which a task computes from predictions. Each sum has the shape
(models, weightings), with a last axis of classes where it has one. Sums of different folds add up,
and each weighting of the rows is one bootstrap resample.
"""

import inspect
import math
from collections.abc import Callable, Set
from dataclasses import dataclass

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.outcome import Task

Sums = dict[str, Floats]
Formula = Callable[[Sums], Floats]

_CLASSES = frozenset({Task.CLASSIFICATION})
_QUANTITY = frozenset({Task.REGRESSION})
_TIME_TO_EVENT = frozenset({Task.SURVIVAL})
_RISKS = _CLASSES | _TIME_TO_EVENT
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Metric:
    name: str
    summary: str
    tasks: Set[Task]
    # None for a measure of calibration, which needs a regression and not only sums.
    formula: Formula | None = None
    higher_is_better: bool = False
    low: float = -math.inf
    high: float = math.inf
    # Whether the best variant may be chosen by it.
    criterion: bool = False

    def of(self, sums: Sums) -> Floats:
        """Return the metric for each model and weighting, or NaN where it is undefined."""
        assert self.formula is not None
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self.formula(sums)
        return np.where(np.isfinite(values), values, np.nan)

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1


METRICS: dict[str, Metric] = {}


def metric(
    tasks: Set[Task], *, loss: bool = False, low: float = 0.0, criterion: bool = True
) -> Callable[[Formula], Formula]:
    """Register a formula under its own name. A `loss` is better when lower, and has no top."""

    def register(formula: Formula) -> Formula:
        name, summary = formula.__name__, inspect.getdoc(formula) or ""
        high = math.inf if loss else 1.0
        METRICS[name] = Metric(name, summary, tasks, formula, not loss, low, high, criterion)
        return formula

    return register


def metrics_for(task: Task) -> list[Metric]:
    """Return the metrics that every variant of this task gets in every fold."""
    return [entry for entry in METRICS.values() if task in entry.tasks and entry.formula]


def mean_of_known(values: Floats) -> Floats:
    """Return the mean along the last axis without the NaNs, or NaN if there is nothing else."""
    known = np.isfinite(values)
    counts = known.sum(axis=-1)
    return np.where(known, values, 0).sum(axis=-1) / np.where(counts, counts, np.nan)


def _of_event(by_class: Floats) -> Floats:
    return by_class[..., 1] if by_class.shape[-1] == 2 else mean_of_known(by_class)


@metric(_TIME_TO_EVENT)
def concordance(sums: Sums) -> Floats:
    """The chance that, of two patients, the one who has the event first has the higher risk."""
    return sums["concordant_in_time"] / sums["comparable_in_time"]


@metric(_CLASSES)
def accuracy(sums: Sums) -> Floats:
    """The share of rows given the right class."""
    return sums["hits"].sum(axis=-1) / sums["rows"]


@metric(_CLASSES)
def balanced_accuracy(sums: Sums) -> Floats:
    """The mean of each class's recall."""
    by_class = sums["hits"] / sums["actual"]
    return by_class.mean(axis=-1) if by_class.shape[-1] == 2 else mean_of_known(by_class)


@metric(_RISKS)
def precision(sums: Sums) -> Floats:
    """The share of flagged patients who had the event; 0 if none was flagged."""
    return _of_event(sums["hits"] / np.maximum(sums["predicted"], _ROUNDING))


@metric(_RISKS)
def recall(sums: Sums) -> Floats:
    """The share of patients with the event who were flagged: the sensitivity."""
    return _of_event(sums["hits"] / sums["actual"])


@metric(_RISKS)
def specificity(sums: Sums) -> Floats:
    """The share of patients without the event who were not flagged."""
    false_alarms = sums["predicted"] - sums["hits"]
    others = sums["actual"].sum(axis=-1, keepdims=True) - sums["actual"]
    return _of_event(1 - false_alarms / others)


@metric(_CLASSES)
def f1(sums: Sums) -> Floats:
    """The harmonic mean of precision and recall."""
    return _of_event(2 * sums["hits"] / (sums["predicted"] + sums["actual"]))


@metric(_CLASSES, low=-1.0)
def kappa(sums: Sums) -> Floats:
    """Cohen's kappa: agreement beyond chance."""
    chance = (sums["predicted"] * sums["actual"]).sum(axis=-1) / sums["rows"] ** 2
    return (accuracy(sums) - chance) / (1 - chance)


@metric(_RISKS)
def roc_auc(sums: Sums) -> Floats:
    """The chance that a patient with the event is scored above one without."""
    return mean_of_known(sums["concordant"] / sums["pairs"])


@metric(_CLASSES)
def pr_auc(sums: Sums) -> Floats:
    """The area under the precision-recall curve, as average precision."""
    return mean_of_known(sums["precisions"] / sums["events"])


@metric(_RISKS, loss=True)
def brier(sums: Sums) -> Floats:
    """The squared error of the event's probability; summed over three or more classes."""
    return mse(sums) * sums["events"].shape[-1]


@metric(_CLASSES, loss=True)
def deviance(sums: Sums) -> Floats:
    """Minus twice the log-likelihood, for each row."""
    return 2 * sums["log_loss"] / sums["rows"]


@metric(_QUANTITY, low=-math.inf)
def r2(sums: Sums) -> Floats:
    """The share of the test rows' variance that is explained."""
    spread = sums["squares"] - sums["values"] ** 2 / sums["rows"]
    return 1 - sums["unexplained"] / np.where(spread > _ROUNDING * sums["squares"], spread, 0)


@metric(_QUANTITY, loss=True)
def rmse(sums: Sums) -> Floats:
    """The root of the mean squared error."""
    return np.sqrt(mse(sums))


@metric(_QUANTITY, loss=True)
def mae(sums: Sums) -> Floats:
    """The mean absolute error."""
    return sums["absolute_error"] / sums["rows"]


@metric(_CLASSES | _QUANTITY, loss=True)
def mse(sums: Sums) -> Floats:
    """The mean squared error of the predicted value or probabilities."""
    return sums["squared_error"] / sums["rows"]


@metric(frozenset(Task), loss=True, criterion=False)
def fit_time(sums: Sums) -> Floats:
    """Seconds to fit the model and predict a fold."""
    return sums["seconds"]


METRICS |= {
    name: Metric(name, summary, tasks)
    for name, tasks, summary in [
        (
            "calibration_slope",
            frozenset(Task),
            "Ideally 1. Below 1, the predictions are too extreme; above 1, too cautious.",
        ),
        (
            "calibration_intercept",
            frozenset(Task),
            "Ideally 0. Above 0, the predictions are too low on the whole; below 0, too high.",
        ),
        (
            "observed_over_expected",
            _RISKS,
            "The events that happened, divided by those that were predicted. Ideally 1.",
        ),
    ]
}
