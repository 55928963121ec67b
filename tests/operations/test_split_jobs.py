"""A long evaluation runs as one part for each fold, on all workers."""

from contextlib import closing

import pytest
from sqlalchemy import select

from clinrank_store import keys, tables
from testbed.servers import until
from tests.deployments import Client, stuck
from tests.operations.cluster import EVERY_EVALUATION, GRID, Cluster, evaluated_whole, untimed


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres, broker):
    settings = {"concurrency": 1, "threads": 1, "split_seconds": EVERY_EVALUATION}
    folder = tmp_path_factory.mktemp("split")
    with Cluster(folder, postgres, broker, lease_seconds=8, **settings) as running:
        running.other = running.worker()
        yield running


@pytest.fixture
def store(cluster):
    with closing(cluster.store()) as opened:
        yield opened
    until(lambda: not cluster.stored_files())


def parts(store, status):
    column = tables.jobs.c
    return store.db.read(select(column.id).where(column.parent_id > "", column.status == status))


def fold_attempts(workers, job_id):
    events = [event for worker in workers for event in worker.events("part succeeded")]
    return sorted(event["attempt"] for event in events if event["job_id"] == job_id)


def test_both_workers_share_the_folds_and_the_result_is_the_unsplit_one(cluster, store):
    job_id, fractions = cluster.client.start("evaluate", seed=stuck(2), **GRID), []

    def ended():
        job = cluster.client.job(job_id)
        fractions.append(job["progress"]["fraction"])
        return job["finished_at"] and job

    job = until(ended, 240)
    assert untimed(job["result"]) == evaluated_whole(seed=stuck(2))
    assert fractions == sorted(fractions) and len(set(fractions)) >= 4
    assert fold_attempts([cluster.back], job_id) and fold_attempts([cluster.other], job_id)
    assert cluster.client.run("transform", job_id=job_id)["result"]["rows"] == 240
    for listed in cluster.client.get("/jobs").json()["items"]:
        cluster.client.delete(listed["links"]["job"])


def test_another_tenant_runs_while_folds_fill_every_worker_and_cancel_stops_them(cluster, store):
    job_id = cluster.client.start("evaluate", seed=stuck(300), **GRID)
    until(lambda: len(parts(store, "running")) == 2, 240)
    other = Client(cluster.front.url, keys.create(store, "test", "other"))
    assert other.run()["result"]["selected"]
    assert len(parts(store, "running")) == 2 and not parts(store, "succeeded")

    assert cluster.client.post(f"/jobs/{job_id}/cancel").json()["status"] == "cancelled"
    workers = cluster.back, cluster.other
    until(lambda: all(job_id in str(worker.events("job let go")) for worker in workers))
    assert not parts(store, "queued")


def test_a_lost_worker_costs_only_its_fold(cluster, store):
    job_id = cluster.client.start("evaluate", seed=stuck(3), **GRID)
    until(lambda: fold_attempts([cluster.other], job_id) and len(parts(store, "running")) == 2, 240)
    cluster.other.stop()
    assert untimed(cluster.ended(job_id)["result"]) == evaluated_whole(seed=stuck(3))
    assert fold_attempts(cluster.processes, job_id) == [1, 1, 1, 1, 2]
