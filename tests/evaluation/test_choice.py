import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import average_precision_score, roc_auc_score

from clinrank.evaluation import evaluate, verdicts
from clinrank.evaluation.choice import borda_order, scott_knott
from clinrank.models import METRICS
from clinrank.models.pairs import ranking_sums
from tests.evaluation.cohorts import cohort, variant
from tests.support import reference

QUICK = {"methods": ["anova_f"], "classifiers": ["lda"], "validation": {"folds": 5}}


def clusters_of(scores, replicates):
    return [sorted(members.tolist()) for members in scott_knott(scores, replicates)]


def test_clusters_match_r():
    for name, entry in reference("scott_knott").items():
        labels, scores = list(entry["table"]), np.array(list(entry["table"].values()))
        found = [{labels[i] for i in members} for members in scott_knott(scores, scores.shape[1])]
        assert found == [set(cluster) for cluster in entry["values"]["blocked"]["clusters"]], name


def test_a_fold_effect_does_not_hide_a_difference():
    rng = np.random.default_rng(0)
    scores = np.array([0.7, 0.72, 0.7, 0.72])[:, None] + rng.normal(0, 0.1, 10)
    noise = rng.normal(0, 0.002, (4, 10))
    assert clusters_of(scores + noise - noise.mean(axis=1, keepdims=True), 10) == [[1, 3], [0, 2]]


def test_repeats_are_not_new_replicates():
    scores = np.random.default_rng(1).normal(0.7, 0.05, (6, 5))
    repeated = np.tile(scores, 20)
    assert len(clusters_of(scores, 5)) == len(clusters_of(repeated, 5)) == 1
    assert len(clusters_of(repeated, 100)) > 1


def test_equal_scores_are_one_cluster():
    assert clusters_of(np.full((3, 5), 0.5), 5) == [[0, 1, 2]]


def test_borda_counts_inside_the_cluster_and_ties_go_to_fewer_features():
    votes = np.array([[0.9, 0.8, 0.7, 1.0], [0.7, 0.9, 0.6, 1.0]])
    assert borda_order(votes, np.array([5, 3, 1, 1]), np.arange(3)).tolist() == [1, 0, 2]
    assert borda_order(votes, np.array([3, 5, 1, 1]), np.arange(3)).tolist() == [0, 1, 2]


def test_weights_act_as_repeated_rows():
    rng = np.random.default_rng(2)
    score, event = rng.integers(0, 12, 80).astype(float), (rng.random(80) < 0.3).astype(float)
    weights = rng.poisson(1, (80, 6))
    sums = ranking_sums(score[None, None], event[None], weights.astype(float))
    for name, peer in (("roc_auc", roc_auc_score), ("pr_auc", average_precision_score)):
        expected = [peer(event.repeat(times), score.repeat(times)) for times in weights.T]
        assert_allclose(METRICS[name].of(sums)[0], expected)


def test_the_best_leads_the_vote_and_only_its_cluster_votes():
    result = evaluate(cohort(600), "y", **QUICK | {"classifiers": ["lda", "dummy"]})
    first, best = result.variants[0], result.best
    assert (first.method, first.cutoff, first.classifier) == (best.method, best.cutoff, "lda")
    voted = [each for each in result.variants if each.cluster == 1]
    assert [each.borda_rank for each in voted] == list(range(1, len(voted) + 1))
    assert variant(result, None, "all", "dummy").borda_rank is None


def test_the_criteria_can_be_changed():
    spec = QUICK | {"classifiers": ["lda", "decision_tree"], "cluster_on": "brier"}
    result = evaluate(cohort(300), "y", **spec, prefer="vote", vote_on=["deviance"])
    voted = [each.metrics["deviance"].mean for each in result.variants if each.cluster == 1]
    assert result.best.classifier == "lda"
    assert voted == sorted(voted)


def test_a_single_split_has_no_clusters():
    result = evaluate(cohort(), "y", **QUICK | {"validation": {"scheme": "holdout"}})
    assert {each.cluster for each in result.variants} == {None}
    assert [each.borda_rank for each in result.variants] == [1, 2, 3]
    assert result.best.metrics["roc_auc"].sd is None


