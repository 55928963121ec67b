"""Figures for monitoring. They are kept in the database, so one scrape covers every worker."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import func, select, text

from clinrank_store.database import Row
from clinrank_store.errors import StoreError
from clinrank_store.store import Store
from clinrank_store.tables import ACTIVE, NOW, job_totals, jobs

BUCKET_SECONDS = (0.05, 0.25, 1, 5, 30, 120, 600, 3600)

# As text, since the two databases spell it alike and SQLAlchemy has a construct for each.
_COUNT = text(
    "INSERT INTO job_totals (kind, outcome, bucket, jobs, seconds)"
    " VALUES (:kind, :outcome, :bucket, :jobs, :seconds) ON CONFLICT (kind, outcome, bucket)"
    " DO UPDATE SET jobs = job_totals.jobs + excluded.jobs,"
    " seconds = job_totals.seconds + excluded.seconds"
)


def count(store: Store, ended_jobs: Sequence[Row]) -> None:
    """Add jobs that have ended. A job's outcome is its error code, or else its status."""
    durations = defaultdict(list)
    for job in ended_jobs:
        seconds = job.finished_at - (job.started_at or job.finished_at)
        bucket = bisect_left(BUCKET_SECONDS, seconds)
        durations[job.kind, job.error_code or job.status, bucket].append(seconds)
    with suppress(StoreError):
        for (kind, outcome, bucket), times in durations.items():
            sums = {"jobs": len(times), "seconds": sum(times)}
            store.db.write(_COUNT, kind=kind, outcome=outcome, bucket=bucket, **sums)


def ended(store: Store) -> Sequence[Row]:
    return store.db.read(select(job_totals))


def active(store: Store) -> Sequence[Row]:
    """Return the number of queued and of running jobs, and the age of the oldest job or part."""
    age = (NOW - func.min(jobs.c.created_at)).label("age")
    whole_jobs = (func.count() - func.count(jobs.c.parent_id)).label("jobs")
    query = select(jobs.c.status, whole_jobs, age).where(jobs.c.status.in_(ACTIVE))
    return store.db.read(query.group_by(jobs.c.status))
