"""One object for each prediction task: classes, a quantity, and a time to event.

A task holds an outcome, and knows what a model should predict for it and how that is scored. A
prediction has one output, or one for each class if there are three or more.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.outcome import Outcome, Task
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code
from clinrank.models.learners import CLASSIFIERS, REGRESSORS, SURVIVAL_MODELS, Learner
from clinrank.models.links import Link, Scaling
from clinrank.models.metrics import METRICS, Sums, mean_of_known
from clinrank.models.pairs import concordance_sums, ranking_sums
from clinrank.stats import glm
from clinrank.stats.cox import Cox
from clinrank.stats.ranks import auc

_SMALLEST_PROBABILITY = np.finfo(np.float64).eps
_PLATT_ROWS_PER_CLASS = 1_000
_QUANTILE_GROUPS = 5


class Prediction(NamedTuple):
    """One model's answer for some rows. `score` and `expected` are (outputs, rows)."""

    # What orders the rows: a probability, a margin or a log hazard.
    score: Floats
    # The probability of the class, the risk by the horizon, or the value of a quantity.
    expected: Floats
    # The class that each row is given. It is empty for a quantity.
    label: Ints
    seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class PredictionTask(ABC):
    outcome: Outcome
    # For a time to event, when the risk is judged.
    horizon: float | None = None

    learners: ClassVar[dict[str, Learner]]
    default_learners: ClassVar[list[str]]
    # The metric that forms the clusters of variants, followed by those that vote.
    default_criteria: ClassVar[list[str]]
    # A metric whose scale is the same on every table, its name in prose, and a guess's score.
    yardstick: ClassVar[str]
    yardstick_in_words: ClassVar[str]
    chance: ClassVar[float] = 0.5
    # The fewest patients of the scarcest kind on which a fold can be scored.
    fewest_tested: ClassVar[int] = 1

    @property
    @abstractmethod
    def link(self) -> Link:
        """The function that turns a model's linear predictor into its prediction."""

    @property
    @abstractmethod
    def observed(self) -> Floats:
        """What `Prediction.expected` estimates, as (outputs, rows)."""

    @abstractmethod
    def fit(self, learner: Learner, estimator: Any, matrix: glm.Matrix) -> Scaling | None:
        """Fit `estimator`, and return what turns its raw output into the linear predictor.

        Return None if the estimator gives probabilities of its own.
        """

    @abstractmethod
    def ordering_sums(self, scores: Floats, counts: Floats) -> Sums:
        """Return the sums behind the yardstick, for (models, outputs, rows) `scores`."""

    @cached_property
    def weights(self) -> Floats:
        """Each row's weight in the metrics."""
        return np.ones(len(self.outcome.y))

    @property
    def risk_weights(self) -> Floats:
        """Each row's weight in a mean predicted risk, for which censored rows count too.

        Rows that enter late are survivors, so with delayed entry the weights must stand in.
        """
        return np.ones(len(self.outcome.y)) if self.outcome.entry is None else self.weights

    @cached_property
    def mean(self) -> Floats:
        """The prediction of a model with no column, as (outputs, 1)."""
        return (self.observed @ self.weights)[:, None] / (self.weights.sum() or np.nan)

    @cached_property
    def patients(self) -> Ints:
        """Each row's patient."""
        groups = self.outcome.groups
        return np.arange(len(self.outcome.y)) if groups is None else groups

    @property
    def output_labels(self) -> Sequence[str | None]:
        """The class of each output, or None for a quantity."""
        labels = self.outcome.labels
        return (labels[1:] if len(labels) == 2 else labels) or [None]

    @property
    def has_one_risk(self) -> bool:
        """Whether the prediction is one probability, to which a risk threshold can apply."""
        return self.outcome.classes == 2

    def take(self, rows: Ints) -> Self:
        """Return the same task on these rows."""
        return replace(self, outcome=self.outcome.take(rows))

    def count_patients(self, rows: Ints) -> int:
        return len(rows) if self.outcome.groups is None else len(np.unique(self.patients[rows]))

    def may_show(self, rows: Ints, output: int | None = None) -> bool:
        """Return whether enough of these patients have and lack an outcome to show its rate."""
        return any(
            min(self.count_patients(rows[side]) for side in (truth[rows] == 0, truth[rows] == 1))
            >= MIN_PATIENTS
            for truth in (self.observed if output is None else self.observed[[output]])
        )

    def split_groups(self) -> Ints:
        """Return the group of each row that a split keeps in proportion, with 0 the rarest."""
        return np.argsort(np.argsort(self.outcome.class_sizes, kind="stable"))[self.outcome.y]

    def scarcest(self) -> tuple[int, str]:
        """Return how many patients there are of the scarcest kind, and that in words."""
        outcome = self.outcome
        counts = patients_by_code(outcome.y, outcome.classes, outcome)
        if outcome.classes == 2 and counts[1] < counts[0]:
            return self._events()
        unit = ("row" if outcome.groups is None else "patient") + "s" * int(counts.min() != 1)
        return int(
            counts.min()
        ), f"{counts.min()} {unit} of the class {outcome.labels[counts.argmin()]!r}"

    def _events(self) -> tuple[int, str]:
        count = self.count_patients(np.flatnonzero(self.outcome.y))
        if self.outcome.groups is None:
            return count, f"{count} event{'s' * (count != 1)}"
        return count, f"{count} patient{'s' * (count != 1)} with the event"

    def sample(self, rows: Ints, most: int) -> Ints:
        """Return at most `most` of the shuffled `rows`, keeping all of a rare class."""
        labels, each = self.outcome.y[rows], most // self.outcome.classes
        return np.concatenate([rows[labels == c][:each] for c in range(self.outcome.classes)])

    def decide(self, expected: Floats, bar: Floats | float) -> Ints:
        """Return each row's class: the event if its risk is above `bar`, or the most raised."""
        ratio = expected / bar
        # A risk that equals the bar, but for rounding, is not above it.
        return (ratio[0] > 1 + 1e-9 if len(ratio) == 1 else ratio.argmax(axis=0)).astype(np.int32)

    def discrimination(self, score: Floats, counts: Floats | None = None) -> float:
        """Return the yardstick of one model's `score`, which is (rows,) or (classes, rows).

        `counts` can mark each row's fold, as (rows, folds), to compare rows only within one.
        """
        counts = np.ones((len(self.outcome.y), 1)) if counts is None else counts
        sums = self.ordering_sums(np.atleast_2d(score)[None], counts)
        pooled = {name: part.sum(axis=1) for name, part in sums.items()}
        return float(METRICS[self.yardstick].of(pooled)[0])

    def sums(self, predictions: Sequence[Prediction], counts: Floats) -> Sums:
        """Return the sums behind every metric. `counts` weights the rows, as (rows, weightings)."""
        scores, expected, labels, seconds = map(np.array, zip(*predictions, strict=True))
        weights, shape = counts * self.weights[:, None], (len(predictions), counts.shape[1])
        return {
            "rows": np.broadcast_to(weights.sum(axis=0), shape),
            "seconds": np.broadcast_to(seconds[:, None], shape),
            "squared_error": ((expected - self.observed) ** 2).mean(axis=1) @ weights,
            **self._own_sums(scores, expected, labels, weights),
            **self.ordering_sums(scores, counts),
        }

    def _own_sums(self, scores: Floats, expected: Floats, labels: Ints, weights: Floats) -> Sums:
        """Return the log loss, and the counts of a confusion matrix."""
        truth = self.observed
        one_risk = len(truth) == 1
        given = 1 - np.abs(expected - truth)[:, 0] if one_risk else (expected * truth).sum(axis=1)
        given = np.clip(given, _SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY)
        y, classes = self.observed_classes, range(self.outcome.classes)
        hits = np.stack([((labels == c) & (y == c)) @ weights for c in classes], axis=-1)
        actual = np.stack([(y == c) @ weights for c in classes], axis=-1)
        return {
            "log_loss": -np.log(given) @ weights,
            "predicted": np.stack([(labels == c) @ weights for c in classes], axis=-1),
            "hits": hits,
            "actual": np.broadcast_to(actual, hits.shape),
        }

    @property
    def observed_classes(self) -> Ints:
        """The class that each row should have been given."""
        return self.observed[0].astype(np.int32) if self.has_one_risk else self.outcome.y

    def _auc_sums(self, scores: Floats, weights: Floats) -> Sums:
        sums = ranking_sums(scores, self.observed, weights)
        if (strata := self.outcome.strata) is not None:
            # An AUC is the concordance of a study in which all events come before all censoring.
            by_output = [
                concordance_sums(scores[:, output], 1 - truth, truth, weights, strata=strata)
                for output, truth in enumerate(self.observed)
            ]
            sums["concordant"], sums["pairs"] = np.stack(by_output, axis=-1)
        return sums


