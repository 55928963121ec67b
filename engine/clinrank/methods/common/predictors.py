"""A table and its outcome as a linear model, in which a column's terms stay together."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any

import numpy as np

from clinrank import threads
from clinrank.arrays import Bools, Floats, Ints
from clinrank.errors import InputError
from clinrank.methods.common.design import encoding, gram, most_terms
from clinrank.methods.common.likelihood import LeastSquares, Likelihood, Logistic
from clinrank.methods.scores import Scores
from clinrank.tables.outcome import Outcome, Task
from clinrank.tables.privacy import public_levels
from clinrank.tables.sampling import content_order
from clinrank.tables.table import Table, shared

_THIN = 300


@dataclass(frozen=True, eq=False)
class Predictors:
    """The model's terms are an intercept, those of the covariates, then each column's in turn."""

    model: Likelihood
    fixed: int  # how many terms come before the first column's
    sizes: Ints  # how many terms each column has: 0 if it is constant

    @cached_property
    def starts(self) -> Ints:
        """Each column's first term, and lastly the number of terms."""
        return np.concatenate([[self.fixed], self.sizes]).cumsum()

    @cached_property
    def owners(self) -> Ints:
        """The column of each term that is not fixed."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def span(self, column: int) -> slice:
        return slice(self.starts[column], self.starts[column + 1])

    def terms_of(self, chosen: Bools) -> Bools:
        """A mask over the terms, fixed ones included, from a mask over the columns."""
        return np.concatenate([[True] * self.fixed, chosen[self.owners]])

    def keeping(self, terms: Bools) -> "Predictors":
        """With only the terms of this mask. Columns keep their positions."""
        sizes = np.bincount(self.owners[terms[self.fixed :]], minlength=len(self.sizes))
        model = self.model if terms.all() else self.model.on(self.model.terms[terms])
        return Predictors(model, int(np.count_nonzero(terms[: self.fixed])), sizes)

    def summed(self, by_term: Floats) -> Floats:
        """For each column, the sum over its terms."""
        return np.bincount(self.owners, by_term[self.fixed :], len(self.sizes)).astype(np.float64)

    def norms(self, by_term: Floats) -> Floats:
        """For each column, the length of its part of (terms, responses)."""
        return np.sqrt(self.summed(np.einsum("ij,ij->i", by_term, by_term)))

    def orthonormal(self) -> "Predictors":
        """With each category's terms uncorrelated, so that a penalty ignores how it was coded."""
        if self.sizes.max(initial=0) < 2:
            return self
        terms = self.model.terms.copy()
        for column in np.flatnonzero(self.sizes > 1).tolist():
            own = terms[self.span(column)]
            own[:] = np.linalg.inv(np.linalg.cholesky(own @ own.T / (self.model.rows - 1))) @ own
        return Predictors(self.model.on(terms), self.fixed, self.sizes)

    def complexity(self, columns: Ints | int, terms: Ints | int) -> Floats:
        """What the BIC adds to the deviance of a subset; infinite if it has too many terms.

        On a wide table, chance alone finds columns that lower the plain BIC, so it is extended
        as in "Extended Bayesian information criteria for model selection with large model spaces".
        """
        rows, width = self.model.rows, int(np.count_nonzero(self.sizes))
        search = 2 * np.log(max(width, 1)) * min(max(2 * width / rows - 1, 0), 1)
        price = terms * self.model.responses * np.log(rows) + columns * search
        return np.where(2 * terms > rows, np.inf, price)


def in_content_order(table: Table, outcome: Outcome) -> tuple[Table, Outcome]:
    """For a fit that rounding can steer: it then rounds alike, whatever the file's row order."""
    rows = content_order(table, outcome)
    return table.take(rows), outcome.take(rows)


@shared
def least_squares(table: Table, outcome: Outcome) -> Predictors:
    """Least squares on `targets`, whatever the outcome."""
    terms, y = _Terms(table, outcome), targets(outcome)
    if terms.count + len(y) >= table.rows:
        return terms.predictors(LeastSquares(terms.matrix(), y, table.rows))

    def fill(first: int, out: Floats) -> None:
        terms.fill(first, out[: terms.count])
        out[terms.count :] = y[:, first : first + out.shape[1]]

    products = gram(fill, terms.count + len(y), table.rows)
    return terms.predictors(LeastSquares.of_gram(products, len(y), table.rows))


