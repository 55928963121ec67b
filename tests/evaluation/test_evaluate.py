import json
import subprocess
import sys

import numpy as np
import pytest

from clinrank import InputError
from clinrank.core import progress
from clinrank.core.limits import Limits
from clinrank.evaluation import EvaluateResult, EvaluateSpec, evaluate, evaluate_with, folds
from clinrank.methods.registry import Ranker
from clinrank.models import CLASSIFIERS
from clinrank.models.fitted import FittedModel
from tests.evaluation.cohorts import cohort, timeless, variant
from tests.support import CASES, ROOT, shared

QUICK = {"methods": ["anova_f"], "classifiers": ["logistic"], "validation": {"folds": 4}}


def codes(result):
    return [warning.code for warning in result.warnings]


def test_the_default_grid_needs_only_a_target():
    result = evaluate(ROOT / "examples" / "readmissions.csv", "readmit_30d")
    auc = result.best.metrics["roc_auc"]
    assert 0.6 < auc.ci_low < auc.mean <= auc.uncorrected < auc.ci_high < 0.9
    assert len(result.variants) == len(result.to_frame()) == 9
    assert "no_better_than_chance" not in codes(result)
    assert EvaluateResult.model_validate_json(result.model_dump_json()) == result
    json.dumps(result.model_dump(), allow_nan=False)


@pytest.mark.parametrize(
    ("file", "target"),
    [("wide_pure_noise.csv", "responder"), ("repeated_encounters.csv", "progressed")],
)
@pytest.mark.parametrize("spec", [{}, QUICK | {"classifiers": ["random_forest"]}])
def test_noise_scores_near_chance(file, target, spec):
    result = evaluate(CASES / file, target, **spec)
    assert result.best.metrics["roc_auc"].mean == pytest.approx(0.5, abs=0.15)
    assert "no_better_than_chance" in codes(result)


def test_stroke_is_predicted_well_and_its_rare_events_are_found():
    result = evaluate(shared("data/stroke.csv"), "stroke", **QUICK, cutoffs=["4"])
    best = result.best.metrics
    assert best["roc_auc"].ci_low > 0.8
    assert min(best["recall"].mean, best["specificity"].mean) > 0.7


def test_naive_bayes_survives_rare_flags_that_a_small_class_lacks():
    frame = cohort(400)
    frame["y"] = np.digitize(frame["x000"] + frame["x001"], [0, 2.5])
    for flag in range(4):
        frame[f"flag{flag}"] = (frame.index % 40 == flag) & (frame["y"] < 2)
    result = evaluate(frame, "y", **QUICK | {"classifiers": ["naive_bayes"]})
    assert variant(result, None, "all", "naive_bayes").metrics["accuracy"].mean > 0.6


# AdaBoost's margins are wider on its training rows, which is where the curve is fitted.
@pytest.mark.parametrize(("classifier", "error"), [("ridge", 0.05), ("adaboost", 0.12)])
def test_a_margin_gets_a_calibrated_probability_and_a_useful_threshold(classifier, error):
    spec = QUICK | {"classifiers": [classifier], "cutoffs": ["all"]}
    best = evaluate(cohort(4000, shift=-4), "y", **spec).best
    assert min(best.metrics["recall"].mean, best.metrics["specificity"].mean) > 0.7
    for group in best.curves[0].calibration:
        assert group.predicted == pytest.approx(group.observed, abs=error)


@pytest.mark.parametrize("validation", [{"folds": 3, "repeats": 2}, {"scheme": "temporal"}])
def test_row_order_column_order_and_threads_change_nothing(validation, monkeypatch):
    frame = cohort(240).round(0)  # with ties and identical rows
    frame.loc[::6, "x001"] = np.nan
    if "scheme" in validation:
        frame["day"], validation = np.arange(240) // 7, validation | {"column": "day"}
    spec = {"classifiers": ["extra_tree", "knn", "sgd", "lightgbm"], "cutoffs": ["auto", "2"]}
    spec |= {"validation": validation, "balance": "downsample"}
    monkeypatch.setenv("CLINRANK_THREADS", "3")
    expected = timeless(evaluate(frame, "y", **spec))
    monkeypatch.setenv("CLINRANK_THREADS", "1")
    shuffled = frame.sample(frac=1, random_state=1).iloc[:, ::-1]
    assert timeless(evaluate(shuffled, "y", **spec)) == expected


def test_methods_see_training_rows_only_and_once_a_fold(monkeypatch):
    frame, seen, score = cohort(), [], Ranker.score

    def spy(self, table, *rest):
        seen.append(set(table.values[0]))
        return score(self, table, *rest)

    monkeypatch.setattr(Ranker, "score", spy)
    monkeypatch.setenv("CLINRANK_THREADS", "1")
    evaluate(frame, "y", **QUICK, cutoffs=["1", "2", "3"])
    trained = [set(frame["x000"].iloc[train]) for train, _ in folds(frame, "y", **QUICK)]
    assert seen == [*trained, set(frame["x000"])]


