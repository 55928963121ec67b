"""A table and its outcome as a regression, in which a column's terms enter and leave together."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.outcome import Outcome, Target, Task
from clinrank.core.table import Table, shared
from clinrank.methods.terms import covariates_and_strata, encoding
from clinrank.stats import glm
from clinrank.stats.design import streamed_gram
from clinrank.stats.families import family_for

# A dummy for each level of n rows inflates the other coefficients by about 1/n of themselves.
_SMALL_LEVEL = 20


@dataclass(frozen=True, eq=False)
class Predictors:
    """A design matrix: any intercept, the covariates' terms, and then each column's in turn."""

    terms: Floats
    # How many terms come before the first column's.
    fixed: int
    # How many terms each column has, which is 0 if it is constant.
    sizes: Ints
    # For each term of a category, the share of the rows at its level.
    shares: Floats
    # The sample size. `terms` can have fewer rows than this: see `least_squares`.
    rows: int
    # How many coefficients each term has.
    responses: int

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
        """Turn a mask over the columns into one over the terms, with the fixed terms included."""
        return np.concatenate([np.ones(self.fixed, bool), chosen[self.owners]])

    def keeping(self, terms: Bools) -> Self:
        """Return the model with only these terms. Columns keep their positions."""
        if terms.all():
            return self
        return replace(
            self,
            terms=self.terms[terms],
            fixed=int(np.count_nonzero(terms[: self.fixed])),
            sizes=np.bincount(self.owners[terms[self.fixed :]], minlength=len(self.sizes)),
            shares=self.shares[terms],
        )

    def summed(self, by_term: Floats) -> Floats:
        """Sum a value of each term within each column."""
        return np.bincount(self.owners, by_term[self.fixed :], len(self.sizes)).astype(np.float64)

    def norms(self, by_term: Floats) -> Floats:
        """Return the length of each column's part of a (terms, responses) matrix."""
        return np.sqrt(self.summed(np.einsum("ij,ij->i", by_term, by_term)))

    def orthonormal(self) -> Self:
        """Make each category's terms uncorrelated, so that a penalty ignores how it was coded."""
        if self.sizes.max(initial=0) < 2:
            return self
        terms = self.terms.copy()
        for own in map(self.span, np.flatnonzero(self.sizes > 1).tolist()):
            odds = self.shares[own] / (1 - self.shares[own])
            correlations = np.diag(1 + odds) - np.sqrt(np.outer(odds, odds))
            terms[own] = np.linalg.inv(np.linalg.cholesky(correlations)) @ terms[own]
        return replace(self, terms=terms)

    @property
    def wide(self) -> bool:
        """Whether there are so many columns that chance alone finds some that lower the BIC."""
        return 2 * int(np.count_nonzero(self.sizes)) > self.rows

    def bic_penalty(self, columns: Ints | int, terms: Ints | int) -> Floats:
        """Return what the BIC adds to a subset's deviance, or infinity if it has too many terms.

        On a wide table, the penalty of "Extended Bayesian information criteria for model selection
        with large model spaces" is phased in.
        """
        width = int(np.count_nonzero(self.sizes))
        search = 2 * np.log(max(width, 1)) * min(max(2 * width / self.rows - 1, 0), 1)
        penalty = terms * self.responses * np.log(self.rows) + columns * search
        return np.where(2 * terms > self.rows, np.inf, penalty)


@dataclass(frozen=True, eq=False)
class LeastSquares(Predictors):
    # The shape is (responses, rows), and each response has the sum of squares `rows - 1`.
    targets: Floats


@dataclass(frozen=True, eq=False)
class Regression(Predictors):
    family: glm.Family

    @property
    def linear(self) -> bool:
        return isinstance(self.family, glm.Linear)

    def null_coefficients(self) -> Floats:
        """Return the (terms, responses) coefficients of the model with only an intercept."""
        coefficients = np.zeros((len(self.terms), self.responses))
        if not self.linear and self.family.null_intercept is not None:
            coefficients[0] = self.family.null_intercept
        return coefficients

    def deviance(self, log_likelihood: float) -> float:
        """Return the deviance up to a constant, with a linear model's error variance estimated."""
        if self.linear:
            return self.rows * np.log(max(-log_likelihood, glm.NEGLIGIBLE * self.rows))
        return -2 * log_likelihood


