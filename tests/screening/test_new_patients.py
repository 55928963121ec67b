"""A fitted job is saved, scores new patients, and is validated on them."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

import clinrank


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    age, noise = rng.normal(65, 10, rows).round(), rng.normal(size=rows)
    smoker = rng.choice(["no", "yes"], rows)
    score = (age - 65) / 10 + (smoker == "yes") - 1.5
    time = rng.exponential(20 / np.exp(score))
    frame = pd.DataFrame({"age": age, "smoker": smoker, "noise": noise})
    outcomes = {
        "died": np.where(rng.random(rows) < expit(score), "yes", "no"),
        "stay": score + rng.normal(size=rows),
        "route": np.array(["home", "rehab", "ward"])[np.digitize(score + noise, [-1.5, 0])],
        "relapse": (time < 60).astype(int),
        "months": time.clip(0.1, 60).round(1),
    }
    return frame.assign(**outcomes, mrn=[f"{n:06}" for n in range(rows)], truth=expit(score))


FEATURES = {"features": ["age", "smoker", "noise"]}
JOBS = {
    "rank": lambda *given, **spec: clinrank.rank(*given, bootstraps=0, **spec),
    "evaluate": lambda *given, **spec: clinrank.evaluate(
        *given, cutoffs=["2"], methods=["auto"], validation={"folds": 3, "repeats": 1}, **spec
    ),
}


@pytest.fixture(scope="module", params=JOBS)
def saved(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("fitted") / "model.json"
    JOBS[request.param](patients(1_500, 0), "died", save=path, **FEATURES)
    return path


def test_new_patients_get_their_true_risk_in_their_own_order(saved):
    new = patients(400, 1).drop(columns="died")
    scored = clinrank.predict(new, saved, passthrough=["mrn"])
    assert list(scored.table) == ["mrn", "risk"]
    assert scored.table.mrn.tolist() == new.mrn.tolist()
    assert np.abs(scored.table.risk - new.truth).mean() < 0.04
    assert scored.result.metrics == {}
    assert clinrank.predict(new[7:8], saved).table.risk[0] == pytest.approx(scored.table.risk[7])


def test_with_the_outcome_it_is_a_validation(saved):
    new = patients(2_000, 1)
    new.loc[:99, "died"] = None
    scored = clinrank.predict(new, saved)
    died, risk, metrics = new.died[100:] == "yes", scored.table.risk[100:], scored.result.metrics
    assert (scored.result.rows, scored.result.rows_validated) == (2_000, 1_900)
    assert metrics["roc_auc"].mean == pytest.approx(roc_auc_score(died, risk), abs=1e-3)
    assert metrics["brier"].mean == pytest.approx(brier_score_loss(died, risk))
    assert metrics["observed_over_expected"].mean == pytest.approx(died.mean() / risk.mean())
    assert (
        metrics["roc_auc"].ci_low
        < roc_auc_score(died, new.truth[100:])
        < metrics["roc_auc"].ci_high
    )


def test_a_batch_too_small_to_validate_is_still_scored(saved):
    result = clinrank.predict(patients(3, 1), saved).result
    assert (result.rows, result.metrics) == (3, {})
    assert [warning.code for warning in result.warnings] == ["too_few_events"]


def test_a_changed_unit_stops_a_prediction(saved):
    new = patients(200, 1)
    with pytest.raises(clinrank.InputError, match="'age'") as caught:
        clinrank.predict(new.assign(age=new.age * 12), saved)
    assert caught.value.code == "data_drift"


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    ("target", "spec", "columns", "metric", "least"),
    [
        ("stay", {}, ["prediction"], "r2", 0.45),
        ("route", {}, ["risk_home", "risk_rehab", "risk_ward"], "roc_auc", 0.7),
        ("relapse", {"time": "months", "horizon": 24}, ["risk"], "concordance", 0.7),
        ("died", {"adjust_for": ["age"]}, ["risk"], "roc_auc", 0.72),
    ],
)
def test_every_kind_of_outcome_is_predicted(job, target, spec, columns, metric, least, tmp_path):
    JOBS[job](patients(500, 0), target, save=tmp_path / "model", **FEATURES, **spec)
    scored = clinrank.predict(patients(1_000, 1), tmp_path / "model")
    assert list(scored.table) == columns
    assert scored.result.metrics[metric].mean > least
    assert scored.result.horizon == spec.get("horizon")


@pytest.mark.parametrize(
    ("job", "spec", "code"),
    [
        ("rank", {"methods": ["anova_f"]}, "no_model"),
        ("evaluate", {"classifiers": ["knn"]}, "model_not_stored"),
    ],
)
def test_a_job_without_a_stored_model_transforms_but_cannot_predict(job, spec, code, tmp_path):
    JOBS[job](patients(300, 0), "died", save=tmp_path / "model", **FEATURES, **spec)
    assert "age" in clinrank.transform(patients(5, 1), tmp_path / "model").table
    with pytest.raises(clinrank.InputError) as caught:
        clinrank.predict(patients(5, 1), tmp_path / "model")
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda text: text[:100], "invalid_model"),
        (lambda text: "[]", "invalid_model"),
        (lambda text: json.dumps(json.loads(text) | {"recipes": {}}), "invalid_model"),
        (lambda text: json.dumps(json.loads(text) | {"version": 3}), "later_model"),
    ],
)
def test_a_file_that_is_no_model_of_this_release_is_refused(saved, spoil, code, tmp_path):
    (tmp_path / "model").write_text(spoil(saved.read_text()))
    with pytest.raises(clinrank.InputError) as caught:
        clinrank.predict(patients(5, 1), tmp_path / "model")
    assert caught.value.code == code


@pytest.mark.parametrize("rows", [1, 300])
def test_listed_codes_come_out_as_bytes_in_a_batch_of_any_size(rows, tmp_path):
    frame = patients(600, 0)
    frame["dx"] = np.where(frame.smoker == "yes", "J44.9|I10", np.where(frame.age > 70, "I10", ""))
    clinrank.rank(frame, "died", features=["dx"], cutoff="2", save=tmp_path / "model")
    table = clinrank.transform(frame[:rows], tmp_path / "model", format="parquet").table
    assert table["dx=J44.9"].tolist() == (frame.smoker[:rows] == "yes").tolist()
    assert set(table.dtypes) == {np.dtype("int8")}
