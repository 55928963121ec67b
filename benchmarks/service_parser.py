"""What uvicorn's h11 parser, which Java's client needs, costs a large upload beside httptools."""

import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks import timing
from testbed.deployments import KEY, Deployment
from testbed.servers import until

MEGABYTES = 500
# The real command, with only the parser changed.
WITH_HTTPTOOLS = f"""#!{sys.executable}
import uvicorn
from clinrank_service.cli import main
config = uvicorn.Config
uvicorn.Config = lambda *given, **options: config(*given, **options | {{"http": "httptools"}})
main()
"""


def measure(name: str, deployment: Deployment, table: Path) -> None:
    api = deployment.api()
    until(lambda: api.client.get("/readyz").json()["status"] == "ok", 240)
    post = ["curl", "-sf", "--noproxy", "*", f"{api.url}/datasets", "-F", f"file=@{table}"]
    post += ["-H", f"Authorization: Bearer {KEY}"]
    process, runs = psutil.Process(api.pid), []
    before = sum(process.cpu_times()[:2])
    took, _ = timing.best_time(lambda: runs.append(subprocess.check_output(post)), repeats=3)
    cpu = (sum(process.cpu_times()[:2]) - before) / len(runs)
    timing.row(name, timing.seconds(took), timing.seconds(cpu))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (table := folder / "table.csv").write_bytes(b"1.25,3.5,0\n" * (MEGABYTES * 10**6 // 11))
        (program := folder / "with-httptools").write_text(WITH_HTTPTOOLS)
        program.chmod(0o700)
        timing.header(f"Storing a {MEGABYTES} MB upload", "Time", "The API's CPU time")
        for parser, options in {"h11": {}, "httptools": {"program": program}}.items():
            with Deployment(folder / parser, concurrency=1, **options) as deployment:
                measure(parser, deployment, table)


if __name__ == "__main__":
    main()
