"""What a ranking's result says of the panel."""

from typing import Literal

from clinrank.core.schema import Result
from clinrank.selection.panel.model import PanelModel


class PanelCurvePoint(Result):
    size: int
    """How many columns the model has."""
    score: float
    """The `metric` on held-out patients."""


class Panel(Result):
    """The few columns that are needed, their model, and how well it predicts."""

    summary: str
    """The answer in one or two sentences."""
    core: list[str]
    support: list[str]
    metric: Literal["roc_auc", "r2", "concordance"]
    score: float | None = None
    """The panel's `metric` on held-out patients. Null if there are too few to hold any out."""
    score_of_all: float | None = None
    """The same for a ridge regression on all columns."""
    curve: list[PanelCurvePoint] = []
    """The score as the panel grows, from no columns. The last point is all columns."""
    folds: int = 0
    """How many fifths of the patients were held out in turn. A large table needs fewer than 5."""
    optimistic: bool = False
    """True if the core was chosen once, on all patients, and not again inside each fold."""
    notes: list[str] = []
    """What a reader should know, such as that the intervals follow selection."""
    model: PanelModel
