"""The answer of an evaluation."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from clinrank.core.facts import TableReport
from clinrank.core.schema import Result
from clinrank.models.learners import CLASSIFIERS, REGRESSORS
from clinrank.models.splits import Validation
from clinrank.models.stored import Equation

if TYPE_CHECKING:
    import pandas as pd


class VariantName(Result):
    method: str | None
    """Null for the baseline, which uses all features."""
    cutoff: str
    classifier: str
    label: str = ""
    """The three in words, such as "Logistic regression on the panel"."""

    @model_validator(mode="after")
    def _has_a_label(self) -> Self:
        """Give a label to a result that was stored without one."""
        if not self.label:
            learner = (REGRESSORS | CLASSIFIERS).get(self.classifier)
            title = learner.title if learner else self.classifier
            self.label = f"{title} on {selection_in_words(self.method, self.cutoff)}"
        return self


def selection_in_words(method: str | None, cutoff: str) -> str:
    """Return the columns of a method and a cut-off in words."""
    if method is None:
        return "all columns"
    if cutoff.rstrip("%").replace(".", "").isdigit():
        return f"the top {cutoff} {'of the ranking' if method == 'auto' else f'by {method}'}"
    chosen = f"the columns that {'the default method' if method == 'auto' else method} selects"
    return chosen if cutoff == "auto" else f"{chosen} with the cut-off {cutoff}"


class Interval(Result):
    mean: float | None
    ci_low: float | None = None
    """A 95% interval, which allows for the sampling of patients."""
    ci_high: float | None = None


class MetricSummary(Interval):
    sd: float | None
    """Across the folds; null with a single split."""
    folds: list[float | None]
    """One repeat after another. Empty if a fold tests on fewer than 5 patients."""


class Variant(VariantName):
    n_features: float
    """The columns or components that the model was given, as a mean over the folds."""
    selected: list[str] = Field(default_factory=list)
    """The columns that its method and cut-off select on all rows."""
    cluster: int | None
    """Variants of one cluster cannot be told apart, and 1 is the best. Null with a single split."""
    borda_rank: int | None
    """Its place in the final choice, where 1 is `best`. Null outside the best cluster."""
    metrics: dict[str, MetricSummary]


class SkippedVariant(VariantName):
    code: str
    """`too_costly`, `failed`, or why the method or cut-off could not be used."""
    reason: str


class Estimate(Interval):
    """A score of the best variant, whose `mean` is corrected for its being the best of many."""

    sd: float | None
    """Across the folds."""
    uncorrected: float | None


class RocPoint(Result):
    false_positive_rate: float
    true_positive_rate: float


class PrecisionRecallPoint(Result):
    recall: float
    precision: float


class CalibrationBin(Result):
    predicted: float
    observed: float
    rows: int


class DecisionPoint(Result):
    """Net benefit is the true positives less the false ones, weighted by the threshold's odds."""

    threshold: float
    net_benefit: float
    """For each patient, of treating those whose risk is above the threshold."""
    treat_all: float
    """The same of treating everyone. Treating no one has a net benefit of 0."""


class Curves(Result):
    """From held-out predictions, in steps of at least 5 patients."""

    label: str | None
    """The class, against the rest. Null for a quantity, which has only calibration."""
    roc: list[RocPoint]
    precision_recall: list[PrecisionRecallPoint]
    calibration: list[CalibrationBin]
    """Each bin has at least 5 patients with the event, and 5 without."""
    decision: list[DecisionPoint] = Field(default_factory=list)
    metrics: dict[str, Interval] = Field(default_factory=dict)
    """With three or more classes, the measures of calibration of this one."""


class ConfusionMatrix(Result):
    labels: list[str]
    counts: list[list[int]]
    """Of held-out rows: a row for each true class, and a column for each predicted one."""


class Scored(Result):
    """How well predictions did on some patients."""

    rows: int
    events: int | None
    """For a time to event, those by the horizon. Null unless the outcome is one event that at
    least 5 patients have and 5 lack."""
    metrics: dict[str, Interval]
    """Empty if fewer than 5 patients have the event, or lack it."""


class Performance(Scored):
    curves: list[Curves]
    confusion: ConfusionMatrix | None


class GroupPerformance(Scored):
    column: str
    level: str
    """A level, a range of numbers, `(missing)`, or `(other)` for small levels together."""


class BestVariant(VariantName):
    selected: list[str]
    """From this method and cut-off, refitted on all rows."""
    selected_in_folds: dict[str, float]
    """The share of the folds that selected each of those too."""
    informative_missing: list[str] = Field(default_factory=list)
    """Those of `selected` whose being missing tells more than their values do."""
    n_features: float
    metrics: dict[str, Estimate]
    curves: list[Curves]
    """From the first repeat. There is one, or one for each of three or more classes."""
    confusion: ConfusionMatrix | None
    cutoff_curve: list[float] | None = None
    """For a cut-off that searches, its score after each step, on all rows."""
    risk_threshold: float | None = None
    """The risk above which a patient is flagged. Null if no single risk decides that."""
    subgroups: list[GroupPerformance] = Field(default_factory=list)
    sites: list[GroupPerformance] = Field(default_factory=list)
    """With `leave_out`, the score on each site of the model that was trained on the others."""
    new_patients: Scored | None = None
    """With a temporal split that tests on returning patients too, the score without them."""
    can_predict: bool = False
    """Whether the model, refitted on all rows, is stored for `/predict`."""
    model: list[Equation] = Field(default_factory=list)
    """That model, if it adds up columns: one equation, or one for each of three or more classes."""


class BaselineComparison(Result):
    """The leading variant that drops columns, against the leading one that uses all."""

    verdict: Literal["better", "as_good", "worse", "unclear"]
    """`as_good` if the interval rules out a loss of more than `margin`. `better` and `worse`
    need a difference beyond `margin`, with an interval that excludes 0."""
    summary: str
    metric: str
    selection: VariantName
    baseline: VariantName
    difference: float
    """The selection's less the baseline's, each corrected for its choice."""
    ci_low: float
    ci_high: float
    margin: float


class FoldSize(Result):
    train_rows: int
    test_rows: int


class EvaluateResult(TableReport):
    kind: Literal["evaluate"] = "evaluate"
    missing: dict[str, float]
    """The share missing of each feature that has missing values."""
    validation: Validation
    folds: list[FoldSize]
    horizon: float | None = None
    """For a time to event, when risk is judged and predicted."""
    cluster_on: str
    vote_on: list[str]
    prefer: Literal["fewest_columns", "vote"] = "vote"
    seed: int
    best: BestVariant
    comparison: BaselineComparison | None
    """Null if no variant drops a column, or no baseline ran."""
    variants: list[Variant]
    """`best` and the rest of its cluster, and then the others by `cluster_on`."""
    skipped: list[SkippedVariant]

    def to_frame(self) -> "pd.DataFrame":
        """Return one row for each variant, with each metric's mean, deviation and interval."""
        import pandas as pd

        rows = []
        for variant in self.variants:
            row = variant.model_dump(exclude={"metrics", "label", "selected"})
            for name, summary in variant.metrics.items():
                row |= {name: summary.mean, f"{name}_sd": summary.sd}
            interval = variant.metrics[self.cluster_on]
            row |= {
                f"{self.cluster_on}_ci_low": interval.ci_low,
                f"{self.cluster_on}_ci_high": interval.ci_high,
            }
            rows.append(row | {"label": variant.label})
        return pd.DataFrame(rows).astype({"cluster": "Int64", "borda_rank": "Int64"})
