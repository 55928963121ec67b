"""One proportional hazards model for each column (Cox, "Regression models and life-tables")."""

import numpy as np

from clinrank import threads
from clinrank.arrays import Bools, Floats
from clinrank.methods.common.design import design, encoding, most_terms
from clinrank.methods.common.elimination import independent_terms
from clinrank.methods.common.significance import log_p_chi2, z_of
from clinrank.methods.common.survival import RiskSets, fit_cox
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores
from clinrank.tables.outcome import Outcome, Target
from clinrank.tables.table import Table

_CELLS_AT_ONCE = 200_000
_UNBOUNDED = "a hazard ratio is zero, infinite or undefined, so z is from the likelihood ratio"


def _cost(table: Table, outcome: Outcome, options: None) -> float:
    sizes = most_terms(table) + most_terms(outcome.covariates).sum()
    return 1e6 + table.rows * float((50 + 4 * sizes * (sizes + 3)).sum())


@ranker(name="cox", targets={Target.SURVIVAL}, cost=_cost, adjusts=True)
def cox(table: Table, outcome: Outcome) -> Scores:
    """Wald's z of each column in its own Cox model: positive if higher values bring the event
    sooner."""
    risk_sets, fixed = RiskSets.of(outcome), _covariate_terms(outcome)
    terms = design(table, False)
    sizes = encoding(table, False).sizes(table)
    starts = sizes.cumsum() - sizes
    statistic, sign = np.full(table.width, np.nan), np.ones(table.width)
    unbounded = np.zeros(table.width, np.bool_)

    def test(columns: np.ndarray) -> None:
        own = terms[starts[columns, None] + np.arange(sizes[columns[0]])]
        present = ~np.isnan(table.values[columns])
        statistic[columns], sign[columns], unbounded[columns] = _test(
            own, fixed, present, risk_sets
        )

    batches = []
    for size in np.unique(sizes[sizes > 0]):
        alike = np.flatnonzero(sizes == size)
        cells = len(alike) * (size + len(fixed)) * table.rows
        batches += np.array_split(alike, min(len(alike), cells // _CELLS_AT_ONCE + 1))
    threads.each(test, batches, work=_cost(table, outcome, None) / max(len(batches), 1))

    log_p = log_p_chi2(statistic, sizes)
    z = z_of(statistic, sizes, log_p)
    # Which of two levels is the reference is arbitrary, so a category has no sign.
    signed = np.where(table.categorical, z, sign * z)
    notes = dict.fromkeys(np.flatnonzero(unbounded).tolist(), _UNBOUNDED)
    return Scores(signed, strength=z, log_p=log_p, notes=notes)


def _covariate_terms(outcome: Outcome) -> Floats:
    if outcome.covariates is None:
        return np.empty((0, len(outcome.y)))
    terms = design(outcome.covariates, False)
    return terms[independent_terms(terms @ terms.T)]


def _test(
    own: Floats, fixed: Floats, present: Bools, risk_sets: RiskSets
) -> tuple[Floats, Floats, Bools]:
    """For each model's `own` terms: the chi-square, the sign, and whether Wald's test fails."""
    models, size, _ = own.shape
    beside = np.broadcast_to(fixed, (models, *fixed.shape))
    fits = fit_cox(np.concatenate([own, beside], axis=1), present, risk_sets)
    estimates = fits.coefficients[:, :size, None]
    statistic = (estimates * np.linalg.solve(fits.covariance[:, :size, :size], estimates)).sum(
        (1, 2)
    )
    unbounded = fits.unbounded[:, :size].sum(axis=1) > 0
    if unbounded.any():
        without = fit_cox(beside[unbounded], present[unbounded], risk_sets)
        statistic[unbounded] = 2 * (fits.log_likelihood[unbounded] - without.log_likelihood)
    return np.where(statistic > 1e-10, statistic, 0), np.sign(estimates[:, 0, 0]), unbounded
