"""Supervision, on a service that runs its own jobs."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from clinrank_store import jobs
from clinrank_store.audit import Actor
from clinrank_store.settings import MIB
from testbed.deployments import is_alive
from testbed.servers import until
from tests.deployments import CRASH, Deployment, compile_kernels, hoarding, stuck

SETTINGS = {"concurrency": 2, "lease_seconds": 2, "shutdown_seconds": 1}


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    compile_kernels()
    with Deployment(tmp_path_factory.mktemp("embedded"), **SETTINGS) as running:
        yield running


@pytest.fixture
def api(deployment):
    """The service, started again if the last test stopped it."""
    if not deployment.processes or deployment.processes[-1].poll() is not None:
        deployment.api(max_job_seconds=5, max_job_memory_bytes=1000 * MIB)
    yield deployment.processes[-1]
    until(lambda: not deployment.stored_files(), 10)


def losses(deployment, job_id):
    with closing(deployment.store()) as store:
        return jobs.get(store, "default", job_id).losses


def test_cancelling_stops_a_kernel_within_two_seconds(api):
    job_id = api.client.start_stuck(60)
    assert api.client.job(job_id)["progress"] == {"fraction": 0.5, "stage": "stuck"}
    processes = api.computing()
    assert api.client.post(f"/jobs/{job_id}/cancel").json()["status"] == "cancelled"
    until(lambda: not all(map(is_alive, processes)), 2)
    assert api.client.run()["result"]
    assert api.client.job(job_id)["status"] == "cancelled"


@pytest.mark.parametrize(
    ("seed", "code"),
    [(stuck(60), "time_limit"), (hoarding(1100), "memory_limit"), (CRASH, "worker_lost")],
)
def test_a_job_fails_with_its_reason_while_others_go_on(api, seed, code):
    job_id = api.client.start(seed=seed)
    assert api.client.run()["result"]
    assert api.client.ended(job_id)["error"]["code"] == code
    counted = f'clinrank_jobs_ended_total{{code="{code}",kind="rank",status="failed"}} 1.0'
    until(lambda: counted in api.client.get("/metrics").text, 10)


def test_a_process_that_dies_while_idle_is_not_held_against_a_job(api, deployment):
    api.client.run()
    processes = api.computing()
    for process in processes:
        process.kill()
    assert losses(deployment, api.client.run()["id"]) == 0


def test_nor_is_one_that_dies_between_the_claim_and_the_start(api, deployment):
    api.client.run()
    processes = list(filter(is_alive, api.computing()))
    for process in processes:
        process.suspend()
    until(lambda: all(process.status() == psutil.STATUS_STOPPED for process in processes))
    job_id = api.client.start()
    until(lambda: api.client.job(job_id)["status"] != "queued")
    for process in processes:
        process.kill()
    assert api.client.ended(job_id)["status"] == "succeeded"
    assert losses(deployment, job_id) == 0


def test_killing_the_whole_service_loses_no_job(api, deployment):
    job_ids = [api.client.start_stuck(1.5), api.client.start(seed=stuck(1.5)), api.client.start()]
    api.stop()
    again = deployment.api()
    assert [again.client.ended(job_id)["status"] for job_id in job_ids] == ["succeeded"] * 3


def test_sigterm_answers_waiting_clients_and_hands_back_a_long_job(api, deployment):
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(api.client.submit, wait=60, seed=stuck(60))
        until(lambda: api.client.get("/jobs?status=running").json()["items"])
        api.stop(signal.SIGTERM)
    assert waiting.result().status_code == 202
    job_id = waiting.result().json()["id"]
    assert [event["job_id"] for event in api.events("job queued")][-1] == job_id

    store = deployment.store()
    assert jobs.cancel(store, Actor("default", "test"), job_id).losses == 0
    store.close()
