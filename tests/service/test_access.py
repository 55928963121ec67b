"""Keys and tenants, on every route in the route table, so that a new route cannot skip them."""

import json
import re
import socket

import pytest
from fastapi.routing import APIRoute

from clinrank.jobs import KINDS
from clinrank_service import openapi
from clinrank_store import audit, keys
from testbed.servers import HOST
from tests.deployments import KEY, TARGET, Client, problem

OPEN = {"/healthz", "/readyz"}
ROUTES = [
    (method.upper(), path)
    for path, operations in openapi.document()["paths"].items()
    for method in operations
]
KEYED = [route for route in ROUTES if route[1] not in OPEN]
ROLES = ["reader", "analyst", "full"]
LEAST_ROLE = {
    "GET /methods": "reader",
    "GET /metrics": "reader",
    "GET /jobs": "reader",
    "GET /jobs/{job_id}": "reader",
    "GET /jobs/{job_id}/result.csv": "reader",
    "GET /jobs/{job_id}/report": "reader",
    "GET /jobs/{job_id}/compare/{other_id}": "reader",
    "GET /jobs/{job_id}/compare/{other_id}/report": "reader",
    "POST /predict": "analyst",
    "POST /rank": "analyst",
    "POST /profile": "analyst",
    "POST /evaluate": "analyst",
    "POST /transform": "analyst",
    "POST /jobs/{job_id}/cancel": "analyst",
    "POST /datasets": "analyst",
    "GET /datasets": "analyst",
    "GET /datasets/{dataset_id}": "analyst",
    "GET /jobs/{job_id}/output": "full",
    "GET /datasets/{dataset_id}/file": "full",
    "DELETE /jobs/{job_id}": "full",
    "DELETE /datasets/{dataset_id}": "full",
}
NO_ID = "00000000-0000-0000-0000-000000000000"


@pytest.fixture(scope="module")
def owned(api):
    """A dataset and a transform job of the default tenant, which every route can serve."""
    ranked = api.client.run()["id"]
    return {
        "dataset_id": api.client.upload()["id"],
        "job_id": api.client.run("transform", job_id=ranked)["id"],
        "other_id": ranked,
    }


def test_no_route_is_missing_from_the_document():
    from clinrank_service.routes import _NEED_A_KEY

    routes = [route for router in _NEED_A_KEY for route in router.routes]
    assert all(isinstance(route, APIRoute) and route.include_in_schema for route in routes)
    assert len(routes) == len(KEYED)


@pytest.mark.parametrize(("method", "path"), KEYED)
def test_a_route_needs_a_key(api, owned, method, path):
    for_browsers = path.endswith("/report")
    for key in (None, "wrong"):
        answer = Client(api.url, key).request(method, path.format(**owned))
        assert problem(answer) == (401, "unauthorized")
        assert answer.headers["www-authenticate"].startswith("Basic" if for_browsers else "Bearer")
    basic = Client(api.url, None).request(method, path.format(**owned), auth=("anyone", KEY))
    assert (basic.status_code != 401) == for_browsers


@pytest.mark.parametrize("role", ROLES)
def test_a_role_may_use_its_routes_and_no_others(api, store, role):
    assert set(LEAST_ROLE) == {f"{method} {path}" for method, path in KEYED}
    client = Client(api.url, keys.create(store, role, "roles", role))
    for route, least in LEAST_ROLE.items():
        method, path = route.split()
        answer = client.request(method, re.sub("{.*?}", NO_ID, path))
        if ROLES.index(role) >= ROLES.index(least):
            assert answer.status_code in (200, 404, 415), route
        else:
            assert problem(answer) == (403, "forbidden"), route


@pytest.mark.parametrize(("method", "path"), KEYED)
def test_another_tenant_sees_nothing(api, client, owned, method, path):
    if "{" in path:
        answer = client.request(method, path.format(**owned))
        absent = client.request(method, re.sub("{.*?}", NO_ID, path))
        assert answer.status_code == 404 and answer.json() == absent.json()
    elif path[1:] in KINDS:
        applies = KINDS[path[1:]].applies_selection
        mine = {"job_id": client.run()["id"]} if applies else {"target": TARGET}
        answer = client.post(path, json={**mine, "dataset_id": owned["dataset_id"]})
        assert problem(answer) == (404, "dataset_not_found")
    else:
        text = client.request(method, path).text
        assert not any(secret in text for secret in owned.values())
    assert api.client.get("/datasets/{dataset_id}/file".format(**owned)).is_success
    assert api.client.get("/jobs/{job_id}/output".format(**owned)).is_success


def test_another_tenant_cannot_apply_compare_with_or_cancel_a_job(api, client, owned):
    assert problem(client.submit("transform", job_id=owned["other_id"])) == (404, "job_not_found")
    comparing = client.get(f"/jobs/{client.run()['id']}/compare/{owned['other_id']}")
    assert problem(comparing) == (404, "job_not_found")
    job_id = api.client.start_stuck(1.5)
    assert client.post(f"/jobs/{job_id}/cancel").status_code == 404
    assert api.client.ended(job_id)["status"] == "succeeded"


def test_a_key_that_may_not_submit_is_refused_before_the_body_is_sent(api, store):
    for key, status in [("wrong", b"401"), (keys.create(store, "early", role="reader"), b"403")]:
        head = f"POST /rank HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n"
        with socket.create_connection((HOST, api.port), timeout=20) as connection:
            connection.sendall(f"{head}Content-Length: 1000000\r\n\r\n".encode())
            assert connection.recv(100).startswith(b"HTTP/1.1 " + status)


def test_the_docs_need_no_key_and_no_other_host(api):
    anyone = Client(api.url, None)
    page = anyone.get("/docs").raise_for_status().text
    links = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert links and all(link.startswith("/") and anyone.get(link).is_success for link in links)
    assert anyone.get("/openapi.json").json() == json.loads(json.dumps(openapi.document()))
    assert anyone.get("/readyz").json()["checks"]["database"]


def test_the_audit_trail_says_which_key_did_what(api, store):
    client = Client(api.url, keys.create(store, "nightly", "audited"))
    dataset_id = client.upload()["id"]
    request = {"json": {"target": TARGET, "methods": ["anova_f"], "dataset_id": dataset_id}}
    job_id = client.post("/rank", headers={"X-Request-ID": "trace-123"}, **request).json()["id"]
    client.ended(job_id)
    client.get(f"/jobs/{job_id}/result.csv")
    client.get(f"/datasets/{dataset_id}/file")
    client.delete(f"/jobs/{job_id}")
    client.delete(f"/datasets/{dataset_id}")

    created, *entries = audit.entries(store, tenant="audited")
    assert [(entry.action, entry.subject) for entry in entries] == [
        ("dataset.create", dataset_id),
        ("dataset.use", dataset_id),
        ("job.submit", job_id),
        ("job.read", job_id),
        ("job.read_csv", job_id),
        ("dataset.read_file", dataset_id),
        ("job.delete", job_id),
        ("dataset.delete", dataset_id),
    ]
    assert {(entry.key_id, entry.key_name) for entry in entries} == {(created.subject, "nightly")}
    assert entries[2].request_id == "trace-123"
    [logged] = [entry for entry in api.events("request") if entry["request_id"] == "trace-123"]
    assert (logged["job_id"], logged["route"], logged["status"]) == (job_id, "/rank", 202)
