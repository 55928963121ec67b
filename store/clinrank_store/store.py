"""The database and the files together."""

import logging
import stat
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select

from clinrank_store.database import Database
from clinrank_store.errors import Conflict, StoreError, Unavailable
from clinrank_store.files import Files, open_files
from clinrank_store.settings import Settings
from clinrank_store.tables import installation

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
    url = settings.database_url or f"sqlite:///{settings.data_dir / 'clinrank.db'}"
    db = Database(url)
    _await_database(db)
    _migrate(url)
    [(name,)] = db.read(select(installation.c.id))
    return Store(settings, name, db, open_files(settings, name))


def _make_private(folder: Path) -> None:
    if not folder.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
    elif folder.stat().st_mode & stat.S_ISVTX:
        raise Conflict("shared_data_dir", f"All users share {folder}; choose a folder inside it.")
    with suppress(PermissionError):  # a mounted volume may belong to root
        folder.chmod(0o700)


def _await_database(db: Database) -> None:
    """It may be starting too, or another process may be switching a new SQLite file to WAL."""
    for pause in (0.1, 0.4, 1.5):
        with suppress(Unavailable):
            db.read(select(1))
            return
        time.sleep(pause)
    db.read(select(1))


def _migrate(url: str) -> None:
    from alembic.util import CommandError

    from clinrank_migrations import upgrade

    patient = Database(url, MIGRATION_TIMEOUT_SECONDS)
    with closing(patient), patient.transaction(lock="migrate") as connection:
        try:
            upgrade(connection)
        except CommandError as error:
            raise Conflict("newer_schema", "A newer clinrank wrote this database.") from error
