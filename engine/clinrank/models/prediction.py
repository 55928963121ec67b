"""Fits one model to a fold's training rows and predicts its test rows."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any, Literal, NamedTuple, cast

import numpy as np
from scipy.special import softmax
from threadpoolctl import ThreadpoolController

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome, Task
from clinrank.models.folds import first_of_each_class
from clinrank.models.learners import Learner
from clinrank.stats.likelihood import Logistic
from clinrank.stats.newton import fit_logistic

Threshold = Literal["prevalence", "native"]

_CALIBRATION_ROWS_PER_CLASS = 250
# A probability this near to the prevalence is equal to it, but for rounding.
_ROUNDING = 1e-9


class Prediction(NamedTuple):
    """`score` and `expected` are (outputs, rows): one output, or one for each of 3+ classes."""

    # What orders the rows: a probability, or a margin.
    score: Floats
    # The probability of the class, or the value of a continuous outcome.
    expected: Floats
    label: Ints
    seconds: float


class ModelError(Exception):
    """A model could not be fitted. The message is safe to show."""


def observed(outcome: Outcome, rows: Ints | slice = slice(None)) -> Floats:
    """What `Prediction.expected` estimates, in the same shape."""
    y = outcome.y[rows]
    if outcome.classes <= 2:
        return y[None].astype(np.float64)
    return (y == np.arange(outcome.classes)[:, None]).astype(np.float64)


def load(learner: Learner) -> None:
    """Import its library, which may be there and yet lack a system library of its own."""
    try:
        import_module("sklearn")  # every fit runs under its settings
        learner.load()
    except (ImportError, OSError) as error:
        raise ModelError("Its library could not be loaded.") from error


def predict(
    learner: Learner, train: Floats, outcome: Outcome, test: Floats, threshold: Threshold, seed: int
) -> Prediction:
    """`train` and `test` are (rows, terms). With no term, the prediction is the training mean."""
    started = time.perf_counter()
    typical = observed(outcome).mean(axis=1, keepdims=True)
    score = expected = typical.repeat(len(test), axis=1)
    label = None
    if train.shape[1]:
        with _guarded():
            model = learner.build(seed)
            if outcome.task is Task.REGRESSION:
                score = expected = _values(model, train, outcome.y, test, learner.scales_outcome)
            else:
                model.fit(train, outcome.y)
                if learner.by_margin or not hasattr(model, "predict_proba"):
                    score = _margins(model, test)
                    expected = _calibrated(model, train, outcome, score)
                else:
                    score = expected = _probabilities(model, outcome, test)
                if threshold == "native" and hasattr(model, "predict"):
                    label = model.predict(test)
    if not (np.isfinite(score).all() and np.isfinite(expected).all()):
        raise ModelError("Its predictions were not all finite numbers.")
    if outcome.task is Task.REGRESSION:
        label = np.empty(0, np.int32)
    elif threshold == "prevalence":  # Bayes' rule for the highest balanced accuracy
        label = _highest(expected / typical, 1 + _ROUNDING)
    elif label is None:
        label = _highest(expected, 0.5)
    return Prediction(score, expected, label, time.perf_counter() - started)


def _values(model: Any, train: Floats, y: Floats, test: Floats, standardise: bool) -> Floats:
    center, scale = y.mean(), y.std() or 1.0
    if not standardise:  # trees take tiny gains for none, and a power of two scales exactly
        center, scale = 0.0, min(2 ** np.ceil(np.log2(scale)), 1.0)
    value = model.fit(train, (y - center) / scale).predict(test).astype(np.float64)
    return (value * scale + center)[None]


def _probabilities(model: Any, outcome: Outcome, test: Floats) -> Floats:
    probability = model.predict_proba(test).T.astype(np.float64)
    # A kernel model has no opinion on a row that is far from every training row.
    unknown = np.isnan(probability).all(axis=0)
    if not unknown.all():
        probability[:, unknown] = outcome.class_sizes[:, None] / len(outcome.y)
    return _outputs(probability)


def _margins(model: Any, rows: Floats) -> Floats:
    return np.atleast_2d(model.decision_function(rows).T)


def _calibrated(model: Any, train: Floats, outcome: Outcome, margin: Floats) -> Floats:
    """Platt's scaling: a logistic curve through the margins of some training rows of each class."""
    rows = first_of_each_class(outcome, np.arange(len(train)), _CALIBRATION_ROWS_PER_CLASS)
    seen = _margins(model, train[rows])
    center, scale = seen.mean(), max(seen.std(), 1e-12)
    odds = logistic_log_odds(
        (seen - center) / scale, outcome.y[rows], outcome.classes, (margin - center) / scale
    )
    stands_for = np.maximum(outcome.class_sizes / _CALIBRATION_ROWS_PER_CLASS, 1)
    return _outputs(softmax(odds + np.log(stands_for)[:, None], axis=0))


def logistic_log_odds(train: Floats, y: Ints, classes: int, test: Floats) -> Floats:
    """(classes, test rows), from a ridge logistic regression on (terms, rows)."""
    fit = fit_logistic(train, y, classes, ridge=1.0)
    weights = cast(Logistic, fit.model).contrasts @ fit.coefficients.T
    return weights[:, :1] + weights[:, 1:] @ test


def _outputs(by_class: Floats) -> Floats:
    return by_class[1:] if len(by_class) == 2 else by_class


def _highest(score: Floats, bar: float) -> Ints:
    return (score[0] > bar if len(score) == 1 else score.argmax(axis=0)).astype(np.int32)


def _reason(error: Exception) -> str:
    """The library's first sentence, without any array that it quotes."""
    sentence = str(error).strip().split("\n")[0].split(". ")[0].split("[")[0].rstrip(" .:=")
    return f"{type(error).__name__}: {sentence[:200]}."


@contextmanager
def _guarded() -> Iterator[None]:
    """No checks of what is known to be sound, no threads but the engine's, and no stray error."""
    from sklearn import config_context

    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        _native_pools().limit(limits=1),
        np.errstate(all="ignore"),
    ):
        try:
            yield
        except Exception as error:
            raise ModelError(_reason(error)) from error


@cache
def _native_pools() -> ThreadpoolController:
    return ThreadpoolController()
