"""What the page says."""

import hashlib
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clinrank
from clinrank.core.schema import Notice
from clinrank.selection.spec import RankSpec
from clinrank.selection.transforming import TransformResult
from clinrank_service.report import figures
from clinrank_service.report.page import render
from tests.report.pages import READMISSIONS, Page, report
from tests.support import CASES

QUICK = {"classifiers": ["logistic"], "methods": ["anova_f"]}


def sections(kind, *source, **fields):
    result, html = report(kind, *source, **fields)
    found = Page(html).sections
    assert not re.search(r"\b(None|nan|inf)\b(?!\.| of)", " ".join(found.values()))
    return result, found


def test_a_ranking_opens_with_its_answer():
    result, found = sections("rank")
    table = pd.read_csv(READMISSIONS)
    rates = (table.readmit_30d == "Yes").groupby(table.heart_failure).mean()

    assert [name for name in found if name != "warnings"] == [
        *("answer", "panel", "scores", "shapes", "patients", "correlations", "reading", "methods")
    ]
    assert f"These {len(result.selected)} of 9 columns predict as well as all" in found["answer"]
    assert "readmit_30d = Yes, occurs in 183 of 600 rows" in found["answer"]
    for level in ("Yes", "No"):
        assert f"{rates[level]:.0%} where heart_failure is {level}" in found["answer"]
    assert "missing" not in found["panel"]
    adjusted = result.features[0].adjusted_effect
    assert f"Odds ratio {adjusted.value:.2f} ({adjusted.ci_low:.2f} to" in found["panel"]
    counts = pd.crosstab(table.heart_failure, table.readmit_30d).loc["Yes"]
    assert f"{counts['No']} ({counts['No'] / 417:.0%}) {counts['Yes']} (" in found["patients"]
    assert "Selected again" in found["scores"]
    assert f"bmi {table.bmi.isna().mean():.1%}" in found["reading"]
    assert "mrn" in found["reading"]


def test_the_methods_paragraph_can_reproduce_the_job():
    fields = {"seed": 41, "exclude": ["ward"], "missing": "median", "keep": ["sex"]}
    result, found = sections("rank", methods=["anova_f"], cutoff="3", bootstraps=4, **fields)
    versions = [" ".join(pair) for pair in result.provenance.versions.items()]
    sha256 = hashlib.sha256(READMISSIONS.read_bytes()).hexdigest()
    facts = ["seed 41", "excluded ward", "the median", "kept sex", "“anova_f”", "“3”", "4 half"]
    for fact in [*facts, *versions, sha256]:
        assert fact in found["methods"]


def test_a_leak_is_warned_of_right_after_the_answer():
    result, found = sections("rank", CASES / "outcome_leaks.csv", target="died_in_hospital")
    leaks = [column.name for column in result.set_aside if column.reason == "leakage"]
    assert list(found)[:2] == ["answer", "warnings"]
    assert leaks and all(name in found["warnings"] for name in leaks)


def test_each_shape_is_told_as_it_is():
    dose = np.repeat([1, 2, 3, 4, 5], 100)
    event = np.concatenate([np.arange(100) < rate for rate in (60, 20, 10, 30, 70)])
    rising = np.array([0, 4, 2, 1, 3, 5])[dose]
    table = pd.DataFrame({"dose": dose, "up": rising, "down": 6 - rising, "readmit_30d": event})
    told = sections("rank", table, cutoff="all")[1]["answer"]
    assert "is 60% where dose is 1, 10% where dose is 3, and 70% where dose is 5" in told
    assert "rises from 10% where up is 1, to 70% where up is 5" in told
    assert "falls from 70% where down is 1, to 10% where down is 5" in told


def test_no_direction_stands_beside_a_test_that_finds_nothing():
    result, html = report("rank", methods=["anova_f"], cutoff="all")
    rows = re.findall(r"<tr class=.*?</tr>", html[html.index('id="ranking"') :], re.DOTALL)
    passed = [feature.scores["anova_f"].q_value <= 0.05 for feature in result.features]
    assert ["no clear link" not in row for row in rows[:9]] == passed and not all(passed)


def test_an_effect_that_reverses_beside_the_others_is_said_at_the_top():
    result, found = sections("rank", CASES / "designs/reversed_by_severity.csv", target="died")
    [reversal] = [feature.reversal for feature in result.features if feature.reversal]
    assert reversal in found["answer"] and reversal in found["panel"]


def test_small_cells_are_shown_as_bounds():
    _, found = sections("rank", CASES / "designs/small_cells.csv", target="event", cutoff="all")
    assert "under 5 of" in found["shapes"] and "100%" not in found["shapes"]
    assert "withheld" in found["patients"]


def test_every_selected_column_is_named_and_the_page_says_which_job_it_is():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 200))).add_prefix("x").assign(y=np.arange(80) % 2)
    spec = RankSpec(target="y", methods=["anova_f"], cutoff="142", bootstraps=0)
    result = clinrank.rank(table, **spec.model_dump(exclude_unset=True))
    job = {"id": "0b9f3c1e", "file_name": "ecg.csv", "created_at": "2027-01-04T08:05:00Z"}
    answer = Page(render(result, spec.model_dump(mode="json"), job)).sections["answer"]
    assert set(re.findall(r"x\d+", answer)) == set(result.selected)
    assert "ecg.csv · 4 Jan 2027, 08:05 UTC · job 0b9f3c1e" in answer


def test_noise_is_not_called_a_finding():
    rng = np.random.default_rng(1)
    noise = pd.DataFrame(rng.normal(size=(200, 8)), columns=list("abcdefgh"))
    noise["readmit_30d"] = rng.integers(2, size=200)
    assert "No column is clearly needed" in sections("rank", noise)[1]["answer"]
    forced = sections("rank", noise, cutoff="3")[1]["answer"]
    assert "Of the 3 selected columns, none is associated" in forced
    assert "No model is shown to predict" in sections("evaluate", noise, **QUICK)[1]["answer"]


