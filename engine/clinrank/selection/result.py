"""The answer to a ranking job."""

from typing import TYPE_CHECKING, Any, Literal

from clinrank.core.facts import TableReport
from clinrank.core.schema import Result
from clinrank.methods.details import Details
from clinrank.screening.summary import ColumnSummary
from clinrank.selection.consensus import Agreement
from clinrank.selection.effects.result import (
    CorrelationMap,
)
from clinrank.selection.feature import Feature
from clinrank.selection.panel.result import Panel

if TYPE_CHECKING:
    import pandas as pd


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
