"""The service under load, on PostgreSQL and Redis. Servers and clients share this machine."""

import asyncio
import json
import os
import random
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from benchmarks import timing
from benchmarks.service import ROOT, agreement, lab_table
from testbed.deployments import KEY, Client, Deployment, Process, scores
from testbed.servers import HOST, Postgres, Redis, free_ports, until

JOBS, SUBMITTERS, ROUNDS = 152, 4, 2
POLLERS, POLL_SECONDS = 200, 10
AUTHORIZATION = {"Authorization": f"Bearer {KEY}"}


@contextmanager
def plain_service(folder: Path, postgres: Postgres, broker: Redis) -> Iterator[int]:
    [port] = free_ports(1)
    environment = os.environ | {
        "PLAIN_UPLOADS": str(folder),
        "PLAIN_DATABASE_URL": postgres.new_database().replace("://", "+psycopg://"),
        "PLAIN_BROKER_URL": broker.url,
        "OMP_NUM_THREADS": "1",
    }
    commands = [
        f"uvicorn benchmarks.plain_service:api --host {HOST} --port {port}",
        "celery -A benchmarks.plain_service:celery worker --without-mingle --without-gossip",
    ]
    processes = [
        Process([sys.executable, "-m", *command.split()], folder / "log", env=environment, cwd=ROOT)
        for command in commands
    ]
    try:
        client = Client(f"http://{HOST}:{port}")
        until(lambda: client.get("/docs").is_success, ignoring=[httpx.TransportError])
        yield port
    finally:
        for process in processes:
            process.stop(signal.SIGTERM)


def batch(port: int, table: bytes, jobs: int) -> tuple[float, dict[str, Any]]:
    """Jobs per second from the first submission to the last result, and that result.

    The clients are as light as can be, and treat both services alike: they submit everything,
    then poll each job in turn until it has ended.
    """
    fields = {"target": "outcome", "spec": json.dumps({"methods": ["anova_f"]})}
    form = httpx.Request("POST", "/", files={"file": ("labs.csv", table)}, data=fields)
    body, headers = form.read(), {"Content-Type": form.headers["content-type"], **AUTHORIZATION}

    def call(connection: HTTPConnection, *request: Any) -> dict[str, Any]:
        connection.request(*request)
        return json.loads(connection.getresponse().read())

    def submit(_: int) -> list[str]:
        with closing(HTTPConnection(HOST, port)) as connection:
            count = jobs // SUBMITTERS
            return [call(connection, "POST", "/rank", body, headers)["id"] for _ in range(count)]

    start = time.perf_counter()
    with ThreadPoolExecutor(SUBMITTERS) as pool, closing(HTTPConnection(HOST, port)) as connection:
        rounds = zip(*pool.map(submit, range(SUBMITTERS)), strict=True)
        job_ids = [job_id for submitted in rounds for job_id in submitted]
        for job_id in job_ids:
            request = "GET", f"/jobs/{job_id}", None, AUTHORIZATION
            while (job := call(connection, *request))["status"] != "succeeded":
                assert job["status"] != "failed" and time.perf_counter() - start < 120, job
                time.sleep(0.1)
    return len(job_ids) / (time.perf_counter() - start), job


def throughput(port: int, plain_port: int) -> None:
    table = lab_table(5000, 50).write_csv().encode()
    rounds = [
        (batch(port, table, jobs), batch(plain_port, table, jobs))
        for jobs in [12, *[JOBS] * ROUNDS]  # the first is a warm-up
    ]
    (rate, job), (plain_rate, plain_job) = (
        max(side, key=lambda run: run[0]) for side in zip(*rounds[1:], strict=True)
    )
    theirs = {row["name"]: row["value"] for row in plain_job["result"]}
    verdict = "1x" + ("" if rate >= plain_rate else ", **missed**")
    rates = f"{rate:.1f}", f"{plain_rate:.1f}", f"{rate / plain_rate:.1f}x"
    timing.header("Work", "Jobs/s", "Plain service", "Ratio", "Target", "Agreement")
    timing.row("ANOVA on 5,000 x 50", *rates, verdict, agreement(scores(job), theirs))


async def poll(port: int, job_id: str, times: list[float], errors: list[bytes]) -> None:
    """Once a second, as Retry-After asks."""
    reader, writer = await asyncio.open_connection(HOST, port)
    request = f"GET /jobs/{job_id} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\n\r\n"
    await asyncio.sleep(random.random())
    for _ in range(POLL_SECONDS):
        start = time.perf_counter()
        writer.write(request.encode())
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        times.append(time.perf_counter() - start)
        if not head.startswith(b"http/1.1 200"):
            errors.append(head)
        await asyncio.sleep(1 - times[-1])
    writer.close()


def polling(api: Any) -> None:
    table = lab_table(20_000, 50).write_csv().encode()
    spec = {"table": table, "target": "outcome", "methods": ["forest"], "bootstraps": 200}
    job_ids = [api.client.start("rank", **spec) for _ in range(4)]

    def running() -> int:
        return len(api.client.get("/jobs?status=running").json()["items"])

    until(lambda: running() >= 2)
    times: list[float] = []
    errors: list[bytes] = []

    async def everyone() -> None:
        clients = (poll(api.port, job_ids[n % 4], times, errors) for n in range(POLLERS))
        await asyncio.gather(*clients)

    asyncio.run(everyone())
    assert running() >= 2, "the cores were not busy throughout"
    for job_id in job_ids:
        api.client.delete(f"/jobs/{job_id}")
    timing.header(
        "Polling while every core computes", "Polls", "Errors", "Median", "99th percentile"
    )
    spread = map(timing.seconds, np.percentile(times, [50, 99]))
    timing.row(f"{POLLERS} clients, each once a second", len(times), len(errors), *spread)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres, Redis() as broker:
        urls = {"database_url": postgres.new_database(), "broker_url": broker.url}
        with Deployment(folder, **urls) as deployment:
            api = deployment.api()
            deployment.worker()
            with plain_service(Path(folder), postgres, broker) as plain_port:
                throughput(api.port, plain_port)
            polling(api)


if __name__ == "__main__":
    main()
