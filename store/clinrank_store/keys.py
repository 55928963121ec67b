"""API keys. Only their hashes are stored; a key is random, so a fast hash is enough."""

import hashlib
import hmac
import re
import secrets
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import Connection, bindparam, insert, or_, select, true, update

from clinrank_store import audit
from clinrank_store.audit import Actor
from clinrank_store.database import Row
from clinrank_store.errors import Conflict, NotFound, StoreError
from clinrank_store.store import Store
from clinrank_store.tables import NOW, Role, api_keys

DEFAULT_TENANT = "default"
FIRST_KEY = "first-start"

_LIVE = or_(api_keys.c.ends_at.is_(None), api_keys.c.ends_at > NOW)
_FIND = select(api_keys.c.tenant, api_keys.c.name, api_keys.c.id, api_keys.c.role).where(
    api_keys.c.hash == bindparam("hash"), _LIVE
)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def identify(store: Store, key: str, request_id: str | None = None) -> Actor | None:
    """Return who holds the key, or None if it is wrong or revoked."""
    return identify_hash(store, digest(key), request_id)


def identify_hash(store: Store, hashed: str, request_id: str | None) -> Actor | None:
    configured = store.settings.api_key
    if configured and hmac.compare_digest(hashed, digest(configured.get_secret_value())):
        return Actor(DEFAULT_TENANT, "CLINRANK_API_KEY", "environment", request_id)
    for key in store.db.read(_FIND, hash=hashed):
        return Actor(key.tenant, key.name, key.id, request_id, Role(key.role))
    return None


def create(store: Store, name: str, tenant: str = DEFAULT_TENANT, role: Role = Role.FULL) -> str:
    for text in (name, tenant):
        if not re.fullmatch(r"\w[\w .@-]{0,63}", text):
            raise StoreError("invalid_name", "A name is 1 to 64 letters, digits, spaces or . @ _ -")
    with store.db.transaction(lock="keys") as connection:
        if connection.scalar(select(api_keys.c.id).where(*_named(name, tenant), _LIVE)):
            raise Conflict("key_exists", f"Tenant {tenant} already has a key named {name}.")
        return _add(connection, name, tenant, role)


def rotate(store: Store, name_or_id: str, tenant: str | None, grace_seconds: float) -> str:
    """Return a new key of the same name and role. The old one works for the grace period."""
    with store.db.transaction(lock="keys") as connection:
        old = _end(connection, name_or_id, tenant, grace_seconds)
        return _add(connection, old.name, old.tenant, old.role)


def revoke(store: Store, name_or_id: str, tenant: str | None = None) -> None:
    with store.db.transaction(lock="keys") as connection:
        _end(connection, name_or_id, tenant, 0)


def listed(store: Store) -> Sequence[Row]:
    columns = api_keys.c["id", "tenant", "name", "role", "created_at", "ends_at"]
    return store.db.read(select(*columns, _LIVE.label("live")).order_by(api_keys.c.created_at))


def create_first(store: Store, path: Path) -> None:
    """Make a key and save it there, once in a database's life: a revoked one stays revoked."""
    with store.db.transaction(lock="keys") as connection:
        if not connection.scalar(select(api_keys.c.id).where(*_named(FIRST_KEY, DEFAULT_TENANT))):
            path.unlink(missing_ok=True)
            path.touch(mode=0o600)
            path.write_text(_add(connection, FIRST_KEY, DEFAULT_TENANT, Role.FULL) + "\n")


def _named(name: str, tenant: str) -> tuple:
    return api_keys.c.name == name, api_keys.c.tenant == tenant


def _add(connection: Connection, name: str, tenant: str, role: Role) -> str:
    key, key_id = f"clinrank_{secrets.token_urlsafe(32)}", secrets.token_hex(6)
    connection.execute(
        insert(api_keys).values(id=key_id, tenant=tenant, name=name, role=role, hash=digest(key))
    )
    audit.record(connection, Actor(tenant, "operator"), "key.create", key_id)
    return key


def _end(connection: Connection, name_or_id: str, tenant: str | None, seconds: float) -> Row:
    key, end = api_keys.c, NOW + seconds
    ended = connection.execute(
        update(api_keys)
        .where(or_(key.name == name_or_id, key.id == name_or_id))
        .where(key.tenant == tenant if tenant else true())
        .where(or_(key.ends_at.is_(None), key.ends_at > end))
        .values(ends_at=end)
        .returning(key.id, key.name, key.tenant, key.role, key.created_at)
    ).all()
    if not ended:
        raise NotFound("key")
    if len({row.tenant for row in ended}) > 1:
        raise Conflict("ambiguous_key", "Several tenants have a key of that name; give --tenant.")
    for row in ended:
        audit.record(connection, Actor(row.tenant, "operator"), "key.revoke", row.id)
    return max(ended, key=lambda row: row.created_at)
