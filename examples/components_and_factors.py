"""The experiment of "A study on Feature Selection Methods in Medical Decision Support Systems":
PCA, factor analysis and an attribute ranker, judged by naive Bayes and nearest neighbours.

Its data is private, so a diabetes and a hypertension outcome from public tables stand in. It gives
no subset size, split or ranker; these are half of the features, ten folds and information gain.
"""

import pandas as pd
from protocols import arguments, chosen_first, inside_folds, show

DATA = {
    "pima_te": {"target": "type"},
    "framingham": {"target": "prevalentHyp", "exclude": ["TenYearCHD"]},
}

path, spec = arguments(__doc__, DATA)
spec |= {"methods": ["pca", "factor_analysis", "info_gain"], "cutoffs": ["50%"]}
spec |= {"classifiers": ["naive_bayes", "knn"], "missing": "drop_rows", "threshold": "native"}

for output in ("columns", "components"):
    spec["options"] = {"pca": {"output": output}, "factor_analysis": {"output": output}}
    accuracy = {
        "chosen first": chosen_first(path, **spec)["accuracy"],
        "inside folds": inside_folds(path, **spec)[0]["accuracy"],
    }
    table = pd.DataFrame(accuracy).unstack("classifier")
    show(f"Accuracy, with PCA and factor analysis giving {output}", table)
