"""What a tenant does with jobs: read, list, cancel and erase them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    case,
    delete,
    or_,
    select,
    union_all,
    update,
)

from clinrank_store import audit, totals
from clinrank_store.audit import Actor
from clinrank_store.database import Row
from clinrank_store.errors import Conflict, NotFound
from clinrank_store.paging import Page, newest_first
from clinrank_store.settings import MIB
from clinrank_store.store import Store
from clinrank_store.tables import (
    ACTIVE,
    NOT_A_PART,
    NOW,
    Status,
    job_datasets,
    job_labels,
    jobs,
    renderings,
)

# The fitted selection is never read for a tenant.
SUMMARY = [column for column in jobs.c if column.name not in ("result", "selection")]
# A larger result is read only by `result`, so that polling never holds much memory.
SMALL_RESULT = case((jobs.c.result_size <= MIB, jobs.c.result)).label("small_result")

_OWNED = jobs.c.id == bindparam("job_id"), jobs.c.tenant == bindparam("owner"), NOT_A_PART
_GET = select(*SUMMARY, SMALL_RESULT).where(*_OWNED)


@dataclass(frozen=True)
class Filter:
    """Conditions that a listed job must all meet. Times are seconds since 1970."""

    status: str | None = None
    kind: str | None = None
    target: str | None = None
    dataset_id: str | None = None
    labels: Sequence[tuple[str, str]] = ()
    created_after: float | None = None
    created_before: float | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        equal = {"status": self.status, "kind": self.kind, "target": searchable(self.target)}
        found = [jobs.c[name] == value for name, value in equal.items() if value is not None]
        if self.dataset_id is not None:
            found.append(uses_dataset(self.dataset_id))
        for name, value in self.labels:
            labelled = job_labels.c.name == name, job_labels.c.value == value
            found.append(jobs.c.id.in_(select(job_labels.c.job_id).where(*labelled)))
        if self.created_after is not None:
            found.append(jobs.c.created_at >= self.created_after)
        if self.created_before is not None:
            found.append(jobs.c.created_at < self.created_before)
        return found


def searchable(target: str | None) -> str | None:
    """Return an outcome's name as the `target` column holds it. PostgreSQL's text has no NUL."""
    return target and target.replace("\0", "")[:500]


def uses_dataset(dataset_id: str) -> ColumnElement[bool]:
    """Return the condition that a job reads this dataset, as its own table or as a further one."""
    others = jobs.alias()
    as_own = select(others.c.id).where(others.c.dataset_id == dataset_id)
    as_further = select(job_datasets.c.job_id).where(job_datasets.c.dataset_id == dataset_id)
    return jobs.c.id.in_(union_all(as_own, as_further))


def own_upload(job: Row) -> str | None:
    """Return the file of a table that was sent with the job, and is erased when it ends."""
    return None if job.dataset_id else job.input_file


def get(store: Store, tenant: str, job_id: str) -> Row:
    rows = store.db.read(_GET, job_id=job_id, owner=tenant)
    if not rows:
        raise NotFound("job")
    return rows[0]


def get_succeeded(store: Store, tenant: str, job_id: str) -> Row:
    job = get(store, tenant, job_id)
    if job.status != Status.SUCCEEDED:
        raise Conflict("no_result", f"Job {job_id} has no result: its status is {job.status}.")
    return job


def result(store: Store, job_id: str) -> str:
    """Return a succeeded job's result as JSON, whatever its size."""
    rows = store.db.read(select(jobs.c.result).where(jobs.c.id == job_id))
    if not rows:
        raise NotFound("job")
    return rows[0].result


def page(
    store: Store,
    tenant: str,
    cursor: str | None = None,
    limit: int = 50,
    where: Filter | None = None,
) -> Page:
    conditions = where.conditions() if where else []
    query = select(*SUMMARY).where(jobs.c.tenant == tenant, NOT_A_PART, *conditions)
    return newest_first(store.db, jobs, query, cursor, limit)


def still_active(store: Store, job_ids: Collection[str]) -> set[str]:
    query = select(jobs.c.id).where(jobs.c.id.in_(job_ids), jobs.c.status.in_(ACTIVE))
    return {job_id for (job_id,) in store.db.read(query)}


def cancel(store: Store, actor: Actor, job_id: str) -> Row:
    """Stop a job and return it. A job that has already ended stays as it is."""
    with store.db.transaction() as connection:
        job = connection.execute(
            update(jobs)
            .where(*_OWNED, jobs.c.status.in_(ACTIVE))
            .values(status=Status.CANCELLED, stage=Status.CANCELLED, finished_at=NOW)
            .returning(*SUMMARY),
            {"job_id": job_id, "owner": actor.tenant},
        ).first()
        if job:
            files = delete_parts(connection, job_id)
            audit.record(connection, actor, "job.cancel", job_id)
    if job:
        store.erase(own_upload(job), *files)
        totals.count(store, [job])
    return get(store, actor.tenant, job_id)


def erase(store: Store, actor: Actor, job_id: str, *, scrub: bool = True) -> None:
    """Delete a job with every row and file that belongs to it."""
    with store.db.transaction(lock=f"tenant {actor.tenant}") as connection:
        job = connection.execute(
            delete(jobs).where(*_OWNED).returning(*SUMMARY),
            {"job_id": job_id, "owner": actor.tenant},
        ).first()
        if job is None:
            raise NotFound("job")
        files = delete_parts(connection, job_id)
        shown = or_(renderings.c.job_id == job_id, renderings.c.other_job_id == job_id)
        files.update(
            connection.scalars(delete(renderings).where(shown).returning(renderings.c.file))
        )
        for table in (job_labels, job_datasets):
            connection.execute(delete(table).where(table.c.job_id == job_id))
        audit.record(connection, actor, "job.delete", job_id)
    store.erase(own_upload(job), job.output_file, *files)
    if scrub:
        store.db.scrub()


def delete_parts(connection: Connection, job_id: str) -> set[str | None]:
    """Delete the parts of a split job, and return their files for erasing after the commit."""
    parts = delete(jobs).where(jobs.c.parent_id == job_id)
    deleted = connection.execute(parts.returning(jobs.c.input_file, jobs.c.output_file))
    return {file for part in deleted for file in part}