class Classes(PredictionTask):
    learners = CLASSIFIERS
    default_learners: ClassVar = ["logistic", "naive_bayes", "lightgbm"]
    # Among models that order patients equally well, the one whose risks are right should win.
    default_criteria: ClassVar = ["roc_auc", "roc_auc", "brier", "deviance"]
    yardstick, yardstick_in_words = "roc_auc", "ROC AUC"

    @property
    def link(self) -> Link:
        return Link.LOGIT if self.has_one_risk else Link.SOFTMAX

    @cached_property
    def observed(self) -> Floats:
        classes = np.arange(int(self.has_one_risk), self.outcome.classes)
        return (self.outcome.y == classes[:, None]).astype(np.float64)

    def fit(self, learner: Learner, estimator: Any, matrix: glm.Matrix) -> Scaling | None:
        """Fit it, and give a classifier that has only a margin Platt's logistic scaling."""
        outcome = self.outcome
        estimator.fit(matrix, outcome.y)
        if hasattr(estimator, "predict_proba") and not learner.by_margin:
            return None
        rows = self.sample(np.arange(len(outcome.y)), _PLATT_ROWS_PER_CLASS * outcome.classes)
        margins = np.atleast_2d(estimator.decision_function(matrix[rows]).T)
        family = glm.Multinomial(outcome.y[rows], outcome.classes)
        fit = glm.fit(family, margins, ridge=max(margins.var(), 1e-24))
        sampled = np.minimum(_PLATT_ROWS_PER_CLASS / outcome.class_sizes, 1)
        weights = family.contrasts @ fit.coefficients.T
        offsets = family.contrasts @ fit.intercept - np.log(sampled)
        if self.has_one_risk:
            return Scaling(np.diff(weights, axis=0), np.diff(offsets))
        return Scaling(weights, offsets)

    def ordering_sums(self, scores: Floats, counts: Floats) -> Sums:
        return self._auc_sums(scores, counts)

    def discrimination(self, score: Floats, counts: Floats | None = None) -> float:
        if counts is not None or self.outcome.strata is not None:
            return super().discrimination(score, counts)
        # The default ranking comes this way, and so need not wait for a kernel to compile.
        areas = map(auc, np.atleast_2d(score), self.observed)
        return float(mean_of_known(np.array(list(areas))))


