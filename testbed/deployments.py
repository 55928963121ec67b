"""Runs the real `clinrank` command as API replicas and workers, and calls them as a client does."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from clinrank_store.settings import Settings
from clinrank_store.store import open_store
from testbed.servers import HOST, free_ports, until

CLINRANK = str(Path(sys.executable).with_name("clinrank"))
KEY = "key-of-the-default-tenant"
COLD_START_SECONDS = 240  # the first start compiles the kernels


class Client(httpx.Client):
    def __init__(self, url, key=KEY, **options):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=90, trust_env=False, **options)

    def submit(self, kind, table, *, wait=0, headers=None, **spec):
        """Return the answer to a form with this table and spec."""
        headers = {"Prefer": f"wait={wait}", **(headers or {})}
        files, data = {"file": ("table.csv", table)}, {"spec": json.dumps(spec)}
        return self.post(f"/{kind}", files=files, data=data, headers=headers)

    def start(self, *args, **spec):
        answer = self.submit(*args, **spec)
        assert answer.status_code == 202, answer.text
        return answer.json()["id"]

    def job(self, job_id, wait=0):
        answer = self.get(f"/jobs/{job_id}", headers={"Prefer": f"wait={wait}"})
        return answer.raise_for_status().json()

    def ended(self, job_id):
        def poll():
            job = self.job(job_id, wait=20)
            return job["finished_at"] and job

        return until(poll, COLD_START_SECONDS)

    def run(self, *args, **spec):
        """A job that must succeed."""
        job = self.ended(self.start(*args, **spec))
        assert job["status"] == "succeeded", job["error"]
        return job

    def upload(self, table, name="table.csv"):
        return self.post("/datasets", files={"file": (name, table)}).raise_for_status().json()


class Process(subprocess.Popen):
    def __init__(self, command, log, **options):
        self.log_path = log
        with log.open("ab") as output:
            super().__init__(command, stdout=output, stderr=output, **options)

    @property
    def log(self):
        return self.log_path.read_text()

    def events(self, message):
        entries = [json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{")]
        return [entry for entry in entries if entry["message"] == message]

    def computing(self):
        return psutil.Process(self.pid).children()

    def stop(self, how=signal.SIGKILL):
        """Checks that its computing processes go with it."""
        if self.poll() is None:
            children = self.computing()
            self.send_signal(how)
            self.wait(30)
            until(lambda: not any(map(is_alive, children)), 10)
        return self.returncode


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class Deployment:
    """Processes that share their settings; use it in a `with` block."""

    client_type = Client

    def __init__(self, folder, environment=None, *, program=CLINRANK, **settings):
        self.program = program
        self.folder = Path(folder)
        self.settings = {"data_dir": self.folder / "data", "api_key": KEY, **settings}
        (self.folder / "tmp").mkdir(parents=True, exist_ok=True)
        self.environment = {
            **{k: v for k, v in os.environ.items() if not k.startswith(("CLINRANK_", "AWS_"))},
            "TMPDIR": str(self.folder / "tmp"),
            **(environment or {}),
        }
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.stop()

    def _options(self, settings):
        given = (self.settings | settings).items()
        named = {
            f"CLINRANK_{name.upper()}": str(value) for name, value in given if value is not None
        }
        return {"env": self.environment | named, "cwd": self.folder}

    def command(self, *arguments, **settings):
        options = self._options(settings)
        return subprocess.run(
            [self.program, *arguments], capture_output=True, text=True, timeout=120, **options
        )

    def spawn(self, *arguments, **settings):
        log = self.folder / f"{arguments[0]}-{len(self.processes)}.log"
        self.processes.append(Process([self.program, *arguments], log, **self._options(settings)))
        return self.processes[-1]

    def spawn_api(self, port=None, **settings):
        port = port or free_ports(1)[0]
        api = self.spawn("serve", "--port", str(port), **settings)
        api.port, api.url = port, f"http://{HOST}:{port}"
        api.client = self.client_type(api.url)
        return api

    def api(self, port=None, **settings):
        return answering(self.spawn_api(port, **settings))

    def worker(self, **settings):
        return consuming(self.spawn("worker", **settings))

    def store(self):
        known = {k: v for k, v in self.settings.items() if k in Settings.model_fields}
        return open_store(Settings(**known))

    def stored_files(self):
        """Uploads, datasets, outputs and working files on this machine."""
        data = self.settings["data_dir"]
        folders = (data / "files", data / "scratch", self.folder / "tmp")
        return [path for folder in folders for path in folder.rglob("*") if path.is_file()]


def answering(api):
    def answers():
        assert api.poll() is None, api.log
        return api.client.get("/healthz").is_success

    until(answers, COLD_START_SECONDS, ignoring=[httpx.TransportError])
    return api


def consuming(worker):
    def ready():
        assert worker.poll() is None, worker.log
        return worker.events("worker ready")

    until(ready, COLD_START_SECONDS)
    return worker


def scores(job):
    """A ranking's ANOVA scores by column, in rank order."""
    assert job["status"] == "succeeded", job["error"]
    return {f["name"]: f["scores"]["anova_f"]["value"] for f in job["result"]["features"]}
