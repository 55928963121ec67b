"""An evaluation job, from its table to its result."""

import math
from typing import Any

import numpy as np

from clinrank.core import progress
from clinrank.core.arrays import Floats
from clinrank.core.errors import LimitError
from clinrank.core.limits import Limits
from clinrank.core.outcome import Outcome
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.schema import Notice
from clinrank.evaluation.curves import confusion, curves
from clinrank.evaluation.grid import Run, run_grid
from clinrank.evaluation.result import BestVariant, Estimate, EvaluateResult, Variant
from clinrank.evaluation.scoreboard import Scoreboard, mean_of_known
from clinrank.evaluation.spec import EvaluateSpec
from clinrank.evaluation.subsets import Rankings
from clinrank.evaluation.verdicts import chance_warning, compare_with_baseline
from clinrank.loading.dataset import Dataset, load
from clinrank.methods import RANKERS
from clinrank.models.folds import LEFT_OUT, Fold, make_folds, patient_of_row
from clinrank.models.metrics import Metric, metrics_for
from clinrank.selection.fitting import prepare, require_suitable
from clinrank.selection.selection import Selection


def evaluate(source: Any, target: str, **spec: Any) -> EvaluateResult:
    """Compare methods, cut-offs and classifiers on a data frame, or on the file at a path.

    The other keywords are the fields of the API's spec. Raises `clinrank.InputError`.
    """
    return evaluate_with(source, EvaluateSpec.parse({"target": target, **spec}))[0]


def folds(source: Any, target: str, **spec: Any) -> list[Fold]:
    """The (train, test) pairs that `evaluate` uses with these arguments, as row positions.

    The list can be given to scikit-learn as `cv`.
    """
    dataset, splits = _load(source, EvaluateSpec.parse({"target": target, **spec}))
    return [Fold(*(dataset.source_rows[side] for side in fold)) for fold in splits]


def evaluate_with(source: Any, spec: EvaluateSpec) -> tuple[EvaluateResult, Selection]:
    """The result, and the best variant's selection refitted on all rows."""
    with progress.stage("reading the table", 0.0, 0.05):
        dataset, splits = _load(source, spec)
    table, outcome = dataset.table, dataset.outcome
    cluster_on, *vote_on = spec.criteria(outcome.task)
    require_suitable(table, outcome, spec)
    _require_affordable(dataset, spec, len(splits))
    with progress.stage("evaluating", 0.05, 0.9):
        grid = run_grid(table, outcome, splits, spec)
    runs = [run for run in grid if run.error is None]
    with progress.stage("choosing the best variant", 0.9, 0.95):
        board = Scoreboard(runs, outcome, splits, spec)
        patient = patient_of_row(outcome)
        large_folds = all(len(np.unique(patient[fold.test])) >= MIN_PATIENTS for fold in splits)
        variants = _variants(runs, board, large_folds)
        comparison = compare_with_baseline(runs, board, outcome.task)
    with progress.stage("refitting on all rows", 0.95, 1.0):
        best, selection = _best(dataset, spec, splits, runs, board)
    warnings = dataset.report.warnings + chance_warning(board, outcome.task)
    warnings += _warnings(dataset, splits, len(grid) - len(runs), large_folds)
    result = EvaluateResult(
        **dict(dataset.report) | {"warnings": warnings},
        missing={
            name: share for name, share in zip(table.names, dataset.missing, strict=True) if share
        },
        validation=spec.validation,
        folds=[{"train_rows": len(fold.train), "test_rows": len(fold.test)} for fold in splits],
        cluster_on=cluster_on.name,
        vote_on=[metric.name for metric in vote_on],
        seed=spec.seed,
        best=best,
        comparison=comparison,
        variants=variants,
        skipped=[
            run.name | {"code": run.error.code, "reason": run.error.detail}
            for run in grid
            if run.error
        ],
    )
    return result, selection.reading(dataset)


def _load(source: Any, spec: EvaluateSpec) -> tuple[Dataset, list[Fold]]:
    dataset = load(source, spec, order_by=spec.validation.column)
    splits = make_folds(dataset.table, dataset.outcome, spec.validation, spec.seed, dataset.order)
    return dataset, splits


