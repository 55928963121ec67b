"""Runs every variant on every fold, fitting each distinct subset once."""

import threading
import warnings
from contextvars import copy_context
from dataclasses import dataclass, field

from clinrank import progress, threads
from clinrank.arrays import Ints
from clinrank.errors import InputError, LimitError
from clinrank.evaluation.spec import EvaluateSpec
from clinrank.evaluation.subsets import FoldSubsets, Selector, Subset, selectors
from clinrank.limits import Limits
from clinrank.models.folds import Fold
from clinrank.models.learners import Learner
from clinrank.models.prediction import ModelError, Prediction, load, predict
from clinrank.tables.outcome import Outcome
from clinrank.tables.table import Table

Fit = tuple[Learner, Subset]


@dataclass(eq=False)
class Run:
    """A variant, with an entry for each fold so far, or the reason why it stopped."""

    selector: Selector
    learner: Learner
    predictions: list[Prediction] = field(default_factory=list)
    positions: list[Ints] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    error: InputError | None = None

    @property
    def name(self) -> dict[str, str | None]:
        return {**self.selector._asdict(), "classifier": self.learner.name}


def run_grid(table: Table, outcome: Outcome, folds: list[Fold], spec: EvaluateSpec) -> list[Run]:
    learners = spec.learners(outcome.task)
    spec.require_within_limit(len(learners))
    runs = [Run(selector, learner) for selector in selectors(spec) for learner in learners]
    allowance = Limits().max_operations / len(learners) / len(folds)
    # An untuned model often stops at its limit of iterations, which is no news to the caller.
    with warnings.catch_warnings(action="ignore"):
        for index, fold in enumerate(folds):
            name = f"fold {index + 1} of {len(folds)}"
            with progress.stage(name, index / len(folds), (index + 1) / len(folds)):
                with progress.stage(name, 0.0, 0.3):
                    subsets = FoldSubsets(table, outcome, fold, spec)
                    chosen = _choose(runs, subsets)
                if index == 0:
                    _skip_costly(chosen, len(subsets.prepared.outcome.y), allowance)
                with progress.stage(name, 0.3, 1.0):
                    _fit(chosen, subsets.prepared.outcome, spec, name)
            _require_survivors(runs)
    return runs


def _choose(runs: list[Run], subsets: FoldSubsets) -> dict[Run, Subset]:
    running = [run for run in runs if run.error is None]
    by_selector = subsets.choose(list(dict.fromkeys(run.selector for run in running)))
    chosen = {}
    for run in running:
        subset = by_selector[run.selector]
        if isinstance(subset, InputError):
            run.error = subset
        else:
            chosen[run] = subset
    refusals = [subset for subset in by_selector.values() if isinstance(subset, InputError)]
    if refusals and not any(run.selector.method for run in chosen):
        raise refusals[0]
    return chosen


def _operations(fit: Fit, rows: int) -> float:
    learner, subset = fit
    return learner.cost(rows, len(subset.used))


def _skip_costly(chosen: dict[Run, Subset], rows: int, allowance: float) -> None:
    """Each classifier has an equal `allowance` a fold, and spends it on small subsets first."""
    spent: dict[str, float] = {}
    affordable = set()
    for learner, subset in sorted(_distinct_fits(chosen), key=lambda fit: len(fit[1].used)):
        spent[learner.name] = spent.get(learner.name, 0.0) + _operations((learner, subset), rows)
        if spent[learner.name] <= allowance:
            affordable.add((learner, subset))
    for run, subset in list(chosen.items()):
        if (run.learner, subset) not in affordable:
            detail = (
                f"{run.learner.name!r} would take too much time or memory on {rows:,} training "
                f"rows and {subset.size:,} features. Use a smaller grid, fewer folds, or `balance`."
            )
            run.error = LimitError("too_costly", detail)
            del chosen[run]


def _distinct_fits(chosen: dict[Run, Subset]) -> list[Fit]:
    return list(dict.fromkeys((run.learner, subset) for run, subset in chosen.items()))


def _fit(chosen: dict[Run, Subset], outcome: Outcome, spec: EvaluateSpec, fold_name: str) -> None:
    # Dearest first, so that no thread is left with a long fit at the end.
    fits = sorted(_distinct_fits(chosen), key=lambda fit: -_operations(fit, len(outcome.y)))
    context, turn, places = copy_context(), threading.Lock(), iter(range(len(fits)))

    def announce(learner: Learner) -> None:
        done = next(places) / len(fits)
        with progress.stage(f"{fold_name}: fitting {learner.name}", done, done):
            load(learner)  # one at a time: libraries that import each other can deadlock

    def fit_one(fit: Fit) -> Prediction | InputError:
        learner, subset = fit
        try:
            with turn:
                context.run(announce, learner)
            train, test = subset.matrices()
            return predict(learner, train, outcome, test, spec.threshold, spec.seed)
        except ModelError as error:
            return InputError("failed", f"{learner.name!r} failed in {fold_name}. {error}")

    answers = dict(zip(fits, threads.each(fit_one, fits), strict=True))
    for run, subset in chosen.items():
        answer = answers[run.learner, subset]
        if isinstance(answer, InputError):
            run.error = answer
        else:
            run.predictions.append(answer)
            run.positions.append(subset.positions)
            run.sizes.append(subset.size)


def _require_survivors(runs: list[Run]) -> None:
    errors = [run.error for run in runs if run.error]
    if len(errors) == len(runs):
        code = "too_costly" if errors[0].code == "too_costly" else "no_model_fitted"
        raise type(errors[0])(code, f"No variant could be evaluated. {errors[0].detail}")
