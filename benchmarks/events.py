"""Features from event tables, beside the same features in hand-written DuckDB SQL.

`python -m benchmarks.events 50000000` runs the full size. Each side has a process of its own, so
that its peak memory is its own too.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import header, row, seconds
from clinrank.core import threads
from clinrank.core.limits import Limits
from clinrank.ingest.event_spec import Events
from clinrank.ingest.events.features import add_features
from clinrank.io.options import ReadOptions
from clinrank.io.source import read

LABS, DIAGNOSES, WINDOWS = 30, 5_000, (30, 365)
DAY = 86_400_000_000
PART = 2_000_000


def write_warehouse(folder: Path, events: int) -> None:
    """Write a hundred events for each stay, over two years; three in five are labs."""
    rng, stays = np.random.default_rng(0), events // 100
    patients = stays * 4 // 5

    def times(count: int, first_day: int = 0) -> pl.Series:
        return pl.Series(rng.integers(first_day * DAY, 730 * DAY, count)).cast(pl.Datetime("us"))

    columns = {"subject_id": rng.integers(0, patients, stays), "prediction_time": times(stays, 365)}
    pl.DataFrame(columns).write_parquet(folder / "stays.parquet")
    codes = {
        "labs": pl.Series([f"lab{n}" for n in range(LABS)]),
        "dx": pl.Series(
            [f"{chr(65 + n % 20)}{n // 20 % 50:02}.{n // 1000}" for n in range(DIAGNOSES)]
        ),
    }
    for name, count in (("labs", events * 3 // 5), ("dx", events * 2 // 5)):
        (folder / name).mkdir()
        for start in range(0, count, PART):
            size = min(PART, count - start)
            drawn = (rng.random(size) ** 2 * len(codes[name])).astype(np.int64)
            part = pl.DataFrame(
                {"subject_id": rng.integers(0, patients, size), "time": times(size)}
            )
            part = part.with_columns(code=codes[name].gather(drawn))
            if name == "labs":
                part = part.with_columns(numeric_value=rng.normal(50, 10, size).round(1))
            part.write_parquet(folder / name / f"part-{start}.parquet")


def ours(folder: Path) -> tuple[int, float]:
    tables = [{"name": name, "source": folder / name} for name in ("labs", "dx")]
    events = Events.parse({"windows": [f"{days}d" for days in WINDOWS], "tables": tables})
    cells = read(folder / "stays.parquet", ReadOptions(), Limits())
    cells, features, _ = add_features(cells, events, Limits())
    assert cells.flags is not None
    values = [name for name, feature in features.items() if feature.statistic != "any"]
    return cells.flags.matrix.nnz, sum(np.nansum(cells.frame[name].to_numpy()) for name in values)


def duckdb_sql(folder: Path) -> tuple[int, float]:
    """Group in SQL, and lay the long results out with NumPy, which is quicker than PIVOT."""
    import duckdb
    from scipy.sparse import csc_array

    database = duckdb.connect(config={"threads": threads.count(), "temp_directory": str(folder)})
    database.read_parquet(str(folder / "stays.parquet"), file_row_number=True).to_view("stays")
    for name in ("labs", "dx"):
        database.read_parquet(str(folder / name / "*.parquet")).to_view(name)
    rows = pl.read_parquet(folder / "stays.parquet").height
    within = [f"time >= prediction_time - INTERVAL {days} DAY" for days in WINDOWS]
    joined = f"JOIN stays USING (subject_id) WHERE time < prediction_time AND {within[-1]}"
    statistics = ", ".join(
        f"{function.format('numeric_value')} FILTER ({window})"
        for window in within
        for function in ("arg_max({}, time)", "min({})", "max({})", "avg({})")
    )
    labs = f"SELECT file_row_number, code[4:]::INT, {statistics} FROM labs {joined} GROUP BY ALL"
    block = np.full((4 * len(WINDOWS), LABS, rows), np.nan)
    for batch in database.sql(labs).to_arrow_reader():
        stay, lab, *values = (column.to_numpy(zero_copy_only=False) for column in batch)
        block[:, lab, stay] = values
    ticked = sum(np.count_nonzero(~np.isnan(last)) for last in block[::4])
    names = "SELECT code FROM dx UNION SELECT code[:3] FROM dx"
    database.execute(f"CREATE TYPE names AS ENUM ({names})")
    dx = f"""
        SELECT stay, enum_code(name) AS id, bool_or(recent) AS recent FROM (
            SELECT file_row_number::INT AS stay, unnest([code::names, code[:3]::names]) AS name,
                {within[0]} AS recent
            FROM dx {joined}
        ) GROUP BY ALL"""
    stay, code, recent = database.sql(dx).fetchnumpy().values()
    for some in (recent, slice(None)):
        ticked += csc_array((np.ones(len(stay[some]), np.uint8), (stay[some], code[some]))).nnz
    return ticked, sum(np.nansum(statistic) for statistic in block)


def measured(side: str, folder: Path) -> tuple[float, float, int, tuple[int, float]]:
    """Return one side's wall time, processor time, peak memory in bytes, and checksums."""
    wall, processor = time.perf_counter(), time.process_time()
    with threads.using(Limits().threads or threads.cores()):
        answer = {"clinrank": ours, "DuckDB": duckdb_sql}[side](folder)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    return time.perf_counter() - wall, time.process_time() - processor, peak, answer


def main(events: int) -> None:
    header(f"{events:,} events", "Time", "Processor time", "Peak", "Flags set", "Sum of values")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        pool.submit(write_warehouse, Path(scratch), events).result()
        for side in ("clinrank", "DuckDB"):
            wall, processor, peak, (flags, total) = pool.submit(
                measured, side, Path(scratch)
            ).result()
            figures = seconds(wall), seconds(processor), f"{peak / 1e9:.2f} GB"
            row(side, *figures, f"{flags:,}", f"{total:.9g}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5_000_000)
