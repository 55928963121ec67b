"""Past a limit the refusal is clear, and comes without the whole body being read or held."""

import gzip
import json
import re
import resource
import socket
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from clinrank.core.limits import Limits
from clinrank_store import keys
from clinrank_store.settings import MIB, Settings
from testbed.servers import HOST, until
from tests.deployments import (
    KEY,
    TABLE,
    TARGET,
    Client,
    Deployment,
    compile_kernels,
    problem,
    stuck,
)
from tests.support import ROOT, require

LIMITS = {
    "max_upload_bytes": 200 * MIB,
    "max_upload_pause_seconds": 2,
    "max_json_bytes": MIB,
    "max_json_depth": 5,
    "max_spec_bytes": 10_000,
    "max_queued_jobs": 5,
    "max_rows": 1000,
    "max_columns": 50,
    "max_cell_chars": 500,
    "max_unpacked_bytes": 5 * MIB,
    "max_variants": 5,
    # The cap under which the engine's refusals must come.
    "max_job_seconds": 30,
    "max_job_memory_bytes": 700 * MIB,
    "concurrency": 1,
}
FORM = "multipart/form-data; boundary=edge"
OPENING = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="t.csv"\r\n\r\n'


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    compile_kernels()
    with Deployment(tmp_path_factory.mktemp("limits"), **LIMITS) as running:
        yield running


@pytest.fixture(scope="module")
def api(deployment):
    process = deployment.api()
    process.client.run()
    return process


@pytest.fixture(autouse=True)
def nothing_is_left(api, deployment):
    yield
    until(lambda: not deployment.stored_files() and not spooled(api), 10)


def spooled(api):
    """The files that hold uploads on their way in; they have no name, so no listing shows them."""
    links = []
    for descriptor in Path(f"/proc/{api.pid}/fd").glob("*"):
        with suppress(FileNotFoundError):  # closed since the listing
            links.append(descriptor.readlink())
    return [path for path in links if "scratch" in path.parts]


@contextmanager
def begun_upload(api, length, sent=b""):
    head = f"POST /datasets HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\n"
    head += f"Content-Type: {FORM}\r\nContent-Length: {length}\r\n\r\n"
    with socket.create_connection((HOST, api.port), timeout=20) as connection:
        connection.sendall(head.encode() + sent)
        yield connection


def streamed(api, mebibytes, watch=lambda: None):
    def body():
        yield OPENING
        for _ in range(mebibytes):
            watch()
            yield b"x" * MIB
        yield b"\r\n--edge--\r\n"

    return api.client.post("/datasets", content=body(), headers={"Content-Type": FORM})


def test_every_setting_is_documented():
    manual = (ROOT / "docs" / "operations.md").read_text()
    documented = set(re.findall(r"^\| `CLINRANK_(\w+)`", manual, re.MULTILINE))
    settings = {name.upper() for name in [*Settings.model_fields, *Limits.model_fields]}
    assert documented == settings | {"THREADS"}


def test_a_declared_length_past_the_limit_is_refused_before_the_body(api):
    with begun_upload(api, 3 * 2**30) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_an_upload_is_not_held_in_memory_and_is_cut_off_at_the_limit(api):
    process = psutil.Process(api.pid)
    memory = [process.memory_info().rss]
    answer = streamed(api, 203, lambda: memory.append(process.memory_info().rss))
    assert problem(answer) == (413, "upload_too_large")
    assert max(memory) - memory[0] < 50 * MIB


def test_an_upload_dropped_halfway_leaves_nothing(api):
    require(psutil.LINUX, "needs Linux")
    with begun_upload(api, 20 * MIB, OPENING + b"x" * 10 * MIB):
        until(lambda: spooled(api), 10)
    until(lambda: not spooled(api), 10)
    assert api.client.get("/datasets").json()["items"] == []
    assert not api.events("request error")


def test_a_stalled_upload_is_given_up(api):
    with begun_upload(api, MIB, OPENING) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize("mebibytes", [3, 10], ids=["while storing", "while spooling"])
def test_full_storage_refuses_an_upload_and_spares_the_job_in_flight(api, mebibytes):
    require(psutil.LINUX, "needs Linux")
    job_id = api.client.start_stuck(1.5)
    process = psutil.Process(api.pid)
    before = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (2 * MIB, before[1]))  # writes past this now fail
    try:
        assert problem(streamed(api, mebibytes)) == (507, "storage_full")
    finally:
        process.rlimit(resource.RLIMIT_FSIZE, before)
    assert api.client.ended(job_id)["status"] == "succeeded"


@pytest.mark.parametrize(
    ("fields", "refusal"),
    [
        ({"rows": [{"a": "x" * MIB}]}, (413, "json_too_large")),
        ({"rows": [{"a": [[[1]]]}]}, (422, "json_too_deep")),
        ({"exclude": ["x" * 10_000]}, (413, "spec_too_large")),
    ],
)
def test_json_limits(api, fields, refusal):
    assert problem(api.client.post("/rank", json={"target": TARGET, **fields})) == refusal


def test_the_spec_limit_holds_in_a_form(api):
    spec = json.dumps({"target": TARGET, "exclude": ["x" * 10_000]})
    for name in (None, "spec.json"):
        answer = api.client.post("/rank", files={"file": TABLE, "spec": (name, spec)})
        assert problem(answer) == (413, "spec_too_large")


HEADER = f"{TARGET},a\n".encode()
WIDE = [[TARGET, *(f"c{i}" for i in range(60))], *([str(row % 2)] * 61 for row in range(30))]


@pytest.mark.parametrize(
    ("setting", "kind", "spec"),
    [
        ("ROWS", "rank", {"table": HEADER + b"0,1\n1,2\n" * 600}),
        ("COLUMNS", "rank", {"table": "\n".join(map(",".join, WIDE)).encode()}),
        ("CELL_CHARS", "rank", {"table": HEADER + b"0,a\n1,b\n" * 20 + b"1," + b"x" * 600 + b"\n"}),
        ("UNPACKED_BYTES", "rank", {"table": gzip.compress(HEADER + b"0,1\n" * 2 * MIB) * 120}),
        ("VARIANTS", "evaluate", {"cutoffs": ["1", "2", "3", "4", "5", "6"]}),
    ],
)
def test_the_engines_limits_reach_the_client(api, setting, kind, spec):
    answer = api.client.submit(kind, wait=60, **spec).json()
    assert f"CLINRANK_MAX_{setting}" in answer.get("error", answer)["detail"]


def test_a_full_queue_is_a_429_and_does_not_starve_another_tenant(api, deployment):
    with closing(deployment.store()) as store:
        other = Client(api.url, keys.create(store, "test", "other"))
    running = api.client.start_stuck(60)
    backlog = [api.client.start(seed=stuck(0.1)) for _ in range(5)]
    refused = api.client.submit()
    assert problem(refused) == (429, "too_many_queued_jobs") and refused.headers["retry-after"]

    small = other.start()
    api.client.post(f"/jobs/{running}/cancel")
    starts = [api.client.ended(job_id)["started_at"] for job_id in backlog]
    assert other.ended(small)["started_at"] < starts[1]
