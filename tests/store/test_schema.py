import stat

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import insert, select, text

from clinrank_store import tables
from clinrank_store.errors import Conflict
from clinrank_store.settings import Settings
from clinrank_store.store import open_store
from tests.store.helpers import submit


def test_migrations_give_the_declared_tables(store):
    with store.db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_opening_again_keeps_the_installation(store, settings):
    again = open_store(settings)
    assert again.installation == store.installation
    again.close()


def test_a_newer_schema_is_refused(store, settings):
    store.db.write(text("UPDATE alembic_version SET version_num = '9999'"))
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
