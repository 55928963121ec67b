"""Accepting a job: its table, its idempotency key and its place in the queue."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import BinaryIO
from uuid import uuid4

from sqlalchemy import Connection, bindparam, func, insert, null, select, update

from clinrank_store import audit, datasets
from clinrank_store.audit import Actor
from clinrank_store.database import Row
from clinrank_store.errors import KeyReused, NotFound, QueueFull
from clinrank_store.jobs import SUMMARY
from clinrank_store.keys import digest
from clinrank_store.store import Store
from clinrank_store.strays import stored
from clinrank_store.tables import Status, jobs

_QUEUED = jobs.c.status == Status.QUEUED
_BACKLOG = select(
    func.count().label("waiting"),
    func.max(jobs.c.turn).label("last_turn"),
    select(func.min(jobs.c.turn)).where(_QUEUED).correlate(None).scalar_subquery().label("turn"),
).where(_QUEUED, jobs.c.tenant == bindparam("tenant"))
_INSERT = insert(jobs).returning(*SUMMARY, null().label("result"))


@dataclass(frozen=True)
class Submission:
    """Has either an upload or a dataset."""

    kind: str
    spec: str
    upload: BinaryIO | None = None
    dataset_id: str | None = None
    source_job_id: str | None = None
    idempotency_key: str | None = None


def require_room(store: Store, tenant: str) -> None:
    _next_turn(store, store.db.read(_BACKLOG, tenant=tenant)[0])


def submit(store: Store, actor: Actor, submission: Submission) -> Row:
    """The new job, or the one that its idempotency key already stands for."""
    job_id, upload, key = str(uuid4()), submission.upload, submission.idempotency_key
    file = f"upload-{job_id}"
    sha256 = datasets.sha256(upload) if upload and key else None
    values = {
        "id": job_id,
        "tenant": actor.tenant,
        "kind": submission.kind,
        "spec": submission.spec,
        "input_file": file,
        "dataset_id": submission.dataset_id,
        "source_job_id": submission.source_job_id,
    }
    with (
        stored(store, file, upload) if upload else nullcontext(),
        store.db.transaction(lock=f"tenant {actor.tenant}") as connection,
    ):
        if submission.dataset_id:
            dataset = _dataset(connection, actor, submission.dataset_id)
            values["input_file"], sha256 = dataset.file, dataset.sha256
        job = None
        if key:
            asked = (submission.kind, submission.spec, submission.source_job_id, sha256)
            values |= {"idempotency_key": digest(key), "fingerprint": digest(repr(asked))}
            job = _earlier_job(connection, values)
        if job is None:
            turn = _next_turn(store, connection.execute(_BACKLOG, {"tenant": actor.tenant}).one())
            job = connection.execute(_INSERT, {**values, "turn": turn}).one()
        audit.record(connection, actor, "job.submit" if job.id == job_id else "job.repeat", job.id)
    if upload and job.id != job_id:
        store.erase(file)
    return job


def _dataset(connection: Connection, actor: Actor, dataset_id: str) -> Row:
    dataset = connection.execute(datasets.owned(actor.tenant, dataset_id)).first()
    if dataset is None:
        raise NotFound("dataset")
    audit.record(connection, actor, "dataset.use", dataset_id)
    return dataset


def _earlier_job(connection: Connection, values: dict[str, str | None]) -> Row | None:
    same_key = (
        jobs.c.tenant == values["tenant"],
        jobs.c.idempotency_key == values["idempotency_key"],
    )
    job = connection.execute(select(*SUMMARY, jobs.c.result).where(*same_key)).first()
    if job is None:
        return None
    if job.fingerprint != values["fingerprint"]:
        raise KeyReused
    if job.status in (Status.FAILED, Status.CANCELLED):
        connection.execute(update(jobs).where(*same_key).values(idempotency_key=None))
        return None
    return job


def _next_turn(store: Store, backlog: Row) -> int:
    """Tenants take turns: a job follows its tenant's last one, or else joins the present round."""
    if backlog.waiting >= store.settings.max_queued_jobs:
        raise QueueFull(store.settings.max_queued_jobs)
    return backlog.last_turn + 1 if backlog.waiting else backlog.turn or 0
