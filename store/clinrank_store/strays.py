"""Keeps files and rows in step. A file is written before its row and erased after it, so a
crash can leave a stray file but never a row without its file."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from sqlalchemy import select, union_all

from clinrank_store.errors import StoreError
from clinrank_store.store import Store
from clinrank_store.tables import ACTIVE, datasets, jobs, renderings

_NEEDED = union_all(
    select(datasets.c.file),
    select(jobs.c.input_file).where(jobs.c.status.in_(ACTIVE)),
    select(jobs.c.output_file).where(jobs.c.output_expires_at > 0),
    select(jobs.c.output_file).where(jobs.c.parent_id.is_not(None)),
    select(renderings.c.file),
).subquery()


@contextmanager
def stored(store: Store, name: str, content: BinaryIO) -> Iterator[None]:
    """Store a file for the row that the block commits."""
    store.files.put(name, content)
    try:
        yield
    except Exception:
        erase_if_stray(store, name)
        raise


def erase_if_stray(store: Store, name: str) -> None:
    """Erase a file unless a row needs it: a commit whose answer was lost may have happened."""
    with suppress(StoreError):
        if not store.db.read(select(_NEEDED).where(_NEEDED.c.file == name)):
            store.erase(name)


def sweep(store: Store, last_strays: dict[str, int]) -> dict[str, int]:
    """Erase the last sweep's strays that no row needs yet and that have not grown.

    Return this sweep's strays. One sighting is not enough, as a row may be about to be committed.
    """
    sizes = store.files.sizes()
    needed = {name for (name,) in store.db.read(select(_NEEDED))}
    strays = {name: size for name, size in sizes.items() if name not in needed}
    store.erase(*(name for name, size in strays.items() if last_strays.get(name) == size))
    return strays
