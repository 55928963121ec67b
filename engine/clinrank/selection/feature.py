"""What a ranking says of one column."""

from dataclasses import dataclass
from typing import Literal

from clinrank.core.table import Kind
from clinrank.selection.effects.result import Direction, Effect, OutcomeGroup, Redundancy, ShapeBin

Role = Literal["core", "support", "stand_in", "redundant", "unrelated"]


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
