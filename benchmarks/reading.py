"""Reading, typing and screening, beside a bare parse and a bare `f_classif`."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from sklearn.feature_selection import f_classif

import clinrank
from benchmarks.timing import best_time, compare, comparison_header, header, row, seconds
from clinrank.core.limits import Limits
from clinrank.ingest.spec import TableSpec
from clinrank.loading.dataset import load
from clinrank.selection.result import RankResult

SPEC = TableSpec(target="readmitted")
MOST_TIME, MOST_MEMORY = 1.5, 3.0

# In a process of its own, as a peak never falls. Linux only: it has a peak that a child does not
# inherit.
PEAK_MEMORY = """
import re, sys
from clinrank.core.limits import Limits
from clinrank.loading.dataset import load
from clinrank.ingest.spec import TableSpec

def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])

load(sys.argv[1], TableSpec(target="readmitted"), Limits())
before = peak()
load(sys.argv[2], TableSpec(target="readmitted"), Limits())
print(before, peak())
"""


def measurements(rows: int, columns: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    labs = rng.normal(50, 10, (columns, rows)).round(2)
    outcome = labs[0] + rng.normal(0, 20, rows) > 65
    frame = pl.DataFrame(labs.T, schema=[f"lab_{index}" for index in range(columns)])
    return frame.with_columns(readmitted=outcome.astype(int))


def export(rows: int) -> pl.DataFrame:
    """With a record number, a date, categories, counts and gaps beside the measurements."""
    rng = np.random.default_rng(1)
    return measurements(rows, 20).with_columns(
        pl.when(pl.Series(rng.random(rows) < 0.9)).then(pl.col("lab_1", "lab_2", "lab_3")),
        mrn="MRN" + pl.Series(rng.permutation(rows) + 10**7).cast(pl.String),
        admitted=pl.Series(rng.integers(18_000, 20_000, rows)).cast(pl.Date),
        sex=pl.Series(["F", "M"]).gather(rng.integers(0, 2, rows)),
        ward=pl.Series(["Cardiology", "General", "Renal"]).gather(rng.integers(0, 3, rows)),
        diabetes=pl.Series(["No", "Yes"]).gather(rng.integers(0, 2, rows)),
        age=rng.integers(18, 95, rows),
        admissions=rng.poisson(1, rows),
    )


def time_file(
    label: str, frame: pl.DataFrame, path: Path, target: float | None = None, **dialect: Any
) -> float:
    frame.write_csv(path, **dialect)
    load(path, SPEC, Limits())
    ours, dataset = best_time(lambda: load(path, SPEC, Limits()))
    bare, parsed = best_time(lambda: pl.read_csv(path, **dialect))
    same = np.array_equal(dataset.table.column(dataset.table.position["lab_0"]), parsed["lab_0"])
    verdict = "" if target is None else f"{target:g}x" + ", **missed**" * (ours > target * bare)
    size = f"{path.stat().st_size / 1e6:.3g} MB"
    row(label, size, seconds(ours), seconds(bare), f"{ours / bare:.2f}x", verdict, same)
    return ours


def peak_memory(small: Path, path: Path) -> tuple[int, int]:
    """Return a new process's peak after loading the small file, and after loading the other."""
    before, peak = subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, small, path]).split()
    return int(before), int(peak)


def json_lines(folder: Path) -> None:
    small, csv, lines = folder / "small.csv", folder / "table.csv", folder / "table.jsonl"
    export(300).write_csv(small)
    table = export(500_000)
    table.write_csv(csv)
    table.write_ndjson(lines)
    header("Table", "Peak as CSV", "Peak as JSON Lines", "Ratio", "At most")
    as_csv, as_lines = (peak_memory(small, path)[1] for path in (csv, lines))
    verdict = "2x" + ", **missed**" * (as_lines > 2 * as_csv)
    peaks = f"{as_csv / 1e6:.0f} MB", f"{as_lines / 1e6:.0f} MB"
    row(f"Export, {csv.stat().st_size / 1e6:.0f} MB", *peaks, f"{as_lines / as_csv:.1f}x", verdict)


def files(folder: Path) -> None:
    header("CSV", "Size", "Read, typed, screened", "`polars.read_csv`", "Cost", "At most", "Equal")
    small, numbers, mixed = folder / "small.csv", folder / "numbers.csv", folder / "mixed.csv"
    time_file("5,000 x 50", measurements(5_000, 50), small)
    time_file("200 x 20,000", measurements(200, 20_000), small)
    time_file("Export, 300 rows", export(300), small)
    time_file(
        "Export with decimal commas", export(126_000), mixed, separator=";", decimal_comma=True
    )
    notes = export(126_000).with_columns(note=pl.lit('Said "no",\nthen left'))
    time_file("Export with notes of two lines", notes, mixed)
    tenth = time_file("Export, 126,000 rows", export(126_000), mixed)
    whole = time_file("Export, 1,260,000 rows", export(1_260_000), mixed, MOST_TIME)
    time_file("675,000 x 50", measurements(675_000, 50), numbers, MOST_TIME)
    print(f"\nTen times the export's rows take {whole / tenth:.1f} times as long.")
    if sys.platform == "linux":
        header("CSV", "Process at rest", "Peak", "Growth over the file's size", "At most")
        for label, path in (("Export, 1,260,000 rows", mixed), ("675,000 x 50", numbers)):
            before, peak = peak_memory(small, path)
            growth = (peak - before) / path.stat().st_size
            verdict = f"{MOST_MEMORY:g}x" + ", **missed**" * (growth > MOST_MEMORY)
            row(label, f"{before / 1e6:.0f} MB", f"{peak / 1e6:.0f} MB", f"{growth:.1f}x", verdict)


def whole_call() -> None:
    rng = np.random.default_rng(2)
    matrix = rng.normal(size=(1_000_000, 100))
    outcome = (matrix[:, 0] + rng.normal(size=len(matrix)) > 1).astype(int)
    frame = pd.DataFrame(matrix).add_prefix("x").assign(readmitted=outcome)

    def agreement(result: RankResult, peer: tuple) -> str:
        ours = {feature.name: feature.scores["anova_f"].value for feature in result.features}
        error = max(abs(ours[f"x{j}"] - f) / max(f, 1) for j, f in enumerate(peer[0]))
        return f"F within {error:.0e}"

    comparison_header()
    compare(
        "`rank(frame)` with `anova_f`, 1,000,000 x 100",
        "`f_classif`",
        lambda: clinrank.rank(frame, "readmitted", methods=["anova_f"]),
        lambda: f_classif(matrix, outcome),
        target=2,
        agreement=agreement,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        files(Path(scratch))
        if sys.platform == "linux":
            json_lines(Path(scratch))
    whole_call()
