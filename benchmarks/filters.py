"""The one-pass filters against the fastest library call that gives the same numbers."""

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency
from sklearn.feature_selection import f_classif, r_regression

import clinrank
from benchmarks.timing import compare, comparison_header
from clinrank.core.table import Table
from clinrank.methods import RANKERS
from tests.samples import classes_of, table_of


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


def largest_difference(ours, theirs):
    return f"differ by {np.max(np.abs(ours - theirs) / np.maximum(np.abs(theirs), 1)):.0e}"


def kernel_alone(method, matrix, y, target):
    table, (peer_name, peer) = table_of(matrix), PEERS[method]
    compare(
        f"`{method}`, scoring alone, {len(y):,} x {table.width:,}",
        peer_name,
        lambda: RANKERS[method].score(Table(table.columns, table.values), classes_of(y)).value,
        lambda: peer(matrix, y),
        target=target,
        agreement=largest_difference,
    )


def whole_call(method, matrix, y):
    frame = pd.DataFrame(matrix).add_prefix("x").assign(y=y)
    peer_name, peer = PEERS[method]

    def agreement(result, theirs):
        found = {feature.name: feature.scores[method].value for feature in result.features}
        return largest_difference(np.array([found[name] for name in frame.columns[:-1]]), theirs)

    compare(
        f"`{method}`, whole call, {len(y):,} x {matrix.shape[1]:,}",
        peer_name,
        lambda: clinrank.rank(frame, target="y", methods=[method]),
        lambda: peer(matrix, y),
        target=2,
        agreement=agreement,
    )


if __name__ == "__main__":
    comparison_header()
    tall = cohort(1_000_000, 100)
    for name in PEERS:
        kernel_alone(name, *tall, target=15 if name == "anova_f" else 2)
        whole_call(name, *tall)
    wide = cohort(200, 20_000)
    kernel_alone("anova_f", *wide, target=2)
    whole_call("anova_f", *wide)
