"""The fields of a spec that say what is compared, and how."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from clinrank.core.errors import InputError, LimitError, unknown
from clinrank.core.limits import Limits
from clinrank.core.outcome import Task
from clinrank.models import CLASSIFIERS, METRICS, REGRESSORS
from clinrank.models.folds import Validation
from clinrank.models.learners import Learner
from clinrank.models.metrics import Metric, metrics_for
from clinrank.models.prediction import Threshold
from clinrank.selection.spec import CutoffText, SelectionSpec

_LEARNERS = {Task.CLASSIFICATION: CLASSIFIERS, Task.REGRESSION: REGRESSORS}
_DEFAULT_LEARNERS = {
    Task.CLASSIFICATION: ["logistic", "naive_bayes", "lightgbm"],
    Task.REGRESSION: ["ridge", "lightgbm"],
}
_DEFAULT_CLUSTER_ON = {Task.CLASSIFICATION: "roc_auc", Task.REGRESSION: "rmse"}
_DEFAULT_VOTE_ON = {
    Task.CLASSIFICATION: ["roc_auc", "pr_auc", "balanced_accuracy"],
    Task.REGRESSION: ["rmse", "mae"],
}


def _one_of(what: str, names: list[str]) -> Any:
    def check(name: str) -> str:
        if name not in names:
            raise unknown(what, name, names)
        return name

    return AfterValidator(check)


_LEARNER_NAMES = ["auto", "all", *{**CLASSIFIERS, **REGRESSORS}]
_CRITERIA = [name for name, metric in METRICS.items() if metric.repeatable]
_AS_LIST = BeforeValidator(lambda given: [given] if isinstance(given, str | int) else given)
_DISTINCT = AfterValidator(lambda names: list(dict.fromkeys(names)))

LearnerName = Annotated[
    str, _one_of("classifier", _LEARNER_NAMES), Field(json_schema_extra={"enum": [*_LEARNER_NAMES]})
]
MetricName = Annotated[
    str, _one_of("metric", _CRITERIA), Field(json_schema_extra={"enum": [*_CRITERIA]})
]
CutoffTexts = Annotated[list[CutoffText], _AS_LIST, Field(min_length=1), _DISTINCT]
LearnerNames = Annotated[list[LearnerName], _AS_LIST, Field(min_length=1), _DISTINCT]
MetricNames = Annotated[list[MetricName], _AS_LIST, _DISTINCT]


class EvaluateSpec(SelectionSpec):
    """Each method is tried by itself, with each cut-off and each classifier."""

    cutoffs: CutoffTexts = Field(default=["auto", "50%"])
    classifiers: LearnerNames = Field(default=["auto"])
    """Or regressors, for a continuous outcome. `auto` is a few quick ones; `all` is every one."""
    validation: Validation = Validation()
    threshold: Threshold = "prevalence"
    """An event is predicted when its probability is above its share of the training rows, or,
    with `native`, by the classifier's own rule."""
    cluster_on: MetricName | None = None
    """The metric of the Scott-Knott clusters: by default `roc_auc`, or `rmse`."""
    vote_on: MetricNames = Field(default=[])
    """The metrics of the Borda count: by default `roc_auc`, `pr_auc` and `balanced_accuracy`,
    or `rmse` and `mae`."""

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if self.task is Task.SURVIVAL or self.time is not None:
            raise InputError(
                "unsupported_outcome",
                "A time to event cannot be evaluated: these models and metrics do not allow for "
                "censoring. Rank it instead, or evaluate the event within a fixed horizon.",
            )
        column = self.validation.column
        if column is not None and column in (self.target, *self.keep, *self.adjust_for):
            detail = f"The column {column!r} orders the split, so it can have no other use."
            raise InputError("invalid_spec", detail)
        self.require_within_limit(min(len(self._learner_names(task)) for task in _LEARNERS))
        return self

    def require_within_limit(self, learners: int) -> None:
        variants = (len(self.methods) * len(self.cutoffs) + 1) * learners
        if variants > (most := Limits().max_variants):
            raise LimitError(
                "too_many_variants",
                f"The grid has {variants:,} variants, and the limit is {most:,} "
                "(CLINRANK_MAX_VARIANTS). Use fewer methods, cut-offs or classifiers.",
            )

    def named_columns(self) -> list[str]:
        column = self.validation.column
        return super().named_columns() + ([] if column is None else [column])

    def learners(self, task: Task) -> list[Learner]:
        return _for_task(self._learner_names(task), _LEARNERS[task], task)

    def criteria(self, task: Task) -> list[Metric]:
        """The metric of the clusters, then those of the vote."""
        names = [self.cluster_on or _DEFAULT_CLUSTER_ON[task]]
        names += self.vote_on or _DEFAULT_VOTE_ON[task]
        return _for_task(names, {metric.name: metric for metric in metrics_for(task)}, task)

    def _learner_names(self, task: Task) -> list[str]:
        sets = {"auto": _DEFAULT_LEARNERS[task], "all": list(_LEARNERS[task])}
        names = (name for given in self.classifiers for name in sets.get(given, [given]))
        return list(dict.fromkeys(names))


def _for_task(names: list[str], registry: dict[str, Any], task: Task) -> list[Any]:
    for name in names:
        if name not in registry:
            detail = f"{name!r} is not for {task}. These are: {', '.join(registry)}."
            raise InputError("unsupported_outcome", detail)
    return [registry[name] for name in names]
