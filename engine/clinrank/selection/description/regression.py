"""The coefficient of one term, beyond the covariates, with an error that allows for patients."""

import numpy as np
from scipy import special

from clinrank.core.arrays import Floats
from clinrank.core.outcome import Outcome, Task
from clinrank.stats.design import design
from clinrank.stats.newton import fit_logistic
from clinrank.stats.survival import RiskSets, cox_influence, fit_cox

_UNDEFINED = np.nan, np.nan
_SEPARATED_ERROR = 100


def coefficient(term: Floats, outcome: Outcome) -> tuple[float, float]:
    """The estimate and its standard error on the rows that have the term; NaN if there is none."""
    rows = np.flatnonzero(~np.isnan(term))
    if len(rows) < len(term):
        term, outcome = term[rows], outcome.take(rows)
    scale = term.std()
    if not scale > 0 or (outcome.time is None and outcome.y.min() == outcome.y.max()):
        return _UNDEFINED
    terms = ((term - term.mean()) / scale)[None]
    if outcome.covariates is not None:
        terms = np.vstack([terms, design(outcome.covariates, False)])
    if len(rows) <= len(terms) + 1:
        return _UNDEFINED
    fit = {Task.CLASSIFICATION: _logistic, Task.REGRESSION: _linear, Task.SURVIVAL: _cox}
    estimate, variance = fit[outcome.task](terms, outcome)
    return estimate / scale, np.sqrt(variance) / scale


def _logistic(terms: Floats, outcome: Outcome) -> tuple[float, float]:
    fit = fit_logistic(terms, outcome.y)
    coefficients, variance = fit.coefficients[:, 0], fit.covariance[1, 1]
    if variance > _SEPARATED_ERROR**2:
        return _UNDEFINED
    if outcome.groups is not None:
        residuals = outcome.y - special.expit(coefficients @ fit.model.terms)
        variance = _sandwich(fit.covariance[1] @ fit.model.terms * residuals, outcome)
    return coefficients[1], variance


def _linear(terms: Floats, outcome: Outcome) -> tuple[float, float]:
    """Always with the sandwich: a length of stay varies more where it is longer."""
    centred = outcome.y - outcome.y.mean()
    solver = np.linalg.pinv(terms @ terms.T, hermitian=True, rtol=1e-10) @ terms
    if abs(solver[0] @ terms[0] - 1) > 1e-6:  # the covariates already hold the term
        return _UNDEFINED
    coefficients = solver @ centred
    leverage = np.minimum((solver * terms).sum(axis=0) + 1 / len(centred), 0.99)
    residuals = (centred - coefficients @ terms) / (1 - leverage)
    return coefficients[0], _sandwich(solver[0] * residuals, outcome)


def _cox(terms: Floats, outcome: Outcome) -> tuple[float, float]:
    risk_sets = RiskSets.of(outcome)
    fits = fit_cox(terms[None], np.ones((1, len(outcome.y)), np.bool_), risk_sets)
    if fits.unbounded[0, 0]:
        return _UNDEFINED
    variance = fits.covariance[0, 0, 0]
    if outcome.groups is not None:
        variance = _sandwich(cox_influence(terms, fits, risk_sets), outcome)
    return fits.coefficients[0, 0], variance


def _sandwich(influence: Floats, outcome: Outcome) -> float:
    if outcome.groups is not None:
        influence = np.bincount(outcome.groups, influence).astype(np.float64)
    return float(influence @ influence) if len(influence) > 1 else np.nan
