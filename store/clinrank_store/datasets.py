"""Tables that are uploaded once and used by many jobs."""

import hashlib
from typing import BinaryIO
from uuid import uuid4

from sqlalchemy import Select, delete, insert, select

from clinrank_store import audit
from clinrank_store.audit import Actor
from clinrank_store.database import Row
from clinrank_store.errors import Conflict, NotFound
from clinrank_store.paging import Page, newest_first
from clinrank_store.store import Store
from clinrank_store.strays import stored
from clinrank_store.tables import ACTIVE, datasets, jobs


def sha256(content: BinaryIO) -> str:
    digest = hashlib.file_digest(content, "sha256").hexdigest()  # type: ignore[call-overload]
    content.seek(0)
    return digest


def create(store: Store, actor: Actor, name: str, content: BinaryIO, size: int) -> Row:
    dataset_id = str(uuid4())
    file = f"dataset-{dataset_id}"
    values = {"name": name, "size": size, "sha256": sha256(content), "file": file}
    with stored(store, file, content), store.db.transaction() as connection:
        audit.record(connection, actor, "dataset.create", dataset_id)
        return connection.execute(
            insert(datasets)
            .values(id=dataset_id, tenant=actor.tenant, **values)
            .returning(datasets)
        ).one()


def owned(tenant: str, dataset_id: str) -> Select:
    return select(datasets).where(datasets.c.id == dataset_id, datasets.c.tenant == tenant)


def get(store: Store, tenant: str, dataset_id: str) -> Row:
    rows = store.db.read(owned(tenant, dataset_id))
    if not rows:
        raise NotFound("dataset")
    return rows[0]


def page(store: Store, tenant: str, cursor: str | None, limit: int) -> Page:
    query = select(datasets).where(datasets.c.tenant == tenant)
    return newest_first(store.db, datasets, query, cursor, limit)


def erase(store: Store, actor: Actor, dataset_id: str) -> None:
    # A submission takes the same lock, so no job can start using it between check and commit.
    with store.db.transaction(lock=f"tenant {actor.tenant}") as connection:
        file = connection.scalar(
            delete(datasets)
            .where(datasets.c.id == dataset_id, datasets.c.tenant == actor.tenant)
            .returning(datasets.c.file)
        )
        if file is None:
            raise NotFound("dataset")
        user = connection.scalar(
            select(jobs.c.id).where(jobs.c.status.in_(ACTIVE), jobs.c.dataset_id == dataset_id)
        )
        if user:
            raise Conflict("dataset_in_use", f"Job {user} is using this dataset.")
        audit.record(connection, actor, "dataset.delete", dataset_id)
    store.erase(file)
    store.db.scrub()
