"""The experiment of "Impact of Threshold Values for Filter-based Univariate Feature Selection in
Heart Disease Classification": 3 rankers x 5 thresholds x 4 classifiers, clustered on kappa.

scikit-learn's classifiers stand in for Weka's.
"""

from protocols import arguments, chosen_first, describe_best, inside_folds, show

VESSELS = ["lmt", "ladprox", "laddist", "cxmain", "om1", "rcaprox", "rcadist"]
DATA = {
    "statlog_heart": {"target": "class"},
    "cleveland": {"target": "num", "negative": "0"},
    "cleveland_unprocessed": {
        "target": "num",
        "negative": "0",
        "missing_values": ["-9"],
        "max_missing": 0.2,
    },
    "arrhythmia": {"target": "class", "negative": "1", "max_missing": 0.2},
}
# The diagnosis is defined by these columns. The paper keeps them; clinrank sets them aside.
LEAKS = {"cleveland_unprocessed": VESSELS}

path, spec = arguments(__doc__, DATA)
spec |= {
    "methods": ["relieff", "info_gain", "pearson"],
    "cutoffs": ["log2", "10%", "20%", "40%", "50%"],
    "classifiers": ["knn", "linear_svm", "mlp", "decision_tree"],
    "missing": "mean",
    "threshold": "native",
    "prefer": "vote",
    "cluster_on": "kappa",
    "vote_on": ["kappa", "accuracy", "roc_auc"],
}

papers = chosen_first(path, **spec, include=LEAKS.get(path.stem, []))
honest, result = inside_folds(path, **spec, exclude=LEAKS.get(path.stem, []))
for title, table in (("Chosen first", papers), ("Inside folds", honest)):
    sizes = table["cluster"].value_counts().sort_index().tolist()
    top = table.head(5)[["n_features", "accuracy", "kappa", "roc_auc"]]
    show(f"{title}: clusters of {sizes}, mean accuracy {table['accuracy'].mean():.3f}", top)
describe_best(result, "accuracy", "roc_auc")
