import pytest

from testbed.servers import S3, Postgres, Redis


@pytest.fixture(scope="package")
def postgres():
    with Postgres("fsync=off") as server:
        yield server


@pytest.fixture(scope="package")
def broker():
    with Redis() as server:
        yield server


@pytest.fixture(scope="package")
def s3():
    with S3() as server:
        yield server
