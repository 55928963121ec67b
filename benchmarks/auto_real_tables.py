"""`auto` on the public tables in ../shared/data: with the outcome shuffled, and as a selector."""

import numpy as np

import clinrank
from benchmarks.timing import header, row
from clinrank.core.outcome import Target
from clinrank.ingest.preparation import Preparation
from clinrank.loading.dataset import load
from clinrank.methods import RANKERS
from clinrank.methods.auto import auto
from clinrank.selection.spec import RankSpec
from tests.support import SHARED

DISEASED = {"target": "num", "negative": ["0"]}
# One edition of each table.
TABLES = {
    "pima_te.csv": {"target": "type", "positive": ["Yes"]},
    "melanoma.csv": {"target": "ulcer", "positive": ["1"]},
    "spam7.csv": {"target": "yesno", "positive": ["y"]},
    "biopsy.csv": {"target": "class", "positive": ["malignant"]},
    "framingham.csv": {"target": "TenYearCHD", "positive": ["1"]},
    "stroke.csv": {"target": "stroke", "positive": ["1"]},
    "kidney_disease.csv": {"target": "classification", "positive": ["ckd"]},
    "statlog_heart.csv": {"target": "class", "positive": ["present"]},
    "cleveland.csv": DISEASED,
    "cleveland_unprocessed.csv": DISEASED,
    "arrhythmia.csv": {"target": "class", "negative": ["1"]},
}
SHUFFLES = 400
CLASSIFIERS = ["logistic", "lightgbm"]
# These take minutes, or put new columns in place of the selected ones.
LEFT_OUT = {"boruta", "best_subset", "pca", "factor_analysis", "cwcf", "fswcf"}
METHODS = [
    name for name, r in RANKERS.items() if Target.BINARY in r.targets and name not in LEFT_OUT
]


def share_selecting_when_shuffled(path, spec):
    dataset = load(path, RankSpec.parse(spec))
    table = Preparation.fit(dataset.table, "available").apply(dataset.table)
    rng = np.random.default_rng(0)
    outcomes = (dataset.outcome.take(rng.permutation(table.rows)) for _ in range(SHUFFLES))
    return np.mean([(auto(table, outcome).q <= 0.05).any() for outcome in outcomes])


def against_the_best(path, spec, size):
    """For each classifier, when every method chooses `size` features anew in each fold."""
    grid = {"methods": METHODS, "cutoffs": [size], "classifiers": CLASSIFIERS}
    variants = clinrank.evaluate(path, **spec, **grid, validation={"folds": 5}).variants
    for classifier in CLASSIFIERS:
        auc = {v.method: v.metrics["roc_auc"].mean for v in variants if v.classifier == classifier}
        ours, _ = auc.pop("auto"), auc.pop(None)
        best = max(auc, key=auc.get)
        yield f"{ours:.3f}"
        yield f"{auc[best]:.3f}, {best}" + (", **missed**" if auc[best] - ours > 0.01 else "")


if __name__ == "__main__":
    titles = [title for name in CLASSIFIERS for title in (f"AUC, {name}", "Best other")]
    header("Table", "Selects when shuffled", "Selected", *titles)
    for file, spec in TABLES.items():
        path = SHARED / "data" / file
        result = clinrank.rank(path, **spec, bootstraps=0, describe=0)
        size = len(result.selected)
        shuffled = f"{share_selecting_when_shuffled(path, spec):.1%}"
        row(
            file, shuffled, f"{size} of {len(result.features)}", *against_the_best(path, spec, size)
        )
