"""What the paper scripts share: their command line, and the two ways to score a selection.

`chosen_first` is how the papers work, and it leaks. It exists here only, to measure that.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import pandas as pd

import clinrank
from clinrank.evaluation import EvaluateSpec
from clinrank.evaluation.grid import run_grid
from clinrank.evaluation.scoreboard import Scoreboard
from clinrank.evaluation.subsets import Rankings, selectors
from clinrank.loading.dataset import load
from clinrank.models.folds import make_folds
from clinrank.selection.fitting import prepare

VARIANT = ["method", "cutoff", "classifier"]


def arguments(description, known):
    """The path, and how to read it: by `known`, a spec for each file's stem, or by `--target`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("path", type=Path, help=f"one of {', '.join(known)}, or any other table")
    parser.add_argument("--target", help="the outcome column of any other table")
    given = parser.parse_args()
    if given.target:
        return given.path, {"target": given.target}
    if given.path.stem not in known:
        parser.error("this is not one of the known tables, so it needs --target")
    return given.path, known[given.path.stem]


def chosen_first(source, **fields):
    """Fill and select on all rows, and only then split them. Best first, like `inside_folds`."""
    spec = EvaluateSpec.parse(fields)
    dataset = load(source, spec)
    outcome = dataset.outcome
    folds = make_folds(dataset.table, outcome, spec.validation, spec.seed)
    prepared = prepare(dataset.table, outcome, spec)
    rankings = Rankings(prepared, spec)
    baseline_only, runs = spec.model_copy(update={"methods": []}), []
    for selector in selectors(spec):
        table = prepared.table
        if selector.method:
            table = rankings.of(*selector).select(selector.cutoff).apply(dataset.table)
            table = table.select(table.position[name] for name in sorted(table.names))
        fitted = run_grid(table, outcome, folds, baseline_only)
        runs += [replace(run, selector=selector) for run in fitted if run.error is None]
    board = Scoreboard(runs, outcome, folds, spec)
    clusters, voted = board.standings()
    means = {name: values.mean(axis=1) for name, values in board.by_fold.items()}
    frame = pd.DataFrame([run.name for run in runs]).assign(n_features=board.sizes, **means)
    for number, members in enumerate(clusters, start=1):
        frame.loc[members, "cluster"] = number
    order = [*voted, *(index for members in clusters[1:] for index in members)]
    return _by_variant(frame.iloc[order])


def inside_folds(source, **fields):
    """clinrank's own protocol: its table of variants, and its result."""
    result = clinrank.evaluate(source, **fields)
    return _by_variant(result.to_frame()), result


def _by_variant(frame):
    return frame.fillna({"method": "none"}).set_index(VARIANT)


def describe_best(result, *metrics):
    best = result.best
    print(f"\nBest inside the folds: {best.method or 'none'}, {best.cutoff}, {best.classifier}")
    for name in metrics:
        score = best.metrics[name]
        print(f"  corrected {name}: {score.mean:.3f} ({score.ci_low:.3f} to {score.ci_high:.3f})")
    if result.comparison:
        print(f"  {result.comparison.summary}")


def show(title, table):
    print(f"\n{title}\n{table.round(3).to_string()}")
