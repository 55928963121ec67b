"""The operator's commands, and a first start with TLS."""

import json
import socket
import ssl
import stat

import httpx
import pytest
from kombu.exceptions import OperationalError

from clinrank_workers.broker import Broker, celery_app
from testbed.deployments import answering, consuming
from testbed.servers import HOST, Redis, certificate, free_ports
from tests.deployments import Client, Deployment, problem


@pytest.fixture
def site(tmp_path):
    with Deployment(tmp_path, unruly=False, api_key=None, concurrency=1) as deployment:
        yield deployment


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

    old = site.command("keys", "create", "etl", "--tenant", "north", "--role", "analyst").stdout
    new = site.command("keys", "rotate", "etl").stdout
    assert old.count("\n") == 1
    dataset = client(old).upload()
    assert client(new).get("/datasets").json()["items"] == [dataset]
    assert problem(client(new).delete(f"/datasets/{dataset['id']}")) == (403, "forbidden")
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
        (["check"], {"broker_url": "redis://:hunter2@{closed}?speed=9"}, 2, "'speed'"),
        (["check"], {"root_path": "https://example.org/ranks"}, 2, "CLINRANK_ROOT_PATH"),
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


def test_a_worker_takes_the_url_that_check_accepts_and_no_other(tmp_path):
    elsewhere = {"CELERY_BROKER_URL": f"redis://{HOST}:{free_ports(1)[0]}/0"}
    with Redis("--requirepass", "p@ss/word") as broker:
        url = f"redis://:p%40ss%2Fword@{HOST}:{broker.port}?db=3&socket_timeout=5"
        with Deployment(tmp_path, elsewhere, unruly=False, broker_url=url, concurrency=1) as site:
            assert site.command("check").returncode == 0
            worker, api = site.spawn("worker"), site.api()
            consuming(worker)
            assert api.client.run()["result"] and not api.events("broker unavailable")
