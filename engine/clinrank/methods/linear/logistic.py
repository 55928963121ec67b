"""Each column's Wald test in one model that holds them all."""

from dataclasses import replace

import numpy as np

from clinrank.core import progress
from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome, Target
from clinrank.core.schema import Notice
from clinrank.core.table import Table
from clinrank.methods.details import MOST_LISTED, Coefficient, Details
from clinrank.methods.linear.elimination import independent_terms
from clinrank.methods.linear.predictors import Regression, outcome_variance, regression
from clinrank.methods.linear.ridge import Ridge, factoring_cost
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores
from clinrank.methods.terms import (
    encoding,
    few_carriers,
    gram_cost,
    public_terms,
    serial_if_thin,
    term_count,
    term_labels,
)
from clinrank.stats import glm
from clinrank.stats.significance import log_p_chi2, log_p_f, z_of

# The fallback's prior variance of the log odds, which is shared evenly among the terms.
_PRIOR_VARIANCE = 4.0
# In effect, the rows of information below which a coefficient is held only by the faint ridge.
_NO_INFORMATION = 1e-3
_ALIASED = "not scored: the rest of the model gives it exactly"
_SEPARATED = "it separates the classes, so z is from the likelihood ratio"


def _cost(table: Table, outcome: Outcome, options: None) -> float:
    terms, responses = term_count(table, outcome), max(outcome.classes - 1, 1)
    size = min(terms, table.rows) * responses
    fit = 5 * gram_cost(table.rows, size) + 200 * table.rows * responses if outcome.classes else 0
    factoring = 3 * factoring_cost(size, terms * table.rows)
    return 1.5e6 + 2 * gram_cost(table.rows, terms) + fit + factoring


@ranker(
    name="logistic",
    targets=CLASSES_OR_CONTINUOUS,
    cost=_cost,
    gaps="filled",
    instead="'lasso'",
    adjusts=True,
    cannot_stratify={Target.MULTICLASS},
)
@serial_if_thin
def logistic(table: Table, outcome: Outcome) -> Scores:
    """The size of each column's z in a logistic regression on all of them (linear, if the
    outcome is continuous)."""
    everything = regression(table, outcome)
    if len(everything.terms) * everything.responses >= everything.rows:
        return _penalised(everything, "there are too few rows for so many columns")
    gram = glm.gram(everything.terms)
    kept = independent_terms(gram, glm.NEGLIGIBLE * everything.rows)
    model, gram = everything.keeping(kept), gram[np.ix_(kept, kept)]
    fitted = Ridge.of(model)
    progress.advance(0.5)
    df, separated = model.sizes * model.responses, np.zeros(table.width, np.bool_)
    if model.linear:
        if -fitted.log_likelihood < glm.NEGLIGIBLE * model.rows:
            return _penalised(everything, "the columns together give the outcome exactly")
        free = model.rows - len(gram)
        variance = -2 * fitted.log_likelihood / free
        statistic = fitted.wald() / variance
        log_p = log_p_f(statistic / df, df, free)
    else:
        separated = _separated(fitted, gram)
        if fitted.log_likelihood > np.log(0.5) or 2 * separated.sum() > np.count_nonzero(df):
            return _penalised(everything, "the columns together separate the classes")
        statistic, variance = fitted.wald(), 1.0
        for done, column in enumerate(np.flatnonzero(separated).tolist(), start=1):
            without = Ridge.of(model.keeping(model.terms_of(np.arange(table.width) != column)))
            statistic[column] = max(2 * (fitted.log_likelihood - without.log_likelihood), 0.0)
            progress.advance(0.5 + done / separated.sum() / 2)
        log_p = log_p_chi2(statistic, df)
    notes = dict.fromkeys(np.flatnonzero((everything.sizes > 0) & (df == 0)).tolist(), _ALIASED)
    for column in np.flatnonzero(separated).tolist():
        if not few_carriers(table.column(column), outcome):
            notes[column] = _SEPARATED
    scores = Scores(z_of(statistic, df, log_p), log_p=log_p, notes=notes)
    if outcome.target is Target.MULTICLASS:
        return scores
    encoded = np.flatnonzero(kept[everything.fixed :])
    shown = scores.order[~separated[scores.order]]
    return replace(
        scores, details=lambda selected: _details(table, outcome, fitted, variance, encoded, shown)
    )


def _separated(fitted: Ridge, gram: Floats) -> Bools:
    """Find the columns with a coefficient that the likelihood would send to infinity."""
    model = fitted.model
    variance = fitted.fit.covariance.diagonal().reshape(-1, model.responses).max(axis=1)
    # This is the variance with one unit of information in all, shared evenly by the rows.
    of_one_unit = np.linalg.inv(gram).diagonal() * model.rows
    return model.summed(variance * _NO_INFORMATION > of_one_unit) > 0


def _penalised(model: Regression, reason: str) -> Scores:
    fitted = Ridge.of(model, max(model.sizes.sum(), 1) / _PRIOR_VARIANCE)
    statistic, df = fitted.wald(), model.sizes * model.responses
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
    """List the coefficients of `columns`. `encoded` is each fitted term's place in the encoding."""
    model, coding = fitted.model, encoding(table, False)
    listed = [term for j in columns[:MOST_LISTED] for term in encoded[model.owners == j]]
    own = public_terms(table, outcome, np.array(listed[:MOST_LISTED]), every_level=False)
    terms = model.fixed + np.searchsorted(encoded, own)
    unit = (np.sqrt(outcome_variance(outcome)) if model.linear else 1.0) / coding.scale[own]
    estimates = fitted.coefficients[terms, 0] * unit
    errors = np.sqrt(fitted.fit.inverse_information.diagonal()[terms] * variance) * unit
    labels = term_labels(table, outcome, own, every_level=False)
    return Details(
        coefficients=[
            Coefficient.model_validate(label | {"estimate": estimate, "standard_error": error})
            for label, estimate, error in zip(labels, estimates, errors, strict=True)
        ]
    )
