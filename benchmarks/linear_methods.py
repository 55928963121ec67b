"""The subset, regression and component methods beside their peers.

The rows for leaps and glmnet need `Rscript` on the path, with those packages.
"""

import shutil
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
    compare_outside,
    frame_of,
    largest_difference,
    order,
    ranking,
    split,
    standardised,
    title,
    values,
)
from clinrank.methods.lasso import PATH

R_SCRIPT = """
suppressMessages(library({package})); given <- commandArgs(TRUE)
x <- matrix(readBin(given[1], "double", file.size(given[1]) / 8), as.integer(given[2]))
y <- x[, ncol(x)]; x <- x[, -ncol(x)]; times <- c()
while (length(times) < 5 && sum(times) < 3) {{
  start <- Sys.time(); answer <- {call}
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}}
cat("[", paste(c(min(times), answer), collapse = ","), "]")
"""


def in_r(package, call):
    script = R_SCRIPT.format(package=package, call=call).strip()
    return [
        shutil.which("Rscript"),
        *(part for line in script.split("\n") for part in ("-e", line)),
    ]


def same(ours, theirs):
    return "same order" if list(ours) == list(theirs) else "**differs**"


def forward(frame, count):
    x, y = split(frame)
    y = np.eye(y.max() + 1)[y][:, 1:] if y.nunique() < 20 else y
    timing.compare(
        f"{title('forward', frame)}, best {count}",
        "fastcan",
        ranking(frame, "forward", str(count)),
        lambda: FastCan(count, verbose=0).fit(x, y).indices_,
        target=3,
        agreement=lambda ours, theirs: same(order(ours)[:count], theirs),
    )


def regsubsets(frame, method, search):
    def agreement(ours, rss):
        found = np.array([step.rss for step in ours.details[method].subsets])
        return f"RSS {largest_difference(found / rss[: len(found)], 1)}"

    call = f'summary(regsubsets(x, y, nvmax = ncol(x), method = "{search}", really.big = TRUE))$rss'
    ours, command = ranking(frame, method), in_r("leaps", call)
    compare_outside(frame, method, "R leaps", ours, command, target=2, agreement=agreement)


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
        return "see the tests" if z is None else largest_difference(values(ours), z)

    peers = {"statsmodels": statsmodels} | ({"scikit-learn": scikit_learn} if y.max() < 2 else {})
    for name, peer in peers.items():
        ours = ranking(frame, "logistic")
        timing.compare(title("logistic", frame), name, ours, peer, target=2, agreement=agreement)


def lasso_path(frame):
    """glmnet gets our penalties, and stops at as many columns as we do."""
    ours = ranking(frame, "lasso")
    result, x, y = ours(), standardised(frame), frame["y"].to_numpy()
    highest = np.abs(x.T @ (y - y.mean())).max() / len(y)
    chosen = np.abs(highest * PATH - result.details["lasso"].penalty).argmin() + 1
    call = (
        f'abs(glmnet(x, y, "binomial", lambda = {highest} * {PATH[1]}^(0:{len(PATH) - 1}), '
        f"control = list(dfmax = {2 * len(result.selected) + 10}, pmax = ncol(x)))"
        f"$beta[, {chosen}])"
    )
    spread = frame.iloc[:, :-1].std().to_numpy()
    compare_outside(
        frame,
        "lasso",
        "R glmnet",
        ours,
        in_r("glmnet", call),
        target=2,
        agreement=lambda ours, theirs: largest_difference(values(ours), theirs * spread),
    )


def lasso_at_one_penalty(frame, penalty):
    timing.compare(
        f"{title('lasso', frame)}, one penalty",
        "skglm",
        ranking(frame, "lasso", penalty=penalty),
        lambda: SparseLogisticRegression(penalty, tol=1e-6).fit(standardised(frame), frame["y"]),
        target=2,
        agreement=lambda ours, fit: largest_difference(values(ours), np.abs(fit.coef_[0])),
    )


def lasso_by_bic(frame):
    def agreement(ours, fit):
        return f"{len(ours.selected)} columns; the peer {np.count_nonzero(fit.coef_)}"

    timing.compare(
        title("lasso", frame),
        "scikit-learn LassoLarsIC",
        ranking(frame, "lasso"),
        lambda: LassoLarsIC("bic").fit(standardised(frame), frame["y"]),
        target=2,
        agreement=agreement,
    )


def rfe(frame):
    def agreement(ours, fit):
        return f"rank correlation {np.corrcoef(np.argsort(order(ours)), fit.ranking_)[0, 1]:.3f}"

    model = LogisticRegression() if frame["y"].nunique() < 20 else Ridge()
    timing.compare(
        title("rfe", frame),
        "scikit-learn",
        ranking(frame, "rfe"),
        lambda: RFE(model, n_features_to_select=1).fit(standardised(frame), frame["y"]),
        target=2,
        agreement=agreement,
    )


def components(frame):
    x = split(frame)[0]

    def shares(pca):
        return pca.explained_variance_ratio_ @ pca.components_**2

    timing.compare(
        title("pca", frame),
        "scikit-learn",
        ranking(frame, "pca", components=3),
        lambda: make_pipeline(StandardScaler(), PCA(3)).fit(x)[-1],
        target=1,
        agreement=lambda ours, pca: largest_difference(values(ours), shares(pca)),
    )
    timing.compare(
        title("factor_analysis", frame),
        "scikit-learn",
        ranking(frame, "factor_analysis", components=3),
        lambda: make_pipeline(StandardScaler(), FactorAnalysis(3)).fit(x)[-1],
        target=2,
        agreement=lambda ours, fit: largest_difference(values(ours), 1 - fit.noise_variance_),
    )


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
