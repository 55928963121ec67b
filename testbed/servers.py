"""PostgreSQL, PgBouncer, Redis, nginx and S3 servers, on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest import SkipTest
from uuid import uuid4

import psycopg

HOST = "127.0.0.1"


def program(name):
    postgresql = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    places = [*postgresql, os.environ["PATH"], "/usr/sbin", "/opt/clinrank-servers/bin"]
    found = shutil.which(name, path=os.pathsep.join(places))
    if not found:
        # A test is skipped without it, except in CI, where every test must run.
        lacking = FileNotFoundError if os.environ.get("CI") else SkipTest
        raise lacking(f"needs {name}; see .ci/install-servers")
    return found


def free_ports(count):
    with ExitStack() as held:
        listeners = [held.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def until(condition, seconds=60, ignoring=()):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while True:
        with suppress(*ignoring):
            if value := condition():
                return value
        assert time.monotonic() < deadline, f"not within {seconds} s"
        time.sleep(0.03)


def certificate(folder):
    """Make a self-signed certificate for this machine, and return it with its key."""
    folder.mkdir(exist_ok=True)
    request = (
        "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -keyout key.pem -out cert.pem"
    )
    command = [program("openssl"), *request.split(), "-addext", f"subjectAltName=IP:{HOST}"]
    command += ["-addext", "basicConstraints=CA:FALSE"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    (folder / "key.pem").chmod(0o600)
    return folder / "cert.pem", folder / "key.pem"


class Server:
    """A process with a folder and a port of its own; use it in a `with` block."""

    stop_signal = signal.SIGKILL
    user = None

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="clinrank-test-"))
        [self.port] = free_ports(1)
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, user=self.user, stdout=log, stderr=log
            )
        until(self.answers, ignoring=[Exception])

    def answers(self):
        socket.create_connection((HOST, self.port)).close()
        return True

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()


class Postgres(Server):
    stop_signal = signal.SIGINT  # a fast shutdown
    user = "nobody" if os.getuid() == 0 else None  # it refuses to run as root

    def __init__(self, *settings):
        initdb = program("initdb")
        super().__init__()
        self.settings = ["unix_socket_directories=", f"listen_addresses={HOST}", *settings]
        if self.user:
            shutil.chown(self.folder, self.user)
        subprocess.run(
            [initdb, "-D", "data", "-U", "clinrank", "-A", "trust", "-E", "UTF8", "--no-sync"],
            cwd=self.folder,
            user=self.user,
            check=True,
            capture_output=True,
        )

    def command(self):
        settings = [f"--{setting}" for setting in self.settings]
        return [program("postgres"), "-D", "data", "-p", str(self.port), *settings]

    def run(self, sql, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return [list(row) for row in cursor] if cursor.description else None

    def url(self, database):
        return f"postgresql://clinrank@{HOST}:{self.port}/{database}"

    def answers(self):
        return self.run("SELECT 1")

    def restart_with_rule(self, rule):
        """Put a line at the top of pg_hba.conf."""
        rules = self.folder / "data" / "pg_hba.conf"
        rules.write_text(f"{rule}\n{rules.read_text()}")
        self.stop()
        self.start()

    def new_database(self, options=""):
        name = f"test_{uuid4().hex}"
        self.run(f"CREATE DATABASE {name} {options}")
        return self.url(name)


class PgBouncer(Server):
    """A pooler with its stock settings, in front of every database of a PostgreSQL server."""

    user = Postgres.user

    def __init__(self, postgres, mode, pool_size=20):
        self.program, self.postgres = program("pgbouncer"), postgres
        super().__init__()
        (self.folder / "users").write_text('"clinrank" ""\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={HOST} port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\n"
            f"pool_mode = {mode}\ndefault_pool_size = {pool_size}\n"
        )
        if self.user:
            shutil.chown(self.folder, self.user)

    def command(self):
        return [self.program, "pgbouncer.ini"]

    def new_database(self):
        return self.postgres.new_database().replace(f":{self.postgres.port}/", f":{self.port}/")


class Redis(Server):
    def __init__(self, *options):
        self.program, self.options = program("redis-server"), options
        super().__init__()
        self.url = f"redis://{HOST}:{self.port}/0"

    def command(self):
        return [self.program, "--bind", HOST, "--port", str(self.port), "--save", "", *self.options]


class Nginx(Server):
    """A reverse proxy that ends TLS and strips a prefix, set up as docs/operations.md shows."""

    stop_signal = signal.SIGTERM

    def __init__(self, prefix, upstream):
        self.program = program("nginx")
        super().__init__()
        self.cert, key = certificate(self.folder)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (self.folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                access_log off; {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
                server {{
                    listen {HOST}:{self.port} ssl;
                    ssl_certificate {self.cert}; ssl_certificate_key {key};
                    location {prefix}/ {{
                        proxy_pass {upstream}/;
                        proxy_set_header Host $http_host;
                        proxy_set_header X-Forwarded-Proto $scheme;
                        proxy_http_version 1.1;
                        proxy_request_buffering off;
                        proxy_buffering off;
                        proxy_read_timeout 120s;
                        client_max_body_size 0;
                    }}
                }}
            }}
        """)

    def command(self):
        return [self.program, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]


class S3(Server):
    """SeaweedFS, with one bucket."""

    def __init__(self):
        self.program = program("weed")
        super().__init__()
        self.url = "s3://tables/clinrank"
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://{HOST}:{self.port}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": uuid4().hex,
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_METADATA_ENDPOINT": f"http://{HOST}:{self.port}",
        }
        credentials = {"accessKey": "test", "secretKey": self.environment["AWS_SECRET_ACCESS_KEY"]}
        identity = {"name": "test", "credentials": [credentials], "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        parts = [
            f"{part}.port{grpc}" for part in ("master", "volume", "filer") for grpc in ("", ".grpc")
        ]
        self.ports = dict(zip([*parts, "s3.port.grpc"], free_ports(7), strict=True))

    def command(self):
        options = {
            **self.ports,
            "ip": HOST,
            "ip.bind": HOST,
            "dir": self.folder,
            "s3.port": self.port,
            "s3.port.iceberg": 0,
            "s3.config": "s3.json",
            "s3.localSocket": self.folder / "s3.sock",
            "filer.localSocket": self.folder / "filer.sock",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 32,
        }
        return [self.program, "server", "-s3", *(f"-{k}={v}" for k, v in options.items())]

    def client(self):
        import boto3
        from botocore.config import Config

        return boto3.client(
            "s3",
            endpoint_url=self.environment["AWS_ENDPOINT_URL"],
            aws_access_key_id=self.environment["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=self.environment["AWS_SECRET_ACCESS_KEY"],
            region_name=self.environment["AWS_REGION"],
            config=Config(retries={"total_max_attempts": 1}),
        )

    def answers(self):
        socket.create_connection((HOST, self.port)).close()
        client = self.client()
        if not client.list_buckets()["Buckets"]:
            client.create_bucket(Bucket="tables")
        return client.put_object(Bucket="tables", Key="ready", Body=b"ready")
