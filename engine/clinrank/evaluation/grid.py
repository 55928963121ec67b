"""Runs every variant on every fold, fitting each distinct subset once."""

import threading
import warnings
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clinrank.core import progress, threads
from clinrank.core.arrays import Ints
from clinrank.core.errors import InputError, LimitError
from clinrank.core.limits import Limits
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table
from clinrank.evaluation.spec import EvaluateSpec
from clinrank.evaluation.subsets import FoldSubsets, Selector, Subset, selectors
from clinrank.models.folds import Fold
from clinrank.models.learners import Learner
from clinrank.models.prediction import ModelError, Prediction, load, predict

# Folds of about this many terms' cells in all are fitted together, so that no thread waits for
# the slowest model of each.
_CELLS_AT_ONCE = 10_000_000
_SHARE_OF_CHOOSING = 0.3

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


class _FoldWork(NamedTuple):
    name: str
    training: Outcome
    chosen: dict[Run, Subset]


def run_grid(table: Table, outcome: Outcome, folds: list[Fold], spec: EvaluateSpec) -> list[Run]:
    learners = spec.learners(outcome.task)
    spec.require_within_limit(len(learners))
    runs = [Run(selector, learner) for selector in selectors(spec) for learner in learners]
    _load_libraries(runs)
    allowance = Limits().max_operations / len(learners) / len(folds)
    cells = table.rows * int(np.maximum(table.level_counts, 1).sum())
    at_once = max(_CELLS_AT_ONCE // max(cells, 1), 1)
    for start in range(0, len(folds), at_once):
        batch, work = folds[start : start + at_once], []
        with progress.stage("evaluating", start / len(folds), (start + len(batch)) / len(folds)):
            step = _SHARE_OF_CHOOSING / len(batch)
            for index, fold in enumerate(batch):
                name = f"fold {start + index + 1} of {len(folds)}"
                with progress.stage(name, index * step, (index + 1) * step):
                    subsets = FoldSubsets(table, outcome, fold, spec)
                    work.append(_FoldWork(name, subsets.prepared.outcome, _choose(runs, subsets)))
                if fold is folds[0]:
                    _skip_costly(work[0].chosen, len(work[0].training.y), allowance)
                _require_survivors(runs)
            with progress.stage("fitting", _SHARE_OF_CHOOSING, 1.0):
                _fit(work, spec)
        _require_survivors(runs)
    return runs


def _load_libraries(runs: list[Run]) -> None:
    """Before any thread starts, since libraries that import each other can deadlock."""
    for run in runs:
        try:
            load(run.learner)
        except ModelError as error:
            run.error = InputError("failed", f"{run.learner.name!r} failed. {error}")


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


def _fit(work: list[_FoldWork], spec: EvaluateSpec) -> None:
    fold_of = {fit: fold for fold in work for fit in _distinct_fits(fold.chosen)}
    # Dearest first, so that no thread is left with a long fit at the end.
    costs = {fit: _operations(fit, len(fold.training.y)) + 1 for fit, fold in fold_of.items()}
    fits = sorted(costs, key=costs.__getitem__, reverse=True)
    fractions = iter(np.cumsum([0, *map(costs.get, fits)]) / sum(costs.values()))
    context, turn = copy_context(), threading.Lock()

    def announce(stage: str) -> None:
        with progress.stage(stage, float(next(fractions)), 1.0):
            pass

    def fit_one(fit: Fit) -> Prediction | InputError:
        (learner, subset), fold = fit, fold_of[fit]
        with turn:
            context.run(announce, f"{fold.name}: fitting {learner.name}")
        train, test = subset.matrices()
        try:
            return predict(learner, train, fold.training, test, spec.threshold, spec.seed)
        except ModelError as error:
            return InputError("failed", f"{learner.name!r} failed in {fold.name}. {error}")

    # An untuned model often stops at its limit of iterations, which is no news to the caller.
    with warnings.catch_warnings(action="ignore"):
        answers = dict(zip(fits, threads.each(fit_one, fits), strict=True))
    for fold in work:
        for run, subset in fold.chosen.items():
            answer = answers[run.learner, subset]
            if isinstance(answer, InputError):
                run.error = run.error or answer
            else:
                run.predictions.append(answer)
                run.positions.append(subset.positions)
                run.sizes.append(subset.size)


def _require_survivors(runs: list[Run]) -> None:
    errors = [run.error for run in runs if run.error]
    if len(errors) == len(runs):
        code = "too_costly" if errors[0].code == "too_costly" else "no_model_fitted"
        raise type(errors[0])(code, f"No variant could be evaluated. {errors[0].detail}")
