"""Every kind of job through Python, the command line and HTTP, on CSV files.

Name shapes to time only those, and add `methods` to time every method too. A job that is estimated
at over 20 s of one core is refused.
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
from testbed.deployments import CLINRANK, Deployment

SHAPES = {
    "small": (300, 12),
    "usual": (5_000, 50),
    "tenfold": (50_000, 50),
    "tall": (500_000, 20),
    "wide": (200, 20_000),
}
REFUSED = "refused"


def write_cohort(path, rows, columns):
    """Skewed and rounded labs with missing values, flags and text categories."""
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


def command(*arguments):
    return (
        REFUSED if subprocess.run([CLINRANK, *arguments], capture_output=True).returncode else None
    )


def on_the_command_line(kind, path, spec):
    return command(kind, path, "--spec", json.dumps(spec), "--json")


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


def time_fitted(paths, client):
    """Time what follows a default ranking: its report, a comparison, and new patients."""
    cells = {"transform": [], "predict": [], "compare": [], "report": []}
    for path in paths:
        model, saved, output = (path.with_suffix(end) for end in (".model", ".json", ".out"))
        result = clinrank.rank(path, "event", save=model)
        saved.write_text(result.model_dump_json())
        job_id, other = (over_http(client, "rank", path, {"target": "event"})["id"] for _ in "ab")
        for kind in ("transform", "predict"):
            ways = (
                partial(getattr(clinrank, kind), path, model),
                partial(command, kind, path, "--model", model, "--output", output),
                partial(over_http, client, kind, path, {"job_id": job_id}),
            )
            cells[kind].append(" / ".join(map(timed, ways)))
        # The service keeps what it has rendered, so only its first answer is timed.
        local = partial(clinrank.compare, result, result), partial(command, "compare", saved, saved)
        remote = first_time(client, f"/jobs/{job_id}/compare/{other}")
        cells["compare"].append(" / ".join([*map(timed, local), remote]))
        cells["report"].append(f"none / none / {first_time(client, f'/jobs/{job_id}/report')}")
    for kind, times in cells.items():
        row(kind, *times)


def first_time(client, address):
    return seconds(best_time(lambda: client.get(address).raise_for_status(), repeats=1)[0])


def time_events(client):
    header("Python / command line / HTTP", "The example warehouse")
    folder = Path(__file__).parent.parent / "examples" / "warehouse"
    tables = {
        "labs": {"time": "taken", "code": "test", "value": "result"},
        "diagnoses": {"time": "recorded", "code": "icd10"},
    }

    def spec(located):
        named = [{"name": n, **t, **located(folder / f"{n}.csv")} for n, t in tables.items()]
        events = {"patient": "patient_id", "as_of": "discharged", "tables": named}
        return {"target": "readmit_30d", "events": events}

    local = spec(lambda file: {"source": str(file)})
    remote = spec(lambda file: {"dataset_id": client.upload(file.read_bytes())["id"]})
    ways = [(in_python, local), (on_the_command_line, local), (partial(over_http, client), remote)]
    times = (timed(partial(way, "rank", folder / "stays.csv", fields)) for way, fields in ways)
    row("rank with `events`", " / ".join(times))


def time_cold_starts(folder, path):
    header("From a new process", "Kernels cached", "Nothing compiled yet")

    def serve(environment):
        with Deployment(tempfile.mkdtemp(dir=folder), environment) as deployment:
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


def main(shapes, methods):
    os.environ["CLINRANK_MAX_OPERATIONS"] = "2e10"
    jobs.warm_up(everything=methods)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{shape}.csv" for shape in shapes]
        timed_paths, survival = [path.with_suffix(".timed") for path in paths], {"time": "stay"}
        for path, shape in zip(paths, shapes, strict=True):
            write_cohort(path, *SHAPES[shape])
        with Deployment(Path(folder) / "service", max_operations=2e10) as deployment:
            client = deployment.api().client
            header(
                "Python / command line / HTTP", *("{:,} x {:,}".format(*SHAPES[s]) for s in shapes)
            )
            time_job("profile", "profile", paths, {}, client)
            for kind in ("rank", "evaluate"):
                time_job(kind, kind, paths, {}, client)
                time_job(f"{kind}, time to event", kind, timed_paths, survival, client)
            time_fitted(paths, client)
            for name, method in sorted(RANKERS.items()) if methods else []:
                binary = Target.BINARY in method.targets
                files, spec = (paths, {}) if binary else (timed_paths, survival)
                time_job(f"`{name}`", "rank", files, {"methods": [name], **spec}, client)
            time_events(client)
        time_cold_starts(folder, paths[0])


if __name__ == "__main__":
    main([name for name in sys.argv[1:] if name in SHAPES] or list(SHAPES), "methods" in sys.argv)
