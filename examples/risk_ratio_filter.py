"""The experiment of "Filter Variable Selection Algorithm Using Risk Ratios for Dimensionality
Reduction of Healthcare Data for Classification": logistic regression on each method's top features.
"""

import pandas as pd
from protocols import arguments, chosen_first, inside_folds, show

import clinrank

DATA = {
    "pima_te": {"target": "type"},
    "melanoma": {"target": "ulcer", "include": ["time", "status"]},
    "spam7": {"target": "yesno", "positive": "y"},
    "biopsy": {"target": "class", "missing": "drop_rows"},
}
# The paper's "proposed algorithm" prints likelihood ratios, although it defines risk ratios.
METHODS = ["forward", "backward", "best_subset", "forest", "fisher_score", "pearson"]
METHODS += ["likelihood_ratio", "risk_ratio"]
SIZES = {
    "pima_te": [3, 3, 3, 5, 4, 2, 3, 3],
    "melanoma": [4, 4, 4, 5, 3, 3, 5, 5],
    "spam7": [4, 4, 5, 3, 2, 2, 3, 3],
    "biopsy": [5, 5, 4, 4, 3, 3, 5, 5],
}
RATIOS = {name: {"cut": "midrange", "order": "value"} for name in METHODS[-2:]}
SPLITS = 20

path, spec = arguments(__doc__, DATA)
spec |= {"options": RATIOS}

ranked = clinrank.rank(path, methods=list(RATIOS), **spec)
ratios = {f.name: {name: f.scores[name].value for name in RATIOS} for f in ranked.features}
show("Ratios at the midrange", pd.DataFrame(ratios, dtype=float).T.round(4).astype(str))

rows = {}
for method, size in zip(METHODS, SIZES.get(path.stem, [3] * len(METHODS)), strict=True):
    grid = spec | {"methods": [method], "cutoffs": [size], "classifiers": ["logistic"]}
    grid |= {"threshold": "native"}
    variant = method, str(size), "logistic"
    splits = pd.DataFrame(
        chosen_first(path, **grid, validation={"scheme": "holdout"}, seed=seed).loc[variant]
        for seed in range(SPLITS if method in RATIOS else 1)
    )["balanced_accuracy"]
    honest = inside_folds(path, **grid)[0].loc[variant]
    rows[method] = {
        "size": size,
        "one split": splits.iloc[0],
        f"range over {SPLITS}": f"{splits.min():.2f} to {splits.max():.2f}" * (len(splits) > 1),
        "inside 10 folds": honest["balanced_accuracy"],
        "deviance": honest["deviance"],
        "mse": honest["mse"],
    }
show("Balanced accuracy", pd.DataFrame.from_dict(rows, orient="index"))
