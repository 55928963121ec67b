"""The one-pass filters against the fastest library call that gives the same numbers."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency
from sklearn.feature_selection import f_classif, r_regression

from benchmarks.model_tables import compare, values
from benchmarks.timing import comparison_header


def cohort(rows, columns):
    rng = np.random.default_rng(rows)
    matrix = rng.normal(size=(rows, columns))
    y = (matrix[:, :5].sum(axis=1) / 2 + rng.logistic(size=rows) > 1).astype(int)
    return matrix, y


def numpy_fisher(matrix, y):
    one, rest = matrix[y == 1], matrix[y == 0]
    return (one.mean(0) - rest.mean(0)) ** 2 / (one.var(0, ddof=1) + rest.var(0, ddof=1))


def numpy_risk_ratio(matrix, y):
    high = matrix >= (matrix.min(0) + matrix.max(0)) / 2
    exposed, events = high.sum(0), high[y == 1].sum(0)
    return (events / exposed) / ((y.sum() - events) / (len(y) - exposed))


def scipy_chi2(matrix, y):
    def one(column):
        codes = np.searchsorted(np.quantile(column, np.arange(1, 10) / 10), column)
        return chi2_contingency(np.bincount(2 * codes + y).reshape(-1, 2)).statistic

    return np.array([one(column) for column in np.ascontiguousarray(matrix.T)])


PEERS = {
    "anova_f": ("scikit-learn `f_classif`", lambda matrix, y: f_classif(matrix, y)[0]),
    "pearson": ("scikit-learn `r_regression`", r_regression),
    "fisher_score": ("NumPy", numpy_fisher),
    "risk_ratio": ("NumPy, without intervals", numpy_risk_ratio),
    "chi2": ("NumPy and SciPy", scipy_chi2),
}


def agreement(ours, theirs):
    return f"differ by {np.max(np.abs(values(ours) - theirs) / np.maximum(np.abs(theirs), 1)):.0e}"


def against_peers(methods, matrix, y):
    frame = pd.DataFrame(matrix).rename(columns="x{:05}".format).assign(y=y)
    for method in methods:
        peer_name, peer = PEERS[method]
        compare(frame, method, peer_name, partial(peer, matrix, y), 2, agreement)


if __name__ == "__main__":
    comparison_header()
    against_peers(PEERS, *cohort(1_000_000, 100))
    against_peers(["anova_f"], *cohort(200, 20_000))