@dataclass(frozen=True, eq=False)
class Quantity(PredictionTask):
    # Squares are taken about one value in all folds, so that they add up without losing digits.
    origin: float = 0.0

    learners = REGRESSORS
    default_learners: ClassVar = ["ridge", "lightgbm"]
    default_criteria: ClassVar = ["rmse", "rmse", "mae"]
    yardstick, yardstick_in_words, chance, fewest_tested = "r2", "R²", 0.0, 3

    @property
    def link(self) -> Link:
        return Link.IDENTITY

    @property
    def observed(self) -> Floats:
        return self.outcome.y[None]

    def fit(self, learner: Learner, estimator: Any, matrix: glm.Matrix) -> Scaling:
        y = self.outcome.y
        center, scale = y.mean(), y.std() or 1.0
        if not learner.scales_outcome:
            # Trees take tiny gains for none, so a tiny unit is enlarged, by an exact power of two.
            center, scale = 0.0, min(2 ** np.ceil(np.log2(scale)), 1.0)
        estimator.fit(matrix, (y - center) / scale)
        return Scaling(np.array([[scale]]), np.array([center]))

    def may_show(self, rows: Ints, output: int | None = None) -> bool:
        return self.count_patients(rows) >= MIN_PATIENTS

    def split_groups(self) -> Ints:
        cuts = np.quantile(self.outcome.y, np.arange(1, _QUANTILE_GROUPS) / _QUANTILE_GROUPS)
        return np.searchsorted(cuts, self.outcome.y)

    def scarcest(self) -> tuple[int, str]:
        count = len(np.unique(self.patients))
        return count, f"{count} {'rows' if self.outcome.groups is None else 'patients'}"

    def sample(self, rows: Ints, most: int) -> Ints:
        return rows[:most]

    def decide(self, expected: Floats, bar: Floats | float) -> Ints:
        return np.empty(0, np.int32)

    def ordering_sums(self, scores: Floats, counts: Floats) -> Sums:
        values, errors = self.observed - self.origin, scores[:, 0] - self.observed
        if (strata := self.outcome.strata) is not None:
            values, errors = (glm.centre_within(v, strata, self.weights) for v in (values, errors))
        shape = len(scores), counts.shape[1]
        return {
            "rows": np.broadcast_to(counts.sum(axis=0), shape),
            "values": np.broadcast_to(values @ counts, shape),
            "squares": np.broadcast_to(values**2 @ counts, shape),
            "unexplained": errors**2 @ counts,
        }

    def _own_sums(self, scores: Floats, expected: Floats, labels: Ints, weights: Floats) -> Sums:
        return {"absolute_error": np.abs(expected[:, 0] - self.observed) @ weights}


