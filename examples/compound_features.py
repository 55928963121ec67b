"""The experiment of "A novel technique based on mutual information weighted feature selection to
predict chronic kidney disease": the strong features, beside one weighted sum of the weak ones.
"""

import pandas as pd
from protocols import arguments, chosen_first, describe_best, inside_folds, show

import clinrank

DATA = {
    "kidney_disease": {"target": "classification"},
    "chronic_kidney_disease": {"target": "class"},
}

path, spec = arguments(__doc__, DATA)
spec |= {"missing": "mean"}
grid = spec | {"methods": ["cwcf", "fswcf"], "cutoffs": ["auto"], "threshold": "native"}
grid |= {"classifiers": ["logistic", "naive_bayes", "svm", "random_forest"]}

papers = chosen_first(path, **grid, validation={"scheme": "holdout", "test_size": 0.25})
honest, result = inside_folds(path, **grid)
accuracy = {"chosen first, one split": papers["accuracy"], "inside folds": honest["accuracy"]}
show("Accuracy", pd.DataFrame(accuracy).droplevel("cutoff").unstack("method"))
describe_best(result, "accuracy", "roc_auc")

search = {"methods": ["spacing_mutual_info"]}
found = clinrank.rank(path, **spec, **search, cutoff="firefly")
print(f"\nThe fireflies chose: {', '.join(found.selected)}")
print("Brightness by generation:", *(f"{value:.4f}" for value in found.cutoff_curve))
searched, _ = inside_folds(path, **grid | search | {"cutoffs": ["firefly"]})
show("With the search inside the folds", searched.sort_index()[["n_features", "accuracy"]])
