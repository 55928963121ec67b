"""What a worker does with jobs. Each change is one conditional UPDATE, fenced by the attempt
number; losing the race is an ordinary outcome."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Double, bindparam, select, update

from clinrank_store.database import Row
from clinrank_store.jobs import SUMMARY, own_upload
from clinrank_store.store import Store
from clinrank_store.tables import NOW, Status, jobs

MAX_ATTEMPTS = 3
LOST = "worker_lost", f"The process computing this job was lost {MAX_ATTEMPTS} times."

_IN_TURN = (
    select(jobs.c.id).where(jobs.c.status == Status.QUEUED).order_by(jobs.c.turn, jobs.c.created_at)
)
_LEASE_END = NOW + bindparam("lease_seconds", type_=Double)
_CLAIM = (
    update(jobs)
    .where(jobs.c.id == _IN_TURN.limit(1).with_for_update(skip_locked=True).scalar_subquery())
    .values(
        status=Status.RUNNING,
        stage="starting",
        attempt=jobs.c.attempt + 1,
        started_at=NOW,
        lease_ends_at=_LEASE_END,
    )
    .returning(*SUMMARY)
)
_HELD = update(jobs).where(
    jobs.c.id == bindparam("held_id"),
    jobs.c.attempt == bindparam("held_attempt"),
    jobs.c.status == Status.RUNNING,
)
_RENEW = _HELD.values(lease_ends_at=_LEASE_END).returning(jobs.c.id)
_END = _HELD.values(finished_at=NOW).returning(*SUMMARY)
_END_WITH_OUTPUT = _END.values(output_expires_at=NOW + bindparam("output_seconds", type_=Double))
_REQUEUE = _HELD.values(
    status=Status.QUEUED, stage=Status.QUEUED, fraction=0.0, started_at=None
).returning(*SUMMARY)


def claim(store: Store) -> Row | None:
    """Take the job whose turn it is."""
    rows = store.db.write(_CLAIM, lease_seconds=store.settings.lease_seconds)
    return rows[0] if rows else None


def selection_for(store: Store, job: Row) -> str | None:
    query = select(jobs.c.selection).where(
        jobs.c.id == job.source_job_id, jobs.c.tenant == job.tenant
    )
    rows = store.db.read(query)
    return rows[0].selection if rows else None


def renew(store: Store, job: Row, fraction: float, stage: str) -> bool:
    """False once the job was cancelled, erased or passed on."""
    seconds = store.settings.lease_seconds
    return bool(_change(store, _RENEW, job, lease_seconds=seconds, fraction=fraction, stage=stage))


def succeed(
    store: Store, job: Row, result: str, selection: str | None = None, output: str | None = None
) -> Row | None:
    values = {"fraction": 1.0, "result": result, "result_size": len(result), "selection": selection}
    if output is None:
        return _end(store, _END, job, Status.SUCCEEDED, **values)
    values |= {"output_file": output, "output_seconds": store.settings.output_hours * 3600}
    return _end(store, _END_WITH_OUTPUT, job, Status.SUCCEEDED, **values)


def fail(store: Store, job: Row, code: str, detail: str) -> Row | None:
    detail = detail.replace("\0", "")  # a column's name can hold one, and PostgreSQL's text cannot
    return _end(store, _END, job, Status.FAILED, error_code=code, error_detail=detail)


def hand_back(store: Store, job: Row) -> Row | None:
    """For a worker that cannot run it after all: it does not count against the job."""
    return _change(store, _REQUEUE, job)


def lose(store: Store, job: Row, code: str, detail: str, *, expired: bool = False) -> Row | None:
    """Queue it again, or after its last attempt fail it for this reason."""
    guards = [jobs.c.lease_ends_at < NOW] if expired else []
    if job.losses + 1 < MAX_ATTEMPTS:
        return _change(store, _REQUEUE.where(*guards), job, losses=job.losses + 1)
    reason = {"error_code": code, "error_detail": detail}
    return _end(store, _END.where(*guards), job, Status.FAILED, **reason)


def reap(store: Store) -> list[Row]:
    """Take back the jobs whose lease has run out."""
    query = select(*SUMMARY).where(jobs.c.status == Status.RUNNING, jobs.c.lease_ends_at < NOW)
    changed = [lose(store, job, *LOST, expired=True) for job in store.db.read(query)]
    return [job for job in changed if job]


def waiting(store: Store, limit: int) -> Sequence[str]:
    return [job_id for (job_id,) in store.db.read(_IN_TURN.limit(limit))]


def running_attempts(store: Store) -> Sequence[Row]:
    return store.db.read(select(jobs.c.id, jobs.c.attempt).where(jobs.c.status == Status.RUNNING))


def _change(store: Store, statement: Any, job: Row, **values: Any) -> Row | None:
    rows = store.db.write(statement, held_id=job.id, held_attempt=job.attempt, **values)
    return rows[0] if rows else None


def _end(store: Store, statement: Any, job: Row, status: Status, **values: Any) -> Row | None:
    ended = _change(store, statement, job, status=status, stage=status, **values)
    if ended:
        store.erase(own_upload(job))
    return ended
