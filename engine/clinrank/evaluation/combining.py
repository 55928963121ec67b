"""The last step of an evaluation: score the folds, choose a variant, and refit it on all rows."""

from collections.abc import Sequence

import numpy as np

from clinrank.core import progress, threads
from clinrank.core.arrays import Ints
from clinrank.core.errors import InputError, LimitError
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.schema import Notice
from clinrank.evaluation import performance
from clinrank.evaluation.calibration import calibration
from clinrank.evaluation.curves import confusion, curves
from clinrank.evaluation.groups import Grouping, rows_by_code
from clinrank.evaluation.missingness import informative_missing
from clinrank.evaluation.planning import Plan, Selector, VariantKey
from clinrank.evaluation.resampling import deviation, known
from clinrank.evaluation.result import (
    BestVariant,
    Estimate,
    EvaluateResult,
    FoldSize,
    GroupPerformance,
    MetricSummary,
    Scored,
    SkippedVariant,
    Variant,
    VariantName,
    selection_in_words,
)
from clinrank.evaluation.running import Failure, FoldResult, Trial
from clinrank.evaluation.scoreboard import Scoreboard
from clinrank.evaluation.subsets import Training
from clinrank.evaluation.verdicts import calibration_warning, chance_warning, compare_with_baseline
from clinrank.models.fitted import FittedModel, ModelError
from clinrank.models.metrics import mean_of_known, metrics_for
from clinrank.models.stored import StoredModel
from clinrank.models.tasks import Prediction
from clinrank.selection.selection import Selection


def combine(plan: Plan, results: Sequence[FoldResult]) -> tuple[EvaluateResult, Selection]:
    """Return the result of the folds, given in order, and the winner's selection and model."""
    dataset, spec, task = plan.dataset, plan.spec, plan.task
    runs, failures = gather(plan, results)
    with threads.serial_blas():
        with progress.stage("choosing the best variant", 0.0, 0.3):
            board = Scoreboard(plan, list(runs.values()))
        with progress.stage("refitting on all rows", 0.3, 1.0), progress.listening(None):
            training = Training(dataset.table, dataset.outcome, spec, task.horizon)
            selections = {each: training.selection(each) for each in {key.selector for key in runs}}
            keys = list(runs)
            chosen = keys[board.order[0]]
            selection = selections[chosen.selector]
            selection.model = _refit(plan, training, chosen)
            best = _best(plan, board, chosen, runs[chosen], training, selection)

    large_folds = all(task.count_patients(fold.test) >= MIN_PATIENTS for fold in plan.folds)
    selected = [selections[key.selector].selected for key in keys]
    sizes = np.array([len(selections[key.selector].outputs) for key in keys])
    derives = np.array([selections[key.selector].projection is not None for key in keys])
    reduces = derives | (np.maximum(sizes, board.sizes) < dataset.table.width)
    cluster_on, *vote_on = board.criteria
    warnings = chance_warning(board, task) or calibration_warning(best)
    warnings += _warnings(plan, len(failures), large_folds)
    result = EvaluateResult(
        **dict(dataset.report) | {"warnings": dataset.report.warnings + warnings},
        missing={
            name: share
            for name, share in zip(dataset.table.names, dataset.missing, strict=True)
            if share
        },
        validation=spec.validation,
        folds=[FoldSize(train_rows=len(train), test_rows=len(test)) for train, test in plan.folds],
        horizon=task.horizon,
        cluster_on=cluster_on.name,
        vote_on=[metric.name for metric in vote_on],
        prefer=spec.prefer,
        seed=spec.seed,
        best=best,
        comparison=compare_with_baseline([_name(plan, key) for key in keys], reduces, board, task),
        variants=_variants(plan, board, keys, selected, large_folds),
        skipped=[
            SkippedVariant(**dict(_name(plan, key)), code=code, reason=detail)
            for key, (code, detail) in failures.items()
        ],
    )
    return result, selection.reading(dataset)


