import json

import numpy as np
import pandas as pd
import pytest

import clinrank
from clinrank import jobs
from clinrank.screening.drift import compare
from clinrank.screening.summary import summarise_columns
from tests.ingest.helpers import loaded


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(65, 14, rows).round(),
            "weight": rng.normal(78, 15, rows).round(1),
            "creatinine": rng.lognormal(0, 0.35, rows).round(2),
            "crp": rng.lognormal(2, 1.3, rows).round(1),
            "dose": np.where(rng.random(rows) < 0.8, 0, rng.lognormal(3, 0.6, rows).round(1)),
            "bmi": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(27, 4, rows).round(1)),
            "diabetes": (rng.random(rows) < 0.2).astype(int),
            "stays": rng.poisson(0.4, rows),
            "smoker": rng.choice(["never", "former", "current"], rows, p=[0.5, 0.3, 0.2]),
        }
    )
    return frame.assign(y=(rng.random(rows) < 0.3).astype(int))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    path = tmp_path_factory.mktemp("drift") / "fitted.csv"
    patients(1_500, 0).to_csv(path, index=False)
    spec = {"target": "y", "methods": ["anova_f"], "cutoff": 9, "missing": "median"}
    return json.loads(jobs.run("rank", path, spec).selection.model_dump_json())


@pytest.fixture
def transform(stored, tmp_path):
    def run(frame, selection=stored, **spec):
        frame.to_csv(tmp_path / "new.csv", index=False)
        files = {"selection": selection, "output": tmp_path / "output"}
        return jobs.run("transform", tmp_path / "new.csv", spec, **files).result

    return run


def some(frame, column, value, rows=3):
    return frame.assign(**{column: frame[column].mask(frame.index < rows, value)})


CHANGES = [
    (["creatinine"], lambda f: f.assign(creatinine=f.creatinine * 88.4)),
    (["creatinine"], lambda f: f.assign(creatinine=f.creatinine * 88.4)[:1]),
    (["creatinine"], lambda f: f.assign(creatinine=f.creatinine * np.where(f.y, 88.4, 1))),
    (["crp"], lambda f: f.assign(crp=f.crp / 10)),
    (["dose"], lambda f: f.assign(dose=f.dose / 1000)),
    (["weight"], lambda f: f.assign(weight=f.weight * 2.2)),
    (["bmi"], lambda f: f.assign(bmi=np.nan)),
    (["bmi"], lambda f: f.fillna(0)),
    (["diabetes"], lambda f: f.assign(diabetes=f.diabetes + 1)),
    (["diabetes"], lambda f: f.assign(diabetes=2 - f.diabetes)),
    (["smoker"], lambda f: f.replace({"current": "daily"})),
    (["age"], lambda f: some(f, "age", -999, rows=1)),
    (["diabetes"], lambda f: some(f, "diabetes", -999)),
    (["bmi"], lambda f: some(f, "bmi", 999)),
    (["age", "weight"], lambda f: f.assign(age=f.weight, weight=f.age)),
]


@pytest.mark.parametrize(("columns", "change"), CHANGES)
def test_a_changed_extract_fails_and_names_its_columns(transform, columns, change):
    new = change(patients(300, 1))
    with pytest.raises(clinrank.InputError) as caught:
        transform(new)
    assert caught.value.code == "data_drift"
    assert [name for name in new if repr(name) in caught.value.detail] == columns
    warnings = transform(new, on_drift="warn").warnings
    assert [name for w in warnings if w.code == "data_drift" for name in w.columns] == columns


@pytest.mark.parametrize("rows", [1, 2, 5, 30, 3_000])
def test_an_ordinary_batch_passes(transform, rows):
    for seed in range(1, 9):
        assert transform(patients(rows, seed)).warnings == []


def test_other_patients_give_at_most_a_warning(transform):
    new = patients(2_000, 1)
    new = some(new[new.smoker == "current"].reset_index(), "weight", 780, rows=1)
    warnings = transform(new.assign(age=new.age + 12)).warnings
    assert [(w.code, w.columns) for w in warnings] == [
        ("population_shift", ["age"]),
        ("population_shift", ["smoker"]),
    ]


def test_a_selection_without_summaries_applies_as_it_did(transform, stored):
    released = {field: value for field, value in stored.items() if field != "summaries"}
    assert transform(CHANGES[0][1](patients(50, 1)), released).rows == 50


def test_a_summary_holds_no_rare_value(tmp_path):
    frame = some(some(patients(200, 0), "weight", 187.3, rows=1), "smoker", "Zzpipe", rows=4)
    frame.to_csv(tmp_path / "fitted.csv", index=False)
    spec = {"target": "y", "methods": ["anova_f"], "cutoff": 9}
    stored = jobs.run("rank", tmp_path / "fitted.csv", spec).selection.model_dump_json()
    assert "current" in stored
    assert "Zzpipe" not in stored
    assert "187" not in stored


def differences(old, new):
    fitted = (loaded(frame, "y") for frame in (old, new))
    first, second = (summarise_columns(d.table, d.outcome, range(d.table.width)) for d in fitted)
    found = (compare(first[name], second[name], name, 0.05 / len(first)) for name in first)
    return {change.column: change.kind for changes in found for change in changes}


def test_two_samples_of_one_population_seldom_differ():
    trials = [differences(patients(800, seed), patients(400, 100 + seed)) for seed in range(30)]
    assert sum(map(bool, trials)) <= 3


def test_a_comparison_names_each_kind_of_change_however_small():
    new = patients(3_000, 1)
    new = some(some(new, "crp", np.nan, rows=150), "smoker", "current", rows=400)
    new = new.assign(age=new.age + 3, stays=new.stays.map("n{}".format))
    expected = {"age": "scale", "crp": "missing", "smoker": "levels", "stays": "schema"}
    assert differences(patients(3_000, 0), new) == expected


@pytest.mark.parametrize("columns", [["diabetes", "smoker"], ["diabetes", "crp", "age", "bmi"]])
def test_a_large_tables_summary_is_unbiased_and_ignores_row_order(columns):
    frame = patients(40_000, 0)[[*columns, "y"]]
    fitted = [loaded(table, "y") for table in (frame, frame[::-1])]
    first, second = (summarise_columns(d.table, d.outcome, range(len(columns))) for d in fitted)
    assert first == second
    assert first["diabetes"].rows < 12_000
    assert first["diabetes"].levels["1"] == pytest.approx(0.2, abs=0.015)
