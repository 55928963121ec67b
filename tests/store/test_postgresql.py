"""PostgreSQL as hospitals run it: behind a pooler, with TLS, and with unusual defaults."""

import json
import shutil
import signal
from contextlib import closing

import psutil
import pytest
from sqlalchemy import select, text

from clinrank_store import jobs, leases, tables
from clinrank_store.database import Database
from clinrank_store.errors import QueueFull, Unavailable
from clinrank_store.settings import Settings
from clinrank_store.store import open_store
from testbed.servers import HOST, PgBouncer, Postgres, certificate
from tests.store.helpers import at_once, submit


def opened(url, folder):
    return closing(open_store(Settings(data_dir=folder, database_url=url)))


def ask(url, sql):
    with closing(Database(url)) as db:
        return db.read(text(sql))[0][0]


def check_the_queue_under_a_rush(store):
    store.settings.max_queued_jobs = 24

    def submit_some():
        accepted = []
        for _ in range(4):
            try:
                accepted.append(submit(store).id)
            except QueueFull:
                break
        return accepted

    def finish_all():
        claims = iter(lambda: leases.claim(store), None)
        return [leases.succeed(store, job, json.dumps(job.id)).id for job in claims]

    submitted = sorted(job_id for some in at_once(8, submit_some) for job_id in some)
    assert len(submitted) == 24
    assert sorted(job_id for some in at_once(8, finish_all) for job_id in some) == submitted
    assert len(set(at_once(6, lambda: submit(store, idempotency_key="night-1").id))) == 1
    return submitted


@pytest.mark.parametrize(("mode", "pool_size"), [("transaction", 2), ("session", 20)])
def test_behind_pgbouncer_each_query_gets_its_own_rows(postgres, tmp_path, mode, pool_size):
    with PgBouncer(postgres, mode, pool_size) as pooler:
        url = pooler.new_database()
        with opened(url, tmp_path) as store:
            job_ids = check_the_queue_under_a_rush(store)

            def read_all():
                for job_id in job_ids:
                    assert json.loads(jobs.get(store, "north", job_id).small_result) == job_id
                    assert store.db.read(select(tables.installation)) == [(store.installation,)]

            at_once(8, read_all)
        assert ask(url, "SHOW idle_in_transaction_session_timeout") == "0"


@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_a_stricter_default_isolation_changes_nothing(postgres, tmp_path, level):
    url = postgres.new_database()
    name = url.rpartition("/")[2]
    postgres.run(f"ALTER DATABASE {name} SET default_transaction_isolation = '{level}'")
    with opened(url, tmp_path) as store:
        check_the_queue_under_a_rush(store)


@pytest.mark.parametrize("encoding", ["LATIN1", "WIN1252", "SQL_ASCII"])
def test_a_database_that_is_not_utf8_keeps_any_result(postgres, tmp_path, encoding):
    url = postgres.new_database(f"ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    result = {"selected": ["größe", "β-blocker", "年齢", "🩺"]}
    with opened(url, tmp_path) as store:
        job_id = submit(store).id
        leases.succeed(store, leases.claim(store), json.dumps(result, ensure_ascii=False))
        assert json.loads(jobs.get(store, "north", job_id).small_result) == result


@pytest.mark.parametrize("scheme", ["postgresql", "postgres", "postgresql+pg8000"])
def test_a_url_takes_libpqs_parameters(postgres, scheme):
    url = postgres.new_database().replace("postgresql", scheme)
    assert ask(f"{url}?connect_timeout=5&options=-c%20work_mem%3D7MB", "SHOW work_mem") == "7MB"
    assert ask(url, "SHOW application_name") == "clinrank"


def test_a_socket_is_named_in_libpqs_way_or_the_first_releases():
    server = Postgres("fsync=off")
    server.settings.append(f"unix_socket_directories={server.folder}")
    with server:
        socket = f"unix_sock={server.folder}/.s.PGSQL.{server.port}"
        for query in (socket, f"host={server.folder}&port={server.port}"):
            url = f"postgresql://clinrank@/postgres?{query}"
            assert ask(url, "SELECT inet_client_addr() IS NULL")


def test_a_read_outlasts_a_restart(postgres, tmp_path):
    with opened(postgres.new_database(), tmp_path) as store:
        postgres.stop()
        postgres.start()
        assert store.db.read(select(tables.installation.c.id)) == [(store.installation,)]


def test_a_server_that_stops_answering_is_unavailable(postgres):
    with closing(Database(postgres.new_database(), timeout=2)) as db:
        [(pid,)] = db.read(text("SELECT pg_backend_pid()"))
        backend = psutil.Process(pid)
        backend.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(Unavailable):
                db.write(text("SELECT 1"))
        finally:
            backend.send_signal(signal.SIGCONT)
        assert db.read(text("SELECT 2")) == [(2,)]


@pytest.fixture(scope="module")
def secured():
    """A server with TLS, whose databases `by_password` and `by_certificate` ask for those."""
    files = "ssl_cert_file=cert.pem", "ssl_key_file=key.pem", "ssl_ca_file=cert.pem"
    server = Postgres("fsync=off", "ssl=on", *files)
    server.cert, key = certificate(server.folder / "data")
    server.key = shutil.copy(key, server.folder / "client-key.pem")
    if server.user:
        shutil.chown(key, server.user)
    with server:
        server.run("ALTER ROLE clinrank PASSWORD 'secret'")
        server.run("CREATE DATABASE by_password")
        server.run("CREATE DATABASE by_certificate")
        server.restart_with_rule(
            f"host by_password all {HOST}/32 scram-sha-256\n"
            f"hostssl by_certificate all {HOST}/32 trust clientcert=verify-ca"
        )
        yield server


ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"


@pytest.mark.parametrize("mode", ["require", "verify-ca", "verify-full"])
def test_a_named_authority_is_checked(secured, tmp_path, mode):
    stranger, _ = certificate(tmp_path)
    url = f"{secured.url('postgres')}?sslmode={mode}&sslrootcert="
    assert ask(f"{url}{secured.cert}", ENCRYPTED)
    with pytest.raises(Unavailable):
        ask(f"{url}{stranger}", ENCRYPTED)


def test_without_a_named_authority_the_systems_are_trusted(secured, monkeypatch):
    url = f"{secured.url('postgres')}?sslmode=verify-full"
    with pytest.raises(Unavailable):
        ask(url, ENCRYPTED)
    monkeypatch.setenv("SSL_CERT_FILE", str(secured.cert))
    assert ask(url, ENCRYPTED)


def test_a_client_certificate_is_sent(secured):
    url = secured.url("by_certificate")
    assert ask(f"{url}?sslcert={secured.cert}&sslkey={secured.key}", ENCRYPTED)
    with pytest.raises(Unavailable):
        ask(f"{url}?sslmode=require", ENCRYPTED)


def test_the_pg_variables_are_read(secured, postgres, monkeypatch):
    with pytest.raises(Unavailable):
        ask(secured.url("by_password"), "SELECT 1")
    monkeypatch.setenv("PGPASSWORD", "secret")
    monkeypatch.setenv("PGSSLMODE", "require")
    assert ask(secured.url("by_password"), ENCRYPTED)
    with pytest.raises(Unavailable):
        ask(postgres.url("postgres"), "SELECT 1")  # this server has no TLS
