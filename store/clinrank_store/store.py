"""The database and the files together."""

import logging
import stat
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import inspect, select

from clinrank_store.database import Database
from clinrank_store.errors import Conflict, StoreError, Unavailable
from clinrank_store.files import Files, open_files
from clinrank_store.settings import Settings
from clinrank_store.tables import installation, metadata

log = logging.getLogger(__name__)

MIGRATION_TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class Store:
    settings: Settings
    installation: str
    db: Database
    files: Files

    def erase(self, *names: str | None) -> None:
        """Erase files that no row needs any more. The sweep gets what cannot be erased now."""
        for name in filter(None, names):
            try:
                self.files.erase(name)
            except StoreError:
                log.warning("file left for the sweep", extra={"file": name}, exc_info=True)

    def close(self) -> None:
        self.db.close()


def open_store(settings: Settings) -> Store:
    """Make the data folder and bring the schema up to date; safe in many processes at once."""
    _make_private(settings.data_dir)
    settings.scratch_dir.mkdir(mode=0o700, exist_ok=True)
    url = _database_url(settings)
    db = Database(url)
    _await_database(db)
    _migrate(url)
    db.scrub()  # the last process may have stopped before it could
    [(name,)] = db.read(select(installation.c.id))
    return Store(settings, name, db, open_files(settings, name))


def attach_store(settings: Settings, name: str) -> Store:
    """Connect to the installation that a parent process has already opened."""
    return Store(settings, name, Database(_database_url(settings)), open_files(settings, name))


def _database_url(settings: Settings) -> str:
    return settings.database_url or f"sqlite:///{settings.data_dir / 'clinrank.db'}"


def _make_private(folder: Path) -> None:
    if not folder.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
    elif folder.stat().st_mode & stat.S_ISVTX:
        raise Conflict("shared_data_dir", f"All users share {folder}; choose a folder inside it.")
    with suppress(PermissionError):  # a mounted volume may belong to root
        folder.chmod(0o700)


def _await_database(db: Database) -> None:
    """Wait a little: the server may be starting, or a new SQLite file switching to WAL."""
    for pause in (0.1, 0.4, 1.5):
        with suppress(Unavailable):
            db.read(select(1))
            return
        time.sleep(pause)
    db.read(select(1))


def _migrate(url: str) -> None:
    from alembic.util import CommandError

    from clinrank_migrations import upgrade, version_table

    patient = Database(url, MIGRATION_TIMEOUT_SECONDS)
    with closing(patient), patient.transaction(lock="migrate") as connection:
        names = set(inspect(connection).get_table_names())
        if version_table(connection) not in names and (taken := names & set(metadata.tables)):
            detail = (
                f"Another program has a table {min(taken)!r} here. Give clinrank its own database."
            )
            raise Conflict("database_in_use", detail)
        try:
            upgrade(connection)
        except CommandError as error:
            raise Conflict("newer_schema", "A newer clinrank wrote this database.") from error
