"""The time of a whole default ranking, against the bare fits of abess and of an L1 regression."""

import argparse
import time
import warnings

import abess
import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import clinrank
from benchmarks.timing import header, row, seconds


def measurements(rows, width):
    """Return correlated columns, of which the first six bear on the outcome."""
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((max(width // 10, 2), rows), np.float32)
    X = factors[np.arange(width) % len(factors)] + rng.standard_normal((width, rows), np.float32)
    X = (0.7 * X.astype(float)).round(3)
    score = X[0] - X[1] + 1.5 * (X[2] > 0.3) + 0.6 * X[3] ** 2 + 0.6 * X[4] - 0.5 * X[5]
    y = 1 * (rng.random(rows) < expit((0.5 if rows > 1000 else 2.0) * (score - 1.5) - 0.5))
    truth = {f"x{column}" for column in range(6)}
    return pd.DataFrame(X.T).add_prefix("x").assign(y=y), truth, X.T, y


def diagnoses(rows, width):
    """Return a list of up to 20 codes for each patient, of which 25 bear on the outcome."""
    rng = np.random.default_rng(0)
    shares = 1 / (np.arange(width) + 30)
    codes = rng.choice(width, (rows, 20), p=shares / shares.sum()).astype(np.int32)
    starts = np.arange(0, codes.size + 1, 20, np.int32)
    X = sparse.csr_array((np.ones(codes.size), codes.ravel().copy(), starts), (rows, width))
    X.sum_duplicates()
    X.data[:] = 1
    true = np.geomspace(10, width / 3, 25).astype(int)
    y = 1 * (rng.random(rows) < expit(X[:, true] @ rng.uniform(0.7, 1.3, 25) - 3))
    lists = pl.Series(codes).arr.to_list().list.eval("D" + pl.element().cast(pl.String))
    return pl.DataFrame({"dx": lists, "y": y}), {f"dx=D{code}" for code in true}, X, y


def best_subset(X, y):
    abess.LogisticRegression(ic_type="gic", support_size=range(21)).fit(X, y)


def tuned_lasso(X, y):
    lasso = LogisticRegression(l1_ratio=1, solver="liblinear")
    GridSearchCV(lasso, {"C": np.logspace(-3, 1, 5)}, cv=3, scoring="roc_auc").fit(X, y)


CASES = {
    "300x14": (measurements, 300, 14, None),
    "100000x100": (measurements, 100_000, 100, best_subset),
    "200x20000": (measurements, 200, 20_000, None),
    "1000000x100": (measurements, 1_000_000, 100, None),
    "500000x5000": (diagnoses, 500_000, 5_000, tuned_lasso),
}


def timed(work, *arguments):
    """Return the answer, the time by the clock and the processor's time."""
    clock, processor = time.perf_counter(), time.process_time()
    answer = work(*arguments)
    return answer, time.perf_counter() - clock, time.process_time() - processor


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    warnings.simplefilter("ignore", FutureWarning)
    clinrank.rank(measurements(300, 14)[0], "y")
    header("Table", "True, other", "Clock", "CPU", "Peer", "Its clock", "Its CPU")
    for name in parser.parse_args().cases:
        make, rows, width, peer = CASES[name]
        frame, truth, X, y = make(rows, width)
        runs = [timed(clinrank.rank, frame, "y") for _ in range(9 if rows * width < 1e5 else 1)]
        result, *times = min(runs, key=lambda run: run[2])
        found = f"{len(truth & set(result.selected))} of {len(truth)}"
        cells = [f"{found}, {len(set(result.selected) - truth)}", *map(seconds, times)]
        if peer:
            cells += [peer.__name__.replace("_", " "), *map(seconds, timed(peer, X, y)[1:])]
        row(name, *cells)
