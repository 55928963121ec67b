"""The panel against its peers: planted columns, noise, calibration, and real outcomes."""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import clinrank
from benchmarks.panel_peers import peers_for, selected_by
from benchmarks.panel_tables import REAL, planted, real
from benchmarks.timing import header, row

QUICK = {"bootstraps": 0, "describe": 0}


def ranked(table):
    """Rank a planted table, whose columns are named by their positions. None is set aside."""
    frame = pd.DataFrame(table.X).add_prefix("x")
    spec = {"include": list(frame), **QUICK}
    if table.kind == "survival":
        frame["months"], spec["time"] = table.time, "months"
    if table.kind == "classes":
        spec["task"] = "classification"
    return clinrank.rank(frame.assign(y=table.y), "y", **spec)


def positions(names):
    return {int(name[1:]) for name in names}


def f1(found, truth):
    """For a table of noise, this is whether anything was selected."""
    return 2 * len(found & truth) / (len(found) + len(truth)) if truth else float(bool(found))


def recovery(suite, cases):
    """Print the F1 of the core, of all of `selected` and of each peer, and then the calibration."""
    peers, columns = peers_for("binary"), []
    header("Planted", "Tables", "Core", "Selected", *peers)
    for count, effects, kind, rows in cases:
        scores = []
        for number in range(count):
            table = planted(suite, number, effects, kind, rows)
            result = ranked(table)
            found = [positions(result.panel.core), positions(result.selected)]
            found += [selected_by(peer, table) for peer in peers_for(kind).values()]
            scores.append([f1(one, table.truth) for one in found])
            columns += [
                (f.probability, *(bool(positions(names) & table.truth) for names in groups))
                for f in result.features
                if f.role == "core" and table.truth
                for groups in [([f.name], [f.name, *f.stand_ins])]
            ]
        title = f"{kind}, {effects}" + (f", {rows:,} rows" if rows else "")
        row(title, count, *(f"{mean:.3f}" for mean in np.mean(scores, axis=0)))
    probability, true, covered = np.array(columns).T
    header("Core columns with a probability of", "Columns", "True", "It or a stand-in is true")
    for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.01), (0, 1.01)):
        these = (probability >= low) & (probability < high)
        shares = (f"{part[these].sum() / max(these.sum(), 1):.1%}" for part in (true, covered))
        row(f"{low} to {min(high, 1)}", these.sum(), *shares)


def blended_auc(train, test, y_train, y_test):
    """Return the test AUC of a ridge regression and of boosted trees, averaged in log odds."""
    if train.columns.empty:
        return 0.5
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    X, new = encoder.fit_transform(train), encoder.transform(test)
    ridge = LogisticRegressionCV(Cs=np.logspace(-3, 0, 5), cv=3, scoring="neg_log_loss")
    trees = HistGradientBoostingClassifier(max_iter=60, max_depth=3, max_bins=32)
    return roc_auc_score(
        y_test, sum(m.fit(X, y_train).decision_function(new) for m in (ridge, trees))
    )


def real_outcomes(suite):
    """Select inside five folds, and score the selected columns and all columns with one model."""
    titles = "Core", "Selected", "Associated", "AUC, selected", "AUC, all", "AUC that it claims"
    header("Table", "Columns", *titles)
    means = []
    for name in REAL[suite]:
        X, y = real(suite, name)
        found = []
        for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
            result = clinrank.rank(X.iloc[train].assign(y=y[train]), "y", **QUICK)
            associated = sum((f.scores["auto"].q_value or 1) <= 0.05 for f in result.features)
            scores = [
                blended_auc(X.iloc[train][names], X.iloc[test][names], y[train], y[test])
                for names in (result.selected, [f.name for f in result.features])
            ]
            sizes = len(result.features), len(result.panel.core), len(result.selected), associated
            found.append([*sizes, *scores, result.panel.score])
        means.append(np.mean(found, axis=0))
        row(name, *(f"{mean:.3g}" for mean in means[-1]))
    row("Mean", *(f"{mean:.4g}" for mean in np.mean(means, axis=0)))


CASES = {
    "small": [(48, effects, "binary", None) for effects in ("linear", "curved", "noise")],
    "outcomes": [
        (24, effects, kind, None)
        for kind in ("quantity", "classes", "survival")
        for effects in ("linear", "curved")
    ],
    "large": [(16, "curved", "binary", 10_000), (8, "linear", "binary", 20_000)],
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", choices=list(REAL), default="test")
    parser.add_argument("--parts", nargs="+", choices=[*CASES, "real"], default=[*CASES, "real"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", FutureWarning)
    warnings.simplefilter("ignore", pd.errors.PerformanceWarning)
    for part in arguments.parts:
        real_outcomes(arguments.suite) if part == "real" else recovery(arguments.suite, CASES[part])
