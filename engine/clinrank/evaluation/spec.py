"""The fields of a spec that say what is compared, and how."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from clinrank.core.errors import InputError, unknown
from clinrank.ingest.spec import Names
from clinrank.models.learners import Learner
from clinrank.models.metrics import METRICS, Metric
from clinrank.models.splits import Validation
from clinrank.models.tasks import TASKS, PredictionTask
from clinrank.selection.spec import CutoffText, SelectionSpec


def _one_of(what: str, names: list[str]) -> Any:
    def check(name: str) -> str:
        if name not in names:
            error = unknown(what, name, names)
            raise InputError(error.code, f"{error.detail} These are: {', '.join(names)}.")
        return name

    return AfterValidator(check)


_LEARNER_NAMES = ["auto", "all", *{name: 0 for task in TASKS.values() for name in task.learners}]
_CRITERIA = [name for name, metric in METRICS.items() if metric.criterion]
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
    """The cut-offs to try with each method. Under the default method, `auto` is the panel."""
    classifiers: LearnerNames = Field(default=["auto"])
    """The learners, also for a quantity or a time to event. `auto` is a few quick ones, and `all`
    is every one."""
    validation: Validation = Validation()
    """How the rows are split into training and test rows: by default, into 10 folds."""
    threshold: Literal["prevalence", "native"] = "prevalence"
    """A patient is flagged when the risk is above the event's share of the training rows, or,
    with `native`, by the classifier's own rule."""
    risk_threshold: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Flag a patient when the risk is above this, such as 0.2. It overrides `threshold`."""
    subgroups: Names = Field(default=[])
    """Columns by whose levels the best variant's performance is also given."""
    prefer: Literal["fewest_columns", "vote"] = "fewest_columns"
    """Which wins among variants that cannot be told apart: the smallest, or the vote's leader."""
    cluster_on: MetricName | None = None
    """The metric by which variants are told apart: by default `roc_auc`, `rmse` or
    `concordance`."""
    vote_on: MetricNames = Field(default=[])
    """The metrics of the Borda count, which by default suit the task."""

    @model_validator(mode="before")
    @classmethod
    def _number_is_a_risk(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and isinstance(fields.get("threshold"), float):
            return {"risk_threshold": fields["threshold"], **fields, "threshold": "prevalence"}
        return fields

    @model_validator(mode="after")
    def _columns_have_one_use(self) -> Self:
        column, outcome = self.validation.column, {self.target, self.time, self.entry} - {None}
        if column in {*outcome, *self.keep, *self.adjust_for}:
            detail = f"The column {column!r} decides the split, so a model cannot also use it."
            raise InputError("invalid_spec", detail)
        if clash := outcome.intersection(self.subgroups):
            detail = f"The column {clash.pop()!r} is part of the outcome, so it makes no subgroups."
            raise InputError("invalid_spec", detail)
        return self

    def named_columns(self) -> list[str]:
        column = self.validation.column
        return super().named_columns() + self.subgroups + ([] if column is None else [column])

    def learners(self, task: PredictionTask) -> list[Learner]:
        """Return the learners to try."""
        sets = {"auto": task.default_learners, "all": list(task.learners)}
        names = (name for given in self.classifiers for name in sets.get(given, [given]))
        return _for_task(list(dict.fromkeys(names)), task.learners, task)

    def criteria(self, task: PredictionTask) -> list[Metric]:
        """Return the metric of the clusters, followed by those of the vote."""
        cluster_on, *vote_on = task.default_criteria
        if task.outcome.strata is not None:  # Only the yardstick compares within strata.
            cluster_on = task.yardstick
        suitable = {
            name: METRICS[name] for name in _CRITERIA if task.outcome.task in METRICS[name].tasks
        }
        return _for_task(
            [self.cluster_on or cluster_on, *(self.vote_on or vote_on)], suitable, task
        )


def _for_task(names: list[str], registry: dict[str, Any], task: PredictionTask) -> list[Any]:
    for name in names:
        if name not in registry:
            detail = f"{name!r} is not for {task.outcome.task}. These are: {', '.join(registry)}."
            raise InputError("unsupported_outcome", detail)
    return [registry[name] for name in names]
