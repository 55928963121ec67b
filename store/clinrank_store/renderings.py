"""Files made from results, such as reports. They are a cache: each can be made again."""

from collections.abc import Sequence
from typing import BinaryIO
from uuid import uuid4

from sqlalchemy import bindparam, func, insert, select

from clinrank_store.errors import NotFound
from clinrank_store.store import Store
from clinrank_store.strays import stored
from clinrank_store.tables import jobs, renderings

_FIND = (
    select(renderings.c.file)
    .where(renderings.c.key == bindparam("key"))
    .order_by(renderings.c.created_at.desc())
    .limit(1)
)


def find(store: Store, key: str) -> str | None:
    """Return the name of the file that was last saved under this key."""
    rows = store.db.read(_FIND, key=key)
    return rows[0].file if rows else None


def save(store: Store, tenant: str, key: str, job_ids: Sequence[str], content: BinaryIO) -> str:
    """Store a file made from one or two jobs, and return its name. It goes with either job."""
    file = f"rendering-{uuid4()}"
    sources = dict(zip(("job_id", "other_job_id"), job_ids, strict=False))
    # Deleting a job takes the same lock, so no file outlives its job.
    with stored(store, file, content), store.db.transaction(f"tenant {tenant}") as connection:
        left = connection.scalar(select(func.count()).where(jobs.c.id.in_(job_ids)))
        if left != len(set(job_ids)):
            raise NotFound("job")
        connection.execute(insert(renderings).values(file=file, key=key, **sources))
    return file
