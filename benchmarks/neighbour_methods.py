"""The methods on neighbours and ranks, each against its fastest peer."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import polars as pl
import scors
from fast_select import ReliefF
from scipy import special, stats
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

from benchmarks import timing
from benchmarks.model_tables import (
    compare,
    frame_of,
    same_values,
    split,
)
from clinrank.core import threads


def by_column(function, x):
    with ThreadPoolExecutor(threads.count()) as pool:
        return np.array(list(pool.map(function, np.ascontiguousarray(x.to_numpy().T))))


def scikit_learn(x, y):
    estimate = mutual_info_classif if y.dtype.kind == "i" else mutual_info_regression
    return estimate(x, y, random_state=0, n_jobs=-1)


def fast_select(x, y):
    return ReliefF(n_neighbors=10, backend="cpu").fit(x, y).feature_importances_


def scors_auc(x, y):
    events = y.to_numpy(bool)
    return by_column(lambda column: scors.roc_auc(events, column), x)


def polars_spearman(x, y):
    y_ranks = pl.lit(pl.Series(y.to_numpy()).rank())
    each = (pl.corr(pl.col(name).rank(), y_ranks).alias(name) for name in x)
    return pl.from_pandas(x).select(each).to_numpy()[0]


def scipy_spacings(x, y):
    def entropy(matrix):
        rows, m = len(matrix), round(len(matrix) ** 0.5)
        # Van Es's estimator is the same but for a constant.
        constant = special.digamma(rows + 1) - special.digamma(m) + np.log(m / (rows + 1))
        return stats.differential_entropy(matrix, window_length=m, method="van es") - constant

    x, y = x.to_numpy(), y.to_numpy()
    within = sum(np.mean(y == label) * entropy(x[y == label]) for label in np.unique(y))
    return np.maximum(entropy(x) - within, 0)


def against(method, peer_name, peer, frame, target=2, **options):
    compare(frame, method, peer_name, partial(peer, *split(frame)), target, same_values, **options)


def main():
    large, wide, small = frame_of(100_000, 100), frame_of(200, 20_000), frame_of(1_000, 30)
    timing.comparison_header()
    against("mutual_info", "scikit-learn", scikit_learn, large, 40)
    for frame in (small, frame_of(200, 2_000), frame_of(20_000, 30, 5), frame_of(20_000, 30, 0)):
        against("mutual_info", "scikit-learn", scikit_learn, frame)
    against("relieff", "fast-select", fast_select, frame_of(20_000, 50), 8)
    for frame in (small, wide, frame_of(10_000, 30, 5)):
        against("relieff", "fast-select", fast_select, frame)
    for frame in (large, wide, small):
        against("auc", "scors, on threads", scors_auc, frame)
    for frame in (frame_of(100_000, 100, 0), frame_of(200, 20_000, 0), frame_of(1_000, 30, 0)):
        against("spearman", "Polars", polars_spearman, frame)
    for frame in (large, wide, small):
        against("spacing_mutual_info", "SciPy", scipy_spacings, frame, scale="values")


if __name__ == "__main__":
    main()
