"""The time and the peak memory of loading tables of sparse codes, each in a process of its own.

Run `python -m benchmarks.sparse_tables [NAME ...]`. Add `--rank` for the whole default ranking.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import clinrank
from clinrank.core.limits import Limits
from clinrank.ingest.spec import TableSpec
from clinrank.loading.dataset import load

# For each table: its rows, its codes, the codes of each patient, and how they are written.
TABLES = {
    "lists": (500_000, 5_000, 20, "text"),
    "columns": (35_000, 3_000, 30, "columns"),
    "warehouse": (2_000_000, 20_000, 40, "lists"),
}


def write(name: str, path: Path) -> None:
    rows, codes, each, form = TABLES[name]
    rng = np.random.default_rng(0)
    drawn = rng.integers(0, codes, (rows, each), dtype=np.int32)
    y = (rng.logistic(size=rows) < 1.5 * (drawn < 10).any(axis=1) - 2).astype(np.int8)
    if form == "columns":
        flags = np.zeros((rows, codes), np.int8)
        np.put_along_axis(flags, drawn, 1, axis=1)
        pl.DataFrame(flags).with_columns(y=y).write_csv(path)
        return
    names = pl.Series([f"C{code:05}" for code in range(codes)])
    lists = names.gather(drawn.ravel()).reshape((rows, each)).arr.to_list()
    frame = pl.DataFrame({"y": y, "dx": lists.list.join("|") if form == "text" else lists})
    frame.write_csv(path) if form == "text" else frame.write_parquet(path)


def measure(path: str, whole: bool) -> None:
    start = time.process_time()
    if whole:
        found = f"{len(clinrank.rank(path, 'y').selected)} selected"
    else:
        found = f"{load(path, TableSpec(target='y'), Limits()).table.width:,} flags"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{found}, {time.process_time() - start:.1f} s of CPU, {peak:.2f} GiB at most")


def main() -> None:
    whole = "--rank" in sys.argv
    for name in [name for name in TABLES if name in sys.argv] or TABLES:
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/table"
            print(f"{name} {TABLES[name]}: ", end="", flush=True)
            for call in (f"write({name!r}, Path({path!r}))", f"measure({path!r}, {whole})"):
                script = f"from benchmarks.sparse_tables import *; {call}"
                subprocess.run([sys.executable, "-c", script], check=True)


if __name__ == "__main__":
    main()
