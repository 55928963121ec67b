"""Evaluation against scikit-learn Pipelines and lazypredict, with both sides on all cores."""

import os
import warnings
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.feature_selection import SelectKBest, f_classif, mutual_info_classif, r_regression
from sklearn.metrics import get_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import clinrank
from benchmarks.timing import compare, comparison_header
from clinrank.evaluation import folds
from tests.evaluation.peers import PEER_CLASSIFIERS, peer_model

SIZES = [2, 4, 6, 8, 10]
# Fewer than clinrank computes.
PEER_METRICS = ["roc_auc", "average_precision", "balanced_accuracy"]


def cohort(rows, columns=15, seed=0):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, columns)) + 0.4 * rng.normal(size=(rows, 1))
    effects = np.append(np.linspace(0.9, 0.1, 8), np.zeros(columns - 8))
    frame = pd.DataFrame(features, columns=[f"lab_{j:02}" for j in range(columns)])
    return frame.assign(event=(features @ effects + rng.logistic(size=rows) > 0.7).astype(int))


def size_of_r(x, y):
    return np.abs(r_regression(x, y))


SCORES = {
    "anova_f": f_classif,
    "pearson": size_of_r,
    "mutual_info": partial(mutual_info_classif, random_state=0),
}


def pipeline_auc(x, y, splits, method, size, classifier):
    warnings.simplefilter("ignore")  # in each worker process
    aucs = []
    for train, test in splits:
        selector = [SelectKBest(SCORES[method], k=size)] if method else []
        model = make_pipeline(*selector, StandardScaler(), peer_model(PEER_CLASSIFIERS[classifier]))
        model.fit(x[train], y[train])
        scores = {name: get_scorer(name)(model, x[test], y[test]) for name in PEER_METRICS}
        aucs.append(scores["roc_auc"])
    return aucs


def against_pipelines(rows, classifiers, fold_count, target):
    frame = cohort(rows)
    spec = {"methods": list(SCORES), "cutoffs": SIZES, "classifiers": classifiers}
    spec["validation"] = {"folds": fold_count}
    x, y = frame.drop(columns="event").to_numpy(), frame["event"].to_numpy()
    splits = folds(frame, "event", **spec)
    grid = [*product(SCORES, SIZES, classifiers), *product([None], ["all"], classifiers)]

    def peer():
        aucs = Parallel(n_jobs=-1)(delayed(pipeline_auc)(x, y, splits, *each) for each in grid)
        return dict(zip(((m, str(k), c) for m, k, c in grid), aucs, strict=True))

    def agreement(ours, theirs):
        gaps = {
            (v.method, v.cutoff, v.classifier): np.abs(
                np.subtract(v.metrics["roc_auc"].folds, theirs[v.method, v.cutoff, v.classifier])
            ).max()
            for v in ours.variants
        }
        equal = sum(gap < 1e-9 for gap in gaps.values())
        return f"every fold's AUC within 1e-9 in {equal} of {len(gaps)} variants"

    # The peer's worker processes start before it is timed.
    Parallel(n_jobs=-1)(delayed(pipeline_auc)(x, y, splits[:1], *each) for each in grid[:8])
    compare(
        f"3 methods x 5 cut-offs x {', '.join(classifiers)} x {fold_count} folds, {rows:,} x 15",
        "scikit-learn Pipelines",
        lambda: clinrank.evaluate(frame, "event", **spec),
        peer,
        target=target,
        agreement=agreement,
    )


def against_lazypredict(rows):
    os.environ.pop("MLFLOW_TRACKING_URI", None)  # or it would log its runs there
    from lazypredict.Supervised import LazyClassifier

    # It has no MLP, and can build a class only with its defaults.
    classes = {
        type(model): name
        for name, model in PEER_CLASSIFIERS.items()
        if name not in ("mlp", "passive_aggressive")
    }
    names = {estimator.__name__: name for estimator, name in classes.items()}
    frame = cohort(rows)
    spec = {"methods": ["anova_f"], "cutoffs": ["all"], "classifiers": list(names.values())}
    spec |= {"validation": {"scheme": "holdout"}, "threshold": "native"}
    [(train, test)] = folds(frame, "event", **spec)
    x, y = frame.drop(columns="event"), frame["event"]

    def peer():
        lazy = LazyClassifier(classifiers=list(classes), random_state=0, n_jobs=-1)
        return lazy.fit(x.iloc[train], x.iloc[test], y.iloc[train], y.iloc[test])[0]

    def agreement(ours, theirs):
        accuracy = {v.classifier: v.metrics["accuracy"].mean for v in ours.variants}
        gaps = [abs(accuracy[names[name]] - value) for name, value in theirs["Accuracy"].items()]
        return f"equal accuracy for {sum(gap < 1e-9 for gap in gaps)} of {len(gaps)}"

    compare(
        f"{len(names)} classifiers, one split, {rows:,} x 15",
        "lazypredict",
        lambda: clinrank.evaluate(frame, "event", **spec),
        peer,
        target=2,
        agreement=agreement,
    )


def main():
    warnings.simplefilter("ignore")
    comparison_header()
    against_pipelines(4_000, ["logistic", "naive_bayes", "knn", "decision_tree"], 10, target=10)
    against_pipelines(4_000, ["logistic", "naive_bayes", "knn", "random_forest"], 3, target=10)
    against_pipelines(4_000, ["knn", "svm", "mlp", "decision_tree"], 2, target=10)
    for rows in (300, 1_100, 4_000):
        against_lazypredict(rows)


if __name__ == "__main__":
    main()
