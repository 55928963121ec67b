import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import LogisticRegression

from clinrank.core.errors import LimitError
from clinrank.core.limits import Limits
from clinrank.core.outcome import Target
from clinrank.methods import RANKERS
from clinrank.methods.terms import design
from clinrank.stats import glm
from testbed.samples import classes_of, table_of
from tests.methods.linear_models import (
    FORMS,
    adjusted_for_first,
    blocks_of,
    correlated,
    standardised,
)
from tests.reference import rank_entry, values_of
from tests.support import reference

score = RANKERS["logistic"].score


@pytest.mark.parametrize("dataset", ["pima_te", "biopsy", "melanoma", "spam7"])
def test_z_and_coefficients_are_those_of_glm(dataset):
    entry = reference(dataset)["r.glm"]
    result = rank_entry(entry, methods=["logistic"])
    assert values_of(result, "logistic") == pytest.approx(entry["values"]["abs_z"], rel=1e-4)
    for found in result.details["logistic"].coefficients:
        expected = entry["values"]["coefficients"][found.column]
        assert found.estimate == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("target", FORMS)
def test_wald_tests_agree_with_statsmodels(target):
    table, outcome = correlated(target, levels={1: 4, 5: 2}, gaps=0.05)
    blocks = blocks_of(table)
    x = sm.add_constant(np.hstack(blocks))
    owner = np.repeat(np.arange(-1, table.width), [1] + [b.shape[1] for b in blocks])
    fit = sm.MNLogit(outcome.y, x).fit(disp=0) if outcome.classes else sm.OLS(outcome.y, x).fit()
    estimates, covariance = fit.params.T.ravel(), np.asarray(fit.cov_params())
    expected = []
    for j in range(table.width):
        own = np.resize(owner, len(estimates)) == j
        wald = estimates[own] @ np.linalg.solve(covariance[own][:, own], estimates[own])
        f_test = stats.f.sf(wald / own.sum(), own.sum(), fit.df_resid)
        expected.append(stats.chi2.sf(wald, own.sum()) if outcome.classes else f_test)
    assert_allclose(np.exp(score(table, outcome).log_p), expected, rtol=1e-6)


@pytest.mark.parametrize("target", FORMS)
def test_a_covariate_is_one_more_column_of_the_model(target):
    table, outcome = correlated(target, levels={0: 3})
    assert_allclose(
        score(*adjusted_for_first(table, outcome)).value, score(table, outcome).value[1:], 1e-6
    )


def test_a_separating_flag_gets_its_likelihood_ratio_and_leaves_the_rest_alone():
    table, outcome = correlated(rows=500)
    flag = (outcome.y == 1) & (np.arange(500) % 3 == 0)
    x = sm.add_constant(table.values.T)
    scores = score(table_of(np.c_[table.values.T, flag]), outcome)
    limit = sm.Logit(outcome.y[~flag], x[~flag]).fit(disp=0)
    ratio = 2 * (limit.llf - sm.Logit(outcome.y, x).fit(disp=0).llf)
    assert_allclose(scores.value, [*np.abs(limit.tvalues[1:]), np.sqrt(ratio)], rtol=1e-5)
    assert list(scores.notes) == [8]
    assert "x00008" not in {found.column for found in scores.details(scores.order).coefficients}


def test_complete_separation_puts_the_separating_column_first_without_p_values():
    table, _ = correlated()
    scores = score(table, classes_of(table.values[5] > 0))
    assert scores.order[0] == 5 and np.isfinite(scores.value).all()
    assert scores.log_p is None and scores.warnings[0].code == "penalised_fit"


def test_a_copy_is_not_scored_and_changes_nothing():
    table, outcome = correlated()
    scores = score(table_of(np.c_[table.values.T, 3 * table.values[0]]), outcome)
    assert_allclose(scores.value, [*score(table, outcome).value, np.nan], rtol=1e-8)
    assert list(scores.notes) == [8]


def test_a_wide_table_gets_the_z_of_the_ridge_fit():
    table, outcome = correlated(rows=40, width=90)
    x = standardised(table)
    fit = LogisticRegression(C=4 / 90, solver="newton-cholesky", tol=1e-12).fit(x, outcome.y)
    p, x = fit.predict_proba(x)[:, 1], sm.add_constant(x)
    covariance = np.linalg.inv(x.T * (p * (1 - p)) @ x + np.diag([0] + [90 / 4] * 90))
    expected = np.abs(fit.coef_[0]) / np.sqrt(covariance.diagonal()[1:])
    assert_allclose(score(table, outcome).value, expected, rtol=1e-5)


def test_a_wide_table_of_many_classes_and_levels_agrees_with_the_direct_fit():
    table, outcome = correlated(Target.MULTICLASS, rows=30, width=40, levels={2: 3})
    fit = glm.fit(glm.Multinomial(outcome.y, 3), design(table, False), ridge=41 / 4)
    own = slice(4, 8)  # after two columns, with two responses each
    estimates = fit.coefficients.ravel()[own]
    p = stats.chi2.sf(estimates @ np.linalg.solve(fit.covariance[own, own], estimates), 4)
    assert score(table, outcome).value[2] == pytest.approx(stats.norm.isf(p / 2), rel=1e-5)


def test_a_rare_level_or_flag_has_no_coefficient():
    table, outcome = correlated(Target.CONTINUOUS, levels={0: 3})
    x = table.values.T.copy()
    x[:2, 0], x[:, 1] = 3, np.arange(len(x)) > len(x) - 4
    scores = score(table_of(x, {0: 4}), outcome)
    assert "x00001" not in {found.column for found in scores.details(scores.order).coefficients}
    levels = [c.level for c in scores.details(scores.order).coefficients if c.column == "x00000"]
    assert len(levels) == 2 and set(levels) < {"l000", "l001", "l002"}


@pytest.mark.parametrize("name", ["logistic", "rfe"])
def test_a_model_too_large_to_hold_is_refused(name):
    table, outcome = table_of(np.zeros((1000, 500))), classes_of(np.arange(1000) % 20)
    with pytest.raises(LimitError, match="'lasso'"):
        RANKERS[name].require_suitable(table, outcome, None, Limits())
