"""What a worker does with jobs and parts.

Each change is a conditional UPDATE, fenced by the attempt number. Losing the race is an ordinary
outcome, for which a function returns None in place of the changed row.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Double, Select, Update, bindparam, select, update

from clinrank_store.database import Row
from clinrank_store.jobs import SUMMARY, delete_parts, own_upload
from clinrank_store.store import Store
from clinrank_store.tables import NOT_A_PART, NOW, Status, jobs

MAX_ATTEMPTS = 3
LOST = "worker_lost", f"The process computing this job was lost {MAX_ATTEMPTS} times."

HELD = update(jobs).where(
    jobs.c.id == bindparam("held_id"),
    jobs.c.attempt == bindparam("held_attempt"),
    jobs.c.status == Status.RUNNING,
    jobs.c.lease_ends_at.is_not(None),
)
STILL_HELD = HELD.values(status=Status.RUNNING).returning(jobs.c.id)
QUEUED_AGAIN = {"status": Status.QUEUED, "stage": Status.QUEUED, "fraction": 0, "started_at": None}

_IN_TURN = (
    select(jobs.c.id).where(jobs.c.status == Status.QUEUED).order_by(jobs.c.turn, jobs.c.created_at)
)
_LEASE_END = NOW + bindparam("lease_seconds", type_=Double)


def _claiming(queue: Select) -> Update:
    return (
        update(jobs)
        .where(jobs.c.id == queue.limit(1).with_for_update(skip_locked=True).scalar_subquery())
        .values(
            status=Status.RUNNING,
            stage="starting",
            attempt=jobs.c.attempt + 1,
            started_at=NOW,
            lease_ends_at=_LEASE_END,
        )
        .returning(*SUMMARY)
    )


_CLAIM, _CLAIM_WHOLE = _claiming(_IN_TURN), _claiming(_IN_TURN.where(NOT_A_PART))
_RENEW = HELD.values(lease_ends_at=_LEASE_END).returning(jobs.c.id)
_END = HELD.values(finished_at=NOW).returning(*SUMMARY)
_REQUEUE = HELD.values(QUEUED_AGAIN).returning(*SUMMARY)


def held(job: Row) -> dict[str, Any]:
    """Return the parameters with which `HELD` matches this attempt."""
    return {"held_id": job.id, "held_attempt": job.attempt}


def claim(store: Store, *, parts_too: bool = True) -> Row | None:
    """Take the job or part whose turn it is."""
    statement = _CLAIM if parts_too else _CLAIM_WHOLE
    rows = store.db.write(statement, lease_seconds=store.settings.lease_seconds)
    return rows[0] if rows else None


def selection_for(store: Store, job: Row) -> str | None:
    """Return the fitted state that the job applies, or None if its source job is deleted."""
    query = select(jobs.c.selection).where(
        jobs.c.id == job.source_job_id, jobs.c.tenant == job.tenant
    )
    rows = store.db.read(query)
    return rows[0].selection if rows else None


def renew(store: Store, job: Row, fraction: float, stage: str) -> bool:
    """Extend the lease. Return False once the job was cancelled, erased or passed on."""
    seconds = store.settings.lease_seconds
    return bool(_change(store, _RENEW, job, lease_seconds=seconds, fraction=fraction, stage=stage))


def succeed(
    store: Store, job: Row, result: str, selection: str | None = None, output: str | None = None
) -> Row | None:
    values = {"fraction": 1.0, "result": result, "result_size": len(result), "selection": selection}
    statement = _END
    if output:
        expiry = NOW + store.settings.output_hours * 3600
        statement = _END.values(output_file=output, output_expires_at=expiry)
    return _end(store, statement, job, Status.SUCCEEDED, **values)


def fail(store: Store, job: Row, code: str, detail: str) -> Row | None:
    detail = detail.replace("\0", "")  # a column's name can hold one, and PostgreSQL's text cannot
    return _end(store, _END, job, Status.FAILED, error_code=code, error_detail=detail)


def hand_back(store: Store, job: Row) -> Row | None:
    """Queue a job that this worker cannot run after all. That does not count against the job."""
    return _change(store, _REQUEUE, job)


def lose(store: Store, job: Row, code: str, detail: str, *, expired: bool = False) -> Row | None:
    """Queue a job again or, after its last attempt, fail it for this reason."""
    guards: list[ColumnElement[bool]] = [jobs.c.lease_ends_at < NOW] if expired else []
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


def lock_parent(connection: Connection, part: Row) -> None:
    connection.execute(select(jobs.c.id).where(jobs.c.id == part.parent_id).with_for_update())


def _change(store: Store, statement: Update, job: Row, **values: Any) -> Row | None:
    rows = store.db.write(statement, **held(job), **values)
    return rows[0] if rows else None


def _end(store: Store, statement: Update, job: Row, status: Status, **values: Any) -> Row | None:
    """End a job, and erase its upload. A part's result or failure ends the job it belongs to."""
    values |= {"status": status, "stage": status}
    if job.parent_id is None:
        ended, files = _change(store, statement, job, **values), set()
    else:
        with store.db.transaction() as connection:
            lock_parent(connection, job)
            if not connection.execute(statement, held(job)).first():
                return None
            parent = update(jobs).where(jobs.c.id == job.parent_id).values(finished_at=NOW)
            ended = connection.execute(parent.returning(*SUMMARY), values).one()
            files = delete_parts(connection, job.parent_id)
    if ended:
        store.erase(own_upload(ended), *files)
    return ended
