import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.preprocessing import scale

from clinrank import evaluate, rank
from clinrank.models.splits import stratified_folds
from clinrank.models.subset_scorer import SubsetScorer
from clinrank.selection.cutoffs import firefly
from testbed.samples import classes_of, continuous_of, table_of
from tests.evaluation.cohorts import cohort, survival_cohort, variant

SEARCHES = pytest.mark.parametrize("cutoff", ["plateau", "firefly"])


@pytest.mark.parametrize("continuous", [False, True])
def test_the_inner_score_is_scikit_learns(continuous):
    frame = cohort(outcome="continuous" if continuous else "binary")
    x, y = frame.drop(columns="y").to_numpy(), frame["y"].to_numpy()
    table, outcome = table_of(x), (continuous_of if continuous else classes_of)(y)
    cv, chosen = stratified_folds(table, outcome, 5, 0), scale(x[:, [0, 4]])
    if continuous:
        expected = r2_score(y, cross_val_predict(Ridge(), chosen, y, cv=cv))
    else:
        model = LogisticRegression(tol=1e-10)
        aucs = cross_val_score(model, chosen, y, cv=cv, scoring="roc_auc")
        expected = np.average(aucs, weights=[y[test].sum() * (1 - y[test]).sum() for _, test in cv])
    found = SubsetScorer(table, outcome, np.arange(6), 0).score(np.array([0, 4]))
    assert found == pytest.approx(expected, abs=1e-8)


@SEARCHES
@pytest.mark.parametrize("outcome", ["binary", "classes", "continuous"])
def test_it_finds_the_true_features_in_any_row_order(cutoff, outcome):
    frame = cohort(1200, 7, outcome=outcome)
    result = rank(frame, "y", methods=["anova_f"], cutoff=cutoff)
    assert result.selected == ["x000", "x001", "x002"]
    again = rank(frame[::-1], "y", methods=["anova_f"], cutoff=cutoff)
    assert again.cutoff_curve == result.cutoff_curve


def test_firefly_drops_a_repeat_and_finds_a_partner_that_ranks_low():
    frame = cohort(1000)
    frame["x003"] = frame["x000"] + frame["x003"] / 3
    frame["x001"] += 2 * frame["x005"]  # x005 is useless by itself, and cleans x001
    result = rank(frame, "y", methods=["anova_f"], cutoff="firefly")
    assert set(result.selected) == {"x000", "x001", "x002", "x005"}
    assert result.cutoff_curve == sorted(result.cutoff_curve)


def test_the_swarm_keeps_to_its_budget_and_beats_as_many_random_subsets():
    rng = np.random.default_rng(0)
    worth, calls = rng.normal(0, 0.01, 30), []

    def objective(subset):
        calls.append(subset.tobytes())
        return worth[subset].sum()

    best, curve = firefly.search(objective, 30, seed=1)
    assert len(calls) == len(set(calls)) <= firefly.BUDGET
    assert worth[best].sum() == curve[-1] > ((rng.random((len(calls), 30)) < 0.5) @ worth).max()


@SEARCHES
def test_a_search_does_not_see_the_test_rows(cutoff):
    frame = cohort(120, 300, effect=0)
    spec = {"methods": ["anova_f"], "classifiers": ["lda"], "validation": {"folds": 3}}
    found = variant(evaluate(frame, "y", cutoffs=[cutoff], **spec), "anova_f", cutoff, "lda")
    assert rank(frame, "y", methods=["anova_f"], cutoff=cutoff).cutoff_curve[-1] > 0.75
    assert found.metrics["roc_auc"].mean < 0.62


@SEARCHES
@pytest.mark.parametrize(("effect", "expected"), [(1, ["x000", "x001", "x002"]), (0, [])])
def test_it_takes_a_time_to_event(cutoff, effect, expected):
    frame = survival_cohort(800, effect=effect)
    assert rank(frame, "y", time="days", methods=["cox"], cutoff=cutoff).selected == expected


@pytest.mark.parametrize("outcome", ["binary", "classes", "continuous"])
def test_plateau_selects_nothing_on_noise(outcome):
    spec = {"methods": ["anova_f"], "cutoff": "plateau", "describe": 0}
    noise = (cohort(150, 40, outcome=outcome, effect=0, seed=seed) for seed in range(12))
    assert sum(bool(rank(frame, "y", **spec).selected) for frame in noise) <= 1


def test_firefly_selects_nothing_on_noise():
    assert rank(cohort(150, 6, effect=0), "y", methods=["anova_f"], cutoff="firefly").selected == []
