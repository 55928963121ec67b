"""The second step of an evaluation: every variant on one fold, with each distinct fit made once."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from clinrank.core import progress, threads
from clinrank.core.arrays import Ints
from clinrank.core.errors import InputError
from clinrank.evaluation.archive import Archived
from clinrank.evaluation.planning import Plan, Selector
from clinrank.evaluation.subsets import Subset, Training
from clinrank.models.encoder import Encoder
from clinrank.models.fitted import FittedModel, ModelError, load
from clinrank.models.learners import Learner
from clinrank.models.tasks import Prediction
from clinrank.stats.glm import Matrix

_SHARE_OF_SELECTING = 0.3
# A matrix with at most this many cells is kept for all learners; a larger one is made for each.
_MOST_CELLS_KEPT = 2**20
# A sparse matrix is not expanded beyond this many cells for a learner that needs a dense one.
_MOST_CELLS_EXPANDED = 2**26


class Failure(NamedTuple):
    code: str
    detail: str


class Trial(NamedTuple):
    """One learner on one subset, in one fold."""

    prediction: Prediction
    positions: Ints
    size: int


@dataclass(frozen=True, eq=False)
class FoldResult(Archived):
    trials: list[Trial]
    # For each of the plan's variants, its index in `trials`, or why it has none.
    answers: list[int | Failure]


def run_fold(plan: Plan, index: int) -> FoldResult:
    """Select and fit on one fold's training rows, and predict its test rows."""
    table, outcome, (train, test) = plan.dataset.table, plan.dataset.outcome, plan.folds[index]
    name, learners = f"fold {index + 1} of {len(plan.folds)}", plan.task.learners
    unloaded = load_libraries(plan)
    # One thread of BLAS rounds alike wherever the fold runs.
    with threads.serial_blas():
        with (
            progress.stage(f"{name}: selecting", 0.0, _SHARE_OF_SELECTING),
            progress.listening(None),
        ):
            training = Training(
                table.take(train), outcome.take(train), plan.spec, plan.task.horizon
            )
            subsets = _select(training, [variant.selector for variant in plan.variants])
        encoders = {
            subset: training.encoder(subset)
            for subset in dict.fromkeys(subsets.values())
            if isinstance(subset, Subset)
        }
        usable = [each for each in plan.spec.learners(plan.task) if each.name not in unloaded]
        allowance = plan.max_operations / len(plan.spec.learners(plan.task)) / len(plan.folds)
        answers = _too_costly(usable, encoders, training.prepared.table.rows, allowance)
        fits = [
            (each, subset)
            for each in usable
            for subset in encoders
            if (each, subset) not in answers
        ]
        with progress.stage(f"{name}: fitting", _SHARE_OF_SELECTING, 1.0):
            fitter = _Fitter(plan, training, encoders, test, name)
            # The dearest go first, so that no thread is left with a long fit at the end.
            fits.sort(key=lambda fit: -_cost(fit[0], encoders[fit[1]], len(train)))
            found = threads.each(lambda fit: fitter.trial(*fit), fits, report=True)

    trials: list[Trial] = []
    for fit, answer in zip(fits, found, strict=True):
        answers[fit] = answer if isinstance(answer, Failure) else len(trials)
        trials += [answer] if isinstance(answer, Trial) else []

    def answer_of(selector: Selector, learner: str) -> int | Failure:
        subset = subsets[selector]
        if isinstance(subset, Failure):
            return subset
        return unloaded.get(learner) or answers[learners[learner], subset]

    return FoldResult(trials, [answer_of(*variant) for variant in plan.variants])


def load_libraries(plan: Plan) -> dict[str, Failure]:
    """Import the learners' libraries, and return the learners whose library cannot be.

    This must happen before threads start, as libraries that import each other can deadlock.
    """
    failures = {}
    for learner in plan.spec.learners(plan.task):
        try:
            load(learner)
        except ModelError as error:
            failures[learner.name] = Failure("failed", f"{learner.name!r} failed. {error}")
    return failures


def _select(training: Training, selectors: list[Selector]) -> dict[Selector, Subset | Failure]:
    """Return each selector's subset or failure. Raise the first failure if no method is left."""
    subsets: dict[Selector, Subset | Failure] = {}
    errors = []
    for selector in dict.fromkeys(selectors):
        try:
            subsets[selector] = training.subset(selector)
        except InputError as error:
            subsets[selector] = Failure(error.code, error.detail)
            errors.append(error)
    if errors and len(errors) == len(subsets) - 1:
        raise errors[0]
    return subsets


def _cost(learner: Learner, encoder: Encoder, rows: int) -> float:
    if learner.takes_sparse or not encoder.sparse:
        return learner.cost(rows, encoder.row_cells)
    fits_memory = rows * len(encoder.terms) <= _MOST_CELLS_EXPANDED
    return learner.cost(rows, len(encoder.terms)) if fits_memory else float("inf")


def _too_costly(
    learners: list[Learner], encoders: dict[Subset, Encoder], rows: int, allowance: float
) -> dict[tuple[Learner, Subset], int | Failure]:
    """Return the fits beyond each learner's `allowance`, which goes to small subsets first."""
    spent: dict[Learner, float] = defaultdict(float)
    failures: dict[tuple[Learner, Subset], int | Failure] = {}
    for subset in sorted(encoders, key=lambda subset: len(encoders[subset].terms)):
        for learner in learners:
            spent[learner] += _cost(learner, encoders[subset], rows)
            if spent[learner] > allowance:
                failures[learner, subset] = Failure(
                    "too_costly",
                    f"{learner.name!r} would take too much time or memory on {rows:,} training "
                    f"rows and {subset.size:,} features. Use a smaller grid, fewer folds, or "
                    "`balance`.",
                )
    return failures


class _Fitter:
    """Fits models to one fold's training rows, from any thread."""

    def __init__(
        self, plan: Plan, training: Training, encoders: dict[Subset, Encoder], test: Ints, name: str
    ) -> None:
        self._plan, self._training, self._encoders, self._name = plan, training, encoders, name
        table = training.prepared.preparation.apply(plan.dataset.table.take(test))
        self._test = table, plan.dataset.outcome.take(test)
        self._kept = {
            subset: self._matrices(subset)
            for subset, encoder in encoders.items()
            if encoder.row_cells * plan.dataset.table.rows <= _MOST_CELLS_KEPT
        }

    def _matrices(self, subset: Subset) -> tuple[Matrix, Matrix]:
        transform = self._encoders[subset].transform
        return transform(self._training.inputs(subset)), transform(subset.inputs(*self._test))

    def trial(self, learner: Learner, subset: Subset) -> Trial | Failure:
        train, test = self._kept.get(subset) or self._matrices(subset)
        training, encoder = self._training, self._encoders[subset]
        try:
            model = FittedModel.fit(
                learner, encoder, train, training.task, self._plan.spec.seed, training.cohort
            )
            return Trial(model.predict(test, self._plan.threshold), subset.positions, subset.size)
        except ModelError as error:
            return Failure("failed", f"{learner.name!r} failed in {self._name}. {error}")
