"""Each column's Wald test in one model that holds them all."""

from dataclasses import replace

import numpy as np

from clinrank import progress
from clinrank.arrays import Bools, Floats, Ints
from clinrank.methods.common.design import encoding, products
from clinrank.methods.common.elimination import independent_terms
from clinrank.methods.common.likelihood import NEGLIGIBLE, Logistic
from clinrank.methods.common.newton import FAINT_RIDGE
from clinrank.methods.common.predictors import (
    Predictors,
    generalised,
    gram_cost,
    serial_if_thin,
    term_count,
    term_labels,
)
from clinrank.methods.common.ridge import Ridge, curvature_cost
from clinrank.methods.common.significance import log_p_chi2, log_p_f, z_of
from clinrank.methods.details import MOST_LISTED, Coefficient, Details
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores
from clinrank.schema import Notice
from clinrank.tables.outcome import CLASSES_OR_CONTINUOUS, Outcome, Target
from clinrank.tables.privacy import MIN_PATIENTS, patients_by_code
from clinrank.tables.table import Table

# The fallback's prior variance of the log odds, which is shared evenly among the terms.
_PRIOR_VARIANCE = 4.0
# In effect, the rows of information below which a coefficient is held only by the faint ridge.
_NO_INFORMATION = 1e-3
_ALIASED = "not scored: other columns in the model give it exactly"
_SEPARATED = "it separates the classes, so z is from the likelihood ratio"


def _cost(table: Table, outcome: Outcome, options: None) -> float:
    terms, responses = term_count(table, outcome), max(outcome.classes - 1, 1)
    size = min(terms, table.rows) * responses
    fit = 5 * gram_cost(table.rows, size) + 200 * table.rows * responses if outcome.classes else 0
    factoring = 3 * curvature_cost(size, terms * table.rows)
    return 1.5e6 + 2 * gram_cost(table.rows, terms) + fit + factoring


@ranker(
    name="logistic",
    targets=CLASSES_OR_CONTINUOUS,
    cost=_cost,
    gaps="filled",
    instead="'lasso'",
    adjusts=True,
)
@serial_if_thin
def logistic(table: Table, outcome: Outcome) -> Scores:
    """The size of each column's z in a logistic regression on all of them (linear, if the
    outcome is continuous)."""
    everything = generalised(table, outcome)
    terms = everything.model.terms
    if len(terms) * everything.model.responses >= table.rows:
        return _penalised(everything, "there are too few rows for so many columns")
    gram = products(terms)
    kept = independent_terms(gram)
    predictors, gram = everything.keeping(kept), gram[np.ix_(kept, kept)]
    model = predictors.model
    start, weight = model.null()
    fitted = Ridge.of(predictors, FAINT_RIDGE, start, np.kron(gram, weight).astype(np.float64))
    progress.advance(0.5)
    df, separated = predictors.sizes * model.responses, np.zeros(table.width, np.bool_)
    if isinstance(model, Logistic):
        separated = _separated(fitted, gram)
        if fitted.fit.loss < np.log(2) or 2 * separated.sum() > np.count_nonzero(df):
            return _penalised(everything, "the columns together separate the classes")
        statistic, variance = fitted.wald(), 1.0
        for done, column in enumerate(np.flatnonzero(separated).tolist(), start=1):
            statistic[column] = _likelihood_ratio(fitted, column)
            progress.advance(0.5 + done / separated.sum() / 2)
        log_p = log_p_chi2(statistic, df)
    else:
        if fitted.fit.loss < NEGLIGIBLE * table.rows:
            return _penalised(everything, "the columns together give the outcome exactly")
        free = table.rows - len(gram)
        variance = 2 * fitted.fit.loss / free
        statistic = fitted.wald() / variance
        log_p = log_p_f(statistic / df, df, free)
    aliased = (everything.sizes > 0) & (df == 0)
    scores = Scores(
        z_of(statistic, df, log_p),
        log_p=log_p,
        notes=dict.fromkeys(np.flatnonzero(aliased).tolist(), _ALIASED)
        | dict.fromkeys(np.flatnonzero(separated).tolist(), _SEPARATED),
    )
    if outcome.target is Target.MULTICLASS:
        return scores
    encoded = np.flatnonzero(kept[everything.fixed :])
    shown = scores.order[~separated[scores.order]]
    return replace(
        scores, details=lambda selected: _details(table, outcome, fitted, variance, encoded, shown)
    )


def _separated(fitted: Ridge, gram: Floats) -> Bools:
    """The columns with a coefficient that the likelihood would send to infinity."""
    predictors = fitted.predictors
    variance = fitted.fit.covariance.diagonal().reshape(len(gram), -1).max(axis=1)
    # What the variance would be with one unit of information in all, shared evenly by the rows.
    of_one_unit = np.linalg.inv(gram).diagonal() * predictors.model.rows
    return predictors.summed(variance * _NO_INFORMATION > of_one_unit) > 0


def _likelihood_ratio(fitted: Ridge, column: int) -> float:
    predictors = fitted.predictors
    kept = predictors.terms_of(np.arange(len(predictors.sizes)) != column)
    without = Ridge.of(predictors.keeping(kept), FAINT_RIDGE)
    return max(2 * (without.fit.loss - fitted.fit.loss), 0.0)


def _penalised(predictors: Predictors, reason: str) -> Scores:
    fitted = Ridge.of(predictors, max(predictors.sizes.sum(), 1) / _PRIOR_VARIANCE)
    statistic, df = fitted.wald(), predictors.sizes * predictors.model.responses
    message = (
        f"The model of 'logistic' has no unique fit: {reason}. Its z values come from a fit with "
        "a ridge penalty, so they order the columns but give no p-values."
    )
    return Scores(
        z_of(statistic, df, log_p_chi2(statistic, df)),
        warnings=[Notice(code="penalised_fit", message=message)],
    )


def _details(
    table: Table, outcome: Outcome, fitted: Ridge, variance: float, encoded: Ints, columns: Ints
) -> Details:
    """`encoded` is the place of each fitted term in the table's encoding."""
    predictors, coding = fitted.predictors, encoding(table, False)
    shown = []
    for column in columns[:MOST_LISTED]:
        terms = np.arange(predictors.sizes[column]) + predictors.starts[column]
        if table.categorical[column]:  # a rare level's coefficient would tell its outcomes
            patients = patients_by_code(table.values[column], table.level_counts[column], outcome)
            terms = terms[patients[coding.level[encoded[terms - predictors.fixed]]] >= MIN_PATIENTS]
        shown += terms.tolist()
    terms = np.array(shown[:MOST_LISTED], np.int64)
    own = encoded[terms - predictors.fixed]
    unit = (1.0 if outcome.classes else outcome.y.std(ddof=1)) / coding.scale[own]
    estimates = fitted.coefficients[terms, 0] * unit
    errors = np.sqrt(fitted.fit.covariance.diagonal()[terms] * variance) * unit
    labels = term_labels(table, outcome, own, every_level=False)
    return Details(
        coefficients=[
            Coefficient.model_validate(label | {"estimate": estimate, "standard_error": error})
            for label, estimate, error in zip(labels, estimates, errors, strict=True)
        ]
    )
