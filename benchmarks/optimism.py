"""How far the best variant's AUC is from its AUC on new patients, before and after correction."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import clinrank
from benchmarks.timing import header, row
from clinrank.models import CLASSIFIERS

GRID = {
    "methods": ["anova_f"],
    "cutoffs": ["auto", "log2", "50%"],
    "classifiers": ["logistic", "naive_bayes", "decision_tree"],
}
COHORTS = 40
NEW_PATIENTS = 3_000


def trial(rows, columns, effect, seed):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(rows + NEW_PATIENTS, columns))).add_prefix("x")
    signal = effect * x.to_numpy()[:, :3] @ [1.5, -1.0, 0.6]
    y = (signal + rng.logistic(size=len(x)) > 0).astype(int)
    best = clinrank.evaluate(x.assign(y=y)[:rows], "y", **GRID).best
    truth = 0.5
    if effect and best.selected:
        x = x[best.selected].to_numpy()
        model = CLASSIFIERS[best.classifier].build(0).fit(x[:rows], y[:rows])
        truth = roc_auc_score(y[rows:], model.predict_proba(x[rows:])[:, 1])
    auc = best.metrics["roc_auc"]
    return truth, auc.uncorrected - truth, auc.mean - truth, auc.ci_low <= truth <= auc.ci_high


def main():
    header(f"{COHORTS} cohorts of", "True AUC", "Bias", "Bias, corrected", "Interval covers")
    for rows, columns, effect in [(80, 100, 0), (80, 100, 1), (300, 20, 0), (300, 20, 0.5)]:
        trials = [trial(rows, columns, effect, seed) for seed in range(1000, 1000 + COHORTS)]
        truth, before, after, covered = np.mean(trials, axis=0)
        kind = "with signal" if effect else "noise"
        figures = f"{truth:.2f}", f"{before:+.3f}", f"{after:+.3f}", f"{covered:.0%}"
        row(f"{rows} x {columns}, {kind}", *figures)


if __name__ == "__main__":
    main()
