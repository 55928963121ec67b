from contextlib import closing

import pytest

from clinrank_store.settings import Settings
from clinrank_store.store import open_store
from testbed.servers import Postgres


@pytest.fixture(scope="package")
def postgres():
    with Postgres("fsync=off") as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    on_server = request.param == "postgresql"
    url = request.getfixturevalue("postgres").new_database() if on_server else None
    return Settings(data_dir=tmp_path / "data", database_url=url, broker_url=None, storage_url=None)


@pytest.fixture
def store(settings):
    with closing(open_store(settings)) as opened:
        yield opened
