"""Polling, listing and claiming with 100 stored jobs and with 100,000."""

import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sqlalchemy import Integer, bindparam, text

from benchmarks import timing
from clinrank_store import jobs, leases
from clinrank_store.settings import Settings
from clinrank_store.store import Store, open_store
from testbed.servers import Postgres

SIZES = (100, 100_000)
QUEUED = 50

# The database numbers the jobs itself, which is much quicker than sending them.
_FILL = text("""
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :size)
    INSERT INTO jobs (id, tenant, kind, status, turn, attempt, losses, fraction, stage,
                      created_at, finished_at, input_file, spec, result)
    SELECT 'job-' || n, 'default', CASE WHEN n <= 50 THEN 'profile' ELSE 'rank' END,
           CASE WHEN n <= :size - :queued THEN 'succeeded' ELSE 'queued' END, n, 0, 0, 0, '',
           n, CASE WHEN n <= :size - :queued THEN n END, '', '{}', :result
    FROM numbers
""").bindparams(*(bindparam(name, type_=Integer) for name in ("size", "queued")))


def operations(store: Store, size: int) -> dict[str, Callable[[], Any]]:
    store.db.write(_FILL, size=size, queued=QUEUED, result="0" * 1500)
    if not store.db.is_sqlite:
        store.db.write(text("ANALYZE"))  # as autovacuum would have done
    return {
        "Poll a job": lambda: jobs.get(store, "default", f"job-{random.randint(1, size)}"),
        "List the newest 50": lambda: jobs.page(store, "default"),
        "List the oldest 50": lambda: jobs.page(store, "default", "51.0_"),
        "List a rare kind": lambda: jobs.page(store, "default", where=jobs.Filter(kind="profile")),
        "List a rare status": lambda: jobs.page(
            store, "default", where=jobs.Filter(status="queued")
        ),
        "Claim a job, and hand it back": lambda: leases.hand_back(store, leases.claim(store)),
    }


def medians(works: list[Callable[[], Any]]) -> list[float]:
    """They take turns, so that both meet the same noise."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(200):
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            assert work()
            taken.append(time.perf_counter() - start)
    return list(map(statistics.median, times))


def main() -> None:
    timing.header("Work", "Database", *(f"{size:,} jobs" for size in SIZES), "Ratio")
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        for database, url in {"SQLite": lambda: None, "PostgreSQL": postgres.new_database}.items():
            stores = [
                open_store(Settings(data_dir=Path(folder) / f"{database}{n}", database_url=url()))
                for n in SIZES
            ]
            small, large = map(operations, stores, SIZES)
            for name in small:
                few, many = medians([small[name], large[name]])
                timing.row(name, database, *map(timing.seconds, (few, many)), f"{many / few:.2f}")
            for store in stores:
                store.close()


if __name__ == "__main__":
    main()