class TimeToEvent(PredictionTask):
    """At the horizon it is a task of two classes, with weights that make up for censoring."""

    horizon: float

    learners = SURVIVAL_MODELS
    default_learners: ClassVar = ["cox", "penalised_cox", "lightgbm"]
    default_criteria: ClassVar = ["concordance", "concordance", "roc_auc", "brier"]
    yardstick, yardstick_in_words = "concordance", "concordance"

    @property
    def link(self) -> Link:
        return Link.CLOGLOG

    @property
    def time(self) -> Floats:
        assert self.outcome.time is not None
        return self.outcome.time

    @cached_property
    def observed(self) -> Floats:
        return ((self.outcome.y == 1) & (self.time <= self.horizon))[None].astype(np.float64)

    @cached_property
    def weights(self) -> Floats:
        """The inverse of each row's probability of being under observation, by Kaplan and Meier.

        Each event by the horizon carries its step of the survival curve, and the rows that are
        followed to the horizon share what is left. A row that is censored earlier has no weight.
        """
        time, entry = self.time, self.outcome.entry
        entry = np.full(len(time), -np.inf) if entry is None else entry
        cases = self.observed[0] == 1
        controls = ~cases & (time >= self.horizon) & (entry < self.horizon)
        moments, moment, events = np.unique(time[cases], return_inverse=True, return_counts=True)
        at_risk = np.sort(entry).searchsorted(moments) - np.sort(time).searchsorted(moments)
        at_risk = np.maximum(at_risk, events)
        survival = np.append(1.0, np.cumprod(1 - events / at_risk))
        weights = np.zeros(len(time))
        if controls.any():  # Without them, nothing is known at the horizon.
            weights[cases] = (survival[:-1] / at_risk)[moment]
            weights[controls] = survival[-1] / controls.sum()
        return weights * len(time)

    @cached_property
    def _family(self) -> Cox:
        return Cox(self.time, self.outcome.y, entry=self.outcome.entry)

    def log_baseline_hazard(self, predictor: Floats) -> float:
        """Return the log of Breslow's cumulative hazard at the horizon, for a predictor of 0."""
        hazard = self._family.baseline_hazard(predictor - predictor.max())
        reached = hazard.cumulative[hazard.times <= self.horizon].max(initial=1e-300)
        return math.log(reached) - predictor.max()

    def fit(self, learner: Learner, estimator: Any, matrix: glm.Matrix) -> Scaling:
        predictor = estimator.fit(matrix, self._family).predict(matrix)
        return Scaling(np.ones((1, 1)), np.array([self.log_baseline_hazard(predictor)]))

    def scarcest(self) -> tuple[int, str]:
        return self._events()

    def require_usable_horizon(self) -> None:
        """Refuse a horizon by which too few patients have had the event, or are still followed."""
        if not self.may_show(np.flatnonzero(self.weights)):
            raise InputError(
                "invalid_horizon",
                f"Risk cannot be judged at a `horizon` of {self.horizon:g}. At least "
                f"{MIN_PATIENTS} patients must have had the event by then, and {MIN_PATIENTS} "
                "must have been followed that long without it. The horizon is in the unit of "
                f"`time`; here {default_horizon(self.outcome):g} is near the median follow-up.",
            )

    def ordering_sums(self, scores: Floats, counts: Floats) -> Sums:
        outcome = self.outcome
        concordant, comparable = concordance_sums(
            scores[:, 0], self.time, outcome.y, counts, outcome.entry, outcome.strata
        )
        return {"concordant_in_time": concordant, "comparable_in_time": comparable}

    def _own_sums(self, scores: Floats, expected: Floats, labels: Ints, weights: Floats) -> Sums:
        sums = super()._own_sums(scores, expected, labels, weights)
        return sums | self._auc_sums(scores, weights)


