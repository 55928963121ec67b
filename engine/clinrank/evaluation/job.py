"""A whole evaluation in one process."""

from typing import Any

from clinrank.core import progress, threads
from clinrank.core.limits import Limits
from clinrank.evaluation.combining import combine
from clinrank.evaluation.planning import Plan, plan, split
from clinrank.evaluation.result import EvaluateResult
from clinrank.evaluation.running import FoldResult, load_libraries, run_fold
from clinrank.evaluation.spec import EvaluateSpec
from clinrank.ingest.event_spec import with_sources
from clinrank.models.fitted import without_warnings
from clinrank.models.splits import Fold
from clinrank.selection.selection import Selection

# Each running fold has a copy of the table, so folds run side by side only within this many cells.
_CELLS_AT_ONCE = 10_000_000


def folds(source: Any, target: str, **fields: Any) -> list[Fold]:
    """Return the (train, test) pairs that `evaluate` uses with these arguments, as row positions.

    The list can be given to scikit-learn as `cv`.
    """
    spec, limits = EvaluateSpec.parse(with_sources({"target": target, **fields}, None)), Limits()
    with threads.using(limits.threads):
        dataset, splits, _ = split(source, spec, limits)
    return [Fold(*(dataset.source_rows[side] for side in fold)) for fold in splits]


def evaluate_with(
    source: Any, spec: EvaluateSpec, limits: Limits
) -> tuple[EvaluateResult, Selection]:
    """Return the result, and the best variant's selection and model, refitted on all rows."""
    with progress.stage("reading the table", 0.0, 0.05):
        planned = plan(source, spec, limits)
    with progress.stage("evaluating", 0.05, 1.0):
        return run_all(planned)


def run_all(plan: Plan) -> tuple[EvaluateResult, Selection]:
    """Run every fold of a plan, and combine them."""
    with progress.stage("evaluating the folds", 0.0, 0.88):
        results = run_folds(plan)
    with progress.stage("choosing the best variant", 0.88, 1.0):
        return combine(plan, results)


def run_folds(plan: Plan) -> list[FoldResult]:
    """Return every fold's result, with a small table's folds or a large one's fits on threads."""
    count, cores = len(plan.folds), threads.count()
    if count >= cores > 1 and plan.dataset.table.stored_cells * cores <= _CELLS_AT_ONCE:
        load_libraries(plan)
        with without_warnings():
            return threads.each(lambda index: run_fold(plan, index), range(count), report=True)
    results = []
    for index in range(count):
        with progress.stage(f"fold {index + 1} of {count}", index / count, (index + 1) / count):
            results.append(run_fold(plan, index))
    return results
