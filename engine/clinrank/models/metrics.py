"""The metrics, each a function of a tally. With three or more classes, they average the classes."""

import inspect
import math
from collections.abc import Callable, Set
from dataclasses import dataclass

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.outcome import Task
from clinrank.models.tally import Tally

Formula = Callable[[Tally], Floats]

_CLASSES = frozenset({Task.CLASSIFICATION})
_VALUES = frozenset({Task.REGRESSION})
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Metric:
    name: str
    summary: str
    formula: Formula
    tasks: Set[Task]
    higher_is_better: bool
    low: float
    high: float
    # False if it differs from run to run, so that no choice may rest on it.
    repeatable: bool

    def of(self, sums: Tally) -> Floats:
        """NaN where it is undefined."""
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self.formula(sums)
        return np.where(np.isfinite(values), values, np.nan)

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1


METRICS: dict[str, Metric] = {}


def metric(
    tasks: Set[Task], *, loss: bool = False, low: float = 0.0, repeatable: bool = True
) -> Callable[[Formula], Formula]:
    """Register a formula under its own name. A `loss` is better when lower, and has no top."""

    def register(formula: Formula) -> Formula:
        name, summary = formula.__name__, inspect.getdoc(formula) or ""
        high = math.inf if loss else 1.0
        METRICS[name] = Metric(name, summary, formula, tasks, not loss, low, high, repeatable)
        return formula

    return register


def metrics_for(task: Task) -> list[Metric]:
    return [entry for entry in METRICS.values() if task in entry.tasks]


def _of_event(by_class: Floats) -> Floats:
    return by_class[..., 1] if by_class.shape[-1] == 2 else by_class.mean(axis=-1)


@metric(_CLASSES)
def accuracy(sums: Tally) -> Floats:
    """The share of rows given the right class."""
    return sums["hits"].sum(axis=-1) / sums["rows"]


@metric(_CLASSES)
def balanced_accuracy(sums: Tally) -> Floats:
    """The mean of each class's recall."""
    return (sums["hits"] / sums["actual"]).mean(axis=-1)


@metric(_CLASSES)
def precision(sums: Tally) -> Floats:
    """The share of predicted events that happened; 0 if none was predicted."""
    return _of_event(sums["hits"] / np.maximum(sums["predicted"], 1))


@metric(_CLASSES)
def recall(sums: Tally) -> Floats:
    """The share of events that were predicted: the sensitivity."""
    return _of_event(sums["hits"] / sums["actual"])


@metric(_CLASSES)
def specificity(sums: Tally) -> Floats:
    """The share of rows without the event that were predicted so."""
    false_alarms = sums["predicted"] - sums["hits"]
    return _of_event(1 - false_alarms / (sums["rows"][..., None] - sums["actual"]))


@metric(_CLASSES)
def f1(sums: Tally) -> Floats:
    """The harmonic mean of precision and recall."""
    return _of_event(2 * sums["hits"] / (sums["predicted"] + sums["actual"]))


@metric(_CLASSES, low=-1.0)
def kappa(sums: Tally) -> Floats:
    """Cohen's kappa: agreement beyond chance."""
    chance = (sums["predicted"] * sums["actual"]).sum(axis=-1) / sums["rows"] ** 2
    return (accuracy(sums) - chance) / (1 - chance)


@metric(_CLASSES)
def roc_auc(sums: Tally) -> Floats:
    """The chance that a row with the event is scored above one without."""
    return (sums["concordant"] / sums["pairs"]).mean(axis=-1)


@metric(_CLASSES)
def pr_auc(sums: Tally) -> Floats:
    """The area under the precision-recall curve, as average precision."""
    return (sums["precisions"] / sums["events"]).mean(axis=-1)


@metric(_CLASSES, loss=True)
def brier(sums: Tally) -> Floats:
    """The squared error of the event's probability; summed over three or more classes."""
    return mse(sums) * sums["events"].shape[-1]


@metric(_CLASSES, loss=True)
def deviance(sums: Tally) -> Floats:
    """Minus twice the log-likelihood, for each row."""
    return 2 * sums["log_loss"] / sums["rows"]


@metric(_VALUES, low=-math.inf)
def r2(sums: Tally) -> Floats:
    """The share of the test rows' variance that is explained."""
    spread = sums["squares"] - sums["values"] ** 2 / sums["rows"]
    return 1 - sums["squared_error"] / np.where(spread > _ROUNDING * sums["squares"], spread, 0)


@metric(_VALUES, loss=True)
def rmse(sums: Tally) -> Floats:
    """The root of the mean squared error."""
    return np.sqrt(mse(sums))


@metric(_VALUES, loss=True)
def mae(sums: Tally) -> Floats:
    """The mean absolute error."""
    return sums["absolute_error"] / sums["rows"]


@metric(_CLASSES | _VALUES, loss=True)
def mse(sums: Tally) -> Floats:
    """The mean squared error of the predicted value or probabilities."""
    return sums["squared_error"] / sums["rows"]


@metric(_CLASSES | _VALUES, loss=True, repeatable=False)
def fit_time(sums: Tally) -> Floats:
    """Seconds to fit the model and predict a fold."""
    return sums["seconds"]
