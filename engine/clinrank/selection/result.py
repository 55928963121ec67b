"""The answer to a ranking job."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from clinrank.core.facts import TableReport
from clinrank.core.schema import Result
from clinrank.core.table import Kind
from clinrank.methods.details import Details
from clinrank.screening.summary import ColumnSummary
from clinrank.selection.consensus import Agreement
from clinrank.selection.effects.result import (
    CorrelationMap,
    Direction,
    Effect,
    OutcomeGroup,
    Redundancy,
    ShapeBin,
)
from clinrank.selection.panel.result import Panel, Role

if TYPE_CHECKING:
    import pandas as pd


# The parts that every column has are dataclasses, which pydantic reads and writes like models.
# As models they took ten times as long to make, which was most of a wide table's time.
@dataclass
class Score:
    value: float | None
    """The method's own statistic. Null if it is undefined or infinite, and `note` says which."""
    rank: int
    p_value: float | None = None
    q_value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    note: str | None = None


@dataclass
class FeatureStability:
    frequency: float
    """The share of half-samples in which the feature was selected."""
    rank_low: int
    rank_high: int


@dataclass
class Feature:
    name: str
    rank: int
    selected: bool
    kind: Kind
    missing: float
    """The share of the rows used that lack a value."""
    scores: dict[str, Score]
    direction: Direction | None = None
    """Where the outcome goes as the feature rises; `varies` is by level, or by being missing."""
    effect: Effect | None = None
    missing_effect: Effect | None = None
    """The effect of lacking a value, where that clearly matters."""
    shape: list[ShapeBin] | None = None
    by_outcome: list[OutcomeGroup] | None = None
    """The feature in all rows and in each class, for a paper's table of patients."""
    outcome_class: str | None = None
    """With more than two classes, the one that the direction, effect and shape are about."""
    repeats: Redundancy | None = None
    stability: FeatureStability | None = None
    role: Role | None = None
    """The column's part in the panel. Only the default method gives a panel."""
    probability: float | None = None
    """For a column of the panel or a stand-in: how sure it is that it adds beyond the others."""
    group_probability: float | None = None
    """For a core column: how sure it is that this column or one of its stand-ins adds."""
    adjusted_effect: Effect | None = None
    """For a core column: its effect in the panel's model. The interval follows selection."""
    reversal: str | None = None
    """Says so, if the column's effect in the panel is opposite to its effect alone."""
    stand_ins: list[str] | None = None
    """For a core column: those that could replace it, the likeliest first."""
    stands_in_for: str | None = None


class Stability(Result):
    samples: int
    nogueira: float | None
    """1 if every half-sample selects the same features, about 0 for a random choice."""
    approximate: bool = False
    """True if each half's panel was approximated. Giving `bootstraps` redoes the whole search."""


class RankResult(TableReport):
    kind: Literal["rank"] = "rank"
    methods: list[str]
    cutoff: str
    seed: int
    selected: list[str]
    features: list[Feature]
    """In rank order."""
    panel: Panel | None = None
    """Under the default method: the few columns that are needed, and their model."""
    agreement: Agreement | None = None
    stability: Stability | None = None
    correlations: CorrelationMap | None = None
    details: dict[str, Details] = {}
    """By method: components, compound weights and the like."""
    cutoff_curve: list[float] | None = None
    """For a cut-off that searches, its score after each step."""
    summaries: dict[str, ColumnSummary] = {}
    """What the selected and then the top columns looked like, for comparing jobs. At most 200."""

    def to_frame(self) -> "pd.DataFrame":
        """Return one row for each feature, without the columns that are empty throughout."""
        import pandas as pd

        return pd.DataFrame(map(_flat, self.features)).dropna(axis="columns", how="all")


def _flat(feature: Feature) -> dict[str, Any]:
    row = {name: getattr(feature, name) for name in ("name", "rank", "selected", "missing")}
    row["kind"] = feature.kind.value
    for name in ("role", "probability", "stands_in_for", "direction", "outcome_class"):
        row[name] = getattr(feature, name)
    nested = "effect", "adjusted_effect", "stability", "repeats"
    parts = {name: getattr(feature, name) for name in nested}
    for prefix, part in (feature.scores | parts).items():
        for field, value in vars(part).items() if part else ():
            row[prefix if field in ("value", "name") else f"{prefix}_{field}"] = value
    return row
