"""The panel's fitted model, as plain JSON that holds no rows and can be rebuilt in SQL."""

from typing import Literal

import numpy as np
from scipy.special import expit, softmax

from clinrank.core.arrays import Floats
from clinrank.core.schema import Result
from clinrank.core.table import Table

Link = Literal["logistic", "softmax", "cumulative_logistic", "identity", "log", "cox"]


class CurvePoint(Result):
    x: float
    value: float


class LevelValue(Result):
    level: str
    value: float


class RangeValue(Result):
    """A heap of numbers, such as 990 to 999, that is treated as a level beside the curve."""

    low: float
    high: float
    value: float


class Contribution(Result):
    """What one column adds to the score. A number has `points`, and a category has `levels`."""

    column: str
    reference: str = ""
    """The level, or the typical number, that contributes 0."""
    points: list[CurvePoint] = []
    """Joined by straight lines. Two points with one `x` are a step, and the later holds at `x`."""
    slope: float = 0.0
    """How the value goes on, for each unit of the column, beyond the first and the last point."""
    ranges: list[RangeValue] = []
    """A number within one of these, ends included, takes its value and not the curve's."""
    levels: list[LevelValue] = []
    other: float = 0.0
    """For a level that is not listed."""
    missing: float = 0.0
    """For a missing value."""

    def apply(self, table: Table) -> Floats:
        """Return each row's contribution. Levels are matched by their labels."""
        position = table.position[self.column]
        return self.at(table.column(position), table.columns[position].levels)

    def at(self, values: Floats, labels: tuple[str, ...] = ()) -> Floats:
        """Return the contribution of each of these numbers, or of these indices into `labels`."""
        missing = np.isnan(values)
        if self.points:
            x, y = np.array([(point.x, point.value) for point in self.points]).T
            found = np.interp(values, x, y) + self.slope * (values - values.clip(x[0], x[-1]))
            for heap in self.ranges:
                found[(values >= heap.low) & (values <= heap.high)] = heap.value
        else:
            known = {one.level: one.value for one in self.levels}
            by_code = np.array([known.get(label, self.other) for label in labels] + [0.0])
            found = by_code[np.where(missing, -1, values).astype(np.int64)]
        found[missing] = self.missing
        return found


class Interaction(Result):
    """Adds `coefficient` times the product of its two factors to the score."""

    coefficient: float
    first: Contribution
    second: Contribution


class AdditiveScore(Result):
    """The intercept, plus each column's contribution, plus each interaction."""

    outcome_class: str | None = None
    """With the link `softmax`, the class whose score this is."""
    intercept: float
    contributions: list[Contribution]
    interactions: list[Interaction] = []

    def apply(self, table: Table) -> Floats:
        """Return each row's score."""
        total = np.full(table.rows, self.intercept)
        for contribution in self.contributions:
            total += contribution.apply(table)
        for pair in self.interactions:
            total += pair.coefficient * pair.first.apply(table) * pair.second.apply(table)
        return total


class PanelModel(Result):
    """An additive model of the panel's columns and of any `adjust_for` columns."""

    version: int = 1
    link: Link
    """How a score becomes a prediction. `logistic`: the risk is 1 / (1 + exp(-score)).
    `softmax`: a class's risk is exp(its score) over the sum for all classes.
    `cumulative_logistic`: the risk of a class above the k-th is 1 / (1 + exp(thresholds[k] -
    score)). `identity`: the score is the prediction. `log`: the prediction is exp(score). `cox`:
    the risk of the event by `horizon` is 1 - exp(-exp(score))."""
    scores: list[AdditiveScore]
    """One, or with the link `softmax` one for each class."""
    classes: list[str] = []
    """The outcome's classes. Of two, the second is the event."""
    thresholds: list[float] = []
    horizon: float | None = None

    @property
    def inputs(self) -> list[str]:
        """The columns that a table needs for `predict`."""
        score = self.scores[0]
        factors = [factor for pair in score.interactions for factor in (pair.first, pair.second)]
        return list(dict.fromkeys(part.column for part in score.contributions + factors))

    def linear_predictor(self, table: Table) -> Floats:
        """Return each row's score, or (classes, rows) scores with the link `softmax`."""
        scores = np.array([score.apply(table) for score in self.scores])
        return scores if self.link == "softmax" else scores[0]

    def predict(self, table: Table) -> Floats:
        """Return each row's risk or predicted quantity; with three or more classes, each class's
        risk as (classes, rows). The table is typed, but neither pooled nor filled."""
        score = self.linear_predictor(table)
        match self.link:
            case "logistic":
                return expit(score)
            case "softmax":
                return softmax(score, axis=0)
            case "cumulative_logistic":
                above = expit(score - np.array([-np.inf, *self.thresholds, np.inf])[:, None])
                return above[:-1] - above[1:]
            case "log":
                return np.exp(np.minimum(score, 700.0))
            case "cox":
                return -np.expm1(-np.exp(np.minimum(score, 50.0)))
        return score
