"""An API and Celery workers on real servers, with leases short enough to watch them run out."""

import signal
from collections import Counter
from contextlib import contextmanager

import httpx

import clinrank
from testbed.deployments import answering, consuming
from testbed.servers import until
from tests.deployments import TABLE, TARGET, Deployment, scores

QUICK = {"lease_seconds": 3, "sweep_seconds": 2, "shutdown_seconds": 3, "concurrency": 2}
EVERY_EVALUATION = 1e-9  # as `split_seconds`
GRID = {
    "methods": ["anova_f"],
    "cutoffs": ["2"],
    "classifiers": ["logistic"],
    "validation": {"scheme": "kfold", "folds": 5, "repeats": 1},
}


def evaluated_whole(table=TABLE, **spec):
    """Return the library's result for that grid."""
    return untimed(clinrank.evaluate(table, target=TARGET, **GRID, **spec).model_dump(mode="json"))


def untimed(result):
    """Return an evaluation without the time that its fits took."""
    for variant in (result["best"], *result["variants"]):
        variant["metrics"].pop("fit_time", None)
    return result


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


@contextmanager
def down(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


class Cluster(Deployment):
    def __init__(self, folder, postgres, broker, environment=None, **settings):
        urls = {"database_url": postgres.new_database(), "broker_url": broker.url}
        super().__init__(folder, environment, **(QUICK | urls | settings))

    def __enter__(self):
        self.front, self.back = self.spawn_api(), self.spawn("worker")
        self.client = self.front.client
        try:
            answering(self.front)
            consuming(self.back)
        except BaseException:
            self.__exit__()
            raise
        return self

    def replace_api(self):
        self.front.stop()
        self.front = self.api(self.front.port)

    def replace_worker(self, how=signal.SIGKILL):
        code = self.back.stop(how)
        self.back = self.worker()
        return code

    def ended(self, job_id):
        return until(lambda: self.client.ended(job_id), ignoring=[httpx.HTTPError])

    def check_done_once(self, job_ids, expected):
        """Each job has the right result, was finished once, and left no file."""
        for job_id in job_ids:
            assert scores(self.ended(job_id)) == expected
        assert max(self.successes().values()) == 1
        until(lambda: not self.stored_files(), 30)

    def successes(self):
        events = [event for process in self.processes for event in process.events("job succeeded")]
        return Counter(event["job_id"] for event in events)
