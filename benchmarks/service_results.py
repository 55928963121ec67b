"""What eight clients that read one 50,000-column result do to the API's speed and size."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks import timing
from benchmarks.service import lab_table
from testbed.deployments import Client, Deployment, Process

COLUMNS, READERS = 50_000, 8


def read(url: str, path: str) -> int:
    with Client(url) as client, client.stream("GET", path) as answer:
        return sum(map(len, answer.raise_for_status().iter_raw()))


def under_load(api: Process, name: str, path: str) -> None:
    process = psutil.Process(api.pid)
    memory, probes = [process.memory_info().rss], []
    start = time.perf_counter()
    with ThreadPoolExecutor(READERS) as pool:
        readers = [pool.submit(read, api.url, path) for _ in range(READERS)]
        while not all(reader.done() for reader in readers):
            probed = time.perf_counter()
            api.client.get("/healthz").raise_for_status()
            probes.append(time.perf_counter() - probed)
            memory.append(process.memory_info().rss)
            time.sleep(0.01)
    took = timing.seconds(time.perf_counter() - start)
    size, growth = readers[0].result() / 1e6, (max(memory) - memory[0]) / 1e6
    timing.row(name, f"{size:.1f} MB", took, timing.seconds(max(probes)), f"{growth:.0f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Deployment(folder, concurrency=1) as deployment:
        api = deployment.api()
        table = lab_table(40, COLUMNS - 1).write_csv().encode()
        api.client.start("rank", table, target="outcome", methods=["anova_f"], bootstraps=0)
        # The listing holds no result, so each file is made for the first time under the load.
        while not (job := api.client.get("/jobs").json()["items"][0])["finished_at"]:
            time.sleep(0.2)
        assert job["status"] == "succeeded", job["error"]
        timing.header(
            f"{READERS} reads of", "Size", "All done in", "Slowest /healthz", "API grew by"
        )
        for name in ("result_csv", "job", "report"):
            under_load(api, f"`{name}`", job["links"][name])


if __name__ == "__main__":
    main()
