"""Validates docker-compose.yml with Compose, and runs its commands without containers."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from testbed.deployments import answering, consuming
from testbed.servers import HOST, Postgres, Redis, free_ports, program
from tests.deployments import Client, Deployment
from tests.support import ROOT


def config(folder, env_file):
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text(env_file)
    command = [program("docker-compose"), "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={}, capture_output=True, text=True)


@pytest.fixture
def services(tmp_path):
    answer = config(tmp_path, "POSTGRES_PASSWORD=first\nREDIS_PASSWORD=second\n")
    assert (answer.returncode, answer.stderr) == (0, "")
    return json.loads(answer.stdout)["services"]


def test_there_is_no_default_password(tmp_path):
    answer = config(tmp_path, (ROOT / ".env.example").read_text())
    assert answer.returncode != 0 and "set it in .env" in answer.stderr


def test_a_url_in_the_env_file_replaces_the_bundled_server(tmp_path):
    url = "postgresql://me:secret@db.hospital.invalid/ranks"
    lines = f"POSTGRES_PASSWORD=a\nREDIS_PASSWORD=b\nCLINRANK_DATABASE_URL={url}\n"
    services = json.loads(config(tmp_path, lines).stdout)["services"]
    for name in ("migrate", "api", "worker"):
        assert services[name]["environment"]["CLINRANK_DATABASE_URL"] == url


def test_only_the_api_is_published_and_only_on_loopback(services):
    ports = [
        (name, port["host_ip"]) for name in services for port in services[name].get("ports", [])
    ]
    assert ports == [("api", "127.0.0.1")]
    for name in ("api", "worker"):
        assert services[name]["depends_on"]["migrate"]["condition"].endswith("successfully")


def test_its_commands_and_health_checks_work(services, tmp_path):
    with Postgres("fsync=off") as postgres, Redis(*services["redis"]["command"][1:]) as broker:
        password = services["postgres"]["environment"]["POSTGRES_PASSWORD"]
        postgres.run(f"ALTER ROLE clinrank PASSWORD '{password}'")
        postgres.run("CREATE DATABASE clinrank")
        postgres.restart_with_rule(f"host clinrank all {HOST}/32 scram-sha-256")
        port, closed = free_ports(2)
        addresses = {"@postgres": f"@{HOST}", "@redis": f"@{HOST}", "0.0.0.0": HOST}
        addresses |= {"5432": postgres.port, "6379": broker.port, "8000": port}
        pattern = re.compile("|".join(map(re.escape, addresses)))
        here = json.loads(pattern.sub(lambda found: str(addresses[found[0]]), json.dumps(services)))

        environment = here["api"]["environment"]
        with Deployment(tmp_path, environment, unruly=False, api_key=None, concurrency=1) as site:
            assert site.command(*here["migrate"]["command"][1:]).returncode == 0
            api, worker = (site.spawn(*here[name]["command"][1:]) for name in ("api", "worker"))
            api.client = Client(f"http://{HOST}:{port}", None)
            answering(api), consuming(worker)
            key = (tmp_path / "data" / "api-key").read_text().strip()
            assert Client(f"http://{HOST}:{port}", key).run()["result"]["selected"]

            for name in ("api", "worker", "postgres", "redis"):
                _, tool, *arguments = here[name]["healthcheck"]["test"]
                ours = shutil.which(tool, path=Path(sys.executable).parent)
                variables = here[name]["environment"] | {"http_proxy": f"http://{HOST}:{closed}"}
                subprocess.run(
                    [ours or program(tool), *arguments], env=variables, cwd=tmp_path, check=True
                )
