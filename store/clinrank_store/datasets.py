"""Tables that are uploaded once and used by many jobs."""

import hashlib
from typing import BinaryIO
from uuid import uuid4

from sqlalchemy import Select, delete, insert, or_, select, update

from clinrank_store import audit
from clinrank_store.audit import Actor
from clinrank_store.database import Row
from clinrank_store.errors import Conflict, NotFound
from clinrank_store.files import dataset_file
from clinrank_store.jobs import uses_dataset
from clinrank_store.paging import Page, newest_first
from clinrank_store.store import Store
from clinrank_store.strays import stored
from clinrank_store.tables import ACTIVE, NOW, datasets, jobs


def sha256(content: BinaryIO) -> str:
    digest = hashlib.file_digest(content, "sha256").hexdigest()  # type: ignore[call-overload]
    content.seek(0)
    return digest


def create(
    store: Store,
    actor: Actor,
    name: str,
    content: BinaryIO,
    size: int,
    seconds: float | None = None,
) -> Row:
    """Store a table. Given `seconds`, it is temporary: not listed, and erased after them."""
    dataset_id = str(uuid4())
    file = dataset_file(dataset_id)
    values = {"name": name, "size": size, "sha256": sha256(content), "file": file}
    if seconds is not None:
        values["expires_at"] = NOW + seconds
    with stored(store, file, content), store.db.transaction() as connection:
        audit.record(connection, actor, "dataset.create", dataset_id)
        return connection.execute(
            insert(datasets)
            .values(id=dataset_id, tenant=actor.tenant, **values)
            .returning(datasets)
        ).one()


def expire(store: Store, tenant: str, dataset_id: str, seconds: float = 0) -> None:
    """Have a temporary dataset erased after this many seconds, or once its jobs have ended."""
    temporary = datasets.c.tenant == tenant, datasets.c.expires_at.is_not(None)
    chosen = update(datasets).where(datasets.c.id == dataset_id, *temporary)
    store.db.write(chosen.values(expires_at=NOW + seconds))


def owned(tenant: str, dataset_id: str) -> Select:
    """Return the query for a dataset, if it is the tenant's and has not expired."""
    live = or_(datasets.c.expires_at.is_(None), datasets.c.expires_at > NOW)
    return select(datasets).where(datasets.c.id == dataset_id, datasets.c.tenant == tenant, live)


def get(store: Store, tenant: str, dataset_id: str) -> Row:
    rows = store.db.read(owned(tenant, dataset_id))
    if not rows:
        raise NotFound("dataset")
    return rows[0]


def page(store: Store, tenant: str, cursor: str | None, limit: int) -> Page:
    query = select(datasets).where(datasets.c.tenant == tenant, datasets.c.expires_at.is_(None))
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
            select(jobs.c.id).where(jobs.c.status.in_(ACTIVE), uses_dataset(dataset_id))
        )
        if user:
            raise Conflict("dataset_in_use", f"Job {user} is using this dataset.")
        audit.record(connection, actor, "dataset.delete", dataset_id)
    store.erase(file)
    store.db.scrub()
