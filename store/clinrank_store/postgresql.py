"""Connections to PostgreSQL, through psycopg 3.

A connection keeps no state on the server between transactions, neither a setting nor a prepared
statement, so that a pooler such as PgBouncer can pass the server's end from client to client.
"""

import codecs
import json
import os
import ssl
from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.adapt import Dumper


def create_engine(url: sa.URL, timeout: float, **pool: Any) -> sa.Engine:
    """Return an engine that waits at most `timeout` seconds for the server."""

    class Connection(psycopg.Connection):
        def wait(self, *args: Any, **options: Any) -> Any:
            """Give up on a server that has stopped answering; libpq would wait for ever."""
            options["timeout"] = timeout
            try:
                return super().wait(*args, **options)
            except psycopg.OperationalError as error:
                if error.sqlstate is None:  # the server did not answer
                    self.close()
                raise

    url = _with_defaults(url.set(drivername="postgresql+psycopg"), timeout)
    engine = sa.create_engine(url, pool_timeout=timeout, use_native_hstore=False, **pool)

    @sa.event.listens_for(engine, "do_connect")
    def connect(_dialect: Any, _record: Any, arguments: list, options: dict) -> Connection:
        connection = Connection.connect(
            *arguments, autocommit=True, prepare_threshold=None, **options
        )
        if connection.info.encoding == "ascii":  # SQL_ASCII stores whatever bytes it is sent
            connection.execute("SET client_encoding TO UTF8")
        elif connection.info.encoding != "utf-8":
            connection.adapters.register_dumper(str, _EscapingDumper)
        return connection

    return engine


def _with_defaults(url: sa.URL, timeout: float) -> sa.URL:
    """Add libpq parameters, unless the URL or a PG variable gives them."""
    defaults = {"fallback_application_name": "clinrank"}
    if "PGCONNECT_TIMEOUT" not in os.environ:
        defaults["connect_timeout"] = f"{timeout:.0f}"
    if socket := url.query.get("unix_sock"):  # as version 0.1.0 took it: FOLDER/.s.PGSQL.PORT
        url = url.difference_update_query(["unix_sock"])
        defaults["host"], _, defaults["port"] = str(socket).rpartition("/.s.PGSQL.")
    verifies = str(url.query.get("sslmode", os.environ.get("PGSSLMODE"))).startswith("verify")
    own_authority = "PGSSLROOTCERT" in os.environ or (Path.home() / ".postgresql/root.crt").exists()
    if verifies and not own_authority:
        defaults["sslrootcert"] = ssl.get_default_verify_paths().cafile or "system"
    return url.set(query=defaults | dict(url.query))


class _EscapingDumper(Dumper):
    """Writes a character that the database's encoding lacks as its JSON escape.

    Specs and results are JSON, and so come back unchanged.
    """

    def dump(self, text: str) -> bytes:
        assert self.connection
        return text.encode(self.connection.info.encoding, "clinrank-json-escape")


def _json_escape(error: Any) -> tuple[str, int]:
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


codecs.register_error("clinrank-json-escape", _json_escape)