def _require_affordable(dataset: Dataset, spec: EvaluateSpec, splits: int) -> None:
    operations = {
        name: RANKERS[name].operations(dataset.table, dataset.outcome, spec.options_for(name))
        for name in spec.methods
    }
    if splits * sum(operations.values()) > Limits().max_operations:
        dearest = max(operations, key=operations.__getitem__)
        raise LimitError(
            "too_costly",
            f"Ranking with {dearest!r} in each of {splits} folds would take far too long. "
            f"Use fewer folds, or {RANKERS[dearest].instead} instead.",
        )


def _known(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _spread(values: Floats) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.std(ddof=1)) if len(known) > 1 else None


def _variants(runs: list[Run], board: Scoreboard, per_fold: bool) -> list[Variant]:
    clusters, voted = board.standings()
    cluster = {index: number for number, members in enumerate(clusters, 1) for index in members}
    rank = {index: place for place, index in enumerate(voted, 1)}
    return [
        Variant(
            **runs[index].name,
            n_features=board.sizes[index],
            cluster=cluster.get(index),
            borda_rank=rank.get(index),
            metrics={
                name: {
                    "mean": _known(mean_of_known(values[index])),
                    "sd": _spread(values[index]),
                    "folds": list(map(_known, values[index].tolist())) if per_fold else [],
                }
                for name, values in board.by_fold.items()
            },
        )
        for index in np.concatenate([voted, *clusters[1:]])
    ]


def _best(
    dataset: Dataset, spec: EvaluateSpec, splits: list[Fold], runs: list[Run], board: Scoreboard
) -> tuple[BestVariant, Selection]:
    table, outcome = dataset.table, dataset.outcome
    index = board.winners(np.arange(len(runs)))[0]
    run = runs[index]
    method, cutoff = run.selector
    prepared = prepare(table, outcome, spec)
    curve = None
    if method is None:
        names = table.names
        selection = Selection(selected=names, columns=names, preparation=prepared.preparation)
    else:
        ranking = Rankings(prepared, spec).of(method, cutoff)
        selection, curve = ranking.select(cutoff), ranking.choose(cutoff).curve
    share = np.bincount(np.concatenate(run.positions), minlength=table.width) / len(splits)
    once = len(splits) // spec.validation.repeats
    first_repeat = run.predictions[:once], splits[:once], outcome
    fewest = _fewest_tested(outcome, splits[:once])
    best = BestVariant(
        **run.name,
        selected=selection.selected,
        selected_in_folds={name: share[table.position[name]] for name in selection.selected},
        n_features=board.sizes[index],
        metrics={
            metric.name: _estimate(board, metric, board.by_fold[metric.name][index], fewest)
            for metric in metrics_for(outcome.task)
        },
        curves=curves(*first_repeat),
        confusion=confusion(*first_repeat),
        cutoff_curve=curve,
    )
    return best, selection


def _fewest_tested(outcome: Outcome, splits: list[Fold]) -> int:
    """The test rows of the rarest class, or all of them for a continuous outcome."""
    y = outcome.y[np.concatenate([split.test for split in splits])]
    return int(np.unique(y, return_counts=True)[1].min()) if outcome.labels else len(y)


def _estimate(board: Scoreboard, metric: Metric, by_fold: Floats, fewest: int) -> Estimate:
    uncorrected = mean_of_known(by_fold)
    numbers = np.array([uncorrected, np.nan, np.nan])
    if metric.repeatable:
        corrected = board.corrected(metric, np.arange(len(board.sizes)))
        numbers = np.clip([corrected.value, *corrected.interval], metric.low, metric.high)
        if numbers[1] == metric.high:  # no resample can show an error, so use the rule of three
            numbers[1] = max(metric.high - 3 / fewest, metric.low)
    mean, low, high = map(_known, numbers)
    return Estimate(
        mean=mean, sd=_spread(by_fold), ci_low=low, ci_high=high, uncorrected=_known(uncorrected)
    )


def _warnings(
    dataset: Dataset, splits: list[Fold], skipped: int, large_folds: bool
) -> list[Notice]:
    unused = dataset.table.rows - len(splits[0].train) - len(splits[0].test)
    notices = {
        "rows_outside_split": unused and f"{unused:,} of the rows are not in the split. {LEFT_OUT}",
        "variants_skipped": skipped
        and f"{skipped:,} of the variants could not be evaluated; `skipped` says why.",
        "small_folds": not large_folds
        and f"Scores are not given by fold, since a fold has fewer than {MIN_PATIENTS} patients.",
    }
    return [Notice(code=code, message=message) for code, message in notices.items() if message]