def test_several_methods_show_their_agreement_and_details():
    methods = ["risk_ratio", "auc", "pca", "logistic", "best_subset", "cwcf", "lasso"]
    result, found = sections("rank", methods=methods, cutoff="plateau")
    assert f"Kendall's W is {result.agreement.kendall_w:.3f}" in found["agreement"]
    for part in ("Eigenvalue", "Standard error", "BIC is lowest", "weighted sum", "penalty"):
        assert part in found[None]
    assert "plateau" in found["search"]


@pytest.mark.parametrize(
    ("fields", "outcome", "measure"),
    [
        ({"target": "creatinine"}, "is a measurement", "mean difference"),
        ({"target": "ward"}, "has 4 classes", "for class"),
        ({"task": "survival", "time": "age"}, "the time to readmit_30d = Yes", "hazard ratio"),
        ({"adjust_for": ["age"]}, "The event", "adjusted for age"),
    ],
)
def test_each_kind_of_outcome_is_ranked_in_its_own_terms(fields, outcome, measure):
    _, found = sections("rank", bootstraps=0, **fields)
    assert outcome in found["answer"]
    assert measure in found["scores"]


def test_one_feature_without_a_description_still_has_a_page():
    table = pd.read_csv(READMISSIONS)[["creatinine", "readmit_30d"]]
    _, found = sections("rank", table, describe=0, bootstraps=0)
    assert "The only column is needed" in found["answer"]
    assert "shapes" not in found


def test_an_evaluation_gives_the_corrected_estimate_and_its_curves():
    result, found = sections("evaluate", **QUICK)
    auc = result.best.metrics["roc_auc"]
    stated = f"ROC AUC is {auc.mean:.3f} (95% interval {auc.ci_low:.3f} to {auc.ci_high:.3f})"
    assert stated in found["answer"]
    assert result.comparison.summary in found["answer"]
    assert all(name in found["answer"] for name in result.best.selected)
    assert all(chart in found["best"] for chart in ("ROC", "Calibration", "Decision curve"))
    assert "columns in the model" in found["sizes"]
    assert found["variants"].count("chosen") == 2 and "best" not in found["variants"]
    assert "bmi 8.5%" in found["reading"]
    assert "10-fold" in found["methods"]


def test_an_evaluation_of_a_measurement_on_one_split():
    fields = {"target": "creatinine", "validation": {"scheme": "holdout"}}
    result, found = sections("evaluate", classifiers=["ridge"], **fields)
    assert f"off by {result.best.metrics['mae'].mean:.3f}" in found["answer"]
    assert "hold-out of 20%" in found["methods"]
    assert "cluster 1" not in " ".join(found.values())


def test_an_evaluation_of_a_time_to_event_by_site_and_subgroup():
    fields = {"validation": {"scheme": "leave_out", "column": "ward"}, "subgroups": ["sex"]}
    result, found = sections("evaluate", time="age", classifiers=["cox"], **fields)
    assert "Concordance is" in found["answer"] and "by time" in found["answer"]
    groups = result.best.sites + result.best.subgroups
    assert len(groups) == 6 and all(f"{g.column}: {g.level}" in found["groups"] for g in groups)


def test_a_validation_on_new_patients_has_its_metrics_and_curves(tmp_path):
    table = pd.read_csv(READMISSIONS)
    clinrank.rank(table[:300], "readmit_30d", save=(model := tmp_path / "model.json"))
    result = clinrank.predict(table[300:], model).result
    found = Page(render(result, {})).sections
    assert f"ROC AUC {result.metrics['roc_auc'].mean:.3f}" in found["answer"]
    assert "Calibration slope" in found["validation"]
    plain = clinrank.predict(table[300:].drop(columns="readmit_30d"), model).result
    assert "300 rows were scored" in Page(render(plain, {})).sections["answer"]


def test_a_profile_needs_no_outcome():
    _, found = sections("profile", target=None)
    assert "10 of 11 columns can be ranked" in found["answer"]
    assert "mrn" in found["columns"] and "identifier" in found["columns"]


def test_a_profiles_correlation_names_the_level_that_its_sign_is_for():
    table = pd.read_csv(READMISSIONS)
    r = (table.heart_failure == "Yes").corr(table.readmit_30d == "Yes")
    assert f"{r:.2f} for Yes" in sections("profile")[1]["columns"]


def test_a_transform_lists_its_columns_and_warnings():
    warning = Notice(code="unreadable", message="Some cells are not numbers.", columns=["age"])
    result = TransformResult(
        rows=1200, columns=["mrn", "age"], format="csv", sha256=None, warnings=[warning]
    )
    found = Page(render(result, {})).sections
    assert "1,200 rows and 2 columns" in found["answer"]
    assert "not numbers. Columns: age." in found["warnings"]
    assert "mrn age" in found["columns"]


def test_pages_drawn_at_once_are_the_same_as_one_drawn_alone():
    result, alone = report("rank", methods=["anova_f"], bootstraps=0)
    spec = RankSpec(target="readmit_30d", methods=["anova_f"]).model_dump(mode="json")
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(render, [result] * 3, [spec] * 3)) == {alone}


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_a_number_keeps_three_digits(value):
    assert float(figures.number(value).replace(",", "")) == pytest.approx(value, 0.0051, 0)


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 1, exclude_min=True, exclude_max=True))
def test_some_is_never_written_as_none_or_all(share):
    assert figures.score(share) not in ("1.00", "1.000")
    assert figures.percent(share) not in ("0%", "100%")
