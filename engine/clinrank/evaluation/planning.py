"""The first step of an evaluation: read the table, split it, and refuse what cannot be done."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from clinrank.core import progress
from clinrank.core.errors import InputError, LimitError
from clinrank.core.limits import Limits
from clinrank.evaluation import groups
from clinrank.evaluation.archive import Archived
from clinrank.evaluation.spec import EvaluateSpec
from clinrank.loading.dataset import Dataset, load
from clinrank.methods import RANKERS
from clinrank.models.fitted import Threshold
from clinrank.models.splits import Fold, make_folds
from clinrank.models.tasks import PredictionTask, TimeToEvent, task_of
from clinrank.selection.fitting import ranking_cost, require_suitable


class Selector(NamedTuple):
    """A way to choose columns. The baseline, which takes them all, has no method."""

    method: str | None
    cutoff: str


BASELINE = Selector(None, "all")


class VariantKey(NamedTuple):
    selector: Selector
    learner: str


@dataclass(frozen=True, eq=False)
class Plan(Archived):
    """All that the folds and their combination need, with no tie to the file that was read."""

    spec: EvaluateSpec
    dataset: Dataset
    folds: list[Fold]
    # With `leave_out`, the site that each fold tests on.
    sites: groups.Grouping | None
    subgroups: list[groups.Grouping]
    variants: list[VariantKey]
    # A rough estimate of what all folds cost, and the most that they may, in nanoseconds on a core.
    operations: float
    max_operations: float

    @cached_property
    def task(self) -> PredictionTask:
        return task_of(self.dataset.outcome, self.spec.horizon)

    @property
    def threshold(self) -> Threshold:
        return self.spec.risk_threshold or self.spec.threshold


def plan(source: Any, spec: EvaluateSpec, limits: Limits) -> Plan:
    """Return the plan of an evaluation of a data frame, or of the file at a path."""
    with progress.stage("reading the table", 0.0, 1.0):
        dataset, folds, sites = split(source, spec, limits)
    task = task_of(dataset.outcome, spec.horizon)
    spec.criteria(task)
    if isinstance(task, TimeToEvent):
        task.require_usable_horizon()
    if spec.risk_threshold and not task.has_one_risk:
        detail = "`risk_threshold` needs an outcome that is one event. `positive` makes it so."
        raise InputError("invalid_spec", detail)
    selectors = [Selector(method, cutoff) for method in spec.methods for cutoff in spec.cutoffs]
    variants = [
        VariantKey(selector, learner.name)
        for selector in (BASELINE, *selectors)
        for learner in spec.learners(task)
    ]
    if len(variants) > limits.max_variants:
        raise LimitError(
            "too_many_variants",
            f"The grid has {len(variants):,} variants, and the limit is {limits.max_variants:,} "
            "(CLINRANK_MAX_VARIANTS). Use fewer methods, cut-offs or classifiers.",
        )
    require_suitable(dataset.table, dataset.outcome, spec, limits)
    operations = _ranking_operations(dataset, spec, len(folds), limits)
    operations += _fitting_operations(dataset, spec, task, folds, len(selectors), limits)
    subgroups = [groups.subgroups(dataset.carried, name, task) for name in spec.subgroups]
    return Plan(spec, dataset, folds, sites, subgroups, variants, operations, limits.max_operations)


def split(
    source: Any, spec: EvaluateSpec, limits: Limits
) -> tuple[Dataset, list[Fold], groups.Grouping | None]:
    """Return the loaded table, its folds, and with `leave_out` the sites."""
    name, column, sites = spec.validation.column, None, None
    dataset = load(source, spec, limits, apart=[] if name is None else [name], carry=spec.subgroups)
    table, outcome, carried = dataset.table, dataset.outcome, dataset.carried
    if name is not None and spec.validation.scheme == "leave_out":
        sites = groups.sites(carried, name, task_of(outcome, spec.horizon))
        column = np.where(sites.codes < 0, np.nan, sites.codes)
    elif name is not None:
        if carried.categorical[carried.position[name]]:
            detail = f"The rows cannot be ordered by {name!r}: it must hold dates or numbers."
            raise InputError("not_sortable", detail)
        column = carried.column(carried.position[name])
    return dataset, make_folds(table, outcome, spec.validation, spec.seed, column), sites


def _ranking_operations(dataset: Dataset, spec: EvaluateSpec, folds: int, limits: Limits) -> float:
    """Return the cost of ranking in every fold, or refuse it."""
    operations = {
        name: ranking_cost(dataset.table, dataset.outcome, [name], spec) for name in spec.methods
    }
    if (total := folds * sum(operations.values())) > limits.max_operations:
        dearest = max(operations, key=operations.__getitem__)
        raise LimitError(
            "too_costly",
            f"Ranking with {dearest!r} in each of {folds} folds would take far too long. "
            f"Use fewer folds, or {RANKERS[dearest].instead} instead.",
        )
    return total


def _fitting_operations(
    dataset: Dataset,
    spec: EvaluateSpec,
    task: PredictionTask,
    folds: list[Fold],
    selectors: int,
    limits: Limits,
) -> float:
    """Return the cost of all fits, supposing that each selection keeps half of the columns."""
    cells, learners = dataset.table.stored_cells / dataset.table.rows, spec.learners(task)
    rows = len(folds[0].train)
    by_learner = (
        each.cost(rows, cells) + selectors * each.cost(rows, cells / 2) for each in learners
    )
    return sum(min(len(folds) * cost, limits.max_operations / len(learners)) for cost in by_learner)
