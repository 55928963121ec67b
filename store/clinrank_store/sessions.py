"""A browser's sessions. The cookie holds a random token, which stands for a key while it lasts."""

import secrets

from sqlalchemy import delete, insert, select

from clinrank_store import audit, keys
from clinrank_store.audit import Actor
from clinrank_store.store import Store
from clinrank_store.tables import NOW, sessions


def begin(store: Store, key: str, seconds: float, request_id: str | None = None) -> str | None:
    """Return the token of a new session, or None if the key is not valid."""
    actor = keys.identify(store, key, request_id)
    if actor is None:
        return None
    token = secrets.token_urlsafe(32)
    hashes = {"hash": keys.digest(token), "key_hash": keys.digest(key)}
    with store.db.transaction() as connection:
        connection.execute(insert(sessions).values(expires_at=NOW + seconds, **hashes))
        audit.record(connection, actor, "key.sign_in", str(actor.key_id))
    return token


def identify(store: Store, token: str, request_id: str | None = None) -> Actor | None:
    """Return who holds the token, or None once the session or its key has ended."""
    live = sessions.c.hash == keys.digest(token), sessions.c.expires_at > NOW
    rows = store.db.read(select(sessions.c.key_hash).where(*live))
    return keys.identify_hash(store, rows[0].key_hash, request_id) if rows else None


def end(store: Store, token: str) -> None:
    store.db.write(delete(sessions).where(sessions.c.hash == keys.digest(token)))
