"""The answer of an evaluation."""

from typing import TYPE_CHECKING, Literal

from clinrank.core.facts import TableReport
from clinrank.core.schema import Result
from clinrank.models.folds import Validation

if TYPE_CHECKING:
    import pandas as pd


class VariantName(Result):
    method: str | None
    """Null for the baseline, which uses all features."""
    cutoff: str
    classifier: str


class MetricSummary(Result):
    mean: float | None
    sd: float | None
    """Across the folds; null with a single split."""
    folds: list[float | None]
    """One repeat after another. Empty if a fold tests on fewer than 5 patients."""


class Variant(VariantName):
    n_features: float
    """The columns or components that the model was given, as a mean over the folds."""
    cluster: int | None
    """Its Scott-Knott cluster, 1 being the best. Null with a single split."""
    borda_rank: int | None
    """Its place in the vote, from 1. Null outside the best cluster."""
    metrics: dict[str, MetricSummary]


class SkippedVariant(VariantName):
    code: str
    """`too_costly`, `failed`, or why the method or cut-off could not be used."""
    reason: str


class Estimate(Result):
    mean: float | None
    """Corrected for having chosen the best of many variants."""
    sd: float | None
    """Across the folds."""
    ci_low: float | None
    """A 95% interval, from resampling patients."""
    ci_high: float | None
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


class Curves(Result):
    """From the first repeat's held-out predictions, in steps of at least 5 patients."""

    label: str | None
    """The class, against the rest. Null for a continuous outcome, which has only calibration."""
    roc: list[RocPoint]
    precision_recall: list[PrecisionRecallPoint]
    calibration: list[CalibrationBin]


class ConfusionMatrix(Result):
    labels: list[str]
    counts: list[list[int]]
    """Of the first repeat's held-out rows: a row for each true class, a column for each guess."""


class BestVariant(VariantName):
    selected: list[str]
    """From this method and cut-off, refitted on all rows."""
    selected_in_folds: dict[str, float]
    """The share of the folds that selected each of those too."""
    n_features: float
    metrics: dict[str, Estimate]
    curves: list[Curves]
    """One for a binary or continuous outcome; else one for each class."""
    confusion: ConfusionMatrix | None
    cutoff_curve: list[float] | None = None
    """For a cut-off that searches, its score after each step, on all rows."""


class BaselineComparison(Result):
    """The best variant that selects, against the best that uses all features."""

    verdict: Literal["better", "as_good", "worse", "unclear"]
    """`as_good` if the interval rules out a loss of more than `margin`."""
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
    """The share missing of each feature that has gaps."""
    validation: Validation
    folds: list[FoldSize]
    cluster_on: str
    vote_on: list[str]
    seed: int
    best: BestVariant
    comparison: BaselineComparison | None
    """Null if either side has no variant that ran."""
    variants: list[Variant]
    """Best first: by the vote, then by the metric of the clusters."""
    skipped: list[SkippedVariant]

    def to_frame(self) -> "pd.DataFrame":
        """One row for each variant, with each metric's mean and standard deviation."""
        import pandas as pd

        rows = []
        for variant in self.variants:
            row = variant.model_dump(exclude={"metrics"})
            for name, summary in variant.metrics.items():
                row |= {name: summary.mean, f"{name}_sd": summary.sd}
            rows.append(row)
        return pd.DataFrame(rows).astype({"cluster": "Int64", "borda_rank": "Int64"})
