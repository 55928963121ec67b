"""Runs statements on SQLite or PostgreSQL.

A lone statement commits by itself, so a paused worker holds no lock; several go in `transaction`.
"""

import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

import sqlalchemy as sa

from clinrank_store.errors import Conflict, StorageFull, StoreError, Unavailable

Row = sa.Row[*tuple[Any, ...]]

TIMEOUT_SECONDS = 15
_POOL = {"isolation_level": "AUTOCOMMIT", "hide_parameters": True, "pool_size": 16}
_SERIALIZATION_FAILURE, _DISK_FULL = "40001", "53100"
_SCRUB_AGAIN_SECONDS = 1


class Database:
    def __init__(self, url: str, timeout: float = TIMEOUT_SECONDS) -> None:
        parsed = sa.make_url(url)
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        self._timeout = timeout
        self._closed = False
        self._retry: threading.Timer | None = None
        self._writer: AbstractContextManager[Any] = nullcontext()
        if self.is_sqlite:
            self.engine = _sqlite_engine(parsed, timeout)
            # SQLite's writers wait by sleeping and trying again; a lock wakes them at once.
            self._writer = threading.RLock()
        else:
            from clinrank_store import postgresql

            self.engine = postgresql.create_engine(parsed, timeout, **_POOL)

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
        """Drop the copies of deleted rows that SQLite's write-ahead log still holds.

        A long read, such as a backup, prevents that. It is then tried again until it works.
        """
        if not self.is_sqlite or self._closed:
            return
        with self._writer:
            if self._retry:
                self._retry.cancel()
            with suppress(StoreError):
                if self._checkpoint():
                    return
            self._retry = threading.Timer(_SCRUB_AGAIN_SECONDS, self.scrub)
            self._retry.daemon = True
            self._retry.start()

    def close(self) -> None:
        self._closed = True
        self.engine.dispose()

    def _checkpoint(self) -> bool:
        with self._connect() as connection:
            # No one can write while a checkpoint waits for readers, so it must hardly wait.
            connection.exec_driver_sql("PRAGMA busy_timeout = 50")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {self._timeout * 1000:.0f}")

    def _begin(self, lock: str | None) -> str:
        if self.is_sqlite:
            return "BEGIN IMMEDIATE"
        # At a stricter level, the transaction would not see what the lock's last holder wrote.
        begin = (
            "BEGIN ISOLATION LEVEL READ COMMITTED;"
            f" SET LOCAL idle_in_transaction_session_timeout = '{self._timeout:.0f}s'"
        )
        if lock is None:
            return begin
        return f"{begin}; SELECT pg_advisory_xact_lock({zlib.crc32(lock.encode())})"

    def _execute(self, statement: sa.Executable, values: dict[str, Any]) -> Sequence[Row]:
        deadline = time.monotonic() + self._timeout
        with self._connect() as connection:
            while True:
                try:
                    result = connection.execute(statement, values)
                except sa.exc.OperationalError as error:
                    # Where the server's default is `repeatable read`, a statement that loses a
                    # race fails without effect, and is meant to be sent again.
                    if _sqlstate(error) != _SERIALIZATION_FAILURE or time.monotonic() > deadline:
                        raise
                else:
                    return result.all() if result.returns_rows else []

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.IntegrityError:
            raise
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            sqlite_code = getattr(getattr(error, "orig", None), "sqlite_errorcode", None)
            if sqlite_code == sqlite3.SQLITE_FULL or _sqlstate(error) == _DISK_FULL:
                raise StorageFull from error
            raise Unavailable("database") from error


def _sqlite_engine(url: sa.URL, timeout: float) -> sa.Engine:
    if sqlite3.sqlite_version_info < (3, 35):  # the first with RETURNING
        detail = (
            f"This Python has SQLite {sqlite3.sqlite_version}, and clinrank needs 3.35 or later."
            " Set CLINRANK_DATABASE_URL to a PostgreSQL database, or use a Python that brings its"
            " own SQLite, such as uv's or conda's."
        )
        raise Conflict("old_sqlite", detail)
    engine = sa.create_engine(url, connect_args={"timeout": timeout}, **_POOL)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _sqlstate(error: sa.exc.SQLAlchemyError) -> str | None:
    return getattr(getattr(error, "orig", None), "sqlstate", None)