@shared
def generalised(table: Table, outcome: Outcome) -> Predictors:
    """Logistic regression of classes, or least squares on a continuous outcome."""
    if outcome.task is Task.REGRESSION:
        return least_squares(table, outcome)
    terms = _Terms(table, outcome)
    return terms.predictors(Logistic(terms.matrix(), *_occurring(outcome)))


def targets(outcome: Outcome) -> Floats:
    """The standardised outcome; for classes, uncorrelated contrasts that span their indicators."""
    if outcome.task is Task.REGRESSION:
        _require(outcome.y.min() < outcome.y.max(), outcome)
        scaled = (outcome.y - outcome.y.min()) / np.ptp(outcome.y)  # so that no square overflows
        centred = scaled - scaled.mean()
        return centred[None] / centred.std(ddof=1)
    y, classes = _occurring(outcome)
    sizes = np.bincount(y)
    centred = np.eye(classes)[1:] - sizes[1:, None] / len(y)
    root = np.linalg.cholesky(centred * sizes @ centred.T / (len(y) - 1))
    return np.take(np.linalg.solve(root, centred), y, axis=1)


def term_count(table: Table, outcome: Outcome) -> int:
    """At most how many terms the model has, for estimates of cost."""
    return int(1 + most_terms(table).sum() + most_terms(outcome.covariates).sum())


def serial_if_thin(method: Callable[..., Scores]) -> Callable[..., Scores]:
    """Keep BLAS on one thread for few terms or few rows, whose many small products threads slow."""

    @wraps(method)
    def scored(table: Table, outcome: Outcome, **extras: Any) -> Scores:
        thin = min(term_count(table, outcome), table.rows) < _THIN
        with threads.serial_blas() if thin else nullcontext():
            return method(table, outcome, **extras)

    return scored


def gram_cost(rows: int, terms: int) -> float:
    """Of encoding the terms, and multiplying them out along the shorter side."""
    return rows * terms * (3 + min(rows, terms) / 40)


def term_labels(
    table: Table, outcome: Outcome, terms: Ints, *, every_level: bool
) -> list[dict[str, str | None]]:
    """The `column` and `level` of these terms of the table's encoding, safe to show."""
    fitted = encoding(table, every_level)
    columns = fitted.source[terms]
    levels = {j: public_levels(table, outcome, j) for j in set(columns) if table.categorical[j]}
    return [
        {"column": table.names[j], "level": levels[j][level] if j in levels else None}
        for j, level in zip(columns, fitted.level[terms], strict=True)
    ]


class _Terms:
    def __init__(self, table: Table, outcome: Outcome) -> None:
        self._table, self._covariates = table, outcome.covariates or table.select([])
        self._fixed = 1 + len(encoding(self._covariates, False).source)
        self.count = self._fixed + len(encoding(table, False).source)

    def fill(self, first: int, out: Floats) -> None:
        out[0] = 1
        encoding(self._covariates, False).fill(self._covariates, first, out[1 : self._fixed])
        encoding(self._table, False).fill(self._table, first, out[self._fixed :])

    def matrix(self) -> Floats:
        terms = np.empty((self.count, self._table.rows))
        self.fill(0, terms)
        return terms

    def predictors(self, model: Likelihood) -> Predictors:
        return Predictors(model, self._fixed, encoding(self._table, False).sizes(self._table))


def _occurring(outcome: Outcome) -> tuple[Ints, int]:
    """The classes renumbered without any that these rows lack, and how many there are."""
    occurs = outcome.class_sizes > 0
    _require(occurs.sum() > 1, outcome)
    return (np.cumsum(occurs) - 1)[outcome.y], int(occurs.sum())


def _require(varies: bool, outcome: Outcome) -> None:
    if not varies:
        detail = (
            f"The outcome {outcome.name!r} has one value in the rows that a model is fitted to."
        )
        raise InputError("constant_target", detail)