def test_each_distinct_subset_is_fitted_once_on_down_sampled_training_rows(monkeypatch):
    imbalances, fit = [], FittedModel.fit

    def spy(learner, encoder, matrix, task, *rest):
        imbalances.append(np.ptp(task.outcome.class_sizes))
        return fit(learner, encoder, matrix, task, *rest)

    monkeypatch.setattr(FittedModel, "fit", spy)
    spec = {"methods": ["anova_f", "pearson"], "cutoffs": [3, "50%", "all"]}
    result = evaluate(cohort(shift=-1.5), "y", **QUICK | spec, balance="downsample")
    assert len(result.variants) == 7
    assert imbalances == [0] * (2 * 4 + 1)
    assert result.best.metrics["observed_over_expected"].mean == pytest.approx(1, abs=0.15)


def test_the_selection_is_the_best_variants_on_all_rows():
    spec = EvaluateSpec.parse(QUICK | {"target": "y", "cutoffs": ["3"], "keep": ["x059"]})
    result, selection = evaluate_with(cohort(400, 60), spec, Limits())
    assert result.best.selected == selection.selected == ["x000", "x001", "x002", "x059"]
    assert result.best.selected_in_folds["x000"] == 1
    assert set(selection.recipes) == set(selection.selected)


def test_selecting_nothing_scores_as_a_guess():
    result = evaluate(cohort(effect=0), "y", **QUICK, cutoffs=[">=1000"])
    nothing = variant(result, "anova_f", ">=1000", "logistic")
    assert (nothing.n_features, nothing.metrics["roc_auc"].mean) == (0, 0.5)


def test_all_runs_every_classifier_and_reports_those_that_fail():
    spec = QUICK | {"classifiers": "all", "cutoffs": ["all"], "validation": {"scheme": "holdout"}}
    result = evaluate(cohort(250, shift=-2.5), "y", **spec)
    assert {each.classifier for each in result.variants} == set(CLASSIFIERS) - {"nu_svm"}
    assert {(each.classifier, each.code) for each in result.skipped} == {("nu_svm", "failed")}
    assert "variants_skipped" in codes(result)


def test_a_costly_classifier_is_skipped_unless_it_is_the_only_one(monkeypatch):
    monkeypatch.setenv("CLINRANK_MAX_OPERATIONS", "3e7")
    result = evaluate(cohort(), "y", **QUICK | {"classifiers": ["lda", "mlp"]})
    assert {(each.classifier, each.code) for each in result.skipped} == {("mlp", "too_costly")}
    with pytest.raises(InputError, match="mlp") as refusal:
        evaluate(cohort(), "y", **QUICK | {"classifiers": ["mlp"]})
    assert refusal.value.code == "too_costly"


def test_a_cutoff_that_a_method_lacks_is_skipped_unless_it_is_the_only_one():
    spec = QUICK | {"methods": ["anova_f", "fisher_score"], "cutoffs": ["fdr"]}
    [skipped] = evaluate(cohort(), "y", **spec).skipped
    assert (skipped.method, skipped.code) == ("fisher_score", "no_p_values")
    with pytest.raises(InputError, match="p-values"):
        evaluate(cohort(), "y", **spec | {"methods": ["fisher_score"]})


@pytest.mark.parametrize(
    ("spec", "code", "named"),
    [
        ({"classifiers": ["randomforest"]}, "unknown_classifier", "random_forest"),
        ({"cluster_on": "auc"}, "unknown_metric", "_auc"),
        ({"cluster_on": "rmse"}, "unsupported_outcome", "roc_auc"),
        ({"classifiers": ["linear"]}, "unsupported_outcome", "logistic"),
        ({"classifiers": ["cox"]}, "unsupported_outcome", "logistic"),
        ({"cutoffs": [*range(1, 100)], "classifiers": "all"}, "too_many_variants", "2,800"),
    ],
)
def test_refusals(spec, code, named):
    with pytest.raises(InputError, match=named) as refusal:
        evaluate(cohort(), "y", **spec)
    assert refusal.value.code == code


def test_a_continuous_outcome_gets_regressors():
    result = evaluate(cohort(400, outcome="continuous"), "y", validation={"folds": 4})
    assert (result.best.classifier, result.best.confusion) == ("ridge", None)
    r2 = result.best.metrics["r2"]
    assert r2.ci_low < 3.61 / (3.61 + np.pi**2 / 3) < r2.ci_high