def gather(
    plan: Plan, results: Sequence[FoldResult]
) -> tuple[dict[VariantKey, list[Trial]], dict[VariantKey, Failure]]:
    """Return the trials of each variant that ran in every fold, and each other's first failure."""
    runs, failures = {}, {}
    for place, key in enumerate(plan.variants):
        answers = [result.answers[place] for result in results]
        if failed := [answer for answer in answers if isinstance(answer, Failure)]:
            failures[key] = failed[0]
        else:
            runs[key] = [
                r.trials[a] for r, a in zip(results, answers, strict=True) if isinstance(a, int)
            ]
    if not runs:
        code, detail = next(iter(failures.values()))
        detail = f"No variant could be evaluated. {detail}"
        raise (
            LimitError(code, detail)
            if code == "too_costly"
            else InputError("no_model_fitted", detail)
        )
    return runs, failures


def _name(plan: Plan, key: VariantKey) -> VariantName:
    (method, cutoff), learner = key
    panel = {Selector("auto", "auto"): "the panel", Selector("auto", "core"): "the panel's core"}
    columns = panel.get(key.selector) or selection_in_words(method, cutoff)
    label = f"{plan.task.learners[learner].title} on {columns}"
    return VariantName(method=method, cutoff=cutoff, classifier=learner, label=label)


def _variants(
    plan: Plan, board: Scoreboard, keys: list[VariantKey], selected: list[list[str]], by_fold: bool
) -> list[Variant]:
    clusters, metrics = board.clusters(), metrics_for(plan.task.outcome.task)
    return [
        Variant(
            **dict(_name(plan, keys[index])),
            n_features=board.sizes[index],
            selected=selected[index],
            cluster=clusters[index],
            borda_rank=place if clusters[index] in (None, 1) else None,
            metrics={
                metric.name: MetricSummary(
                    **dict(board.summary(metric, index)),
                    sd=known(deviation(board.by_fold[metric.name][index])),
                    folds=[*map(known, board.by_fold[metric.name][index].tolist())] * by_fold,
                )
                for metric in metrics
            },
        )
        for place, index in enumerate(board.order.tolist(), 1)
    ]


def _refit(plan: Plan, training: Training, key: VariantKey) -> StoredModel:
    """Return the variant's model on all rows. One that cannot be stored is only described."""
    learner, task, threshold = plan.task.learners[key.learner], training.cohort, plan.threshold
    risk = None
    if task.has_one_risk:
        risks = {"prevalence": float(task.mean[0, 0]), "native": 0.5}
        risk = risks[threshold] if isinstance(threshold, str) else threshold
    subset = training.subset(key.selector)
    encoder = training.encoder(subset)
    if learner.form is None and encoder.terms:
        return StoredModel.described(learner.name, task, risk)
    matrix = encoder.transform(training.inputs(subset))
    try:
        model = FittedModel.fit(learner, encoder, matrix, training.task, plan.spec.seed, task)
    except ModelError as error:
        detail = f"{learner.name!r} did best in the folds, but failed on all rows. {error}"
        raise InputError("no_model_fitted", detail) from error
    return StoredModel.of(model, risk)


def _best(
    plan: Plan,
    board: Scoreboard,
    key: VariantKey,
    trials: list[Trial],
    training: Training,
    selection: Selection,
) -> BestVariant:
    table, model, (method, cutoff) = plan.dataset.table, selection.model, key.selector
    assert model is not None
    held_out = _HeldOut(plan, trials)
    task, prediction = plan.task.take(held_out.rows), held_out.prediction
    metrics = {}
    for metric in metrics_for(task.outcome.task):
        score = board.corrected(metric)
        metrics[metric.name] = Estimate(
            **dict(board.interval(metric, score)),
            sd=known(deviation(score.by_fold)),
            uncorrected=known(float(mean_of_known(score.by_fold))),
        )
    if len(prediction.expected) == 1:
        for name, measure in calibration(task, prediction.expected[0]).items():
            metrics[name] = Estimate(**dict(measure), sd=None, uncorrected=measure.mean)
    chosen = np.bincount(np.concatenate([t.positions for t in trials]), minlength=table.width)
    unfilled = [name for name in selection.selected if name not in selection.preparation.fills]
    return BestVariant(
        **dict(_name(plan, key)),
        selected=selection.selected,
        selected_in_folds={n: chosen[table.position[n]] / len(trials) for n in selection.selected},
        informative_missing=informative_missing(table, unfilled, plan.task),
        n_features=board.sizes[board.order[0]],
        metrics=metrics,
        curves=curves(task, prediction),
        confusion=confusion(task, prediction),
        cutoff_curve=training.ranking(method, cutoff).choose(cutoff).curve if method else None,
        risk_threshold=None if plan.threshold == "native" else model.risk_threshold,
        subgroups=[each for grouping in plan.subgroups for each in held_out.by_group(grouping)],
        sites=held_out.by_group(plan.sites) if plan.sites else [],
        new_patients=held_out.of_new_patients(),
        can_predict=model.form is not None,
        model=[] if selection.projection else model.equations(selection.preparation),
    )


