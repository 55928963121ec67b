"""A quick cross-validated score of any subset of columns, for cut-offs that search."""

import math

import numpy as np
from scipy.special import chdtrc, log_softmax, ndtri

from clinrank.core.arrays import Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.outcome import Outcome, Task
from clinrank.core.sampling import shuffled_rows
from clinrank.core.table import Table
from clinrank.models.folds import Validation, first_of_each_class, make_folds, patient_of_row
from clinrank.models.metrics import roc_auc
from clinrank.models.prediction import logistic_log_odds, observed
from clinrank.models.tally import rank_sums
from clinrank.models.terms import Terms
from clinrank.stats.newton import fit_logistic

# What a feature must add to the score to be worth its place.
PRICE = 0.003

_FOLDS = Validation(folds=5)
_SIGNIFICANCE = 0.05
_MOST_ROWS = 4_000
_MOST_TERMS = 200
# Rounding error must neither part tied rows nor choose between equal subsets.
_DECIMALS = 9


class SubsetScorer:
    """The five-fold ROC AUC of a logistic regression, or R² of a ridge regression."""

    def __init__(self, table: Table, outcome: Outcome, columns: Ints, seed: int) -> None:
        """Only `columns`, which are positions in `table`, can be scored."""
        if outcome.task is Task.SURVIVAL:
            detail = "A cut-off that fits models cannot allow for censoring. Use 'auto' or a size."
            raise InputError("unsupported_outcome", detail)
        self._width = table.width
        rows = _sample(table, outcome, seed)
        table, outcome = table.select(columns).take(rows), outcome.take(rows)
        self._terms = Terms.fit(table, table)
        if outcome.covariates is not None:
            self._terms = self._terms.beside(Terms.fit(outcome.covariates, outcome.covariates))
        self._outcome = outcome
        self._folds = make_folds(table, outcome, _FOLDS, seed)
        self._tested = np.zeros((len(rows), len(self._folds)))
        for number, fold in enumerate(self._folds):
            self._tested[fold.test, number] = 1

    def score(self, places: Ints) -> float:
        """Of the columns at these places in `columns`."""
        terms = self._terms.train[self._terms.of(places)]
        truth = observed(self._outcome)
        predicted = np.empty_like(truth)
        for train, test in self._folds:
            predicted[:, test] = self._predict(terms[:, train], train, terms[:, test])
        if self._outcome.task is Task.REGRESSION:
            value = 1 - ((predicted - truth) ** 2).mean() / truth.var()
        else:
            value = roc_auc(rank_sums(predicted.round(_DECIMALS)[None], truth, self._tested)).mean()
        return round(float(value), _DECIMALS)

    def beats_chance(self, places: Ints) -> bool:
        """Return whether some leading part of `places` predicts better than noise would.

        The cross-validated score cannot say, because the ranking has seen its test rows. This
        likelihood-ratio test has Bonferroni's correction for every subset of the same size, and
        the sizes share the significance level in the proportions 1/2, 1/6, 1/12 and so on.
        """
        null_deviance, null_terms = self._deviance(places[:0])
        for size in range(1, len(places) + 1):
            deviance, terms = self._deviance(places[:size])
            p_value = chdtrc(max(terms - null_terms, 1), max(null_deviance - deviance, 0))
            if p_value < _SIGNIFICANCE / (size * (size + 1) * math.comb(self._width, size)):
                return True
        return False

    def _deviance(self, places: Ints) -> tuple[float, int]:
        """Return the deviance on one row of each patient, and the number of coefficients."""
        rows = np.unique(patient_of_row(self._outcome), return_index=True)[1]
        terms, y = self._terms.train[self._terms.of(places)][:, rows], self._outcome.y[rows]
        if self._outcome.task is not Task.REGRESSION:
            fit = fit_logistic(terms, y, self._outcome.classes, ridge=1.0)
            return 2 * fit.loss, len(terms) * (self._outcome.classes - 1)
        y = ndtri((y.argsort(kind="stable").argsort() + 0.5) / len(y))
        design = np.c_[np.ones(len(y)), terms.T]
        residual = y - design @ np.linalg.lstsq(design, y)[0]
        return len(y) * math.log(residual @ residual + 1e-12), len(terms)

    def _predict(self, train: Floats, rows: Ints, test: Floats) -> Floats:
        y = self._outcome.y[rows]
        if self._outcome.task is not Task.REGRESSION:
            odds = logistic_log_odds(train, y, self._outcome.classes, test)
            return odds[1:] if len(odds) == 2 else log_softmax(odds, axis=0)
        center = train.mean(axis=1, keepdims=True)
        centred = train - center
        slopes = np.linalg.solve(centred @ centred.T + np.eye(len(train)), centred @ y)
        return y.mean() + slopes @ (test - center)


def searchable(table: Table, order: Ints, most: int) -> Ints:
    """The first `most` of `order`, or fewer if their levels would make every fit slow."""
    terms = np.maximum(table.level_counts[order[:most]], 1).cumsum()
    return order[: max(1, np.count_nonzero(terms <= _MOST_TERMS))]


def _sample(table: Table, outcome: Outcome, seed: int) -> Ints:
    """The cap is on each class, so that rare events are all kept; an AUC is the same either way."""
    rows = shuffled_rows(table, outcome, seed)
    if len(rows) <= _MOST_ROWS or outcome.task is Task.REGRESSION:
        return rows[:_MOST_ROWS]
    return first_of_each_class(outcome, rows, _MOST_ROWS // outcome.classes)
