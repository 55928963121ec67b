"""What a tenant does with jobs: read, list, cancel and erase them."""

from collections.abc import Collection

from sqlalchemy import bindparam, delete, select, update

from clinrank_store import audit, totals
from clinrank_store.audit import Actor
from clinrank_store.database import Row
from clinrank_store.errors import Conflict, NotFound
from clinrank_store.paging import Page, newest_first
from clinrank_store.store import Store
from clinrank_store.tables import ACTIVE, NOW, Status, jobs

# The fitted selection is never read for a tenant.
SUMMARY = [column for column in jobs.c if column.name not in ("result", "selection")]

_GET = select(*SUMMARY, jobs.c.result).where(
    jobs.c.id == bindparam("id"), jobs.c.tenant == bindparam("tenant")
)


def own_upload(job: Row) -> str | None:
    """The table that came with the job, and goes when it ends."""
    return None if job.dataset_id else job.input_file


def get(store: Store, tenant: str, job_id: str) -> Row:
    rows = store.db.read(_GET, id=job_id, tenant=tenant)
    if not rows:
        raise NotFound("job")
    return rows[0]


def get_succeeded(store: Store, tenant: str, job_id: str) -> Row:
    job = get(store, tenant, job_id)
    if job.status != Status.SUCCEEDED:
        raise Conflict("no_result", f"Job {job_id} has no result: its status is {job.status}.")
    return job


def page(
    store: Store,
    tenant: str,
    cursor: str | None = None,
    limit: int = 50,
    status: str | None = None,
    kind: str | None = None,
) -> Page:
    query = select(*SUMMARY).where(jobs.c.tenant == tenant)
    if status:
        query = query.where(jobs.c.status == status)
    if kind:
        query = query.where(jobs.c.kind == kind)
    return newest_first(store.db, jobs, query, cursor, limit)


def still_active(store: Store, job_ids: Collection[str]) -> set[str]:
    query = select(jobs.c.id).where(jobs.c.id.in_(job_ids), jobs.c.status.in_(ACTIVE))
    return {job_id for (job_id,) in store.db.read(query)}


def cancel(store: Store, actor: Actor, job_id: str) -> Row:
    """A job that has already ended stays as it is."""
    with store.db.transaction() as connection:
        job = connection.execute(
            update(jobs)
            .where(jobs.c.id == job_id, jobs.c.tenant == actor.tenant, jobs.c.status.in_(ACTIVE))
            .values(status=Status.CANCELLED, stage=Status.CANCELLED, finished_at=NOW)
            .returning(*SUMMARY)
        ).first()
        if job:
            audit.record(connection, actor, "job.cancel", job_id)
    if job:
        store.erase(own_upload(job))
        totals.count(store, [job])
    return get(store, actor.tenant, job_id)


def erase(store: Store, actor: Actor, job_id: str, *, scrub: bool = True) -> None:
    with store.db.transaction() as connection:
        job = connection.execute(
            delete(jobs)
            .where(jobs.c.id == job_id, jobs.c.tenant == actor.tenant)
            .returning(*SUMMARY)
        ).first()
        if job is None:
            raise NotFound("job")
        audit.record(connection, actor, "job.delete", job_id)
    store.erase(own_upload(job), job.output_file)
    if scrub:
        store.db.scrub()
