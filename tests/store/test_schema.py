import sqlite3
import stat
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import insert, select, text

from clinrank_migrations import upgrade
from clinrank_store import jobs, tables
from clinrank_store.database import Database
from clinrank_store.errors import Conflict
from clinrank_store.settings import Settings
from clinrank_store.store import open_store
from tests.store.helpers import submit


def test_migrations_give_the_declared_tables(store):
    with store.db.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "clinrank_version"})
        assert compare_metadata(context, tables.metadata) == []


def test_opening_again_keeps_the_installation(store, settings):
    again = open_store(settings)
    assert again.installation == store.installation
    again.close()


def test_a_newer_schema_is_refused(store, settings):
    store.db.write(text("UPDATE clinrank_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer clinrank"):
        open_store(settings)


def test_a_failed_transaction_changes_nothing(store):
    with pytest.raises(ZeroDivisionError), store.db.transaction(lock="any") as connection:
        connection.execute(insert(tables.installation).values(id="second"))
        raise ZeroDivisionError
    assert len(store.db.read(select(tables.installation))) == 1
    assert submit(store).status == "queued"


def test_the_data_folder_is_private_and_ignored_by_git(store, settings):
    assert stat.S_IMODE(settings.data_dir.stat().st_mode) == 0o700
    assert (settings.data_dir / ".gitignore").read_text() == "*\n"


def test_a_folder_that_all_users_share_is_left_alone(tmp_path):
    tmp_path.chmod(0o1777)
    with pytest.raises(Conflict):
        open_store(Settings(data_dir=tmp_path))
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o1777


def run_on_empty_database(settings, *statements):
    settings.data_dir.mkdir()
    url = settings.database_url or f"sqlite:///{settings.data_dir / 'clinrank.db'}"
    with closing(Database(url)) as db, db.transaction() as connection:
        for statement in statements:
            statement(connection) if callable(statement) else connection.execute(text(statement))


def test_another_programs_alembic_version_is_left_alone(settings):
    run_on_empty_database(
        settings,
        "CREATE TABLE alembic_version (version_num TEXT)",
        "INSERT INTO alembic_version VALUES ('ae1027a6acf')",
    )
    for _ in range(2):
        with closing(open_store(settings)) as store:
            assert store.db.read(text("SELECT * FROM alembic_version")) == [("ae1027a6acf",)]


def test_another_programs_table_of_one_of_our_names_is_named(settings):
    run_on_empty_database(settings, "CREATE TABLE jobs (id TEXT)")
    with pytest.raises(Conflict, match="'jobs'"):
        open_store(settings)


def test_the_first_releases_schema_is_upgraded_with_its_rows(settings):
    run_on_empty_database(
        settings,
        lambda connection: upgrade(connection, "0001"),
        "ALTER TABLE clinrank_version RENAME TO alembic_version",
        "INSERT INTO datasets VALUES ('d', 'north', 'may.csv', 1, '', 'dataset-d', 0)",
        "INSERT INTO jobs (id, tenant, kind, status, turn, attempt, losses, fraction, stage,"
        " created_at, dataset_id, input_file, spec, result) VALUES ('j', 'north', 'rank',"
        """ 'succeeded', 0, 1, 0, 1, '', 0, 'd', 'dataset-d', '{"target": "died"}', '[1]')""",
    )
    for _ in range(2):
        with closing(open_store(settings)) as store:
            job = jobs.get(store, "north", "j")
            assert (job.file_name, job.target, job.small_result) == ("may.csv", "died", "[1]")


def test_an_old_sqlite_is_refused_at_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Conflict, match="CLINRANK_DATABASE_URL"):
        open_store(Settings(data_dir=tmp_path, database_url=None))
