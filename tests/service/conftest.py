from contextlib import closing
from uuid import uuid4

import pytest

from clinrank_store import keys
from tests.deployments import Client, Deployment


@pytest.fixture(scope="package")
def deployment(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("service")) as running:
        yield running


@pytest.fixture(scope="package")
def api(deployment):
    """One warm embedded service for all these tests."""
    process = deployment.api()
    process.client.run()
    return process


@pytest.fixture(scope="package")
def store(deployment, api):
    with closing(deployment.store()) as opened:
        yield opened


@pytest.fixture
def new_client(api, store):
    """Makes a client of a tenant that has nothing yet."""

    def make():
        tenant = f"tenant-{uuid4().hex}"
        made = Client(api.url, keys.create(store, "test", tenant))
        made.tenant = tenant
        return made

    return make


@pytest.fixture
def client(new_client):
    with new_client() as made:
        yield made
