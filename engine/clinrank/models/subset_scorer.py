"""A quick cross-validated score of any subset of columns, for cut-offs that search."""

import math

import numpy as np
from scipy.special import chdtrc, log_softmax, ndtri

from clinrank.core.arrays import Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.outcome import Outcome
from clinrank.core.sampling import shuffled_rows
from clinrank.core.table import Table
from clinrank.models.encoder import Encoder, beside
from clinrank.models.splits import stratified_folds
from clinrank.models.tasks import task_of
from clinrank.stats import glm
from clinrank.stats.families import family_for

# What a feature must add to the score to be worth its place.
PENALTY = 0.003

_FOLDS = 5
_MOST_ROWS = 4_000
_MOST_TERMS = 200
_SIGNIFICANCE = 0.05
# Rounding error must neither part tied rows nor choose between equal subsets.
_DECIMALS = 9


class SubsetScorer:
    """The five-fold AUC, R² or concordance of a logistic, linear or Cox ridge regression."""

    def __init__(self, table: Table, outcome: Outcome, columns: Ints, seed: int) -> None:
        """Prepare to score subsets of `columns`, which are positions in `table`."""
        if outcome.strata is not None and outcome.classes > 2:
            detail = "A cut-off that fits models takes `strata` only with two classes. Use 'auto'."
            raise InputError("unsupported_outcome", detail)
        self._width = table.width
        rows = shuffled_rows(table, outcome, seed)
        if len(rows) > _MOST_ROWS:
            rows = task_of(outcome).sample(rows, _MOST_ROWS)
        table, outcome = table.select(columns).take(rows), outcome.take(rows)
        self._task = task_of(outcome)
        if (scarcest := self._task.scarcest())[0] < _FOLDS:
            detail = f"The table has only {scarcest[1]}, and this cut-off needs {_FOLDS}."
            raise InputError("too_few_events" if outcome.classes else "too_few_rows", detail)
        self._folds = stratified_folds(table, outcome, _FOLDS, seed)
        self._families = [_family(outcome.take(fold.train)) for fold in self._folds]
        self._tested = np.zeros((len(rows), _FOLDS))
        for number, fold in enumerate(self._folds):
            self._tested[fold.test, number] = 1
        table = beside(table, outcome.covariates)
        encoder = Encoder.fit(table, outcome)
        self._terms, self._source = glm.dense(encoder.transform(table)).T, encoder.sources(table)
        self._is_covariate = self._source >= len(columns)

    def score(self, places: Ints) -> float:
        """Return the score of the columns at these places in `columns`."""
        terms = self._terms_of(places)
        predicted = np.empty_like(self._task.observed)
        for (train, test), family in zip(self._folds, self._families, strict=True):
            fit = glm.fit(family, terms[:, train], ridge=1.0)
            predictor = (terms[:, test].T @ fit.coefficients + fit.intercept).T
            if isinstance(family, glm.Multinomial):
                predictor = log_softmax(family.contrasts @ predictor, axis=0)
            predicted[:, test] = predictor
        if self._task.outcome.classes:
            predicted = predicted.round(_DECIMALS)
        value = self._task.discrimination(predicted, self._tested)
        return round(value, _DECIMALS) if math.isfinite(value) else self._task.chance

    def beats_chance(self, places: Ints) -> bool:
        """Return whether some leading part of `places` predicts better than noise would.

        The cross-validated score cannot say, because the ranking has seen its test rows. This
        likelihood-ratio test has Bonferroni's correction for every subset of the same size, and
        the sizes share the significance level in the proportions 1/2, 1/6, 1/12 and so on.
        """
        outcome, rows = self._task.outcome, np.arange(self._terms.shape[1])
        if (
            outcome.entry is None
        ):  # A patient's rows are not independent, unless they are intervals.
            rows = np.unique(self._task.patients, return_index=True)[1]
        outcome = outcome.take(rows)
        y = outcome.y
        if not outcome.classes:  # Normal scores keep one far value from passing as evidence.
            y = ndtri(
                (np.sort(y).searchsorted(y) + np.sort(y).searchsorted(y, "right")) / len(y) / 2
            )
        family = _family(outcome, y)
        null = glm.fit(family, self._terms_of(places[:0])[:, rows], ridge=1.0)
        for size in range(1, len(places) + 1):
            fit = glm.fit(family, self._terms_of(places[:size])[:, rows], ridge=1.0)
            added = max(fit.coefficients.size - null.coefficients.size, 1)
            p_value = chdtrc(added, max(2 * (fit.log_likelihood - null.log_likelihood), 0))
            if p_value < _SIGNIFICANCE / (size * (size + 1) * math.comb(self._width, size)):
                return True
        return False

    def _terms_of(self, places: Ints) -> Floats:
        return self._terms[np.isin(self._source, places) | self._is_covariate]


def searchable(table: Table, order: Ints, most: int) -> Ints:
    """Return the first `most` of `order`, or fewer if their levels would make every fit slow."""
    terms = np.maximum(table.level_counts[order[:most]], 1).cumsum()
    return order[: max(1, np.count_nonzero(terms <= _MOST_TERMS))]


def _family(outcome: Outcome, y: Floats | None = None) -> glm.Family:
    return family_for(
        outcome.y if y is None else y,
        outcome.classes,
        time=outcome.time,
        entry=outcome.entry,
        strata=outcome.strata,
    )
