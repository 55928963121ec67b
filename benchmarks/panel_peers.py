"""The columns that abess, fastSparseGAMs and R's glmnet select from a planted table."""

import json
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import abess
import fastsparsegams
import numpy as np
from sklearn.preprocessing import SplineTransformer

# The peers take far longer than the panel, so their answers are kept between runs.
CACHE = Path(tempfile.gettempdir()) / "clinrank-panel-peers"
SIZES = range(16)
ABESS = {
    "binary": abess.LogisticRegression,
    "quantity": abess.LinearRegression,
    "classes": abess.MultinomialRegression,
    "survival": abess.CoxPHSurvivalAnalysis,
}
GLMNET = """suppressMessages(library(glmnet)); set.seed(1)
d <- as.matrix(read.table(file("stdin")))
fit <- cv.glmnet(d[, -1], d[, 1], family = "binomial", nfolds = 5, nlambda = 40, dfmax = 60)
cat(which(coef(fit, s = "lambda.1se")[-1] != 0) - 1)"""


def _best_subset(table, X, owner):
    y = table.y if table.time is None else np.column_stack([table.time, table.y])
    sizes = [size for size in SIZES if size <= table.X.shape[1]]
    fit = ABESS[table.kind](support_size=sizes, ic_type="gic", group=owner).fit(X, y)
    return owner[fit.coef_.reshape(len(owner), -1).any(axis=1)]


def plain_abess(table):
    return _best_subset(table, table.X, np.arange(table.X.shape[1]))


def abess_on_splines(table):
    splines = SplineTransformer(n_knots=3, degree=2, knots="quantile", include_bias=False)
    parts = []
    for x in table.X.T[:, :, None]:
        curved = len(np.unique(np.quantile(x, [0, 0.5, 1]))) == 3 and len(np.unique(x)) > 5
        parts.append(splines.fit_transform(x) if curved else x)
    owner = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    return _best_subset(table, np.hstack(parts), owner)


def fast_sparse_gams(table):
    """Steps at the deciles under an L0 penalty, which cross-validation chooses."""
    cuts = [np.unique(np.quantile(x, np.arange(1, 10) / 10)) for x in table.X.T]
    cuts = [cut[cut < x.max()] for cut, x in zip(cuts, table.X.T, strict=True)]
    X = 1.0 * np.hstack([x[:, None] > cut for cut, x in zip(cuts, table.X.T, strict=True)])
    fit = fastsparsegams.cvfit(
        X, 2.0 * table.y - 1, loss="Logistic", penalty="L0", max_support_size=30,
        num_folds=3, num_lambda=30,
    )  # fmt: skip
    best = np.argmin(np.ravel(fit.cv_means[0]))
    owner = np.repeat(np.arange(len(cuts)), [len(cut) for cut in cuts])
    return owner[fit.coeffs[0][:, [best]].nonzero()[0]]


def glmnet(table):
    """The lasso at one standard error."""
    text = "\n".join(" ".join(map(str, row)) for row in np.c_[table.y, table.X].round(5).tolist())
    command = ["Rscript", "-e", GLMNET]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    return done.stdout.split()


def peers_for(kind):
    peers = {"abess": plain_abess, "abess on splines": abess_on_splines}
    if kind == "binary":
        peers["fastSparseGAMs"] = fast_sparse_gams
        if shutil.which("Rscript"):
            peers["glmnet"] = glmnet
    return peers


def selected_by(peer, table):
    """Return the positions of the columns that a peer selects."""
    path = CACHE / f"{peer.__name__}-{table.key}.json"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        with warnings.catch_warnings(action="ignore"):
            path.write_text(json.dumps([int(position) for position in peer(table)]))
    return set(json.loads(path.read_text()))
