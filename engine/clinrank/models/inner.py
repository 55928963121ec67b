"""A quick cross-validated score of any subset of columns, for cut-offs that search."""

import numpy as np

from clinrank.arrays import Floats, Ints
from clinrank.errors import InputError
from clinrank.models.folds import Validation, first_of_each_class, make_folds
from clinrank.models.linear import least_squares_weights, logistic_weights, with_intercept
from clinrank.models.metrics import roc_auc
from clinrank.models.prediction import observed
from clinrank.models.tally import rank_sums
from clinrank.models.terms import Terms
from clinrank.tables.outcome import Outcome, Task
from clinrank.tables.sampling import shuffled_rows
from clinrank.tables.table import Table

# What a feature must add to the score to be worth its place.
PRICE = 0.003

_FOLDS = Validation(folds=5)
_MOST_ROWS = 4_000
# Rounding error must neither part tied rows nor choose between equal subsets.
_DECIMALS = 9


class SubsetScorer:
    """The five-fold ROC AUC of a logistic regression, or R² of a ridge regression."""

    def __init__(self, table: Table, outcome: Outcome, columns: Ints, seed: int) -> None:
        """Only `columns`, which are positions in `table`, can be scored."""
        if outcome.task is Task.SURVIVAL:
            detail = "A cut-off that fits models cannot allow for censoring. Use 'auto' or a size."
            raise InputError("unsupported_outcome", detail)
        rows = _sample(table, outcome, seed)
        table, outcome = table.select(columns).take(rows), outcome.take(rows)
        self._terms = Terms.fit(table, table)
        if outcome.covariates is not None:
            self._terms = self._terms.beside(Terms.fit(outcome.covariates, outcome.covariates))
        self._fold = np.empty(len(rows), np.int64)
        for number, fold in enumerate(make_folds(table, outcome, _FOLDS, seed)):
            self._fold[fold.test] = number
        self._tested = np.eye(_FOLDS.folds)[self._fold]
        self._trained = np.ascontiguousarray(1 - self._tested.T)
        self._truth = observed(outcome)
        self._continuous = outcome.task is Task.REGRESSION

    def score(self, places: Ints) -> float:
        """Of the columns at these places in `columns`."""
        terms = self._terms.train[self._terms.of(places)]
        predicted = np.array([self._held_out(terms, y) for y in self._truth])
        if self._continuous:
            value = 1 - ((predicted - self._truth) ** 2).mean() / self._truth.var()
        else:
            sums = rank_sums(predicted.round(_DECIMALS)[None], self._truth, self._tested)
            value = roc_auc(sums).mean()
        return round(float(value), _DECIMALS)

    def _held_out(self, terms: Floats, y: Floats) -> Floats:
        fit = least_squares_weights if self._continuous else logistic_weights
        by_fold = fit(terms, y, self._trained) @ with_intercept(terms)
        return by_fold[self._fold, np.arange(len(y))]


def _sample(table: Table, outcome: Outcome, seed: int) -> Ints:
    """The cap is on each class, so that rare events are all kept; an AUC is the same either way."""
    rows = shuffled_rows(table, outcome, seed)
    if len(rows) <= _MOST_ROWS or outcome.task is Task.REGRESSION:
        return rows[:_MOST_ROWS]
    return first_of_each_class(outcome, rows, _MOST_ROWS // outcome.classes)