class _HeldOut:
    """One variant's predictions of the first repeat's test rows, with the folds put together."""

    def __init__(self, plan: Plan, trials: list[Trial]) -> None:
        once = len(trials) // plan.spec.validation.repeats
        parts = [trial.prediction for trial in trials[:once]]
        # The margins of different folds have different scales, so the risks give the order.
        expected = np.concatenate([part.expected for part in parts], axis=1)
        self.prediction = Prediction(expected, expected, np.concatenate([p.label for p in parts]))
        self.rows, self._plan = np.concatenate([fold.test for fold in plan.folds[:once]]), plan

    def by_group(self, grouping: Grouping) -> list[GroupPerformance]:
        column, levels, codes = grouping
        task = self._plan.task
        return [
            GroupPerformance(column=column, level=level, **dict(self._score(places)))
            for level, places in zip(
                levels, rows_by_code(codes[self.rows], len(levels)), strict=True
            )
            if task.count_patients(self.rows[places]) >= MIN_PATIENTS
        ]

    def of_new_patients(self) -> Scored | None:
        """Return the score on test patients who were not trained on, if any others were."""
        if self._plan.spec.validation.scheme != "temporal":
            return None
        patients = self._plan.task.patients
        new = ~np.isin(patients[self.rows], patients[self._plan.folds[0].train])
        return None if new.all() else self._score(np.flatnonzero(new))

    def _score(self, places: Ints) -> Scored:
        task = self._plan.task.take(self.rows[places])
        return performance.score(
            task, performance.take(self.prediction, places), self._plan.spec.seed
        )


def _warnings(plan: Plan, skipped: int, large_folds: bool) -> list[Notice]:
    outcome, patients, column = plan.task.outcome, plan.task.patients, plan.spec.validation.column
    notices: dict[str, str] = {}
    if plan.spec.validation.scheme == "temporal":
        [(train, test)] = plan.folds
        if undated := len(patients) - len(train) - len(test):
            notices["rows_outside_split"] = (
                f"{undated:,} rows have no {column!r}, and are in neither side of the split."
            )
        if returning := np.isin(patients[test], patients[train]).sum():
            notices["returning_patients"] = (
                f"{returning:,} of the {len(test):,} test rows are later rows of patients who were "
                "trained on, as in real use. `best.new_patients` has the score without them."
            )
    if plan.sites and (untested := np.count_nonzero(plan.sites.codes < 0)):
        notices["rows_outside_split"] = (
            f"{untested:,} rows have no {column!r}, or one with too few patients to score. "
            "They are trained on, but never tested on."
        )
    if outcome.strata is not None:
        notices["scored_within_strata"] = (
            f"Columns are selected, and the {plan.task.yardstick_in_words} is measured, within "
            "each stratum. The models do not know a patient's stratum, so their risks and "
            "calibration are those of all strata together, and mean nothing for matched sets."
        )
    if outcome.entry is not None and outcome.groups is not None:
        notices["start_stop_risks"] = (
            "With start-stop rows, go by the concordance. The measures at the horizon judge each "
            "patient by their latest row, which flatters a column that changes over time."
        )
    if skipped:
        notices["variants_skipped"] = (
            f"{skipped:,} of the variants could not be evaluated; `skipped` says why."
        )
    if not large_folds:
        notices["small_folds"] = (
            f"Scores are not given by fold, since a fold has fewer than {MIN_PATIENTS} patients."
        )
    return [Notice(code=code, message=message) for code, message in notices.items()]
