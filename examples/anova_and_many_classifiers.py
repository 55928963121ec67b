"""The experiment of "Analyzing the impact of feature selection on the accuracy of heart disease
prediction": every classifier on all features, and on the top few by ANOVA.

The paper down-samples before it splits, so it tests on a cohort that is half ill.
"""

import pandas as pd
from protocols import arguments, chosen_first, describe_best, inside_folds, show

import clinrank

DATA = {
    "stroke": {"target": "stroke", "cutoffs": [4]},
    "framingham": {"target": "TenYearCHD", "cutoffs": [5]},
}

path, spec = arguments(__doc__, DATA)
spec = {"cutoffs": [4], "methods": ["anova_f"], "classifiers": "all", "threshold": "native"} | spec
target, [size] = spec["target"], spec["cutoffs"]

complete = pd.read_csv(path).dropna()
classes = complete.groupby(target)
balanced = classes.sample(classes.size().min(), random_state=0)
for rows, table in (("complete", complete), ("down-sampled", balanced)):
    top = clinrank.rank(table, target, methods=["anova_f"], cutoff=size).selected
    print(f"Top {size} on the {len(table):,} {rows} rows: {', '.join(top)}")

papers = chosen_first(balanced, **spec, validation={"scheme": "holdout"})
honest, result = inside_folds(complete, **spec, balance="downsample")
METRICS = ["accuracy", "balanced_accuracy", "precision", "roc_auc"]
for title, table in (
    ("Down-sampled and chosen first, one split", papers),
    ("Inside folds", honest),
):
    by_features = table[METRICS].groupby(level="cutoff")
    summary = {
        "highest": by_features.max(),
        "median": by_features.median(),
        "logistic": table[METRICS].xs("logistic", level="classifier").droplevel("method"),
    }
    show(title, pd.concat(summary))
describe_best(result, "balanced_accuracy", "roc_auc")
