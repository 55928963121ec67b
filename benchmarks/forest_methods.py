"""`forest` and `boruta` beside their peers.

pyfru needs Python 3.12. If this is older, set PYFRU_PYTHON to one that has pyfru and pandas.
"""

import os
import sys
from importlib.util import find_spec

import numpy as np
from boruta import BorutaPy
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance

from benchmarks import timing
from benchmarks.model_tables import (
    Outside,
    compare,
    frame_of,
    split,
    values,
)

TREES = 100

PYFRU = f"""
import sys, time, numpy as np, pandas as pd, pyfru
*x, y = np.fromfile(sys.argv[1]).reshape(-1, int(sys.argv[2]))
x = pd.DataFrame({{str(j): column for j, column in enumerate(x)}})
y = pd.Series(y.astype(int).astype(str), dtype="category")
times, found = [], []
for seed in 0, 1:
    start = time.perf_counter()
    forest = pyfru.RandomForestClassifier({TREES}, int(x.shape[1] ** 0.5), False, True, seed=seed)
    forest.fit(x, y)
    found += np.nan_to_num(forest.importance().astype(float)).tolist()
    times.append(time.perf_counter() - start)
print([min(times), *found])
"""


def correlation(first, second):
    return f"{np.corrcoef(first, second)[0, 1]:.4f}"


def against_pyfru(frame):
    def agreement(ours, both):
        first, second = both.reshape(2, -1)
        return f"r {correlation(values(ours), first)}; its seeds {correlation(first, second)}"

    python = sys.executable if find_spec("pyfru") else os.environ.get("PYFRU_PYTHON")
    peer = Outside([python, "-c", PYFRU])
    compare(frame, "forest", "pyfru", peer, 4, agreement, trees=TREES)


def against_scikit_learn(frame):
    """It has no out-of-bag form, so it permutes once on a held-out third, about as many rows."""
    x, y = (part.to_numpy() for part in split(frame))
    held = len(y) // 3

    def peer():
        forest = RandomForestClassifier(TREES, n_jobs=-1, random_state=0).fit(x[held:], y[held:])
        found = permutation_importance(forest, x[:held], y[:held], n_repeats=1, random_state=0)
        return found.importances_mean

    def agreement(ours, theirs):
        return f"r {correlation(values(ours), theirs)}"

    compare(frame, "forest", "scikit-learn", peer, 15, agreement, trees=TREES)


def boruta(frame):
    x, y = (part.to_numpy() for part in split(frame))

    def peer():
        forest = RandomForestClassifier(n_jobs=-1)
        return BorutaPy(forest, TREES, alpha=0.01, max_iter=50, two_step=False, random_state=0).fit(
            x, y
        )

    def agreement(ours, fit):
        mine, theirs = {int(name[1:]) for name in ours.selected}, set(np.flatnonzero(fit.support_))
        return f"{len(mine)} and {len(theirs)} confirmed, {len(mine & theirs)} by both"

    compare(frame, "boruta", "BorutaPy", peer, 2, agreement, alone=False, trees=TREES, runs=50)


def main():
    timing.comparison_header()
    middle = frame_of(20_000, 50)
    against_scikit_learn(middle)
    for frame in frame_of(500, 20), middle, frame_of(20_000, 50, 4), frame_of(200, 20_000):
        against_pyfru(frame)
    boruta(frame_of(1000, 30))


if __name__ == "__main__":
    main()
