"""A long evaluation on one one-thread worker and on two, and another tenant's job beside it."""

import tempfile
import time
from contextlib import closing
from datetime import datetime

from benchmarks import timing
from benchmarks.service import lab_table
from clinrank_store import keys
from testbed.deployments import Client, Deployment
from testbed.servers import Postgres, Redis, until

TABLE = lab_table(4000, 30).write_csv().encode()
SPEC = {
    "target": "outcome",
    "methods": ["anova_f"],
    "cutoffs": ["10"],
    "classifiers": ["random_forest"],
    "validation": {"scheme": "kfold", "folds": 10, "repeats": 1},
}
SMALL = lab_table(300, 10).write_csv().encode()


def seconds(job: dict, start: str, end: str) -> float:
    return (datetime.fromisoformat(job[end]) - datetime.fromisoformat(job[start])).total_seconds()


def warm(client: Client, workers: int) -> None:
    """Have every worker load the learner's library, as it has after its first such job."""
    for job_id in [client.start("evaluate", SMALL, **SPEC) for _ in range(workers)]:
        client.ended(job_id)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres, Redis() as broker:
        urls = {"database_url": postgres.new_database(), "broker_url": broker.url}
        with Deployment(folder, concurrency=1, threads=1, **urls) as deployment:
            api, times = deployment.api(), []
            for workers in (1, 2):
                deployment.worker()
                warm(api.client, workers)
                job = api.client.run("evaluate", TABLE, **SPEC)
                times.append(seconds(job, "created_at", "finished_at"))
            assert any(process.events("job split") for process in deployment.processes)
            timing.header("Work", "One worker", "Two workers", "Ratio")
            ratio = f"{times[0] / times[1]:.2f}x"
            timing.row("10 folds of forests on 4,000 x 30", *map(timing.seconds, times), ratio)

            long = [api.client.start("evaluate", TABLE, **SPEC) for _ in range(2)]
            until(lambda: all(api.client.job(one)["progress"]["fraction"] >= 0.05 for one in long))
            time.sleep(0.5)
            with closing(deployment.store()) as store:
                other = Client(api.url, keys.create(store, "benchmark", "other"))
            small = other.run("rank", SMALL, target="outcome")
            assert api.client.job(long[1])["status"] == "running"
            timing.header("Beside two long evaluations", "Starts after", "Ends after")
            waits = (seconds(small, "created_at", end) for end in ("started_at", "finished_at"))
            timing.row("Another tenant's small ranking", *map(timing.seconds, waits))


if __name__ == "__main__":
    main()
