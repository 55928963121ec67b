import json

import numpy as np
import pandas as pd
import pytest

import clinrank


def patients(rows, seed, missing=0.6):
    rng = np.random.default_rng(seed)
    severity, lactate = rng.normal(size=(2, rows)).round(2)
    died = rng.logistic(size=rows) < severity + lactate
    severity[rng.random(rows) < missing] = np.nan
    return pd.DataFrame({"severity": severity, "lactate": lactate, "died": died.astype(int)})


@pytest.mark.parametrize(
    "spec",
    [
        {"adjust_for": "severity"},
        {"adjust_for": "severity", "missing": "median"},
        {"missing": "drop_rows"},
    ],
)
def test_values_that_were_always_missing_are_no_drift(tmp_path, spec):
    clinrank.rank(patients(2_000, 0), "died", save=tmp_path / "fitted.json", **spec)
    result = clinrank.predict(patients(500, 1), tmp_path / "fitted.json").result
    assert "population_shift" not in [warning.code for warning in result.warnings]
    with pytest.raises(clinrank.InputError) as refused:
        clinrank.predict(patients(500, 1, missing=1), tmp_path / "fitted.json")
    assert refused.value.code == "data_drift"


def test_a_numbered_site_is_summarised_by_its_own_numbers(tmp_path):
    frame = patients(900, 0).assign(hospital=[17, 42, 90] * 300)
    result = clinrank.rank(frame, "died", adjust_for="hospital", save=tmp_path / "fitted.json")
    stored = json.loads((tmp_path / "fitted.json").read_text())
    assert "lactate" in result.selected
    assert stored["summaries"]["hospital"]["levels"].keys() == {"17", "42", "90"}


@pytest.mark.parametrize("words", [("No", "Yes"), (False, True)])
def test_an_outcome_of_0_and_1_may_come_back_as_words(tmp_path, words):
    fitted, later = tmp_path / "fitted.json", patients(500, 1)
    clinrank.rank(patients(500, 0), "died", save=fitted)
    worded = later.assign(died=np.array(words)[later.died])
    expected, found = (clinrank.predict(x, fitted).result.metrics for x in (later, worded))
    assert found["roc_auc"].mean == pytest.approx(expected["roc_auc"].mean)