TASKS: dict[Task, type[PredictionTask]] = {
    Task.CLASSIFICATION: Classes,
    Task.REGRESSION: Quantity,
    Task.SURVIVAL: TimeToEvent,
}


def task_of(outcome: Outcome, horizon: float | None = None) -> PredictionTask:
    """Return the task of predicting this outcome."""
    if outcome.task is Task.SURVIVAL:
        return TimeToEvent(outcome, horizon or default_horizon(outcome))
    if outcome.task is Task.REGRESSION:
        return Quantity(outcome, origin=float(np.median(outcome.y)))
    return Classes(outcome)


def default_horizon(outcome: Outcome) -> float:
    """Return a round time near the patients' median follow-up."""
    assert outcome.time is not None
    ends = outcome.time
    if outcome.groups is not None and outcome.entry is not None:
        ends = np.full(outcome.groups.max() + 1, -np.inf)
        np.maximum.at(ends, outcome.groups, outcome.time)
    median = float(np.quantile(ends, 0.5, method="lower"))
    if np.count_nonzero(ends == median) >= max(len(ends) / 5, MIN_PATIENTS):
        return median or float(ends.mean())  # Follow-up stops there by design, as at 365 days.
    first_events = np.sort(outcome.time[outcome.y == 1])[: 2 * MIN_PATIENTS]
    wanted = max(median, first_events.max(initial=median))
    earliest = max(np.quantile(ends, 0.3), first_events[:MIN_PATIENTS].max(initial=0))
    rounded = [float(f"{wanted:.{digits}g}") for digits in (1, 2, 3)]
    latest = max(np.quantile(ends, 0.7), wanted * 1.05)
    return next((time for time in rounded if earliest <= time <= latest), rounded[-1])
