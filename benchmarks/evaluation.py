"""Evaluation against scikit-learn Pipelines, scikit-survival and lazypredict, on all cores."""

import os
import warnings
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.feature_selection import SelectKBest, f_classif, mutual_info_classif, r_regression
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import clinrank
from benchmarks.timing import compare, comparison_header
from clinrank.evaluation import folds
from clinrank.models import CLASSIFIERS

SIZES = [2, 4, 6, 8, 10]
# The peers compute fewer metrics than clinrank, and no intervals.
PEER_METRICS = ["roc_auc", "average_precision", "balanced_accuracy"]
HORIZON = 1.0


def features_and_signal(rows, rng, columns=15):
    features = rng.normal(size=(rows, columns)) + 0.4 * rng.normal(size=(rows, 1))
    effects = np.append(np.linspace(0.9, 0.1, 8), np.zeros(columns - 8))
    return pd.DataFrame(
        features, columns=[f"lab_{j:02}" for j in range(columns)]
    ), features @ effects


def cohort(rows):
    rng = np.random.default_rng(0)
    frame, signal = features_and_signal(rows, rng)
    return frame.assign(event=(signal + rng.logistic(size=rows) > 0.7).astype(int))


def size_of_r(x, y):
    return np.abs(r_regression(x, y))


SCORES = {
    "anova_f": f_classif,
    "pearson": size_of_r,
    "mutual_info": partial(mutual_info_classif, random_state=0),
}


def peer_model(name):
    """Return the library's own estimator, with the settings that clinrank gives it."""
    return GaussianNB() if name == "naive_bayes" else CLASSIFIERS[name].build(0)


def pipeline_auc(x, y, splits, method, size, classifier):
    warnings.simplefilter("ignore")  # This runs in a worker process.
    aucs = []
    for train, test in splits:
        selector = [SelectKBest(SCORES[method], k=size)] if method else []
        model = make_pipeline(*selector, StandardScaler(), peer_model(classifier))
        model.fit(x[train], y[train])
        scores = {name: get_scorer(name)(model, x[test], y[test]) for name in PEER_METRICS}
        aucs.append(scores["roc_auc"])
    return aucs


def in_parallel(work, x, y, splits, grid):
    """Return a function that does `work` for each variant, with its worker processes started."""

    def run(splits, grid):
        scores = Parallel(n_jobs=-1)(delayed(work)(x, y, splits, *each) for each in grid)
        return dict(zip(((m, str(k), c) for m, k, c in grid), scores, strict=True))

    run(splits[:1], grid[:2])
    return partial(run, splits, grid)


def fold_gaps(ours, theirs, metric):
    """Return each variant's largest difference from the peer in any fold."""
    return {
        name: np.abs(np.subtract(variant.metrics[metric].folds, theirs[name])).max()
        for variant in ours.variants
        for name in [(variant.method, variant.cutoff, variant.classifier)]
    }


def against_pipelines(rows, classifiers, fold_count, target):
    frame = cohort(rows)
    spec = {"methods": list(SCORES), "cutoffs": SIZES, "classifiers": classifiers}
    spec["validation"] = {"folds": fold_count}
    x, y = frame.drop(columns="event").to_numpy(), frame["event"].to_numpy()
    grid = [*product(SCORES, SIZES, classifiers), *product([None], ["all"], classifiers)]

    def agreement(ours, theirs):
        gaps = fold_gaps(ours, theirs, "roc_auc").values()
        return (
            f"every fold's AUC within 1e-9 in {sum(g < 1e-9 for g in gaps)} of {len(gaps)} variants"
        )

    compare(
        f"3 methods x 5 cut-offs x {', '.join(classifiers)} x {fold_count} folds, {rows:,} x 15",
        "scikit-learn Pipelines",
        lambda: clinrank.evaluate(frame, "event", **spec),
        in_parallel(pipeline_auc, x, y, folds(frame, "event", **spec), grid),
        target=target,
        agreement=agreement,
    )


def survival_pipeline_concordance(x, y, splits, method, size, learner):
    from sksurv import ensemble, linear_model, metrics

    def concordance(score, y):
        return metrics.concordance_index_censored(y["event"], y["time"], score)[0]

    def strength(x, y):
        return np.array([abs(concordance(column, y) - 0.5) for column in x.T])

    model = {
        "cox": linear_model.CoxPHSurvivalAnalysis(),
        "penalised_cox": linear_model.CoxPHSurvivalAnalysis(alpha=size if method else x.shape[1]),
        "lightgbm": ensemble.GradientBoostingSurvivalAnalysis(random_state=0),
    }[learner]
    found = []
    for train, test in splits:
        selector = [SelectKBest(strength, k=size)] if method else []
        pipeline = make_pipeline(*selector, StandardScaler(), model).fit(x[train], y[train])
        score, curves = pipeline.predict(x[test]), pipeline.predict_survival_function(x[test])
        metrics.cumulative_dynamic_auc(y[test], y[test], score, [HORIZON])
        metrics.brier_score(y[test], y[test], [curve(HORIZON) for curve in curves], [HORIZON])
        found.append(concordance(score, y[test]))
    return found


def against_scikit_survival(rows, learners, fold_count):
    from sksurv.util import Surv

    rng = np.random.default_rng(0)
    frame, signal = features_and_signal(rows, rng)
    death, censoring = rng.exponential(np.exp(1 - signal / 2)), rng.uniform(0, 5, rows)
    x, y = frame.to_numpy(), Surv.from_arrays(death < censoring, np.minimum(death, censoring))
    frame = frame.assign(died=y["event"].astype(int), years=y["time"])
    spec = {"time": "years", "horizon": HORIZON, "validation": {"folds": fold_count}}
    spec |= {"methods": ["concordance"], "cutoffs": [5], "classifiers": learners}
    grid = [*product(["concordance"], [5], learners), *product([None], ["all"], learners)]

    def agreement(ours, theirs):
        gaps = fold_gaps(ours, theirs, "concordance")
        worst = {name: max(gap for key, gap in gaps.items() if key[2] == name) for name in learners}
        return "a fold's concordance within " + ", ".join(
            f"{g:.0e} ({n})" for n, g in worst.items()
        )

    compare(
        f"top 5 and all x {', '.join(learners)} x {fold_count} folds, {rows:,} x 15",
        "scikit-survival",
        lambda: clinrank.evaluate(frame, "died", **spec),
        in_parallel(survival_pipeline_concordance, x, y, folds(frame, "died", **spec), grid),
        target=3,
        agreement=agreement,
    )


def against_lazypredict(rows):
    os.environ.pop("MLFLOW_TRACKING_URI", None)  # or it would log its runs there
    from lazypredict.Supervised import LazyClassifier

    # It has no MLP, and can build a class only with its defaults.
    classes = {
        type(peer_model(name)): name
        for name in CLASSIFIERS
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
    against_pipelines(4_000, ["logistic", "naive_bayes", "lightgbm"], 10, target=10)
    against_pipelines(4_000, ["logistic", "naive_bayes", "knn", "decision_tree"], 10, target=10)
    against_pipelines(4_000, ["logistic", "naive_bayes", "knn", "random_forest"], 3, target=6)
    against_pipelines(4_000, ["knn", "svm", "mlp", "decision_tree"], 2, target=6)
    against_scikit_survival(2_000, ["cox", "penalised_cox"], 10)
    against_scikit_survival(1_000, ["cox", "penalised_cox", "lightgbm"], 5)
    for rows in (300, 1_100, 4_000):
        against_lazypredict(rows)


if __name__ == "__main__":
    main()
