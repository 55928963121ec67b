"""Deployments for tests: their client sends a small table, and their engine can misbehave."""

import clinrank
from testbed import deployments
from testbed.deployments import CLINRANK, COLD_START_SECONDS, KEY, scores
from testbed.servers import until
from tests.support import CASES, ROOT

__all__ = ["CLINRANK", "KEY", "scores"]

TABLE = (CASES / "base.csv").read_bytes()
TARGET = "readmit_30d"

# Seeds that tests/unruly_engine understands.
LEAKY_ERROR, CRASH = 3_000_000, 4_000_000


def stuck(seconds):
    return 1_000_000 + int(seconds * 1000)


def hoarding(mebibytes):
    return 2_000_000 + mebibytes


class Client(deployments.Client):
    def submit(self, kind="rank", table=TABLE, **spec):
        """Return the answer to a form with this table and spec; by default, a quick ranking."""
        if kind not in ("transform", "predict"):
            spec = {"target": TARGET, **spec}
        if kind == "rank":
            spec = {"methods": ["anova_f"], **spec}
        return super().submit(kind, table, **spec)

    def start_stuck(self, seconds, **spec):
        """Return the id of a job that is now inside a kernel."""
        job_id = self.start(seed=stuck(seconds), **spec)
        until(lambda: self.job(job_id)["progress"]["stage"] == "stuck", COLD_START_SECONDS)
        return job_id

    def upload(self, table=TABLE, name="table.csv"):
        return super().upload(table, name)


class Deployment(deployments.Deployment):
    client_type = Client

    def __init__(self, folder, environment=None, *, unruly=True, **settings):
        tricks = {"PYTHONPATH": str(ROOT / "tests" / "unruly_engine")} if unruly else {}
        super().__init__(folder, tricks | (environment or {}), program=CLINRANK, **settings)


def compile_kernels():
    """Fill numba's cache, so that compiling does not count against a tight job limit."""
    clinrank.rank(TABLE, target=TARGET, methods=["anova_f"])


def problem(answer):
    """The status and code of an answer that must be an RFC 9457 problem."""
    assert answer.headers["content-type"] == "application/problem+json", answer.text
    body = answer.json()
    assert body["status"] == answer.status_code and body["title"] and body["detail"]
    return answer.status_code, body["code"]
