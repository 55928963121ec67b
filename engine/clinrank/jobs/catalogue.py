"""What a job can ask for, read from the registries."""

from typing import Any

from clinrank.core.outcome import Target, Task
from clinrank.core.schema import Result
from clinrank.core.table import Kind
from clinrank.methods import RANKERS
from clinrank.methods.registry import Gaps
from clinrank.models import CLASSIFIERS, METRICS, REGRESSORS, SURVIVAL_MODELS
from clinrank.selection.cutoffs import CUTOFFS


class MethodEntry(Result):
    name: str
    summary: str
    targets: list[Target]
    features: list[Kind]
    gaps: Gaps
    """Whether it skips missing values, fills them, or has its own rule for them."""
    adjusts: bool
    """Whether it takes `adjust_for`, `strata` and `entry`."""
    cannot_stratify: list[Target]
    """The outcomes for which it nevertheless refuses `strata`."""
    takes_sparse_flags: bool
    """False if it needs every flag as a number, and so refuses a very large table of them."""
    ignores_outcome: bool
    options: dict[str, Any]
    """Its options, with their defaults."""


class CutoffEntry(Result):
    name: str
    example: str
    summary: str


class ModelEntry(Result):
    name: str
    summary: str


class MetricEntry(Result):
    name: str
    summary: str
    tasks: list[Task]
    higher_is_better: bool


class Catalogue(Result):
    methods: list[MethodEntry]
    cutoffs: list[CutoffEntry]
    classifiers: list[ModelEntry]
    regressors: list[ModelEntry]
    """What `classifiers` can name when the outcome is continuous."""
    survival_models: list[ModelEntry]
    """What it can name for a time to event."""
    metrics: list[MetricEntry]


def catalogue() -> Catalogue:
    return Catalogue(
        methods=[
            MethodEntry(
                name=name,
                summary=method.summary,
                targets=[target for target in Target if target in method.targets],
                features=[kind for kind in Kind if kind in method.features],
                gaps=method.gaps,
                adjusts=method.adjusts,
                cannot_stratify=sorted(method.cannot_stratify),
                takes_sparse_flags=method.flags != "expanded",
                ignores_outcome=method.ignores_outcome,
                options=method.options().model_dump(mode="json") if method.options else {},
            )
            for name, method in sorted(RANKERS.items())
        ],
        cutoffs=[
            CutoffEntry(name=rule.name, example=rule.example, summary=rule.summary)
            for rule in CUTOFFS.values()
        ],
        classifiers=_entries(CLASSIFIERS),
        regressors=_entries(REGRESSORS),
        survival_models=_entries(SURVIVAL_MODELS),
        metrics=[
            MetricEntry(
                name=metric.name,
                summary=metric.summary,
                tasks=sorted(metric.tasks),
                higher_is_better=metric.higher_is_better,
            )
            for metric in METRICS.values()
        ],
    )


def _entries(learners: dict[str, Any]) -> list[ModelEntry]:
    return [ModelEntry(name=name, summary=learner.summary) for name, learner in learners.items()]
