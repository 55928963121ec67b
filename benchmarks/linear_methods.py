"""The subset, regression and component methods beside their peers.

The rows for leaps and glmnet need `Rscript` on the path, with those packages.
"""

import warnings

import numpy as np
from fastcan import FastCan
from skglm import SparseLogisticRegression
from sklearn.decomposition import PCA, FactorAnalysis
from sklearn.feature_selection import RFE
from sklearn.linear_model import LassoLarsIC, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels.api import Logit, MNLogit, add_constant

from benchmarks import timing
from benchmarks.model_tables import (
    compare,
    frame_of,
    in_r,
    largest_difference,
    order,
    ranking,
    same_values,
    split,
    standardised,
)
from clinrank.methods.linear.lasso import PATH


def forward(frame, count):
    x, y = split(frame)
    y = np.eye(y.max() + 1)[y][:, 1:] if y.nunique() < 20 else y

    def peer():
        return FastCan(count, verbose=0).fit(x, y).indices_

    def agreement(ours, theirs):
        return "same order" if order(ours)[:count] == list(theirs) else "**differs**"

    compare(frame, "forward", "fastcan", peer, 3, agreement, f", best {count}", count)


def regsubsets(frame, method, search):
    def agreement(ours, rss):
        found = np.array([step.rss for step in ours.details[method].subsets])
        return f"RSS {largest_difference(found / rss[: len(found)], 1)}"

    call = f'summary(regsubsets(x, y, nvmax = ncol(x), method = "{search}", really.big = TRUE))$rss'
    compare(frame, method, "R leaps", in_r("leaps", call), 2, agreement, alone=False)


def logistic(frame):
    x, y = split(frame)

    def statsmodels():
        model = Logit if y.nunique() == 2 else MNLogit
        fit = model(y.to_numpy(), add_constant(x.to_numpy())).fit(disp=0)
        z = fit.tvalues[1:]
        return np.abs(z) if z.ndim == 1 else None

    def scikit_learn():
        fit = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(x, y)
        terms = np.c_[np.ones(len(x)), x] * np.sqrt(fit.predict_proba(x).prod(axis=1))[:, None]
        return np.abs(fit.coef_[0]) / np.sqrt(np.linalg.inv(terms.T @ terms).diagonal()[1:])

    def agreement(ours, z):
        return "see the tests" if z is None else same_values(ours, z)

    peers = {"statsmodels": statsmodels} | ({"scikit-learn": scikit_learn} if y.max() < 2 else {})
    for name, peer in peers.items():
        compare(frame, "logistic", name, peer, 2, agreement)


def lasso_path(frame):
    """glmnet gets our penalties, and stops at as many columns as we do."""
    result, x, y = ranking(frame, "lasso")(), standardised(frame), frame["y"].to_numpy()
    highest = np.abs(x.T @ (y - y.mean())).max() / len(y)
    chosen = np.abs(highest * PATH - result.details["lasso"].penalty).argmin() + 1
    call = (
        f'abs(glmnet(x, y, "binomial", lambda = {highest} * {PATH[1]}^(0:{len(PATH) - 1}), '
        f"control = list(dfmax = {2 * len(result.selected) + 10}, pmax = ncol(x)))"
        f"$beta[, {chosen}])"
    )

    def agreement(ours, theirs):
        return same_values(ours, theirs * frame.iloc[:, :-1].std().to_numpy())

    compare(frame, "lasso", "R glmnet", in_r("glmnet", call), 2, agreement)


def lasso_at_one_penalty(frame, penalty):
    def peer():
        fit = SparseLogisticRegression(penalty, tol=1e-6).fit(standardised(frame), frame["y"])
        return np.abs(fit.coef_[0])

    compare(frame, "lasso", "skglm", peer, 2, same_values, ", one penalty", penalty=penalty)


def lasso_by_bic(frame):
    def peer():
        return np.count_nonzero(LassoLarsIC("bic").fit(standardised(frame), frame["y"]).coef_)

    def agreement(ours, count):
        return f"{len(ours.selected)} columns; the peer {count}"

    compare(frame, "lasso", "scikit-learn LassoLarsIC", peer, 2, agreement, alone=False)


def rfe(frame):
    def peer():
        model = LogisticRegression() if frame["y"].nunique() < 20 else Ridge()
        return RFE(model, n_features_to_select=1).fit(standardised(frame), frame["y"]).ranking_

    def agreement(ours, ranks):
        return f"rank correlation {np.corrcoef(np.argsort(order(ours)), ranks)[0, 1]:.3f}"

    compare(frame, "rfe", "scikit-learn", peer, 2, agreement, alone=False)


def components(frame):
    x = split(frame)[0]

    def pca():
        fit = make_pipeline(StandardScaler(), PCA(3)).fit(x)[-1]
        return fit.explained_variance_ratio_ @ fit.components_**2

    def factors():
        return 1 - make_pipeline(StandardScaler(), FactorAnalysis(3)).fit(x)[-1].noise_variance_

    compare(frame, "pca", "scikit-learn", pca, 1, same_values, components=3)
    compare(frame, "factor_analysis", "scikit-learn", factors, 2, same_values, components=3)


def main():
    warnings.simplefilter("ignore")
    small, tall, wide = frame_of(500, 20), frame_of(100_000, 100), frame_of(200, 20_000)
    middle, classes = frame_of(20_000, 50), frame_of(20_000, 50, 4)
    timing.comparison_header()
    for frame, count in (small, 10), (tall, 20), (classes, 20), (wide, 20):
        forward(frame, count)
    for frame in small, tall:
        regsubsets(frame, "backward", "backward")
    for frame in small, frame_of(2000, 40), frame_of(100_000, 30):
        regsubsets(frame, "best_subset", "exhaustive")
    for frame in small, tall, classes:
        logistic(frame)
    for frame in small, tall, wide:
        lasso_path(frame)
    lasso_at_one_penalty(tall, 0.005)
    lasso_by_bic(frame_of(100_000, 100, 0))
    for frame in small, middle, classes, frame_of(20_000, 50, 0):
        rfe(frame)
    for frame in small, tall, wide:
        components(frame)


if __name__ == "__main__":
    main()
