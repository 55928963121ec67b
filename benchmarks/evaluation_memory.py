"""The peak memory and the time of a default evaluation of diagnosis codes."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import clinrank
from benchmarks.timing import header, row, seconds

ROWS = 50_000


def diagnoses(per_row, in_one_cell):
    """Return a table of 2,000 codes of falling frequency, three of which raise the risk."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(10, 2_010)
    codes = rng.choice(2_000, (ROWS, per_row), p=shares / shares.sum())
    risky = np.isin(codes if in_one_cell else codes[:, :3], [0, 3, 7]).sum(axis=1)
    names = np.array([f"{chr(65 + code % 26)}{code // 26:02}.{code % 7}" for code in range(2_000)])
    table = pl.DataFrame({f"dx_{place + 1}": names[codes[:, place]] for place in range(per_row)})
    if in_one_cell:
        table = table.select(dx=pl.concat_str(pl.all(), separator="|"))
    return table.with_columns(readmitted=(1.5 * risky + rng.logistic(size=ROWS) > 2.5) * 1)


def evaluate(title, path):
    best = clinrank.evaluate(path, "readmitted").best
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    row(title, f"{peak:.2f} GB", seconds(time.process_time()), f"{best.label}: {best.selected[:5]}")


def main():
    header("Table", "Peak memory", "CPU time", "Winner")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "diagnoses.csv"
        for title, in_one_cell in [("25 columns of codes", False), ("a list of 25 codes", True)]:
            diagnoses(25, in_one_cell).write_csv(path)
            # A process of its own has a peak of its own.
            command = [sys.executable, "-m", __spec__.name, f"{ROWS:,} x {title}", path]
            subprocess.run(command, check=True)


if __name__ == "__main__":
    (evaluate if sys.argv[1:] else main)(*sys.argv[1:])
