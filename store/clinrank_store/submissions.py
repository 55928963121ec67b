"""Accepting a job: its tables, its idempotency key and its place in the queue."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import BinaryIO
from uuid import uuid4

from sqlalchemy import Connection, bindparam, distinct, func, insert, null, select, update

from clinrank_store import audit, datasets
from clinrank_store.audit import Actor
from clinrank_store.database import Row
from clinrank_store.errors import KeyReused, NotFound, QueueFull
from clinrank_store.jobs import SMALL_RESULT, SUMMARY, searchable
from clinrank_store.keys import digest
from clinrank_store.store import Store
from clinrank_store.strays import stored
from clinrank_store.tables import NOW, Status, job_datasets, job_labels, jobs

_QUEUED = jobs.c.status == Status.QUEUED
_BACKLOG = select(
    func.count(distinct(func.coalesce(jobs.c.parent_id, jobs.c.id))).label("waiting"),
    func.max(jobs.c.turn).label("last_turn"),
    select(func.min(jobs.c.turn)).where(_QUEUED).correlate(None).scalar_subquery().label("turn"),
).where(_QUEUED, jobs.c.tenant == bindparam("tenant"))
_INSERT = insert(jobs).returning(*SUMMARY, null().label("small_result"))


@dataclass(frozen=True)
class Submission:
    """A job to accept. It has either an upload or a dataset."""

    kind: str
    spec: str
    upload: BinaryIO | None = None
    file_name: str | None = None
    dataset_id: str | None = None
    further_dataset_ids: Sequence[str] = ()
    source_job_id: str | None = None
    target: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    writes_table: bool = False
    idempotency_key: str | None = None
    # Rewrites a stored spec as `spec` is written, since an upgrade can add fields with defaults.
    normalise_spec: Callable[[str], str] = str


def require_room(store: Store, tenant: str) -> None:
    """Raise `QueueFull` if the tenant may queue no more jobs."""
    _require_room(store, store.db.read(_BACKLOG, tenant=tenant)[0])


def submit(store: Store, actor: Actor, submission: Submission) -> Row:
    """Return the new job, or the one that its idempotency key already stands for."""
    job_id, upload, key = str(uuid4()), submission.upload, submission.idempotency_key
    file = f"upload-{job_id}"
    sha256 = datasets.sha256(upload) if upload and key else None
    values = {
        "id": job_id,
        "tenant": actor.tenant,
        "kind": submission.kind,
        "spec": submission.spec,
        "target": searchable(submission.target),
        "input_file": file,
        "file_name": submission.file_name,
        "dataset_id": submission.dataset_id,
        "source_job_id": submission.source_job_id,
    }
    with (
        stored(store, file, upload) if upload else nullcontext(),
        store.db.transaction(lock=f"tenant {actor.tenant}") as connection,
    ):
        if submission.dataset_id:
            dataset = _use_dataset(connection, actor, submission.dataset_id)
            values |= {"input_file": dataset.file, "file_name": dataset.name}
            sha256 = dataset.sha256
        for dataset_id in submission.further_dataset_ids:
            _use_dataset(connection, actor, dataset_id)
        job = None
        if key:
            fingerprint = _fingerprint(submission, submission.spec, sha256)
            values |= {"idempotency_key": digest(key), "fingerprint": fingerprint}
            job = _earlier_job(connection, actor, digest(key), submission, sha256)
        if job is None:
            job = _insert(store, connection, values, submission)
        audit.record(connection, actor, "job.submit" if job.id == job_id else "job.repeat", job.id)
    if upload and job.id != job_id:
        store.erase(file)
    return job


def next_turn(connection: Connection, tenant: str) -> int:
    """Return the round of the queue in which the tenant's next job or part runs."""
    return _next_turn(connection.execute(_BACKLOG, {"tenant": tenant}).one())


def _insert(store: Store, connection: Connection, values: dict, submission: Submission) -> Row:
    backlog = connection.execute(_BACKLOG, {"tenant": values["tenant"]}).one()
    _require_room(store, backlog)
    job = connection.execute(_INSERT, {**values, "turn": _next_turn(backlog)}).one()
    if labels := [{"name": name, "value": value} for name, value in submission.labels.items()]:
        connection.execute(insert(job_labels).values(job_id=job.id), labels)
    if used := [{"dataset_id": dataset_id} for dataset_id in submission.further_dataset_ids]:
        connection.execute(insert(job_datasets).values(job_id=job.id), used)
    return job


def _use_dataset(connection: Connection, actor: Actor, dataset_id: str) -> Row:
    dataset = connection.execute(datasets.owned(actor.tenant, dataset_id)).first()
    if dataset is None:
        raise NotFound("dataset")
    audit.record(connection, actor, "dataset.use", dataset_id)
    return dataset


def _fingerprint(submission: Submission, spec: str, sha256: str | None) -> str:
    return digest(repr((submission.kind, spec, submission.source_job_id, sha256)))


def _earlier_job(
    connection: Connection,
    actor: Actor,
    hashed_key: str,
    submission: Submission,
    sha256: str | None,
) -> Row | None:
    """Return the job that the key stands for. One with nothing to give yields the key instead."""
    same_key = jobs.c.tenant == actor.tenant, jobs.c.idempotency_key == hashed_key
    has_output = (jobs.c.output_expires_at > NOW).label("has_output")
    job = connection.execute(select(*SUMMARY, SMALL_RESULT, has_output).where(*same_key)).first()
    if job is None:
        return None
    same_data = job.fingerprint == _fingerprint(submission, job.spec, sha256)
    if not same_data or submission.normalise_spec(job.spec) != submission.spec:
        raise KeyReused
    expired = job.status == Status.SUCCEEDED and submission.writes_table and not job.has_output
    if expired or job.status in (Status.FAILED, Status.CANCELLED):
        connection.execute(update(jobs).where(*same_key).values(idempotency_key=None))
        return None
    return job


def _require_room(store: Store, backlog: Row) -> None:
    if backlog.waiting >= store.settings.max_queued_jobs:
        raise QueueFull(store.settings.max_queued_jobs)


def _next_turn(backlog: Row) -> int:
    """Tenants take turns: a job follows its tenant's last one, or else joins the present round."""
    return backlog.last_turn + 1 if backlog.waiting else backlog.turn or 0
