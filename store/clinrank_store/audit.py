"""Who did what to which job, dataset or key, and when."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection, insert, select

from clinrank_store.database import Row
from clinrank_store.store import Store
from clinrank_store.tables import Role, audit

_RECORD = insert(audit).inline()


@dataclass(frozen=True)
class Actor:
    """A key's holder or, without a key id, the operator or the service itself."""

    tenant: str
    key_name: str
    key_id: str | None = None
    request_id: str | None = None
    role: Role = Role.FULL


def record(connection: Connection, actor: Actor, action: str, subject: str) -> None:
    """Call it in the transaction that makes the change, so that both happen or neither."""
    connection.execute(_RECORD, _entry(actor, action, subject))


def record_read(store: Store, actor: Actor, action: str, subject: str) -> None:
    store.db.write(_RECORD, **_entry(actor, action, subject))


def _entry(actor: Actor, action: str, subject: str) -> dict[str, str | None]:
    who = {"tenant": actor.tenant, "key_name": actor.key_name, "key_id": actor.key_id}
    return {**who, "request_id": actor.request_id, "action": action, "subject": subject}


def entries(
    store: Store, *, tenant: str | None = None, subject: str | None = None, since: float = 0
) -> Iterator[Row]:
    """Yield the entries that match, oldest first."""
    query = select(audit).where(audit.c.at >= since).order_by(audit.c.id).limit(1000)
    if tenant:
        query = query.where(audit.c.tenant == tenant)
    if subject:
        query = query.where(audit.c.subject == subject)
    last = 0
    while rows := store.db.read(query.where(audit.c.id > last)):
        yield from rows
        last = rows[-1].id
