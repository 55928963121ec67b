"""No accepted job is lost, stuck or finished twice. Each fault strikes with jobs in flight."""

import signal
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from clinrank_workers.broker import Broker
from testbed.servers import until
from tests.deployments import problem, scores, stuck
from tests.operations.cluster import Cluster, down, frozen


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres, broker):
    with Cluster(tmp_path_factory.mktemp("cluster"), postgres, broker) as running:
        yield running


@pytest.fixture(scope="module")
def expected(cluster):
    return scores(cluster.client.run())


@pytest.fixture
def in_flight(cluster, expected):
    """Running and queued jobs, to which a test may add. All must then come out right."""
    client = cluster.client
    job_ids = [client.start_stuck(2), client.start(seed=stuck(2)), client.start()]
    yield job_ids
    cluster.check_done_once(job_ids, expected)


def attempts(process, job_id):
    return [e["attempt"] for e in process.events("job succeeded") if e["job_id"] == job_id]


def test_celery_runs_a_job_that_the_api_only_queued(cluster, expected):
    assert next(iter(expected)) == "creatinine"
    assert until(lambda: cluster.back.events("job succeeded"))
    assert cluster.front.computing() == []


def test_killing_the_computing_processes(cluster, in_flight):
    for process in cluster.back.computing():
        process.kill()
    assert until(lambda: attempts(cluster.back, in_flight[0])) == [2]


def test_killing_the_worker(cluster, in_flight):
    cluster.replace_worker()
    assert until(lambda: attempts(cluster.back, in_flight[0])) == [2]


def test_killing_the_api(cluster, in_flight):
    cluster.replace_api()
    assert until(lambda: attempts(cluster.back, in_flight[0])) == [1]


def test_redis_down_and_back_empty(cluster, broker, in_flight):
    with down(broker):
        assert cluster.client.get("/readyz").json()["status"] == "degraded"
        for job_id in in_flight:
            cluster.ended(job_id)
        in_flight.append(cluster.client.start())


def test_redis_frozen(cluster, broker, in_flight):
    with frozen(broker.process):
        in_flight += [cluster.client.start() for _ in range(3)]
        assert cluster.ended(in_flight[0])["status"] == "succeeded"


def test_redis_losing_a_queued_message(cluster, broker, expected):
    cluster.back.stop()
    job_id = cluster.client.start()
    with down(broker):
        pass
    cluster.replace_worker()
    cluster.check_done_once([job_id], expected)


def test_postgresql_restarting(cluster, postgres, in_flight):
    with down(postgres):
        for answer in (cluster.client.submit(), cluster.client.get("/readyz")):
            assert problem(answer) == (503, "database_unavailable")
            assert answer.headers["retry-after"]
        assert cluster.client.get("/healthz").is_success
        until(lambda: cluster.back.events("waiting for the database"))
    in_flight.append(cluster.client.start())


def test_a_message_delivered_again(cluster, broker, in_flight):
    with closing(cluster.store()) as store:
        sender = Broker(broker.url, store.installation)
    for job_id in in_flight * 3:
        sender.announce(job_id)
    finished = cluster.ended(in_flight[0])
    sender.announce(in_flight[0])
    cluster.client.run()
    assert cluster.client.job(in_flight[0]) == finished


def test_a_paused_worker_waking_after_its_lease_has_passed_on(cluster, in_flight):
    with frozen(cluster.back):
        other = cluster.worker()
        finished = cluster.ended(in_flight[0])
    assert until(lambda: attempts(other, in_flight[0])) == [2]
    until(lambda: any(e["job_id"] == in_flight[0] for e in cluster.back.events("job let go")))
    assert cluster.client.job(in_flight[0]) == finished
    assert other.stop(signal.SIGTERM) == 0


def test_sigterm_finishes_a_short_job_and_hands_back_a_long_one(cluster):
    client = cluster.client
    long, short = client.start_stuck(60), client.start_stuck(1.5)
    assert cluster.back.stop(signal.SIGTERM) == 0
    assert [client.job(job_id)["status"] for job_id in (long, short)] == ["queued", "succeeded"]

    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
    }
    assert samples["clinrank_jobs", "queued"] == 1
    assert samples[("clinrank_queue_age_seconds",)] > 1
    assert samples["clinrank_job_seconds_count", "rank"] >= 1

    client.delete(f"/jobs/{long}")
    cluster.replace_worker()