@pytest.mark.parametrize(("prefer", "flattered"), [("vote", 0.55), ("fewest_columns", 0.51)])
def test_correction_removes_the_winners_optimism_on_noise(prefer, flattered):
    spec = QUICK | {"cutoffs": [1, 2, 4, 8], "classifiers": ["decision_tree", "extra_tree"]}
    aucs = [
        evaluate(cohort(100, 20, effect=0, seed=seed), "y", **spec, prefer=prefer).best.metrics[
            "roc_auc"
        ]
        for seed in range(24)
    ]
    assert np.mean([auc.uncorrected for auc in aucs]) > flattered
    assert np.mean([auc.mean for auc in aucs]) == pytest.approx(0.5, abs=0.035)
    assert sum(auc.ci_low <= 0.5 <= auc.ci_high for auc in aucs) >= 22


def test_nothing_is_corrected_when_there_is_no_choice():
    best = evaluate(cohort(), "y", **QUICK, cutoffs=["all"]).best
    for name, estimate in best.metrics.items():
        assert estimate.mean == pytest.approx(estimate.uncorrected), name
    auc = best.metrics["roc_auc"]
    assert auc.mean - 0.15 < auc.ci_low < auc.mean - 0.03


@pytest.mark.parametrize(
    ("rows", "columns", "cutoff", "verdict"),
    [(300, 150, "3", "better"), (2000, 6, "3", "as_good"), (2000, 6, "1", "worse")],
)
def test_verdict_against_all_features(rows, columns, cutoff, verdict):
    result = evaluate(cohort(rows, columns), "y", **QUICK, cutoffs=[cutoff])
    assert result.comparison.verdict == verdict
    assert result.comparison.baseline.method is None


def test_verdicts_are_monotone_in_the_loss():
    judged = [
        (gain, verdicts.verdict(gain, gain - reach, gain + reach))
        for gain in np.linspace(-0.1, 0.1, 81)
        for reach in (0.001, 0.004, 0.01, 0.05)
    ]
    worse, as_good = ([g for g, found in judged if found == name] for name in ("worse", "as_good"))
    assert max(worse) < min(as_good)


def test_the_fewest_columns_win_although_a_large_table_shows_a_tiny_loss():
    frame = cohort(20_000, 4, effect=2)
    frame["x003"] += 0.07 * frame["y"] * 2
    spec = QUICK | {"cutoffs": ["1", "3"]}
    result = evaluate(frame, "y", **spec)
    assert evaluate(frame, "y", **spec, prefer="vote").best.method is None
    assert result.best.selected == ["x000", "x001", "x002"]
    assert result.best.label == result.comparison.selection.label
    assert result.best.label == "Linear discriminant analysis on the top 3 by anova_f"
    assert [(len(each.selected), each.cluster) for each in result.variants] == [
        (3, 1),
        (4, 1),
        (1, 2),
    ]
    for each in result.variants:
        auc = each.metrics["roc_auc"]
        assert auc.mean - 0.01 < auc.ci_low < auc.mean < auc.ci_high


def test_a_single_split_prefers_fewer_columns_only_if_they_do_as_well():
    spec = QUICK | {"cutoffs": ["1", "3"], "validation": {"scheme": "holdout"}}
    assert evaluate(cohort(3000), "y", **spec).best.cutoff == "3"


def test_all_columns_are_not_compared_with_themselves():
    assert evaluate(cohort(), "y", **QUICK, cutoffs=["all", "6"]).comparison is None
    comparison = evaluate(cohort(1000), "y", **QUICK, cutoffs=["all", "1"]).comparison
    assert (comparison.selection.cutoff, comparison.verdict) == ("1", "worse")


def test_a_winner_whose_risks_are_too_extreme_is_said_to_be_so():
    frame = cohort(1000, 12)
    frame.iloc[:, 3:12] = 0.2 * frame.iloc[:, 3:12] + frame[["x000"]].to_numpy()
    spec = QUICK | {"classifiers": ["naive_bayes"], "cutoffs": ["all"]}
    assert "poorly_calibrated" in [each.code for each in evaluate(frame, "y", **spec).warnings]


def test_of_two_models_that_order_patients_alike_the_calibrated_one_wins():
    for seed in range(4):
        frame = cohort(500, 5, seed=seed)
        frame.iloc[:, :5] = 0.3 * frame.iloc[:, :5].to_numpy() + frame[["x000"]].to_numpy()
        spec = QUICK | {"classifiers": ["naive_bayes", "logistic"], "cutoffs": ["all"]}
        assert evaluate(frame, "y", **spec).best.classifier == "logistic"
