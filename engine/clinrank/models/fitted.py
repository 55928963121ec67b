"""A fitted model: an encoder and a learner, as the folds and the final refit both use it."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints
from clinrank.models.encoder import Encoder
from clinrank.models.learners import Learner
from clinrank.models.links import Scaling
from clinrank.models.tasks import Classes, Prediction, PredictionTask
from clinrank.stats.glm import Matrix, dense

# When a row is flagged: above the prevalence, by the learner's own rule, or above a given risk.
Threshold = Literal["prevalence", "native"] | float


# An untuned model often stops at its limit of iterations, which is no news to the caller.
without_warnings = threads.ProcessSetting(
    lambda undo: undo.enter_context(warnings.catch_warnings(action="ignore"))
)


class ModelError(Exception):
    """A model could not be fitted. The message is safe to show."""


@dataclass(frozen=True, eq=False)
class FittedModel:
    learner: Learner
    encoder: Encoder
    # The task on the training rows, before any down-sampling.
    task: PredictionTask
    # None if there is no term, and the model then predicts the training mean.
    estimator: Any = None
    # None if the estimator gives probabilities of its own.
    scaling: Scaling | None = None
    # What down-sampling took from the linear predictor, as (outputs, 1).
    shift: Floats | None = None
    seconds: float = 0.0

    @classmethod
    def fit(
        cls,
        learner: Learner,
        encoder: Encoder,
        matrix: Matrix,
        task: PredictionTask,
        seed: int,
        sampled_from: PredictionTask | None = None,
    ) -> Self:
        """Fit to `matrix`, which `encoder` made from the task's rows.

        If those were `sampled_from` others to even the classes, the risks are set back to theirs.
        """
        started, cohort = time.perf_counter(), sampled_from or task
        if not encoder.terms:
            return cls(learner, encoder, cohort)
        with _guarded():
            estimator = learner.build(seed)
            scaling = task.fit(
                learner, estimator, matrix if learner.takes_sparse else dense(matrix)
            )
        shift = None
        if cohort is not task:
            shift = task.link.predictor(cohort.mean) - task.link.predictor(task.mean)
        return cls(
            learner, encoder, cohort, estimator, scaling, shift, time.perf_counter() - started
        )

    def predict(self, matrix: Matrix, threshold: Threshold = "prevalence") -> Prediction:
        """Predict the rows of a matrix that `encoder.transform` made."""
        started, task = time.perf_counter(), self.task
        label: Ints | None = None
        score = expected = task.mean.repeat(matrix.shape[0], axis=1)
        if self.estimator is not None:
            matrix = matrix if self.learner.takes_sparse else dense(matrix)
            with _guarded():
                score, expected = self._outputs(matrix)
                if threshold == "native" and isinstance(task, Classes):
                    label = np.asarray(self.estimator.predict(matrix), np.int32)
        if not (np.isfinite(score).all() and np.isfinite(expected).all()):
            raise ModelError("Its predictions were not all finite numbers.")
        if label is None:
            bars: dict[Threshold, Any] = {"prevalence": task.mean, "native": 0.5}
            label = task.decide(expected, bars.get(threshold, threshold))
        return Prediction(score, expected, label, self.seconds + time.perf_counter() - started)

    def _outputs(self, matrix: Matrix) -> tuple[Floats, Floats]:
        """Return the score and the prediction of each row."""
        link, estimator = self.task.link, self.estimator
        if self.scaling is not None:
            output = getattr(estimator, "decision_function", estimator.predict)
            raw = np.atleast_2d(output(matrix).T).astype(np.float64)
            predictor = self.scaling.apply(raw)
            expected = link.expected(predictor if self.shift is None else predictor + self.shift)
            return (raw if hasattr(estimator, "decision_function") else predictor), expected
        score = estimator.predict_proba(matrix).T.astype(np.float64)[-len(self.task.mean) :]
        # A kernel model has no opinion on a row that is far from every training row.
        unknown = np.isnan(score).all(axis=0)
        if not unknown.all():
            score[:, unknown] = self.task.mean
        if self.shift is None:
            return score, score
        return score, link.expected(link.predictor(score) + self.shift)


def load(learner: Learner) -> None:
    """Import a learner's library, which may be installed and yet lack a system library."""
    try:
        import sklearn  # noqa: F401  (Every fit runs under its settings.)

        learner.build(0)
    except (ImportError, OSError) as error:
        raise ModelError("Its library could not be loaded.") from error


@contextmanager
def _guarded() -> Iterator[None]:
    """Run a library on one thread, without its checks and warnings, and report any failure."""
    from sklearn import config_context

    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        threads.serial_blas(),
        without_warnings(),
        # This limit belongs to the calling thread, so it changes nothing for any other.
        _openmp().limit(limits=1),
        np.errstate(all="ignore"),
    ):
        try:
            yield
        except Exception as error:
            # The library's own message could quote a patient's values.
            detail = f"Its library could not fit these rows ({type(error).__name__})."
            raise ModelError(detail) from error


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
