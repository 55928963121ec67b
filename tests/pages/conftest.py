from contextlib import closing
from uuid import uuid4

import pytest

from clinrank_store import keys
from clinrank_store.tables import Role
from tests.deployments import Client, Deployment


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("pages")) as running:
        running.url = running.api().url
        yield running


@pytest.fixture(scope="module")
def store(deployment):
    with closing(deployment.store()) as opened:
        yield opened


@pytest.fixture
def tenant():
    return f"tenant-{uuid4().hex[:8]}"


@pytest.fixture
def new_key(store, tenant):
    return lambda role="full": keys.create(store, f"{role}-{uuid4().hex}", tenant, Role(role))


@pytest.fixture
def program(deployment, new_key):
    """A client of the API, for the same tenant as the pages' user."""
    with Client(deployment.url, new_key()) as client:
        yield client
