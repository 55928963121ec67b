"""The backup and restore of docs/operations.md."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from testbed.servers import program
from tests.deployments import TABLE, Client, Deployment, scores, stuck


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_backup_of_a_running_service_restores_elsewhere(request, tmp_path, database):
    urls = [None, None]
    if database == "postgresql":
        urls = [request.getfixturevalue("postgres").new_database() for _ in urls]
    live, restored = tmp_path / "live", tmp_path / "restored"
    (restored / "data").mkdir(parents=True)

    with Deployment(live, database_url=urls[0], concurrency=1, lease_seconds=2) as site:
        key = site.command("keys", "create", "etl").stdout.strip()
        client = site.api().client
        job, dataset = client.run(), client.upload()
        spec = {**job["spec"], "dataset_id": dataset["id"], "seed": stuck(1.5)}
        unfinished = client.post("/rank", json=spec).json()["id"]
        if database == "postgresql":
            dump = tmp_path / "clinrank.dump"
            subprocess.run([program("pg_dump"), "-Fc", "-f", dump, urls[0]], check=True)
            subprocess.run([program("pg_restore"), "--no-owner", "-d", urls[1], dump], check=True)
        else:
            with closing(sqlite3.connect(live / "data" / "clinrank.db")) as connection:
                connection.execute("VACUUM INTO ?", [str(restored / "data" / "clinrank.db")])
        shutil.copytree(live / "data" / "files", restored / "data" / "files")

    with Deployment(restored, database_url=urls[1], concurrency=1, api_key=None) as site:
        client = Client(site.api().url, key)
        assert client.job(job["id"]) == job
        assert client.get(f"/datasets/{dataset['id']}/file").content == TABLE
        assert scores(client.ended(unfinished)) == scores(job)
