"""The CPU time of scoring a million rows from a CSV file, beside that of only reading them."""

import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import header, row
from clinrank import jobs
from clinrank.core.limits import Limits
from clinrank.io.options import ReadOptions
from clinrank.io.source import read


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(50, 10, (rows, 20)).round(1)
    risk = 1 / (1 + np.exp(1 - (values[:, :6] - 50).sum(axis=1) / 20))
    frame = pl.DataFrame(values, schema=[f"lab{n}" for n in range(20)])
    return frame.with_columns(y=(rng.random(rows) < risk).astype(int), mrn=np.arange(rows))


def cpu_seconds(work, *arguments, **keywords):
    times = []
    for _ in range(3):
        start = time.process_time()
        work(*arguments, **keywords)
        times.append(time.process_time() - start)
    return min(times)


def main():
    selection = jobs.run("rank", patients(5_000, 0), {"target": "y", "bootstraps": 0}).selection
    new = patients(1_000_000, 1)
    header("1,000,000 x 21", "Reading", "Reading, scoring and writing", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "new.csv"), Path(folder, "risks.csv")
        for name, frame in [("Without the outcome", new.drop("y")), ("With validation", new)]:
            frame.write_csv(source)
            reading = cpu_seconds(read, source, ReadOptions(), Limits())
            spec = {"passthrough": ["mrn"]}
            whole = cpu_seconds(
                jobs.run, "predict", source, spec, selection=selection, output=output
            )
            row(name, f"{reading:.2f} s", f"{whole:.2f} s", f"{whole / reading:.1f}")


if __name__ == "__main__":
    main()
