from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg

import clinrank
from clinrank.core.outcome import Target
from clinrank.methods.univariate.concordance import concordance
from clinrank.methods.univariate.cox import cox
from clinrank.stats import glm
from clinrank.stats.cox import Cox
from testbed.samples import mixed_sample, survival_of, table_of
from tests.support import CASES


def phreg(terms, outcome):
    rows = ~np.isnan(terms).any(axis=1)
    return PHReg(outcome.time[rows], terms[rows], outcome.y[rows], ties="efron").fit(tol=1e-12)


def signs(x, outcome):
    """For each comparable pair, whether the one with the earlier event has the higher value."""
    time, event = outcome.time, outcome.y == 1
    first = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    return np.where(first, np.sign(x[:, None] - x), np.nan)


def harrell(x, outcome):
    return (1 + np.nanmean(signs(x, outcome))) / 2


@pytest.mark.parametrize("adjusted", [False, True])
def test_cox_equals_statsmodels_with_ties_and_gaps(adjusted):
    table, outcome = mixed_sample(Target.SURVIVAL)
    beside = [6, 7] if adjusted else []
    outcome = replace(outcome, covariates=table.select(beside) if adjusted else None)
    scores = cox(table, outcome)
    for column in (0, 1, 4, 5):
        fit = phreg(table.values[[column, *beside]].T, outcome)
        assert scores.value[column] == pytest.approx(fit.tvalues[0], rel=1e-6)
        assert np.exp(scores.log_p[column]) == pytest.approx(fit.pvalues[0], rel=1e-4)


def test_cox_tests_the_levels_of_a_category_together():
    table, outcome = mixed_sample(Target.SURVIVAL)
    codes = table.values[2][:, None]
    fit = phreg(np.where(np.isnan(codes), np.nan, codes == [1, 2]), outcome)
    wald = fit.params @ np.linalg.solve(fit.cov_params(), fit.params)
    assert cox(table, outcome).log_p[2] == pytest.approx(stats.chi2.logsf(wald, 2), rel=1e-6)


def test_cox_finds_a_flag_whose_carriers_have_no_event():
    rng = np.random.default_rng(0)
    flag = np.arange(200) < 40
    outcome = survival_of(~flag & (rng.random(200) < 0.6), rng.exponential(size=200))
    scores = cox(table_of(np.c_[rng.normal(size=200), flag]), outcome)
    assert scores.value[1] < -5
    assert "likelihood ratio" in scores.notes[1]


def test_cox_gives_nothing_to_a_copy_of_a_covariate():
    table, outcome = mixed_sample(Target.SURVIVAL)
    assert cox(table, replace(outcome, covariates=table.select([0]))).value[0] == 0


def test_concordance_counts_every_comparable_pair():
    table, outcome = mixed_sample(Target.SURVIVAL)
    scores = concordance(table, outcome)
    numeric = np.flatnonzero(~table.categorical)
    assert_allclose(scores.value[numeric], [harrell(table.values[j], outcome) for j in numeric])
    codes = table.values[2]
    levels = [harrell(np.where(np.isnan(codes), np.nan, codes == k), outcome) for k in range(3)]
    assert scores.value[2] == pytest.approx(0.5 + np.abs(np.subtract(levels, 0.5)).max())


def test_concordance_uses_the_variance_over_all_shuffles():
    outcome = survival_of([1, 0, 1, 1, 0, 1], [1, 2, 2, 2, 4, 5])
    x = np.array([3.0, 1, 3, 2, 0, 1])
    shuffled = [np.nansum(signs(np.array(order), outcome)) for order in permutations(x)]
    z = np.nansum(signs(x, outcome)) / np.std(shuffled)
    log_p = concordance(table_of(x[:, None]), outcome).log_p[0]
    assert np.exp(log_p) == pytest.approx(2 * stats.norm.sf(abs(z)))


def test_concordance_interval_is_the_jackknife():
    table, outcome = mixed_sample(Target.SURVIVAL, rows=120)
    rest = [np.delete(np.arange(120), row) for row in range(120)]
    error = np.sqrt(119) * np.std([harrell(table.values[6, r], outcome.take(r)) for r in rest])
    scores = concordance(table, outcome)
    assert scores.ci_high[6] - scores.ci_low[6] == pytest.approx(2 * 1.96 * error, rel=0.03)


@pytest.mark.parametrize("method", [cox, concordance])
def test_no_events_give_no_evidence(method):
    table, outcome = mixed_sample(Target.SURVIVAL)
    assert not (method(table, replace(outcome, y=0 * outcome.y)).log_p < 0).any()


@pytest.mark.parametrize("method", ["auto", "cox", "concordance"])
def test_ejection_fraction_leads_the_follow_up_case(method):
    spec = {"task": "survival", "time": "followup_days", "methods": [method]}
    result = clinrank.rank(CASES / "survival_followup.csv", target="died", **spec)
    assert result.features[0].name == "ejection_fraction"


def test_cox_counts_a_patient_s_intervals_and_copies_as_one_patient():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 1))
    time, event = rng.exponential(np.exp(-x[:, 0] / 3)), rng.random(400) < 0.7
    z = cox(table_of(x), survival_of(event, time)).value
    twice, patients = table_of(np.tile(x, (2, 1))), np.tile(np.arange(400), 2)
    intervals = survival_of(
        [*0 * event, *event],
        [*time / 2, *time],
        entry=np.append(0 * time, time / 2),
        groups=patients,
    )
    assert_allclose(cox(twice, intervals).value, z)
    copies = survival_of(np.tile(event, 2), np.tile(time, 2), groups=patients)
    assert_allclose(cox(twice, copies).value, z, rtol=0.1)


def test_cox_models_fitted_together_equal_those_fitted_alone():
    rng = np.random.default_rng(0)
    time, event = rng.integers(2, 30, 200) * 1.0, rng.integers(0, 2, 200)
    family = Cox(time, event, strata=np.arange(200) % 3, entry=rng.integers(0, 2, 200) * 1.0)
    terms = np.vstack([rng.normal(size=(5, 200)) - time / 20, (event == 0) * (time > 25)])
    fits = [glm.fit(family, term[None]) for term in terms[:5]]
    alone = [fit.coefficients[0] / fit.covariance[0, 0] ** 0.5 for fit in fits]
    # The last term's carriers have no event, so its coefficient is infinite.
    np.testing.assert_allclose(family.wald_z_alone(terms), [*alone, np.nan], rtol=1e-4)
