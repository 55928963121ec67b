"""1,000 jobs under random faults. Every tenth is an evaluation that is split into its folds."""

import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
import pytest

from clinrank import rank
from testbed.servers import until
from tests.deployments import TABLE, TARGET, scores, stuck
from tests.operations.cluster import (
    EVERY_EVALUATION,
    GRID,
    Cluster,
    down,
    evaluated_whole,
    frozen,
    untimed,
)

JOBS = 1000
MAX_FAULTS = 200


def faults(cluster, postgres, broker):
    def kill_a_computing_process():
        with suppress(psutil.NoSuchProcess, IndexError):
            cluster.back.computing()[0].kill()

    def during(state, seconds):
        with state:
            time.sleep(seconds)

    return {
        "kill a computing process": kill_a_computing_process,
        "kill the worker": cluster.replace_worker,
        "stop the worker": lambda: cluster.replace_worker(signal.SIGTERM),
        "pause the worker": lambda: during(frozen(cluster.back), 5),
        "kill the API": cluster.replace_api,
        "restart Redis empty": lambda: during(down(broker), 1),
        "freeze Redis": lambda: during(frozen(broker.process), 3),
        "restart PostgreSQL": lambda: during(down(postgres), 1),
    }


@pytest.mark.slow
def test_every_job_comes_out_right(tmp_path, postgres, broker):
    # Different tables, so that a result on the wrong job would show.
    lines = TABLE.splitlines(keepends=True)
    tables = [b"".join(lines[: len(lines) - cut]) for cut in range(20)]
    expected = []
    for table in tables:
        (path := tmp_path / "table.csv").write_bytes(table)
        result = rank(path, target=TARGET, methods=["anova_f"], bootstraps=0)
        expected.append(
            {feature.name: feature.scores["anova_f"].value for feature in result.features}
        )
    evaluations = {cut: evaluated_whole(tables[cut], seed=stuck(0.1)) for cut in (0, 10)}

    with Cluster(tmp_path, postgres, broker, split_seconds=EVERY_EVALUATION) as cluster:
        steady = cluster.worker(concurrency=1)
        done, struck = threading.Event(), []

        def strike():
            rng, choices = random.Random(0), faults(cluster, postgres, broker)
            order = [name for _ in range(MAX_FAULTS // 8) for name in rng.sample([*choices], 8)]
            for name in order:
                if done.wait(rng.uniform(1, 3)):
                    return
                choices[name]()
                struck.append(name)

        def run(number):
            def submit():
                key = {"Idempotency-Key": f"job-{number}"}
                spec = {"table": tables[number % 20], "seed": stuck(0.1)}
                spec |= {"bootstraps": 0} if number % 10 else {"kind": "evaluate", **GRID}
                return cluster.client.submit(headers=key, **spec).raise_for_status().json()["id"]

            return cluster.ended(until(submit, 120, ignoring=[httpx.HTTPError]))

        with ThreadPoolExecutor(9) as pool:
            striking = pool.submit(strike)
            try:
                jobs = list(pool.map(run, range(JOBS)))
            finally:
                done.set()
            striking.result()
        print(f"{len(struck)} faults: {struck}")
        assert len(set(struck)) == 8

        for number, job in enumerate(jobs):
            if number % 10:
                assert scores(job) == pytest.approx(expected[number % 20])
            else:
                assert untimed(job["result"]) == evaluations[number % 20]
        assert sum(len(process.events("job split")) for process in cluster.processes) > JOBS / 20
        database = cluster.settings["database_url"].rpartition("/")[2]
        assert postgres.run("SELECT status, count(*) FROM jobs GROUP BY 1", database) == [
            ["succeeded", JOBS]
        ]
        assert max(cluster.successes().values()) == 1
        until(lambda: not cluster.stored_files(), 30)
        until(lambda: (len(cluster.back.computing()), len(steady.computing())) == (2, 1))

    left = [p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(tmp_path)]
    assert left == []
