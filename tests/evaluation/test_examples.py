import re
import runpy
import sys
from dataclasses import replace

import pytest

from clinrank.models import CLASSIFIERS, METRICS, REGRESSORS, SURVIVAL_MODELS
from tests.evaluation.cohorts import cohort
from tests.support import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(autouse=True)
def _in_examples(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("risk_ratio_filter", "likelihood_ratio"),
        ("components_and_factors", "giving components"),
        ("anova_and_many_classifiers", "corrected roc_auc"),
        ("compound_features", "The fireflies chose: x000"),
        ("threshold_grid", "Inside folds: clusters of"),
    ],
)
def test_a_papers_script_runs_on_any_table(script, printed, tmp_path, monkeypatch, capsys):
    cohort(80, 4).round(2).to_csv(tmp_path / "cohort.csv", index=False)
    monkeypatch.setattr(sys, "argv", [script, str(tmp_path / "cohort.csv"), "--target", "y"])
    for name in ("adaboost", "xgboost", "bagging", "random_forest", "extra_trees", "mlp"):
        # A quick model stands in for a slow one.
        monkeypatch.setitem(CLASSIFIERS, name, replace(CLASSIFIERS["lda"], name=name))
    runpy.run_path(str(ROOT / "examples" / f"{script}.py"), run_name="__main__")
    assert printed in capsys.readouterr().out


def test_choosing_first_finds_signal_in_noise_and_choosing_inside_the_folds_does_not():
    from protocols import chosen_first, inside_folds

    noise = cohort(100, 500, effect=0)
    spec = {"target": "y", "methods": ["anova_f"], "cutoffs": [10], "classifiers": ["logistic"]}
    variant = "anova_f", "10", "logistic"
    assert chosen_first(noise, **spec).loc[variant, "roc_auc"] > 0.8
    assert inside_folds(noise, **spec)[0].loc[variant, "roc_auc"] < 0.62


def test_the_manual_names_every_model_and_metric():
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "evaluation.md").read_text()))
    assert {*CLASSIFIERS, *REGRESSORS, *SURVIVAL_MODELS, *METRICS} <= named
