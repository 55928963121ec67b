import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.feature_selection import RFE
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from statsmodels.duration.hazard_regression import PHReg

from clinrank.core.outcome import Target
from clinrank.methods import RANKERS
from clinrank.methods.linear.lasso import LassoOptions
from testbed.samples import classes_of, outcome_from, table_of
from tests.methods.linear_models import (
    FORMS,
    adjusted_for_first,
    blocks_of,
    correlated,
    standardised,
)

lasso, rfe = RANKERS["lasso"].score, RANKERS["rfe"].score


@pytest.mark.parametrize(("rows", "width"), [(300, 12), (50, 200)])
def test_lasso_agrees_with_scikit_learn(rows, width):
    table, outcome = correlated(Target.CONTINUOUS, rows, width)
    scores = lasso(table, outcome)
    model = Lasso(scores.details(scores.order).penalty, tol=1e-12, max_iter=100_000)
    model.fit(standardised(table), outcome.y / outcome.y.std(ddof=1))
    assert scores.subset.any()
    assert_allclose(scores.value, np.abs(model.coef_), atol=1e-7)

    table, outcome = correlated(Target.BINARY, rows, width)
    model = LogisticRegression(
        C=1 / (0.05 * rows), l1_ratio=1, solver="saga", tol=1e-10, max_iter=20_000, random_state=0
    ).fit(standardised(table), outcome.y)
    scores = lasso(table, outcome, LassoOptions(penalty=0.05))
    assert_allclose(scores.value, np.abs(model.coef_[0]), atol=1e-6)


def test_the_group_lasso_of_many_classes_agrees_with_proximal_gradient_descent():
    table, outcome = correlated(Target.MULTICLASS, 200, levels={1: 4, 6: 5}, gaps=0.05)
    blocks = [np.linalg.qr(b - b.mean(axis=0))[0] * np.sqrt(199) for b in blocks_of(table)]
    x, owner = np.hstack(blocks), np.repeat(range(8), [b.shape[1] for b in blocks])
    weights, intercept = np.zeros((len(owner), 3)), np.zeros(3)
    for _ in range(3000):
        errors = softmax(x @ weights + intercept, axis=1) - np.eye(3)[outcome.y]
        weights, intercept = weights - x.T @ errors / 400, intercept - errors.mean(axis=0) / 2
        lengths = np.sqrt(np.bincount(owner, (weights**2).sum(axis=1)))
        shrunk = np.maximum(lengths - 0.04 * np.sqrt(np.bincount(owner)) / 2, 0)
        weights *= (shrunk / lengths)[owner, None]
    assert 0 < np.count_nonzero(shrunk) < 8 and shrunk[1] > 0
    assert_allclose(lasso(table, outcome, LassoOptions(penalty=0.04)).value, shrunk, atol=1e-6)


@pytest.mark.parametrize(("rows", "width"), [(300, 12), (25, 40)])
@pytest.mark.parametrize("target", FORMS)
def test_rfe_drops_columns_in_the_order_of_scikit_learn(target, rows, width):
    table, outcome = correlated(target, rows, width)
    model = LogisticRegression(solver="newton-cholesky", tol=1e-10) if outcome.classes else Ridge()
    expected = RFE(model, n_features_to_select=1).fit(standardised(table), outcome.y).ranking_
    assert rfe(table, outcome).order.tolist() == np.argsort(expected).tolist()


@pytest.mark.parametrize("target", FORMS)
@pytest.mark.parametrize("score", [lasso, rfe], ids=["lasso", "rfe"])
class TestBoth:
    def test_a_wide_table_gives_its_true_columns(self, score, target):
        rng = np.random.default_rng(0)
        x = rng.normal(size=(150, 600))
        scores = score(table_of(x), outcome_from(3 * x[:, 7] - 3 * x[:, 300], target, rng))
        assert set(scores.order[:2]) == {7, 300}
        assert 2 <= scores.subset.sum() <= 4

    def test_a_proxy_of_a_covariate_is_not_selected(self, score, target):
        rng = np.random.default_rng(0)
        age, other, noise = rng.normal(size=(3, 600))
        table = table_of(np.c_[age, age + noise / 2, other])
        outcome = outcome_from(2 * age + other, target, rng)
        assert score(table.select([1, 2]), outcome).subset.tolist() == [True, True]
        assert score(*adjusted_for_first(table, outcome)).subset.tolist() == [False, True]


@pytest.mark.parametrize("target", FORMS)
def test_a_copy_takes_none_of_a_lasso_coefficient(target):
    table, outcome = correlated(target)
    scores = lasso(table_of(np.c_[table.values.T, 5 - 2 * table.values[0]]), outcome)
    assert_allclose(scores.value, [*lasso(table, outcome).value, 0], atol=1e-8)
    assert list(scores.notes) == [8]


@pytest.mark.parametrize("seed", range(20))
def test_of_two_copies_in_a_tall_table_the_first_by_name_leads(seed):
    table, outcome = correlated(Target.CONTINUOUS, rows=5000, seed=seed)
    x = table.values.T
    copied = table_of(np.c_[x, 3.7 - 1.8 * x, x[:, 0] + x[:, 5]])
    assert list(lasso(copied, outcome).notes) == list(range(8, 16))
    ranks = np.argsort(rfe(copied, outcome).order)
    assert (ranks[:8] < ranks[8:16]).all()


def wide_and_correlated(seed, rows):
    """751 columns in 30 correlated families, of which 8 bear on an outcome of 3 in 4 patients."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(rows, 30))
    x = factors[:, np.arange(751) % 30] + 0.6 * rng.normal(size=(rows, 751))
    return x, 0.8 * factors[:, :8].sum(axis=1) + rng.logistic(size=rows) > -1.9


def test_lasso_finds_many_weak_correlated_columns_in_a_wide_table():
    areas = []
    for seed in range(6):
        x, y = wide_and_correlated(seed, 2252)
        subset = lasso(table_of(x[:252]), classes_of(y[:252])).subset
        assert subset.any()
        model = LogisticRegression(C=0.1).fit(x[:252, subset], y[:252])
        areas.append(roc_auc_score(y[252:], model.decision_function(x[252:, subset])))
    assert np.mean(areas) > 0.8


@pytest.mark.parametrize("target", Target)
def test_lasso_selects_nothing_from_a_wide_table_of_noise(target):
    tables = (table_of(wide_and_correlated(seed, 120)[0]) for seed in range(10))
    rng = np.random.default_rng(99)
    assert sum(lasso(t, outcome_from(np.zeros(120), target, rng)).subset.any() for t in tables) <= 1


def test_the_cox_lasso_meets_its_optimality_conditions():
    table, outcome = correlated(Target.SURVIVAL)
    x, scores = standardised(table), lasso(table, outcome, LassoOptions(penalty=0.05))
    peer = PHReg(outcome.time, x, outcome.y, ties="efron")
    signs = np.sign(peer.fit().params)
    gradient = peer.score(scores.value * signs) / table.rows
    assert 0 < scores.subset.sum() < table.width
    assert_allclose(gradient[scores.subset], 0.05 * signs[scores.subset], atol=1e-6)
    assert (np.abs(gradient[~scores.subset]) < 0.05).all()
