"""What the paper scripts share: their command line, and the two ways to score a selection.

`chosen_first` is how the papers work, and it leaks. It exists here only, to measure that.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import pandas as pd

import clinrank
from clinrank.core.limits import Limits
from clinrank.evaluation import EvaluateSpec, plan
from clinrank.evaluation.combining import gather
from clinrank.evaluation.job import run_folds
from clinrank.evaluation.planning import BASELINE
from clinrank.evaluation.scoreboard import Scoreboard
from clinrank.evaluation.subsets import Training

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
    whole = plan(source, EvaluateSpec.parse(fields), Limits())
    dataset = whole.dataset
    all_rows = Training(dataset.table, dataset.outcome, whole.spec, whole.task.horizon)
    baselines = [variant for variant in whole.variants if variant.selector == BASELINE]
    runs = {}
    for selector in dict.fromkeys(variant.selector for variant in whole.variants):
        table = all_rows.selection(selector).apply(dataset.table)
        table = table.select(table.position[name] for name in sorted(table.names))
        reduced = replace(whole, dataset=replace(dataset, table=table), variants=baselines)
        fitted, _ = gather(reduced, run_folds(reduced))
        runs |= {(*selector, variant.learner): trials for variant, trials in fitted.items()}
    board = Scoreboard(whole, list(runs.values()))
    means = {name: values.mean(axis=1) for name, values in board.by_fold.items()}
    frame = pd.DataFrame(list(runs), columns=VARIANT)
    frame = frame.assign(n_features=board.sizes, cluster=board.clusters(), **means)
    return _by_variant(frame.iloc[board.order])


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
