"""From POST to result on a warm embedded service: a small table, and a 200 MB one."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import timing
from testbed.deployments import KEY, Client, Deployment, scores

ROOT = Path(__file__).parent.parent

SCRIPT = """
import json, sys
import pandas as pd
from sklearn.feature_selection import f_classif
frame = pd.read_csv(sys.argv[1])
labels = frame.pop("outcome")
print(json.dumps(dict(zip(frame.columns, f_classif(frame, labels)[0]))))
"""


def lab_table(rows: int, columns: int) -> pl.DataFrame:
    rng = np.random.default_rng(rows)
    outcome = rng.integers(0, 2, rows)
    labs = {
        f"lab_{index}": rng.normal(50 + outcome * rng.uniform(0, 3), 10).round(4)
        for index in range(columns)
    }
    return pl.DataFrame({**labs, "outcome": outcome})


def agreement(ours: dict[str, float], theirs: dict[str, float]) -> str:
    gap = max(abs(ours[name] / value - 1) for name, value in theirs.items())
    return f"F within {gap:.0e}"


def small(client: Client) -> None:
    example = (ROOT / "examples" / "readmissions.csv").read_bytes()
    table = b"".join(example.splitlines(keepends=True)[:301])
    timing.header("300 rows, POST to result", "Median", "99th percentile", "Target")
    for method in ("anova_f", "auto"):
        times = []
        for _ in range(60):
            start = time.perf_counter()
            job = client.submit(
                "rank", table, wait=60, target="readmit_30d", methods=[method]
            ).json()
            times.append(time.perf_counter() - start)
            assert job["status"] == "succeeded"
        median, worst = statistics.median(times[10:]), np.percentile(times[10:], 99)
        verdict = "100 ms" + ("" if median < 0.1 else ", **missed**")
        timing.row(f"`{method}`", timing.seconds(median), timing.seconds(worst), verdict)


def large(url: str, folder: Path) -> None:
    path = folder / "large.csv"
    lab_table(500_000, 50).write_csv(path)
    post = ["curl", "-s", "--noproxy", "*", f"{url}/rank", "-F", f"file=@{path}"]
    post += ["-F", "target=outcome", "-F", 'spec={"methods": ["anova_f"]}']
    post += ["-H", f"Authorization: Bearer {KEY}", "-H", "Prefer: wait=60"]
    timing.comparison_header()
    timing.compare(
        f"Post a {path.stat().st_size / 1e6:.0f} MB CSV, and get its `anova_f` ranking",
        "A local pandas and scikit-learn script",
        lambda: scores(json.loads(subprocess.check_output(post))),
        lambda: json.loads(subprocess.check_output([sys.executable, "-c", SCRIPT, path])),
        target=1,
        agreement=agreement,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Deployment(folder) as deployment:
        api = deployment.api()
        api.client.run("rank", lab_table(100, 5).write_csv().encode(), target="outcome")
        time.sleep(3)  # until the other computing process is warm too
        small(api.client)
        large(api.url, Path(folder))


if __name__ == "__main__":
    main()
