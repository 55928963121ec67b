"""The operator's commands, and a first start with TLS."""

import json
import shutil
import socket
import ssl
import stat
import subprocess
from contextlib import closing

import httpx
import pytest
from kombu.exceptions import OperationalError
from sqlalchemy import text

from clinrank_store.database import Database
from clinrank_store.errors import Unavailable
from clinrank_workers.broker import Broker, celery_app
from tests.deployments import Client, Deployment, answering, problem
from tests.servers import HOST, Postgres, Redis, free_ports, program


@pytest.fixture
def site(tmp_path):
    with Deployment(tmp_path, unruly=False, api_key=None, concurrency=1) as deployment:
        yield deployment


def certificate(folder):
    folder.mkdir(exist_ok=True)
    request = (
        "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -keyout key.pem -out cert.pem"
    )
    command = [program("openssl"), *request.split(), "-addext", f"subjectAltName=IP:{HOST}"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    (folder / "key.pem").chmod(0o600)
    return folder / "cert.pem", folder / "key.pem"


def test_a_first_start_with_tls_and_the_life_of_a_key(site, tmp_path):
    cert, private = certificate(tmp_path)
    api = site.spawn_api(tls_cert=cert, tls_key=private, max_requests_per_minute=6)

    def client(key):
        trust = ssl.create_default_context(cafile=cert)
        return Client(f"https://{HOST}:{api.port}", key.strip(), verify=trust)

    api.client = client("")
    answering(api)
    with pytest.raises(httpx.TransportError):
        Client(api.url).get("/healthz")

    key_file = tmp_path / "data" / "api-key"
    first = key_file.read_text()
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    assert f"$(cat {key_file})" in api.log and first.strip() not in api.log
    answers = [client(first).get("/methods") for _ in range(8)]
    assert answers[0].is_success and problem(answers[-1]) == (429, "too_many_requests")

    old = site.command("keys", "create", "etl", "--tenant", "north").stdout
    new = site.command("keys", "rotate", "etl").stdout
    assert old.count("\n") == 1
    dataset = client(old).upload()
    assert client(new).get("/datasets").json()["items"] == [dataset]
    listing = site.command("keys", "list").stdout
    assert "works until" in listing and new.strip() not in listing

    assert site.command("keys", "revoke", "etl").returncode == 0
    assert [client(key).get("/jobs").status_code for key in (old, new)] == [401, 401]
    [entry] = map(json.loads, site.command("audit", "--subject", dataset["id"]).stdout.splitlines())
    assert (entry["tenant"], entry["key_name"], entry["action"]) == (
        "north",
        "etl",
        "dataset.create",
    )


@pytest.mark.parametrize(
    ("arguments", "settings", "code", "mentions"),
    [
        (["worker"], {}, 2, "CLINRANK_BROKER_URL"),
        (["migrate"], {"lease_seconds": "soon"}, 2, "CLINRANK_LEASE_SECONDS"),
        (["migrate"], {"max_rows": "-1"}, 2, "CLINRANK_MAX_ROWS"),
        (["migrate"], {"database_url": "mysql://me:hunter2@db/x"}, 2, "CLINRANK_DATABASE_URL"),
        (["migrate"], {"database_url": "postgresql://me:hunter2@db:port/x"}, 2, "DATABASE_URL"),
        (["migrate"], {"database_url": "postgresql://me:hunter2@{closed}/x"}, 1, "unavailable"),
        (["migrate"], {"data_dir": "/dev/null/data"}, 2, "/dev/null"),
        (["check"], {"broker_url": "redis://:hunter2@{closed}"}, 1, "broker"),
        (["keys", "revoke", "nobody"], {}, 2, "no such key"),
        (["serve", "--port", "0"], {"tls_cert": "missing.pem"}, 2, "CLINRANK_TLS_CERT"),
    ],
)
def test_a_mistake_gets_one_line_without_a_password(site, arguments, settings, code, mentions):
    closed = f"{HOST}:{free_ports(1)[0]}"
    answer = site.command(*arguments, **{k: v.format(closed=closed) for k, v in settings.items()})
    [line] = answer.stderr.splitlines()
    assert answer.returncode == code
    assert mentions in line and "hunter2" not in line


def test_a_port_in_use_is_named(site):
    with socket.create_server((HOST, 0)) as taken:
        port = str(taken.getsockname()[1])
        answer = site.command("serve", "--port", port)
    [line] = answer.stderr.splitlines()
    assert answer.returncode == 2 and port in line


def test_postgresqls_certificate_is_verified_when_asked(tmp_path):
    postgres = Postgres("fsync=off", "ssl=on", "ssl_cert_file=cert.pem", "ssl_key_file=key.pem")
    cert, private = certificate(postgres.folder / "data")
    if postgres.user:
        shutil.chown(private, postgres.user)
    stranger, _ = certificate(tmp_path / "stranger")
    with postgres:
        url = f"{postgres.new_database()}?sslmode=verify-full&sslrootcert="
        with closing(Database(f"{url}{cert}")) as trusted:
            assert trusted.read(text("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"))[
                0
            ].ssl
        with pytest.raises(Unavailable):
            Database(f"{url}{stranger}").read(text("SELECT 1"))


def test_rediss_verifies_the_brokers_certificate(tmp_path):
    (cert, private), [port] = certificate(tmp_path), free_ports(1)
    tls = {"port": port, "cert-file": cert, "key-file": private, "auth-clients": "no"}
    with Redis(*(str(word) for name in tls for word in (f"--tls-{name}", tls[name]))):
        untrusted = f"rediss://{HOST}:{port}/0"
        trusted = f"{untrusted}?ssl_ca_certs={cert}"
        assert Broker(trusted, "test").is_ready() and not Broker(untrusted, "test").is_ready()
        celery_app(trusted, "test").connection_for_write().ensure_connection(max_retries=0)
        with pytest.raises(OperationalError, match="certificate"):
            celery_app(untrusted, "test").connection_for_write().ensure_connection(max_retries=0)
