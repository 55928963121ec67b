"""examples/nightly_etl.py, run as a scheduler would run it."""

import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from testbed.servers import HOST
from tests.deployments import KEY
from tests.support import ROOT

TABLE = ROOT / "examples" / "readmissions.csv"


def etl(url, database, day, table=TABLE, target="readmit_30d"):
    command = [sys.executable, ROOT / "examples" / "nightly_etl.py", table, "--target", target]
    command += ["--database", database, "--day", day]
    settings = {"CLINRANK_URL": url, "CLINRANK_API_KEY": KEY}
    return subprocess.run(command, env=settings, capture_output=True, text=True, timeout=300)


def loaded(database):
    with closing(sqlite3.connect(database)) as db:
        query = "SELECT feature, rank, selected, job_id FROM feature_ranking ORDER BY day, rank"
        return db.execute(query).fetchall()


def job_ids(api):
    return {job["id"] for job in api.client.get("/jobs").json()["items"]}


@pytest.fixture
def unreliable_url(api):
    """A proxy that loses the answer to the first submission, and refuses every other request."""
    faults = ["refuse", "lose", "refuse", None, "refuse"]

    class Proxy(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            fault, status, content = faults.pop(0) if faults else None, 503, b""
            if fault != "refuse":
                # Without `Prefer`, a submission is answered before the job ends.
                names = {"Content-Type", "Idempotency-Key"} if body else {"Prefer"}
                headers = {name: self.headers[name] for name in names}
                answer = api.client.request(self.command, self.path, content=body, headers=headers)
                status, content = answer.status_code, answer.content
            if fault != "lose":
                self.send_response(status)
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = relay

    with HTTPServer((HOST, 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://{HOST}:{server.server_port}"
        server.shutdown()


def test_retries_and_a_rerun_make_one_job_and_one_set_of_rows(api, unreliable_url, tmp_path):
    database, before = tmp_path / "warehouse.db", job_ids(api)
    for url in (unreliable_url, api.url):
        done = etl(url, database, "2027-01-01")
        assert done.returncode == 0, done.stderr

    (job_id,) = job_ids(api) - before
    features = api.client.job(job_id)["result"]["features"]
    assert loaded(database) == [(f["name"], f["rank"], f["selected"], job_id) for f in features]


def test_a_corrected_extract_replaces_its_day_and_is_compared_with_the_day_before(api, tmp_path):
    database, corrected = tmp_path / "warehouse.db", tmp_path / "corrected.csv"
    corrected.write_text(TABLE.read_text().replace("creatinine", "serum_creatinine"))
    for day, table in [("2027-02-01", TABLE), ("2027-02-02", TABLE), ("2027-02-02", corrected)]:
        done = etl(api.url, database, day, table)
        assert done.returncode == 0, done.stderr
    assert "serum_creatinine" in done.stdout.partition("Since 2027-02-01: ")[2]
    firsts = [feature for feature, rank, *_ in loaded(database) if rank == 1]
    assert firsts == ["creatinine", "serum_creatinine"]


@pytest.mark.parametrize("target", ["readmit_30", "mrn"], ids=["refused", "failed"])
def test_a_failure_is_one_line_and_loads_nothing(api, tmp_path, target):
    done = etl(api.url, tmp_path / "warehouse.db", "2027-03-01", target=target)
    assert done.returncode == 1
    assert repr(target) in done.stderr and len(done.stderr.splitlines()) == 1
    assert not (tmp_path / "warehouse.db").exists()
