"""The solver agrees with statsmodels for every family."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import sparse
from statsmodels.discrete.conditional_models import ConditionalLogit

from clinrank.stats import conditional, glm
from clinrank.stats.conditional import ConditionalLogistic
from clinrank.stats.cox import Cox
from clinrank.stats.families import family_for

ROWS = 300
rng = np.random.default_rng(0)
TERMS = rng.normal(size=(3, ROWS)) * [[1], [20], [0.1]] + [[0], [100], [0]]
SIGNAL = TERMS[0] + 4 * TERMS[2]
DESIGN = sm.add_constant(TERMS.T)
OFFSET = rng.normal(size=ROWS) / 2
WEIGHTS = rng.integers(1, 4, ROWS).astype(float)
SITES = rng.integers(0, 12, ROWS)
BINARY = (SIGNAL + rng.logistic(size=ROWS) > 0).astype(int)
CLASSES = np.digitize(SIGNAL + rng.logistic(size=ROWS), [-1, 1])
QUANTITY = SIGNAL + SITES + rng.normal(size=ROWS)
TIME = rng.exponential(np.exp(-SIGNAL))
EVENT = (rng.random(ROWS) < 0.7).astype(int)
FAMILIES = {
    "linear": family_for(QUANTITY, strata=SITES, weights=WEIGHTS),
    "logistic": family_for(BINARY, 2),
    "multinomial": family_for(CLASSES, 3),
    "conditional": family_for(BINARY, 2, strata=SITES),
    "cox": family_for(EVENT, time=np.ceil(TIME * 5), strata=SITES),
}


def test_logistic_with_an_offset_and_weights():
    fit = glm.fit(glm.Logistic(BINARY, WEIGHTS), TERMS, offset=OFFSET)
    peer = sm.GLM(BINARY, DESIGN, sm.families.Binomial(), OFFSET, freq_weights=WEIGHTS).fit(
        tol=1e-12
    )
    assert_allclose([fit.intercept, *fit.coefficients], peer.params, rtol=1e-6)
    assert_allclose(fit.covariance, peer.cov_params()[1:, 1:], rtol=1e-5)
    assert_allclose(fit.log_likelihood, peer.llf)
    assert_allclose(fit.predictor, fit.intercept + fit.coefficients @ TERMS + OFFSET)


def test_cluster_robust_covariance():
    options = {"groups": SITES, "use_correction": False}
    peer = sm.Logit(BINARY, DESIGN).fit(disp=0, cov_type="cluster", cov_kwds=options)
    fit = glm.fit(glm.Logistic(BINARY), TERMS)
    assert_allclose(fit.robust_covariance(SITES), peer.cov_params()[1:, 1:], rtol=1e-5)


def test_least_squares_within_strata_equals_a_dummy_for_each():
    fit = glm.fit(FAMILIES["linear"], TERMS)
    peer = sm.WLS(QUANTITY, np.column_stack([TERMS.T, np.eye(12)[SITES]]), WEIGHTS).fit()
    assert_allclose(fit.coefficients, peer.params[:3], rtol=1e-6)
    assert_allclose(fit.covariance, peer.cov_params()[:3, :3], rtol=1e-6)
    assert_allclose(np.sqrt(fit.robust_covariance().diagonal()), peer.HC0_se[:3], rtol=1e-6)
    assert fit.residual_degrees_of_freedom == peer.df_resid
    assert_allclose(
        glm.fit(glm.Linear(QUANTITY), TERMS).log_likelihood, sm.OLS(QUANTITY, DESIGN).fit().llf
    )


def test_multinomial():
    family = glm.Multinomial(CLASSES, 3)
    fit, peer = glm.fit(family, TERMS), sm.MNLogit(CLASSES, DESIGN).fit(disp=0)
    against_first = family.contrasts[1:] - family.contrasts[0]
    assert_allclose(fit.coefficients @ against_first.T, peer.params[1:], rtol=1e-6)
    assert_allclose(fit.log_likelihood, peer.llf)
    variances = (against_first @ fit.covariance[:2, :2] @ against_first.T).diagonal()
    assert_allclose(np.sqrt(variances), peer.bse[1], rtol=1e-5)


@pytest.mark.filterwarnings("ignore:Dropped")
@pytest.mark.parametrize("size", [2, 5, 30, 100])
def test_conditional_logistic(size):
    strata = np.arange(ROWS) % (ROWS // size)
    fit = glm.fit(ConditionalLogistic(BINARY, strata), TERMS, offset=OFFSET)
    peer = ConditionalLogit(BINARY, TERMS.T - TERMS.mean(axis=1), groups=strata, offset=OFFSET)
    assert_allclose(fit.log_likelihood, peer.loglike(fit.coefficients))
    assert_allclose(peer.score(fit.coefficients), 0, atol=1e-5)
    assert_allclose(np.linalg.inv(fit.covariance), -peer.hessian(fit.coefficients), rtol=1e-3)


def test_a_large_stratum_with_its_own_intercept_is_near_the_exact_fit(monkeypatch):
    terms, y, strata = np.tile(TERMS, 3), np.tile(BINARY, 3), np.arange(3 * ROWS) // 600
    quick = glm.fit(ConditionalLogistic(y, strata), terms)
    monkeypatch.setattr(conditional, "LARGEST_EXACT", 1000)
    exact = glm.fit(ConditionalLogistic(y, strata), terms)
    assert_allclose(quick.coefficients, exact.coefficients, rtol=0.005)
    assert_allclose(quick.log_likelihood, exact.log_likelihood, rtol=0.001)


@pytest.mark.parametrize("time", [TIME, np.ceil(TIME * 5)], ids=["distinct", "tied"])
def test_cox_with_strata_and_delayed_entry(time):
    entry, strata = time * np.linspace(0.0001, 0.7001, ROWS), SITES % 3
    fit = glm.fit(Cox(time, EVENT, strata=strata, entry=entry), TERMS)
    peer = sm.PHReg(time, TERMS.T, EVENT, entry, strata, ties="efron").fit()
    assert_allclose(fit.coefficients, peer.params, rtol=1e-6)
    assert_allclose(fit.covariance, peer.cov_params(), rtol=1e-5)
    assert_allclose(fit.log_likelihood, peer.llf)


def test_splitting_follow_up_into_start_stop_rows_changes_nothing():
    time = np.ceil(TIME * 5) + 1
    middle = time // 2
    whole = glm.fit(Cox(time, EVENT), TERMS)
    family = Cox(
        np.append(middle, time), np.append(0 * EVENT, EVENT), entry=np.append(0 * time, middle)
    )
    split = glm.fit(family, np.tile(TERMS, 2))
    assert_allclose(split.coefficients, whole.coefficients)
    assert_allclose(split.robust_covariance(np.tile(np.arange(ROWS), 2)), whole.robust_covariance())


def test_a_cox_row_s_influence_is_the_derivative_by_its_weight():
    time, weights = np.ceil(TIME * 5), np.ones(ROWS)
    for row in np.flatnonzero(EVENT == 0)[0], np.flatnonzero(EVENT)[0]:
        fit = glm.fit(Cox(time, EVENT, weights), TERMS)
        nudged = glm.fit(Cox(time, EVENT, weights + 1e-4 * (np.arange(ROWS) == row)), TERMS)
        moved = (nudged.coefficients - fit.coefficients) / 1e-4
        assert_allclose(fit.influence()[:, row], moved, rtol=1e-3)


def test_breslow_baseline_hazard():
    time, strata = np.ceil(TIME * 5), SITES % 2
    baseline = Cox(time, EVENT, strata=strata).baseline_hazard(SIGNAL)
    for stratum, moment, cumulative in zip(*baseline, strict=True):
        here = strata == stratum
        events = time[here & (EVENT == 1) & (time <= moment)]
        assert_allclose(
            cumulative, sum(1 / np.exp(SIGNAL[here & (time >= t)]).sum() for t in events)
        )


@pytest.mark.parametrize("name", FAMILIES)
def test_ridge_sparse_terms_and_warm_starts(name):
    family, flags = FAMILIES[name], (TERMS.mean(axis=1, keepdims=True) < TERMS).astype(float)
    fit = glm.fit(family, flags, ridge=5.0)
    assert_allclose(flags @ fit.derivatives.gradient.T, 5 * fit.coefficients, atol=1e-6)
    again = glm.fit(family, sparse.csr_array(flags), ridge=5.0, start=fit.coefficients + 1)
    assert_allclose(again.coefficients, fit.coefficients, atol=1e-7)
    assert_allclose(again.robust_covariance(SITES), fit.robust_covariance(SITES), atol=1e-6)
    whole = fit.derivatives.information(flags)
    size = len(whole) // 3
    assert_allclose(fit.derivatives.information(flags[:1], flags), whole[:size], atol=1e-9)
    first = fit.derivatives.information_diagonal(sparse.csr_array(flags))[0]
    assert_allclose(first, whole[:size, :size].squeeze())


@pytest.mark.parametrize("name", FAMILIES)
def test_no_terms_repeated_terms_and_constant_terms(name):
    family = FAMILIES[name]
    one = glm.fit(family, TERMS[:1])
    assert glm.fit(family, TERMS[:0]).log_likelihood < one.log_likelihood
    fit = glm.fit(family, np.vstack([TERMS[0], TERMS[0], np.full(ROWS, 0.1)]))
    assert fit.unbounded.all()
    assert not one.unbounded.any()
    assert_allclose(fit.log_likelihood, one.log_likelihood)


@pytest.mark.parametrize("name", ["logistic", "conditional", "cox"])
def test_separation_is_flagged_and_leaves_the_other_terms_finite(name):
    flag = ((EVENT if name == "cox" else BINARY) == 0) & (np.arange(ROWS) < 30)
    fit = glm.fit(FAMILIES[name], np.vstack([flag, TERMS[0]]))
    assert fit.converged
    assert fit.unbounded.tolist() == [True, False]


def test_the_gram_matrix_of_full_and_rare_sparse_rows():
    terms = np.vstack([TERMS[0] > 1.5, TERMS[1], TERMS[2] > 0.1, np.ones(ROWS)])
    for some in terms, terms[::2], terms[1::2]:
        assert_allclose(glm.gram(sparse.csr_array(some), OFFSET), some * OFFSET @ some.T)
