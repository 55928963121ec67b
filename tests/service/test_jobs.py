import hashlib
import io
import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import clinrank
from clinrank.jobs import KINDS
from clinrank_service.views import Job
from clinrank_store.tables import jobs
from testbed.servers import until
from tests.deployments import TABLE, TARGET, problem, scores, stuck
from tests.support import CASES, shared

FRAME = pd.read_csv(io.BytesIO(TABLE), keep_default_na=False, na_values=[""])
QUICK_SPECS = {
    "evaluate": {"methods": ["anova_f"], "cutoffs": ["2"], "classifiers": ["naive_bayes"]},
}


def test_a_form_is_accepted_and_gives_the_librarys_ranking(client):
    answer = client.post("/rank", files={"file": ("base.csv", TABLE)}, data={"target": TARGET})
    accepted = answer.json()
    assert (answer.status_code, accepted["status"], accepted["result"]) == (202, "queued", None)
    assert answer.headers["location"] == f"/jobs/{accepted['id']}"
    assert int(answer.headers["retry-after"]) > 0
    assert accepted["spec"]["seed"] == 0

    job = client.ended(accepted["id"])
    assert job["created_at"] and job["started_at"] and job["progress"]["fraction"] == 1
    assert job["result"]["provenance"]["sha256"] == hashlib.sha256(TABLE).hexdigest()
    local = clinrank.rank(CASES / "base.csv", target=TARGET)
    assert [f["name"] for f in job["result"]["features"]] == [f.name for f in local.features]
    assert job["result"]["selected"] == local.selected


def test_the_papers_ratios_over_http(client):
    table = shared("data/pima_te.csv").read_bytes()
    job = client.run(table=table, target="type", methods=["likelihood_ratio", "risk_ratio"])
    found = {feature["name"]: feature["scores"] for feature in job["result"]["features"]}
    ratios = [
        round(found[name]["likelihood_ratio"]["value"], 4) for name in ("glu", "npreg", "bmi")
    ]
    assert ratios == [3.8438, 3.7508, 3.5803]
    assert round(found["glu"]["risk_ratio"]["value"], 4) == 3.2909


def test_every_way_of_sending_a_table_gives_the_same_scores(client):
    expected = pytest.approx(scores(client.run()))
    spec = {"target": TARGET, "methods": ["anova_f"]}
    dataset_id = client.upload()["id"]
    as_json = {"headers": {"Content-Type": "application/json; charset=utf-8"}}
    requests = [
        {"json": {**spec, "dataset_id": dataset_id}},
        {"content": json.dumps({**spec, "rows": FRAME.to_dict("records")}), **as_json},  # has NaN
        {
            "files": {
                "file": (None, TABLE),
                "spec": ("spec.json", json.dumps(spec).encode("utf-16")),
            }
        },
        {"files": {"dataset_id": (None, dataset_id), "spec": (None, json.dumps(spec))}},
    ]
    for request in requests:
        job = client.ended(client.post("/rank", **request).raise_for_status().json()["id"])
        assert scores(job) == expected
        assert "rows" not in job["spec"]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_gives_a_typed_result_and_a_csv(client, kind):
    spec = QUICK_SPECS.get(kind, {})
    if KINDS[kind].applies_selection:
        spec = {"job_id": client.run(methods=["auto"], bootstraps=0)["id"]}
    job = client.run(kind, **spec)
    result = Job.model_validate(job).result
    assert type(result) is KINDS[kind].result
    table = pd.read_csv(io.BytesIO(client.get(f"/jobs/{job['id']}/result.csv").content))
    assert len(table) == len(result.to_frame()) > 0
    assert set(result.to_frame().columns) <= set(table.columns)


def test_column_names_stay_text_in_a_spreadsheet(client):
    renamed = FRAME.rename(columns={"age": "=SUM(A1:A9)", "creatinine": "Kreatinin µmol"})
    job = client.run(table=renamed.to_csv(index=False).encode())
    saved = client.get(f"/jobs/{job['id']}/result.csv").content
    assert saved.startswith(b"\xef\xbb\xbf")
    assert {"'=SUM(A1:A9)", "Kreatinin µmol"} <= set(pd.read_csv(io.BytesIO(saved))["name"])


def test_a_filled_in_spec_can_be_sent_again(client):
    job = client.run()
    again = client.run(**job["spec"])
    assert (again["spec"], again["result"]) == (job["spec"], job["result"])


def test_null_for_a_list_asks_for_its_default(client):
    assert client.submit(methods=None).json()["spec"]["methods"] == ["auto"]


def test_waiting_answers_when_the_job_ends_or_the_time_is_up(client):
    answer = client.submit(wait=30)
    assert (answer.status_code, answer.json()["status"]) == (200, "succeeded")
    slow = client.submit(wait=1, seed=stuck(2.5))
    assert slow.status_code == 202
    assert client.job(slow.json()["id"], wait=30)["status"] == "succeeded"


def test_a_second_prefer_header_is_read(client):
    headers = [("Prefer", "respond-async"), ("Prefer", "wait=60")]
    job_id = client.start(seed=stuck(0.5))
    assert client.get(f"/jobs/{job_id}", headers=headers).json()["status"] == "succeeded"


def test_an_offer_of_http2_as_java_makes_it_is_declined_quietly(api, client):
    offer = {
        "Connection": "Upgrade, HTTP2-Settings",
        "Upgrade": "h2c",
        "HTTP2-Settings": "AAEAAEAA",
    }
    assert client.submit(headers=offer).status_code == 202
    assert "upgrade" not in api.log.lower()


