"""A fitted model as JSON, which holds no patient's row and needs no pickle to be applied."""

import re
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, Field

from clinrank.core import threads
from clinrank.core.arrays import Floats
from clinrank.core.errors import InputError
from clinrank.core.outcome import Task
from clinrank.core.schema import Result
from clinrank.core.table import Table
from clinrank.ingest.preparation import POOLED, Preparation
from clinrank.models.encoder import Encoder, beside
from clinrank.models.fitted import FittedModel, without_warnings
from clinrank.models.learners import Form
from clinrank.models.links import Link, Scaling
from clinrank.models.tasks import TASKS, PredictionTask
from clinrank.stats.glm import Matrix, times

_CELLS_AT_ONCE = 2**23


class ColumnEquation(Result):
    """What one column adds to the linear predictor, in the column's own units."""

    column: str
    coefficient: float = 0.0
    """A number `x` adds `coefficient * x + square * x * x`."""
    square: float = 0.0
    levels: dict[str, float] = Field(default_factory=dict)
    """What each level of a category adds."""
    other_level: float = 0.0
    """What any level that is not listed adds."""
    if_missing: float = 0.0
    """What a missing value adds, in place of the above."""


class Equation(Result):
    """An additive model. Its linear predictor is the intercept plus what each column adds."""

    label: str | None
    """The class that it predicts. Null for a quantity."""
    link: Link
    """The prediction is the predictor `p` itself (`identity`), `1 / (1 + exp(-p))` (`logit`),
    `1 - exp(-exp(p))` (`cloglog`), or `exp(p)` over its sum for all classes (`softmax`)."""
    intercept: float
    columns: list[ColumnEquation]


