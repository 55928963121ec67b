import pytest

from clinrank_service.waiting import preferred_wait
from tests.deployments import TABLE, TARGET, problem

FILE = {"file": ("table.csv", TABLE)}
JSON = {"Content-Type": "application/json"}


def form(**fields):
    return {"files": FILE, "data": {"target": TARGET, **fields}}


def raw(content, headers=JSON):
    return {"content": content, "headers": headers}


@pytest.mark.parametrize(
    ("request_", "status", "code", "mentions"),
    [
        (form(spec='{"methds": []}'), 422, "unknown_field", "'methods'"),
        (form(spec='{"methods": ["anova"]}'), 422, "unknown_method", "'anova_f'"),
        (form(target="readmit30d"), 422, "unknown_column", repr(TARGET)),
        (form(traget="x"), 422, "unknown_field", "'target'"),
        (form(methods="chi2"), 422, "unknown_field", "'spec'"),
        (form(spec='{"target": "age"}'), 422, "invalid_spec", "disagree"),
        (form(spec="{'seed': 1}"), 400, "invalid_json", "column 2"),
        (form(spec="[]"), 422, "invalid_spec", "object"),
        (form(spec='{"seed": NaN}'), 422, "invalid_spec", "'seed'"),
        (form(target=[TARGET, "age"]), 422, "repeated_field", "once"),
        (form(dataset_id="x"), 422, "two_tables", "one table"),
        ({"files": FILE}, 422, "missing_field", "'target'"),
        ({**form(), "files": {"file": ("empty.csv", b"")}}, 422, "empty_file", "empty"),
        ({"json": {"target": TARGET}}, 422, "missing_table", "'dataset_id'"),
        ({"json": {"target": TARGET, "datset_id": "x"}}, 422, "unknown_field", "'dataset_id'"),
        ({"json": {"target": TARGET, "dataset_id": "\0"}}, 404, "dataset_not_found", "dataset"),
        ({"json": {"target": TARGET, "rows": []}}, 422, "invalid_rows", "objects"),
        ({"json": {"target": TARGET, "rows": [[1]]}}, 422, "invalid_rows", "objects"),
        (raw(b'{"target": "\\ud800"}'), 400, "invalid_json", "Unicode"),
        (raw(b'{"target": "\xff"}'), 400, "invalid_json", "JSON"),
        (raw(b"[" * 100_000), 422, "json_too_deep", "CLINRANK_MAX_JSON_DEPTH"),
        (raw(TABLE, {"Content-Type": "text/csv"}), 415, "unsupported_media_type", "-F file"),
        (raw(TABLE, {"Content-Type": "multipart/form-data"}), 400, "invalid_form", "boundary"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(
    client, deployment, request_, status, code, mentions
):
    before = deployment.stored_files()
    answer = client.post("/rank", **request_)
    assert problem(answer) == (status, code)
    assert mentions in answer.json()["detail"]
    assert client.get("/jobs").json()["items"] == []
    assert set(deployment.stored_files()) <= set(before)


def test_a_form_cut_short_is_not_taken_for_a_smaller_table(client):
    whole = client.build_request("POST", "/datasets", files=FILE)
    headers = {"Content-Type": whole.headers["content-type"]}
    assert client.post("/datasets", **raw(whole.read()[:-500], headers)).is_client_error
    assert client.get("/datasets").json()["items"] == []


def test_an_unknown_column_of_a_dataset_is_refused_at_once(client):
    answer = client.post("/rank", json={"target": "agee", "dataset_id": client.upload()["id"]})
    assert problem(answer) == (422, "unknown_column")


def test_the_frameworks_own_errors_are_problems_too(client):
    assert problem(client.get("/nowhere")) == (404, "not_found")
    assert problem(client.put("/rank")) == (405, "method_not_allowed")
    answer = client.get("/jobs", params={"cursor": "some-secret"})
    assert problem(answer) == (422, "invalid_parameter")
    assert "some-secret" not in answer.text


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("wait=5", 5), ("respond-async, Wait = 7", 7), ("wait=900", 60), ("wait=soon", 0), ("", 0)],
)
def test_prefer_wait_is_read_as_rfc_7240_has_it(header, seconds):
    assert preferred_wait(header) == seconds
