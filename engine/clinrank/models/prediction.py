"""Fits one model to a fold's training rows and predicts its test rows."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal, NamedTuple, cast

import numpy as np
from scipy.special import softmax
from threadpoolctl import ThreadpoolController

from clinrank.arrays import Floats, Ints
from clinrank.methods.common.likelihood import Logistic
from clinrank.methods.common.newton import fit_logistic
from clinrank.models.folds import first_of_each_class
from clinrank.models.learners import Learner
from clinrank.tables.outcome import Outcome, Task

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
        learner.load()
    except (ImportError, OSError) as error:
        raise ModelError("Its library could not be loaded.") from error


def predict(
    learner: Learner, train: Floats, outcome: Outcome, test: Floats, threshold: Threshold, seed: int
) -> Prediction:
    """`train` and `test` are (rows, terms). With no term, the prediction is the training mean."""
    started = time.perf_counter()
    if not train.shape[1]:
        score = expected = observed(outcome).mean(axis=1, keepdims=True).repeat(len(test), axis=1)
        margins = False
    else:
        with _lean():
            try:
                score, expected, margins = _fit(learner, train, outcome, test, seed)
            except Exception as error:
                raise ModelError(_reason(error)) from error
    if not (np.isfinite(score).all() and np.isfinite(expected).all()):
        raise ModelError("Its predictions were not all finite numbers.")
    if outcome.task is Task.REGRESSION:
        label = np.empty(0, np.int32)
    elif threshold == "native":
        label = _highest(score, 0.0 if margins else 0.5)
    else:  # Bayes' rule for balanced accuracy: the class that most exceeds its training share
        label = _highest(expected / observed(outcome).mean(axis=1, keepdims=True), 1 + _ROUNDING)
    return Prediction(score, expected, label, time.perf_counter() - started)


def _fit(
    learner: Learner, train: Floats, outcome: Outcome, test: Floats, seed: int
) -> tuple[Floats, Floats, bool]:
    """The score, the expected value, and whether that score is a margin."""
    model = learner.build(seed)
    if outcome.task is Task.REGRESSION:
        y = outcome.y
        center, scale = (y.mean(), y.std() or 1.0) if learner.scales_outcome else (0.0, 1.0)
        value = model.fit(train, (y - center) / scale).predict(test).astype(np.float64)
        expected = (value * scale + center)[None]
        return expected, expected, False
    model.fit(train, outcome.y)
    if hasattr(model, "predict_proba"):
        probability = model.predict_proba(test).T.astype(np.float64)
        # A kernel model has no opinion on a row that is far from every training row.
        prior = outcome.class_sizes[:, None] / len(train)
        probability = np.where(
            np.isnan(probability).all(axis=0) & _local(model), prior, probability
        )
        probability = _outputs(probability)
        return probability, probability, False
    margin = _margins(model, test)
    return margin, _calibrated(model, train, outcome, margin), True


def _local(model: Any) -> bool:
    return getattr(model, "kernel", None) == "rbf"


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
def _lean() -> Iterator[None]:
    """No checks of what is known to be sound, and no threads but the engine's own."""
    from sklearn import config_context

    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        _openmp().limit(limits=1),
        np.errstate(all="ignore"),
    ):
        yield


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