def test_waiting_requests_do_not_hold_up_others(client):
    job_id = client.start_stuck(60)
    with ThreadPoolExecutor(60) as pool:
        waiting = [pool.submit(client.job, job_id, wait=60) for _ in range(60)]
        assert client.run()["result"]
        assert not any(future.done() for future in waiting)
        client.post(f"/jobs/{job_id}/cancel")
    assert {future.result()["status"] for future in waiting} == {"cancelled"}


def test_a_failed_job_says_why_and_leaves_nothing(client, deployment):
    before = deployment.stored_files()
    one_class = FRAME.assign(**{TARGET: "Yes"}).to_csv(index=False).encode()
    answer = client.submit(table=one_class, wait=30)
    job = answer.json()
    assert (answer.status_code, job["status"], job["result"]) == (200, "failed", None)
    assert TARGET in job["error"]["detail"] and job["error"]["code"] != "internal_error"
    assert problem(client.get(f"/jobs/{job['id']}/result.csv")) == (409, "no_result")
    until(lambda: set(deployment.stored_files()) <= set(before), 5)


def test_listing_is_newest_first_paged_and_filtered(client):
    ids = [client.run(kind)["id"] for kind in ("rank", "profile", "rank")]
    first = client.get("/jobs", params={"limit": 2}).json()
    rest = client.get("/jobs", params={"limit": 2, "cursor": first["next_cursor"]}).json()
    assert [job["id"] for job in first["items"] + rest["items"]] == ids[::-1]
    assert rest["next_cursor"] is None and "result" not in rest["items"][0]
    assert [job["id"] for job in client.get("/jobs?kind=profile").json()["items"]] == [ids[1]]
    assert client.get("/jobs?status=failed").json()["items"] == []


def test_deleting_a_running_job_erases_it(client, deployment):
    before = deployment.stored_files()
    job_id = client.start_stuck(60)
    assert client.delete(f"/jobs/{job_id}").status_code == 204
    assert problem(client.get(f"/jobs/{job_id}")) == (404, "job_not_found")
    assert set(deployment.stored_files()) <= set(before)


def test_an_idempotency_key_gives_one_job_also_to_requests_at_once(client):
    key = {"Idempotency-Key": "night-1"}
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: client.submit(headers=key, wait=30), range(4)))
    assert len({answer.json()["id"] for answer in answers}) == 1
    assert {answer.json()["status"] for answer in answers} == {"succeeded"}
    assert client.submit(headers=key, seed=0).json() == answers[0].json()
    for change in ({"seed": 1}, {"table": TABLE + b"\n"}):
        assert problem(client.submit(headers=key, **change)) == (422, "idempotency_key_reused")


@pytest.mark.parametrize(("form", "read"), [("csv", pd.read_csv), ("parquet", pd.read_parquet)])
def test_a_transform_gives_the_selected_columns_until_it_expires(client, store, form, read):
    ranked = client.run(cutoff="2")
    request = {"job_id": ranked["id"], "format": form, "headers": {"Idempotency-Key": "march"}}
    job = client.run("transform", **request)
    assert client.submit("transform", **request).json()["id"] == job["id"]
    url = f"/jobs/{job['id']}/output"
    output = read(io.BytesIO(client.get(url).raise_for_status().content))
    selected = ranked["result"]["selected"]
    pd.testing.assert_frame_equal(output, FRAME[selected], check_dtype=False)
    assert job["spec"]["job_id"] == ranked["id"]
    lifetime = datetime.fromisoformat(job["expires_at"]) - datetime.now(UTC)
    assert timedelta(hours=23) < lifetime <= timedelta(hours=24)

    store.db.write(
        jobs.update().where(jobs.c.id == job["id"]).values(output_expires_at=time.time() - 1)
    )
    assert problem(client.get(url)) == (410, "output_expired")
    until(lambda: not any(job["id"] in name for name in store.files.sizes()), 10)
    assert problem(client.get(url)) == (410, "output_expired")
    assert client.get(client.run("transform", **request)["links"]["output"]).is_success


def test_a_transform_needs_a_succeeded_job_that_selects(client):
    profiled, running = client.run("profile")["id"], client.start(seed=stuck(1.5))
    assert problem(client.submit("transform", job_id=running)) == (409, "no_result")
    assert problem(client.submit("transform", job_id=profiled)) == (422, "no_selection")
    assert problem(client.submit("transform")) == (422, "missing_field")
    assert problem(client.get(f"/jobs/{profiled}/output")) == (409, "no_output")


def test_a_short_evaluation_stays_whole(api, client):
    job = client.run("evaluate", **QUICK_SPECS["evaluate"])
    assert job["id"] not in str(api.events("job split"))


def test_predicting_gives_each_patient_a_risk_and_validates_the_model(client):
    ranked = client.run(methods=["auto"], bootstraps=0)
    form = {"job_id": ranked["id"], "spec": json.dumps({"passthrough": ["age"]})}
    accepted = client.post("/predict", files={"file": TABLE}, data=form).json()
    job = client.ended(accepted["id"])
    scored = pd.read_csv(io.BytesIO(client.get(job["links"]["output"]).content))
    assert list(scored) == ["age", "risk"] and scored["age"].equals(FRAME["age"])
    auc = roc_auc_score(FRAME[TARGET] == ranked["result"]["target"]["positive"][0], scored["risk"])
    assert job["result"]["metrics"]["roc_auc"]["mean"] == pytest.approx(auc) and auc > 0.6
