"""Connections to SQLite or PostgreSQL.

A lone statement commits by itself, so a paused worker holds no lock; several go in `transaction`.
"""

import socket
import sqlite3
import ssl
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine import ExceptionContext

from clinrank_store.errors import StorageFull, Unavailable

Row = sa.Row[*tuple[Any, ...]]

TIMEOUT_SECONDS = 15
_POOL = {"isolation_level": "AUTOCOMMIT", "hide_parameters": True, "pool_size": 16}
_SOCKET_ERRORS = (ConnectionError, TimeoutError, ssl.SSLError)  # pg8000 lets some through


class Database:
    def __init__(self, url: str, timeout: float = TIMEOUT_SECONDS) -> None:
        parsed = sa.make_url(url)
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        self.engine = (_sqlite if self.is_sqlite else _postgresql)(parsed, timeout)
        # SQLite's writers wait by sleeping and trying again; a lock wakes them at once.
        self._writer: AbstractContextManager[Any] = (
            threading.RLock() if self.is_sqlite else nullcontext()
        )

    def read(self, query: sa.Executable, **values: Any) -> Sequence[Row]:
        try:
            return self._execute(query, values)
        except Unavailable as error:
            if not getattr(error.__cause__, "connection_invalidated", False):
                raise
        # The server restarted. The pool has dropped its stale connections by now.
        return self._execute(query, values)

    def write(self, statement: sa.Executable, **values: Any) -> Sequence[Row]:
        with self._writer:
            return self._execute(statement, values)

    @contextmanager
    def transaction(self, lock: str | None = None) -> Iterator[sa.Connection]:
        """Transactions that name the same lock run one after another, on all machines."""
        with self._writer, self._connect() as connection:
            connection.exec_driver_sql(self._begin(lock))
            yield connection  # after an error, returning to the pool rolls back
            connection.exec_driver_sql("COMMIT")

    def scrub(self) -> None:
        """Drop the copies of deleted rows that SQLite's write-ahead log still holds."""
        if self.is_sqlite:
            self.write(sa.text("PRAGMA wal_checkpoint(TRUNCATE)"))

    def close(self) -> None:
        self.engine.dispose()

    def _begin(self, lock: str | None) -> str:
        if self.is_sqlite:
            return "BEGIN IMMEDIATE"
        if lock is None:
            return "BEGIN"
        return f"BEGIN; SELECT pg_advisory_xact_lock({zlib.crc32(lock.encode())})"

    def _execute(self, statement: sa.Executable, values: dict[str, Any]) -> Sequence[Row]:
        with self._connect() as connection:
            result = connection.execute(statement, values)
            return result.all() if result.returns_rows else []

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.IntegrityError:
            raise
        except (sa.exc.DBAPIError, sa.exc.TimeoutError, *_SOCKET_ERRORS) as error:
            if _is_disk_full(getattr(error, "orig", error)):
                raise StorageFull from error
            raise Unavailable("database") from error


def _sqlite(url: sa.URL, timeout: float) -> sa.Engine:
    engine = sa.create_engine(url, connect_args={"timeout": timeout}, **_POOL)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql(url: sa.URL, timeout: float) -> sa.Engine:
    arguments = {
        "timeout": timeout,
        "ssl_context": _tls(url),
        "application_name": "clinrank",
        "startup_params": {"idle_in_transaction_session_timeout": f"{timeout:.0f}s"},
    }
    url = url.set(drivername="postgresql+pg8000").difference_update_query(
        ["sslmode", "sslrootcert"]
    )
    engine = sa.create_engine(url, connect_args=arguments, pool_timeout=timeout, **_POOL)

    @sa.event.listens_for(engine, "connect")
    def send_at_once(connection: Any, _: object) -> None:
        # Else a statement of over 8 KiB, such as a result, waits 40 ms for an acknowledgement.
        # pg8000 has no option for this.
        if connection._usock.family != socket.AF_UNIX:
            connection._usock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    @sa.event.listens_for(engine, "handle_error")
    def notice_disconnect(context: ExceptionContext) -> None:
        # The dialect misses pg8000's bare socket errors and the server's own goodbye.
        error = context.original_exception
        if isinstance(error, OSError) or _sqlstate(error).startswith(("57P", "25P03")):
            context.is_disconnect = True

    return engine


def _tls(url: sa.URL) -> ssl.SSLContext | bool | None:
    """libpq's `sslmode` and `sslrootcert`, in pg8000's terms."""
    mode = str(url.query.get("sslmode", "prefer"))
    unverified = {"disable": False, "prefer": None, "require": True}
    if mode in unverified:
        return unverified[mode]
    authority = url.query.get("sslrootcert")
    context = ssl.create_default_context(cafile=str(authority) if authority else None)
    context.check_hostname = mode != "verify-ca"
    return context


def _sqlstate(error: BaseException) -> str:
    fields = error.args[0] if error.args else None
    return fields.get("C", "") if isinstance(fields, dict) else ""


def _is_disk_full(error: BaseException) -> bool:
    sqlite_code = getattr(error, "sqlite_errorcode", None)
    return sqlite_code == sqlite3.SQLITE_FULL or _sqlstate(error) == "53100"