def test_a_small_tables_r2_has_an_interval_of_sensible_width():
    frame = cohort(30, 3)
    frame["y"] = 3 * frame["x000"] + frame["x001"]
    result = evaluate(frame, "y", cutoffs=["1"], exclude=["x001"], classifiers=["ridge"])
    r2 = result.best.metrics["r2"]
    assert r2.mean - r2.ci_low < 0.5


@pytest.mark.parametrize("name", ["random_forest", "xgboost"])
def test_the_outcomes_unit_does_not_stop_a_tree(name):
    frame = cohort(200, 3, outcome="continuous", effect=3)
    result = evaluate(frame.assign(y=frame["y"] * 1e-10), "y", **QUICK | {"classifiers": [name]})
    assert result.best.metrics["r2"].mean > 0.5


@pytest.mark.parametrize("outcome", ["binary", "classes"])
def test_curves_add_up_and_step_by_at_least_five_patients(outcome):
    frame = cohort(300, outcome=outcome)
    best = evaluate(frame, "y", **QUICK | {"validation": {"folds": 4, "repeats": 2}}).best
    sizes = frame["y"].astype(str).value_counts()
    assert np.sum(best.confusion.counts, axis=1).tolist() == sizes[best.confusion.labels].tolist()
    areas = []
    for curves in best.curves:
        x, y = np.array([list(point.model_dump().values()) for point in curves.roc]).T
        events = sizes[curves.label]
        assert np.diff(x * (300 - events) + y * events).min() > 4.999
        assert (x[0], y[0], x[-1], y[-1]) == (0, 0, 1, 1)
        assert curves.precision_recall[-1].precision == pytest.approx(events / 300)
        assert sum(b.rows * b.observed for b in curves.calibration) == pytest.approx(events)
        areas.append(np.trapezoid(y, x))
    assert np.mean(areas) == pytest.approx(best.metrics["roc_auc"].uncorrected, abs=0.02)


def test_nothing_is_shown_for_fewer_than_five_patients():
    frame = cohort(36, outcome="continuous").loc[np.arange(36).repeat(10)]
    frame = frame.assign(patient=[f"P{number}" for number in frame.index])
    result = evaluate(frame, "y", group="patient", methods=["anova_f"], classifiers=["ridge"])
    assert min(group.rows for group in result.best.curves[0].calibration) >= 50
    assert result.variants[0].metrics["mae"].folds == []
    assert "small_folds" in codes(result)


def test_progress_rises_and_names_what_is_running(monkeypatch):
    monkeypatch.setenv("CLINRANK_THREADS", "1")
    heard = []
    with progress.listening(lambda fraction, stage: heard.append((fraction, stage))):
        evaluate(cohort(), "y", **QUICK | {"classifiers": ["lda", "knn"]})
    fractions, stages = zip(*heard, strict=True)
    assert np.diff(fractions).min() > -1e-12
    assert {"fold 2 of 4: fitting", "fold 3 of 4: selecting"} <= set(stages)


def test_importing_loads_no_model_library():
    script = "import sys, clinrank.evaluation; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert not {b"sklearn", b"lightgbm", b"xgboost"} & set(loaded.stdout.split())


def test_libraries_load_before_threads_could_race_for_them():
    script = """
import os, sys, clinrank
from clinrank.evaluation import job
job.run_fold = lambda *_: (os.write(1, " ".join([*sys.modules, ""]).encode()), os._exit(0))
os.environ["CLINRANK_THREADS"] = "2"
clinrank.evaluate("examples/readmissions.csv", "readmit_30d", classifiers=["decision_tree"])
"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, cwd=ROOT)
    assert {b"sklearn", b"sklearn.tree"} <= set(loaded.stdout.split())


def test_a_library_that_cannot_be_loaded_is_skipped(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    result = evaluate(cohort(), "y", **QUICK | {"classifiers": ["lda", "xgboost"]})
    assert {each.reason for each in result.skipped} == {
        "'xgboost' failed. Its library could not be loaded."
    }


def test_a_perfect_score_is_not_certain():
    frame = cohort(100, 3)
    frame["y"] = (np.arange(100) < 40).astype(int)
    frame["marker"] = 10 * frame["y"] + np.random.default_rng(0).normal(size=100)
    best = evaluate(frame, "y", include=["marker"], classifiers=["logistic"]).best
    auc = best.metrics["roc_auc"]
    assert (auc.mean, auc.ci_low, auc.ci_high) == pytest.approx((1, 1 - 3 / 40, 1))


def test_a_column_that_predicts_by_being_missing_is_named():
    frame = cohort(600)
    frame.loc[(frame["y"] == 1) & (frame.index % 3 == 0), "x005"] = np.nan
    frame.loc[::4, "x000"] = np.nan
    assert evaluate(frame, "y", **QUICK, cutoffs=["1"]).best.informative_missing == ["x005"]
