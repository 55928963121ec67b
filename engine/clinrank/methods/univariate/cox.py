"""One proportional hazards model for each column (Cox, "Regression models and life-tables")."""

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.outcome import Outcome, Target
from clinrank.core.table import Table
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores
from clinrank.methods.terms import covariates_and_strata, design, encoding, few_carriers, most_terms
from clinrank.stats import glm
from clinrank.stats.cox import Cox
from clinrank.stats.significance import log_p_chi2, z_of

_UNBOUNDED = "a hazard ratio is zero, infinite or undefined, so z is from the likelihood ratio"
# In a short table the cost of a fit is mostly that of calling it, so columns are fitted together.
_MOST_ROWS_TOGETHER, _CELLS = 2_000, 2**15


def _cost(table: Table, outcome: Outcome, options: None) -> float:
    sizes = most_terms(table) + most_terms(covariates_and_strata(outcome)[0]).sum()
    return float((5e5 + table.rows * (150 + sizes * (60 + sizes))).sum())


@ranker(
    name="cox",
    targets={Target.SURVIVAL},
    cost=_cost,
    adjusts=True,
    allows_for_groups=True,
    flags="blocks",
)
def cox(table: Table, outcome: Outcome) -> Scores:
    """Wald's z of each column in its own Cox model: positive if higher values bring the event
    sooner."""
    assert outcome.time is not None
    time, (covariates, strata) = outcome.time, covariates_and_strata(outcome)
    fixed, terms = design(covariates, False), design(table, False)
    sizes = encoding(table, False).sizes(table.width)
    starts = sizes.cumsum() - sizes

    def null_model(present: Bools) -> glm.Fit:
        family = Cox(time, outcome.y, present.astype(np.float64), strata, outcome.entry)
        return glm.fit(family, fixed, intercept=False)

    clusters = _clusters(outcome)
    complete = null_model(np.ones(table.rows, bool))

    def test(column: int) -> tuple[float, float, bool]:
        present = ~np.isnan(table.column(column))
        null = complete if present.all() else null_model(present)
        return _test(terms[starts[column] : starts[column] + sizes[column]], fixed, null, clusters)

    found = np.full((table.width, 3), np.nan)
    if not len(fixed) and clusters is None and table.rows <= _MOST_ROWS_TOGETHER:
        single = np.flatnonzero(sizes == 1).tolist()
        plain = [at for at in single if not np.isnan(table.column(at)).any()]
        family, at_once = Cox(time, outcome.y, None, strata, outcome.entry), _CELLS // table.rows
        for first in range(0, len(plain), at_once):
            block = plain[first : first + at_once]
            z = family.wald_z_alone(terms[starts[block]])
            found[block] = np.column_stack([np.where(z**2 < 1e-10, 0, z**2), np.sign(z), 0 * z])
    varying = np.flatnonzero((sizes > 0) & np.isnan(found[:, 0])).tolist()
    found[varying] = np.reshape(threads.each(test, varying, work=20 * table.rows), (-1, 3))
    statistic, sign, unbounded = found.T
    log_p = log_p_chi2(statistic, sizes)
    z = z_of(statistic, sizes, log_p)
    notes = {
        column: _UNBOUNDED
        for column in np.flatnonzero(unbounded == 1).tolist()
        if not few_carriers(table.column(column), outcome)
    }
    # Which of two levels is the reference is arbitrary, so a category has no sign.
    return Scores(np.where(table.categorical, z, sign * z), strength=z, log_p=log_p, notes=notes)


def _clusters(outcome: Outcome) -> Ints | None:
    """Return each row's patient, unless the likelihood already allows for repeated rows.

    It does when they are intervals of follow-up and no patient has more than one event.
    """
    if outcome.groups is None or outcome.entry is None:
        return outcome.groups
    return outcome.groups if np.bincount(outcome.groups, outcome.y).max() > 1 else None


def _test(
    own: Floats, fixed: Floats, null: glm.Fit, clusters: Ints | None
) -> tuple[float, float, bool]:
    """Return the chi-square of a column's terms, its sign, and whether Wald's test fails."""
    size, start = len(own), np.append(np.zeros(len(own)), null.coefficients)
    fit = glm.fit(null.family, np.vstack([own, fixed]), start=start, intercept=False)
    estimates, unbounded = fit.coefficients[:size], bool(fit.unbounded[:size].any())
    if unbounded:
        rows_each = 1 if clusters is None else len(clusters) / (clusters.max() + 1)
        statistic = 2 * (fit.log_likelihood - null.log_likelihood) / rows_each
    else:
        # The sandwich is too small for a rare flag, so the larger variance counts.
        covariances = [fit.covariance] + (
            [] if clusters is None else [fit.robust_covariance(clusters)]
        )
        statistic = min(
            float(estimates @ glm.solve(each[:size, :size], estimates)) for each in covariances
        )
    return statistic if statistic > 1e-10 else 0.0, np.sign(estimates[0]), unbounded
