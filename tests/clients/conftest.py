import pytest

from tests.deployments import Deployment


@pytest.fixture(scope="package")
def api(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("clients"), unruly=False) as deployment:
        yield deployment.api()
