"""Event tables in each kind of job, as the manual shows them."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import clinrank
from clinrank.core.errors import InputError
from tests.support import ROOT

WAREHOUSE = ROOT / "examples" / "warehouse"
STAYS, TARGET = WAREHOUSE / "stays.csv", "readmit_30d"
CAUSES = {"age", "labs.creatinine.last_2d", "dx.I50.any_365d"}
LABS = {"name": "labs", "source": str(WAREHOUSE / "labs.csv")}
DX = {"name": "dx", "source": str(WAREHOUSE / "diagnoses.csv")}
EVENTS = {
    "patient": "patient_id",
    "as_of": "discharged",
    "windows": ["365d"],
    "tables": [
        LABS | {"time": "taken", "code": "test", "value": "result", "windows": ["2d"]},
        DX | {"time": "recorded", "code": "icd10"},
    ],
}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    model = tmp_path_factory.mktemp("events") / "model.json"
    return clinrank.rank(STAYS, TARGET, events=EVENTS, bootstraps=0, save=model), model


def test_the_true_causes_are_selected_and_later_events_are_not_seen(fitted):
    result, model = fitted
    assert set(result.selected) == CAUSES
    assert [table.later for table in result.events] == [result.target.classes["1"]] * 2
    assert "N17" not in result.model_dump_json()
    assert "sodium" not in model.read_text()
    assert str(WAREHOUSE) not in model.read_text() + result.model_dump_json()


@pytest.mark.parametrize("rows", [slice(None), slice(3, 4)])
def test_new_tables_need_only_their_names(fitted, rows):
    stays = pl.read_csv(STAYS).drop(TARGET)[rows]
    table = clinrank.transform(stays, fitted[1], events={"tables": [LABS, DX]}).table
    labs = pl.read_csv(LABS["source"]).join(stays, on="patient_id").sort("patient_id", "taken")
    labs = labs.filter(pl.col("taken") < pl.col("discharged"), test="creatinine")
    last = labs.group_by("patient_id", maintain_order=True).last()["result"]
    assert set(table) == CAUSES
    np.testing.assert_array_equal(table["labs.creatinine.last_2d"], last)


def test_a_missing_event_table_is_named(fitted):
    with pytest.raises(InputError, match="features from 'dx'"):
        clinrank.predict(STAYS, fitted[1], events={"tables": [LABS]})


def test_made_features_can_be_named_in_the_spec():
    spec = {"exclude": ["dx.I50.any_365d"], "adjust_for": ["labs.sodium.last_2d"]}
    result = clinrank.rank(STAYS, TARGET, events=EVENTS, bootstraps=0, features=["dx.I5*"], **spec)
    assert {f.name for f in result.features} == {f"dx.I50.{n}.any_365d" for n in (0, 1, 9)}


def test_an_evaluation_gives_the_honest_score():
    result = clinrank.evaluate(STAYS, TARGET, events=EVENTS, classifiers=["logistic"])
    assert 0.7 < result.best.metrics["roc_auc"].mean < 0.85


def manual_spec(heading):
    section = (ROOT / "docs" / "events.md").read_text().split(f"## {heading}\n")[1]
    return json.loads(re.search(r"```json\n(.*?)```", section, re.DOTALL)[1])


def warehouse():
    return (
        pl.read_csv(WAREHOUSE / f"{n}.csv", try_parse_dates=True)
        for n in ("stays", "labs", "diagnoses")
    )


def write_parts(folder, table):
    Path(folder).mkdir(parents=True)
    table.write_parquet(Path(folder) / "0.parquet")


def test_the_manuals_meds_spec(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stays, labs, dx = warehouse()
    subject = pl.col("patient_id").str.slice(1).cast(pl.Int64).alias("subject_id")
    events = [
        labs.select(
            subject,
            time="taken",
            code="LAB//" + pl.col("test"),
            numeric_value=pl.col("result").cast(pl.Float32),
        ),
        dx.select(
            subject, time=pl.col("recorded").cast(pl.Datetime), code="ICD10CM//" + pl.col("icd10")
        ),
        stays.select(subject, code="GENDER//" + pl.col("sex")),
    ]
    write_parts("meds/data/train", pl.concat(events, how="diagonal"))
    labels = stays.select(subject, prediction_time="discharged", boolean_value=pl.col(TARGET) == 1)
    names = {column.name for column in clinrank.profile(labels, **manual_spec("MEDS")).columns}
    assert {"meds.GENDER//F.any_2d", "meds.ICD10CM//I50.any_1y", "meds.LAB//sodium.max_2d"} < names


def test_the_manuals_omop_spec_on_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stays, labs, dx = (table.rename({"patient_id": "person_id"}) for table in warehouse())
    concept = pl.col("test").replace_strict({"creatinine": 3016723}, default=3019550)
    labs = labs.select(
        "person_id",
        measurement_datetime="taken",
        measurement_concept_id=concept,
        value_as_number="result",
        unit_concept_id=8749,
    )
    write_parts("omop/measurement", labs)
    write_parts(
        "omop/condition_occurrence",
        dx.rename({"recorded": "condition_start_date", "icd10": "condition_source_value"}),
    )
    write_parts(
        "omop/drug_exposure",
        dx.select("person_id", drug_exposure_start_date="recorded", drug_concept_id=1308216),
    )
    stays.rename({"discharged": "index_datetime"}).write_csv("cohort.csv")
    Path("spec.json").write_text(json.dumps(manual_spec("OMOP") | {"bootstraps": 0}))
    command = [
        Path(sys.executable).with_name("clinrank"),
        "rank",
        "cohort.csv",
        "--spec",
        "spec.json",
    ]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "dx.I50.any_365d" in printed
    assert "lab.3016723.last_" in printed


def test_the_worked_example_runs(capsys):
    runpy.run_path(str(WAREHOUSE / "readmissions.py"))
    assert "labs.creatinine.last_2d" in capsys.readouterr().out
