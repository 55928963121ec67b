"""The two studies of the manual run as written, and find what it says that they do."""

import re

import pytest

from tests.support import ROOT

ADMISSIONS, RECURRENCE = (ROOT / "docs" / "studies.md").read_text().split("\n## ")[1:]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text):
        names = {}
        blocks = re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
        exec("\n".join(["import clinrank", *blocks]), names)
        return names

    return run


def test_admissions_are_predicted_as_well_in_another_region(run):
    found = run(ADMISSIONS)
    assert set(found["ranking"].selected[:2]) == {"chronic", "health"}
    assert found["ranking"].panel.score == pytest.approx(0.69, abs=0.015)
    best, west = found["best"], found["west"]
    assert best.metrics["roc_auc"].mean == pytest.approx(0.68, abs=0.015)
    sites = [site.metrics["roc_auc"] for site in best.sites]
    assert max(auc.ci_low for auc in sites) < min(auc.ci_high for auc in sites)
    assert best.model
    assert west.result.metrics["roc_auc"].mean == pytest.approx(0.68, abs=0.015)
    for name in ("calibration_slope", "observed_over_expected"):
        assert west.result.metrics[name].ci_low < 1 < west.result.metrics[name].ci_high
    assert (list(west.table), len(west.table)) == (["person_id", "risk"], 798)


def test_rotterdams_models_hold_in_the_german_trial(run):
    found = run(RECURRENCE)
    assert found["ranking"].selected[0] == "nodes"
    assert found["evaluation"].best.metrics["concordance"].mean == pytest.approx(0.67, abs=0.015)
    panel, winner = (each.result.metrics["concordance"] for each in found["trial"].values())
    assert panel.mean == pytest.approx(0.67, abs=0.015)
    assert panel.ci_low < winner.mean < panel.mean
    for validated in found["trial"].values():
        assert 1 < validated.result.metrics["observed_over_expected"].mean < 1.2
    assert ["grade"] in [warning.columns for warning in found["trial"]["panel"].result.warnings]