@shared
def least_squares(table: Table, outcome: Outcome) -> LeastSquares:
    """Return the least-squares problem of `targets`, whatever the outcome.

    A tall table is replaced by a few rows that have the same sums of products. With strata,
    everything is centred within them, and each one after the first costs a row.
    """
    from scipy.linalg.lapack import dpstrf

    covariates, strata = covariates_and_strata(outcome)
    terms, y, rows = _Terms(table, covariates, strata), targets(outcome), table.rows
    if strata is not None:
        rows -= len(np.unique(strata)) - 1
        y = glm.centre_within(y, strata, np.ones(table.rows))
        variances, directions = np.linalg.eigh(y @ y.T / max(rows - 1, 1))
        varies = variances > glm.NEGLIGIBLE
        _require(bool(varies.any()), outcome)
        y = (directions[:, varies] / np.sqrt(variances[varies])).T @ y
    if terms.count + len(y) >= table.rows:
        return LeastSquares(terms.matrix(), *terms.layout, rows, len(y), y)

    def fill(first: int, out: Floats) -> None:
        terms.fill(first, out[: terms.count])
        out[terms.count :] = y[:, first : first + out.shape[1]]

    products = streamed_gram(fill, terms.count + len(y), table.rows)
    # A pivot that is only rounding error would add its far larger root to exact dependences.
    factor, pivots, rank, _ = dpstrf(products, tol=glm.NEGLIGIBLE / 100 * table.rows, lower=True)
    root = np.empty((len(products), rank))
    root[pivots - 1] = np.tril(factor)[:, :rank]
    return LeastSquares(root[: -len(y)], *terms.layout, rows, len(y), root[-len(y) :])


@shared
def regression(table: Table, outcome: Outcome) -> Regression:
    """Return the linear, logistic, multinomial or Cox model that suits the outcome."""
    if outcome.task is Task.REGRESSION:
        of = least_squares(table, outcome)
        family = glm.Linear(of.targets[0])
        return Regression(of.terms, of.fixed, of.sizes, of.shares, of.rows, 1, family)
    (covariates, strata), (y, classes) = covariates_and_strata(outcome), (outcome.y, 2)
    if outcome.task is Task.CLASSIFICATION:
        y, classes = _occurring(outcome)
    if outcome.target is Target.MULTICLASS and strata is not None:
        if outcome.covariates is None or table.rows < _SMALL_LEVEL * strata.max():
            raise InputError(
                "unsupported_adjustment",
                "A model of three or more classes cannot adjust for so many small groups. Use "
                "'auto' or 'forward', or name one class in `positive`.",
            )
        covariates, strata = outcome.covariates, None
    likelihood = family_for(y, classes, time=outcome.time, entry=outcome.entry, strata=strata)
    terms = _Terms(table, covariates, strata, intercept=likelihood.null_intercept is not None)
    return Regression(terms.matrix(), *terms.layout, table.rows, classes - 1, likelihood)


def targets(outcome: Outcome) -> Floats:
    """Return the standardised outcome, or uncorrelated contrasts that span its classes."""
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


def outcome_variance(outcome: Outcome) -> float:
    """Return the variance, within any strata, by which `least_squares` standardises `y`."""
    family = glm.Linear(outcome.y.astype(np.float64), strata=covariates_and_strata(outcome)[1])
    return glm.fit(family, np.empty((0, family.rows))).dispersion


class _Terms:
    """Writes the design matrix a run of rows at a time, centred within any strata."""

    def __init__(
        self, table: Table, covariates: Table, strata: Ints | None, intercept: bool = True
    ):
        self._parts = [(part, encoding(part, False)) for part in (covariates, table)]
        self._first, self._rows = int(intercept), table.rows
        shares = np.concatenate([np.zeros(self._first), *(of.center for _, of in self._parts)])
        self.count, own = len(shares), self._parts[1][1]
        self.layout = self.count - len(own.source), own.sizes(table.width), shares
        self._whole = None
        if strata is not None:
            whole = self.matrix()
            for term in whole[self._first :]:
                term[:] = glm.centre_within(term[None], strata, np.ones(table.rows))
            self._whole = whole

    def fill(self, first: int, out: Floats) -> None:
        if self._whole is not None:
            out[:] = self._whole[:, first : first + out.shape[1]]
            return
        out[: self._first] = 1
        blocks = np.split(out[self._first :], [self.layout[0] - self._first])
        for (part, fitted), block in zip(self._parts, blocks, strict=True):
            fitted.fill(part.values, first, block)

    def matrix(self) -> Floats:
        if self._whole is not None:
            return self._whole
        terms = np.empty((self.count, self._rows))
        self.fill(0, terms)
        return terms


def _occurring(outcome: Outcome) -> tuple[Ints, int]:
    """Renumber the classes without those that these rows lack, and count them."""
    occurs = outcome.class_sizes > 0
    _require(occurs.sum() > 1, outcome)
    return (np.cumsum(occurs) - 1)[outcome.y], int(occurs.sum())


def _require(varies: bool, outcome: Outcome) -> None:
    if not varies:
        detail = f"The outcome {outcome.name!r} does not vary among the rows that are compared."
        raise InputError("constant_target", detail)