class StoredModel(BaseModel):
    """The linear predictor is `weights @ raw + squares @ raw**2 + intercepts`.

    For an additive model, `raw` is the encoder's terms. For boosted trees, it is their margins.
    """

    version: Literal[1] = 1
    learner: str
    # None if the learner cannot be stored, which leaves only the description below.
    form: Form | None
    task: Task
    link: Link
    labels: list[str]
    horizon: float | None = None
    # The risk above which a patient is flagged.
    risk_threshold: float | None = None
    # The `adjust_for` columns, which the model needs beside the selected ones.
    covariates: list[str] = []
    encoder: Encoder = Encoder(terms=[])
    weights: list[list[float]] = []
    squares: list[list[float]] = []
    intercepts: list[float] = []
    # Boosted trees, in their library's own text format.
    trees: str = ""

    @classmethod
    def described(cls, learner: str, task: PredictionTask, risk_threshold: float | None) -> Self:
        """Return the description of a model, without the means to apply it."""
        outcome = task.outcome
        return cls(
            learner=learner,
            form=None,
            task=outcome.task,
            link=task.link,
            labels=list(outcome.labels),
            horizon=task.horizon,
            risk_threshold=risk_threshold,
            covariates=[] if outcome.covariates is None else outcome.covariates.names,
        )

    @classmethod
    def of(cls, model: FittedModel, risk_threshold: float | None = None) -> Self:
        """Return the open form of a fitted model."""
        task, estimator = model.task, model.estimator
        stored = cls.described(model.learner.name, task, risk_threshold)
        stored.form = "additive" if estimator is None else model.learner.form
        outputs = len(task.mean)
        weights, offsets = model.scaling or Scaling(np.eye(outputs), np.zeros(outputs))
        if model.shift is not None:
            offsets = offsets + model.shift[:, 0]
        if stored.form is None:
            return stored
        if stored.form == "lightgbm":
            # The library notes each term's range, whose ends are single patients' values.
            ranges = "feature_infos=" + " ".join(["none"] * len(model.encoder.terms))
            stored.trees = re.sub("feature_infos=.*", ranges, estimator.booster_.model_to_string())
        elif stored.form == "xgboost":
            stored.trees = estimator.get_booster().save_raw("json").decode()
        elif hasattr(estimator, "coef_"):
            offsets = offsets + weights @ np.atleast_1d(estimator.intercept_)
            if hasattr(estimator, "square_coef_"):
                stored.squares = (weights @ estimator.square_coef_).tolist()
            weights = weights @ np.atleast_2d(estimator.coef_)
        else:
            stored.weights, stored.intercepts = (
                [[]] * outputs,
                task.link.predictor(task.mean)[:, 0].tolist(),
            )
            return stored
        stored.encoder, stored.weights = model.encoder, weights.tolist()
        stored.intercepts = offsets.tolist()
        return stored

    def require_stored(self) -> None:
        """Refuse a model that could not be stored, and name the learners that can be."""
        if self.form is None:
            storable = [name for name, each in TASKS[self.task].learners.items() if each.form]
            raise InputError(
                "model_not_stored",
                f"That evaluation chose {self.learner!r}, which cannot be stored without patients' "
                "rows or a pickle. Evaluate again with `classifiers` from among: "
                f"{', '.join(storable)}.",
            )

    def predict(self, table: Table, covariates: Table | None = None) -> Floats:
        """Return the (outputs, rows) predictions for a table that its selection has reduced."""
        self.require_stored()
        table = beside(table, covariates)
        at_once = max(int(_CELLS_AT_ONCE / max(self.encoder.row_cells, 1)), 1)
        expected = np.empty((len(self.intercepts), table.rows))
        for start in range(0, table.rows, at_once):
            rows = np.arange(start, min(start + at_once, table.rows))
            raw = self._raw(
                self.encoder.transform(table if len(rows) == table.rows else table.take(rows))
            )
            predictor = raw @ np.array(self.weights).T + self.intercepts
            if self.squares:
                predictor += times(raw, raw) @ np.array(self.squares).T
            expected[:, rows] = self.link.expected(predictor.T)
        return expected

    @without_warnings()
    def _raw(self, matrix: Matrix) -> Matrix:
        if self.form == "lightgbm":
            import lightgbm

            margins = lightgbm.Booster(model_str=self.trees).predict(
                matrix, raw_score=True, num_threads=threads.count()
            )
        elif self.form == "xgboost":
            import xgboost

            booster = xgboost.Booster(
                {"nthread": threads.count()}, model_file=bytearray(self.trees.encode())
            )
            margins = booster.inplace_predict(matrix, predict_type="margin")
        else:
            return matrix
        return np.asarray(margins, np.float64).reshape(matrix.shape[0], -1)

    def equations(self, preparation: Preparation) -> list[Equation]:
        """Return an additive model in the columns' own units, with one equation for each output.

        The equations take a column as it is read, so they include the pooling and filling of
        `preparation`. There are none for a model that is not additive.
        """
        if self.form != "additive":
            return []
        labels: list[str | None] = [*self.labels[-len(self.intercepts) :]] or [None]
        return [self._equation(output, label, preparation) for output, label in enumerate(labels)]

    def _equation(self, output: int, label: str | None, preparation: Preparation) -> Equation:
        intercept, weights = self.intercepts[output], self.weights[output]
        squares = self.squares[output] if self.squares else [0.0] * len(weights)
        columns: dict[str, ColumnEquation] = {}
        for term, weight, square in zip(self.encoder.terms, weights, squares, strict=True):
            # The term adds `constant + slope * x + square * x * x`, or nothing if x is missing.
            weight, square = weight / term.scale, square / term.scale**2
            slope = weight - 2 * square * term.center
            constant = (square * term.center - weight) * term.center
            intercept += constant
            column = columns.setdefault(term.column, ColumnEquation(column=term.column))
            column.if_missing += slope + square if term.flags_missing else -constant
            if term.level is not None:
                column.levels[term.level] = slope + square
            elif not term.flags_missing:
                column.coefficient, column.square = slope, square
        for name, column in columns.items():
            fill = preparation.fills.get(name)
            if isinstance(fill, str):
                column.if_missing = column.levels.get(fill, 0.0)
            elif fill is not None:
                column.if_missing = (column.coefficient + column.square * fill) * fill
            if name in preparation.kept_levels:
                column.other_level = column.levels.pop(POOLED, 0.0)
                if column.other_level:
                    column.levels = (
                        dict.fromkeys(preparation.kept_levels[name], 0.0) | column.levels
                    )
        return Equation(
            label=label, link=self.link, intercept=intercept, columns=[*columns.values()]
        )
