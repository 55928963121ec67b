"""Every job kind and method through Python, the command line and HTTP, on CSV files.

Name shapes to time only those. A job that is estimated at over 20 s of one core is refused.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import clinrank
from benchmarks.timing import best_time, header, row, seconds
from clinrank import jobs
from clinrank.core.outcome import Target
from clinrank.methods import RANKERS
from tests.deployments import CLINRANK, Deployment

SHAPES = {
    "small": (300, 12),
    "usual": (5_000, 50),
    "tenfold": (50_000, 50),
    "tall": (500_000, 20),
    "wide": (200, 20_000),
}
REFUSED = "refused"


def write_cohort(path, rows, columns):
    """Skewed and rounded labs with gaps, flags and text categories."""
    rng = np.random.default_rng(rows + columns)
    latent = rng.normal(size=(columns, rows)) + 0.3 * rng.normal(size=rows)
    recorded = [
        lambda z: np.exp(z / 2).round(2),
        lambda z: (70 + 12 * z).round(),
        lambda z: np.where(rng.random(rows) < 0.1, np.nan, (25 + 4 * z).round(1)),
        lambda z: (z > 1).astype(int),
        lambda z: np.array(["east", "north", "south", "west"])[np.digitize(z, [-1, 0, 0.7])],
        lambda z: z.round(4),
    ]
    table = {f"item_{j}": recorded[j % len(recorded)](z) for j, z in enumerate(latent)}
    table["event"] = (0.6 * latent[:5].sum(axis=0) + rng.logistic(size=rows) > 1).astype(int)
    table["stay"] = np.ceil(rng.exponential(30, rows))
    frame = pl.DataFrame(table, nan_to_null=True)
    frame.drop("stay").write_csv(path)
    frame.write_csv(path.with_suffix(".timed"))


def in_python(kind, path, spec):
    try:
        return getattr(clinrank, kind)(path, **spec)
    except clinrank.InputError:
        return REFUSED


def on_the_command_line(kind, path, spec):
    rest = json.dumps({name: value for name, value in spec.items() if name != "target"})
    command = [CLINRANK, kind, path, "--target", spec["target"], "--spec", rest, "--json"]
    return REFUSED if subprocess.run(command, capture_output=True).returncode else None


def over_http(client, kind, path, spec):
    job = client.submit(kind, path.read_bytes(), wait=60, **spec).json()
    return job if job["status"] == "succeeded" else REFUSED


def timed(work):
    took, answer = best_time(work, repeats=3, budget=0.15)
    return REFUSED if answer is REFUSED else seconds(took)


def time_job(label, kind, paths, spec, client):
    spec = {"target": "event", **spec}
    ways = [in_python, on_the_command_line, partial(over_http, client)]
    row(label, *(" / ".join(timed(partial(way, kind, p, spec)) for way in ways) for p in paths))


def time_transform(paths, client):
    cells = []
    for path in paths:
        spec = {"target": "event", "methods": ["anova_f"], "cutoff": "5"}
        fitted = {"selection": jobs.run("rank", path, spec).selection.model_dump()}
        local = partial(jobs.run, "transform", path, {}, **fitted, output=path.with_suffix(".out"))
        job_id = over_http(client, "rank", path, spec)["id"]
        remote = partial(over_http, client, "transform", path, {"job_id": job_id})
        cells.append(f"{timed(local)} / none / {timed(remote)}")
    row("transform", *cells)


def time_cold_starts(folder, path):
    header("From a new process", "Kernels cached", "Nothing compiled yet")

    def serve(environment):
        with Deployment(tempfile.mkdtemp(dir=folder), environment, unruly=False) as deployment:
            deployment.api().client.run("rank", path.read_bytes(), target="event", methods=["auto"])

    def run(environment, *arguments):
        options = {"env": os.environ | environment, "capture_output": True, "check": True}
        subprocess.run([CLINRANK, *arguments], **options)

    starts = {
        "`clinrank --help`": lambda environment: run(environment, "--help"),
        "`clinrank rank`": lambda environment: run(environment, "rank", path, "--target", "event"),
        "`clinrank serve` to a first result": serve,
    }
    for label, start in starts.items():
        caches = [{}, {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)}]
        row(label, *(seconds(best_time(partial(start, cache), repeats=1)[0]) for cache in caches))


def main(shapes):
    os.environ["CLINRANK_MAX_OPERATIONS"] = "2e10"
    jobs.warm_up(everything=True)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{shape}.csv" for shape in shapes]
        for path, shape in zip(paths, shapes, strict=True):
            write_cohort(path, *SHAPES[shape])
        with Deployment(Path(folder) / "service", unruly=False, max_operations=2e10) as deployment:
            client = deployment.api().client
            header(
                "Python / command line / HTTP", *("{:,} x {:,}".format(*SHAPES[s]) for s in shapes)
            )
            time_job("profile", "profile", paths, {}, client)
            time_job("evaluate", "evaluate", paths, {}, client)
            time_transform(paths, client)
            for name, method in sorted(RANKERS.items()):
                spec, files = {"methods": [name]}, paths
                if Target.BINARY not in method.targets:
                    spec |= {"task": "survival", "time": "stay"}
                    files = [path.with_suffix(".timed") for path in paths]
                time_job(f"`{name}`", "rank", files, spec, client)
        time_cold_starts(folder, paths[0])


if __name__ == "__main__":
    main(sys.argv[1:] or list(SHAPES))
