"""What the page says."""

import hashlib
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
        *("answer", "scores", "shapes", "correlations", "reading", "methods")
    ]
    assert f"{len(result.selected)} of 9 features are selected for readmit_30d" in found["answer"]
    assert "readmit_30d = Yes, occurs in 183 of 600 rows" in found["answer"]
    assert f"{rates['Yes']:.0%} when Yes, against {rates['No']:.0%} when No" in found["answer"]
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
    told = sections("rank", table, methods=["anova_f"], cutoff="all")[1]["answer"]
    assert "is 60% when 1 and 70% when 5, against 20% between" in told
    assert "rises from 10% when 1, to 70% when 5" in told
    assert "falls from 70% when 1, to 10% when 5" in told


def test_noise_is_not_called_a_finding():
    rng = np.random.default_rng(1)
    noise = pd.DataFrame(rng.normal(size=(200, 8)), columns=list("abcdefgh"))
    noise["readmit_30d"] = rng.integers(2, size=200)
    assert "No feature stands out" in sections("rank", noise)[1]["answer"]
    forced = sections("rank", noise, cutoff="3")[1]["answer"]
    assert "Of the 3 selected features, none is associated" in forced
    assert "No model is shown to predict" in sections("evaluate", noise, **QUICK)[1]["answer"]


def test_several_methods_show_their_agreement_and_details():
    methods = ["risk_ratio", "auc", "pca", "logistic", "best_subset", "cwcf", "lasso"]
    result, found = sections("rank", methods=methods, cutoff="plateau")
    assert f"Kendall's W is {result.agreement.kendall_w:.3f}" in found["agreement"]
    assert "with its 95% interval" in found["scores"]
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
    assert "1 of 1 feature is selected" in found["answer"]
    assert "shapes" not in found


def test_an_evaluation_gives_the_corrected_estimate_and_its_curves():
    result, found = sections("evaluate", **QUICK)
    auc = result.best.metrics["roc_auc"]
    stated = f"ROC AUC is {auc.mean:.3f} (95% interval {auc.ci_low:.3f} to {auc.ci_high:.3f})"
    assert stated in found["answer"]
    assert result.comparison.summary in found["answer"]
    assert all(name in found["answer"] for name in result.best.selected)
    assert all(chart in found["best"] for chart in ("ROC", "Precision and recall", "Calibration"))
    assert "features given to the model" in found["sizes"]
    assert "cluster 1" in found["variants"]
    assert "bmi 8.5%" in found["reading"]
    assert "10-fold" in found["methods"]


def test_an_evaluation_of_a_measurement_on_one_split():
    fields = {"target": "creatinine", "validation": {"scheme": "holdout"}}
    result, found = sections("evaluate", classifiers=["ridge"], **fields)
    assert f"off by {result.best.metrics['mae'].mean:.3f}" in found["answer"]
    assert "hold-out of 20%" in found["methods"]
    assert "Scott-Knott" not in " ".join(found.values())


def test_a_profile_needs_no_outcome():
    _, found = sections("profile", target=None)
    assert "10 of 11 columns can be ranked" in found["answer"]
    assert "mrn" in found["columns"] and "identifier" in found["columns"]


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
