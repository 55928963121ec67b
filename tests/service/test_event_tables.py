"""Event tables are datasets that a spec names."""

import io

import numpy as np
import pandas as pd
import pytest

from clinrank_store import audit
from tests.deployments import TARGET, problem, stuck

ILL = np.random.default_rng(0).random(300) < 0.4
STAYS = pd.DataFrame(
    {"subject_id": range(300), "prediction_time": "2027-01-10", TARGET: ILL.astype(int)}
)
DIAGNOSES = pd.concat(
    pd.DataFrame({"subject_id": np.flatnonzero(patients), "time": "2027-01-02", "code": code})
    for code, patients in {
        "I50": ILL ^ (np.arange(300) % 4 == 0),
        "J45": np.arange(300) % 3 == 0,
    }.items()
)
TABLE = STAYS.to_csv(index=False).encode()


def events(**table):
    return {"tables": [{"name": "dx", **table}]}


@pytest.fixture
def diagnoses(client):
    return client.upload(DIAGNOSES.to_csv(index=False).encode())["id"]


def test_features_are_made_from_a_dataset_and_made_again_for_a_transform(client, diagnoses):
    given = {"table": TABLE, "events": events(dataset_id=diagnoses)}
    ranked = client.run(cutoff="1", **given)
    [name] = ranked["result"]["selected"]
    assert name.startswith("dx.I50")
    job = client.run("transform", job_id=ranked["id"], **given)
    output = pd.read_csv(io.BytesIO(client.get(job["links"]["output"]).content))
    assert output[name].sum() == (DIAGNOSES["code"] == "I50").sum()


def test_a_dataset_in_use_is_audited_and_cannot_be_deleted(client, store, diagnoses):
    job_id = client.start(table=TABLE, events=events(dataset_id=diagnoses), seed=stuck(60))
    assert problem(client.delete(f"/datasets/{diagnoses}")) == (409, "dataset_in_use")
    assert [entry.action for entry in audit.entries(store, subject=diagnoses)][-1] == "dataset.use"
    client.post(f"/jobs/{job_id}/cancel")
    assert client.delete(f"/datasets/{diagnoses}").status_code == 204


@pytest.mark.parametrize("kind", ["rank", "profile", "evaluate", "transform", "predict"])
def test_neither_another_tenants_dataset_nor_a_path_is_read(new_client, diagnoses, tmp_path, kind):
    client = new_client()
    DIAGNOSES.to_csv(path := tmp_path / "diagnoses.csv", index=False)
    spec = {"job_id": client.run()["id"]} if kind in ("transform", "predict") else {}
    for table, refusal in [
        ({"dataset_id": diagnoses}, (404, "dataset_not_found")),
        ({"dataset_id": f"../{diagnoses}"}, (404, "dataset_not_found")),
        ({"source": str(path)}, (422, "invalid_spec")),
        ({"source": str(path), "dataset_id": client.upload()["id"]}, (422, "invalid_spec")),
    ]:
        assert problem(client.submit(kind, TABLE, events=events(**table), **spec)) == refusal


def test_a_prediction_uses_next_months_events(client, diagnoses):
    ranked = client.run(table=TABLE, methods=["auto"], events=events(dataset_id=diagnoses))
    shifted = DIAGNOSES.assign(subject_id=(DIAGNOSES["subject_id"] + 1) % 300)
    next_month = events(dataset_id=client.upload(shifted.to_csv(index=False).encode())["id"])
    new_stays = STAYS.drop(columns=TARGET).to_csv(index=False).encode()
    job = client.run("predict", new_stays, job_id=ranked["id"], events=next_month)
    risk = pd.read_csv(io.BytesIO(client.get(job["links"]["output"]).content))["risk"]
    has_the_code = STAYS["subject_id"].isin(shifted.query("code == 'I50'")["subject_id"])
    assert risk[has_the_code].min() > 0.5 > risk[~has_the_code].max()
