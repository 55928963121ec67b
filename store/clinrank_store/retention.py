"""Erases what has outlived its retention period."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import Column, delete, select, update

from clinrank_store import datasets, jobs, tables
from clinrank_store.audit import Actor
from clinrank_store.database import Row
from clinrank_store.errors import Conflict, NotFound
from clinrank_store.store import Store
from clinrank_store.tables import NOW

DAY = 86_400
BATCH = 200  # in one pass, so that the reaper soon gets back to the leases


def enforce(store: Store) -> None:
    _expire_outputs(store)
    _expire_renderings(store)
    settings = store.settings
    old_jobs = _older(store, tables.jobs.c.finished_at, settings.job_retention_days)
    for job in old_jobs:
        with suppress(NotFound):  # another worker was first
            jobs.erase(store, Actor(job.tenant, "retention"), job.id, scrub=False)
    if old_jobs:
        store.db.scrub()
    for dataset in (
        *_older(store, tables.datasets.c.expires_at, 0),
        *_older(store, tables.datasets.c.created_at, settings.dataset_retention_days),
    ):
        with suppress(NotFound, Conflict):  # one in use goes when its jobs have ended
            datasets.erase(store, Actor(dataset.tenant, "retention"), dataset.id)
    if old := _older(store, tables.audit.c.at, settings.audit_retention_days):
        store.db.write(delete(tables.audit).where(tables.audit.c.id.in_([row.id for row in old])))
    if store.db.read(select(tables.sessions).where(ended := tables.sessions.c.expires_at < NOW)):
        store.db.write(delete(tables.sessions).where(ended))


def _older(store: Store, time: Column, days: float | None) -> Sequence[Row]:
    if days is None:
        return []
    query = select(time.table.c.id, time.table.c.tenant).where(time < NOW - days * DAY)
    return store.db.read(query.limit(BATCH))


def _expire_outputs(store: Store) -> None:
    column = tables.jobs.c
    query = select(column.id, column.output_file).where(column.output_expires_at < NOW)
    for job in store.db.read(query.limit(BATCH)):
        store.db.write(
            update(tables.jobs)
            .where(column.id == job.id)
            .values(output_file=None, output_expires_at=None)
        )
        store.erase(job.output_file)


def _expire_renderings(store: Store) -> None:
    column = tables.renderings.c
    query = select(column.file).where(column.created_at < NOW - DAY)
    if files := [file for (file,) in store.db.read(query.limit(BATCH))]:
        store.db.write(delete(tables.renderings).where(column.file.in_(files)))
        store.erase(*files)
