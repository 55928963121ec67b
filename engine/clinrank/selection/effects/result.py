"""What a result says of one feature's association with the outcome."""

from typing import Literal

from clinrank.core.schema import Result

Direction = Literal["higher", "lower", "u_shaped", "inverted_u", "varies", "unclear"]
Measure = Literal["risk_ratio", "odds_ratio", "hazard_ratio", "mean_difference"]


class Effect(Result):
    """The size of a feature's association with the outcome, with its 95% interval."""

    measure: Measure
    value: float
    ci_low: float
    ci_high: float
    contrast: str
    """What is compared, in words: "per 10 higher", or "Yes against No"."""
    step: float | None = None
    """For a measurement, the rise that the effect is for."""
    bound: Literal["at_least", "at_most"] | None = None
    """Set if the exact ratio would reveal a count of under 5 patients. The true one is further
    from 1 than `value`, or equal to it."""


class ShapeBin(Result):
    """The outcome in one range or level of a feature. It is never adjusted."""

    label: str
    rows: int
    value: float | None
    """The event's rate, the outcome's mean, or for a time to event the events per unit of time.
    Null if `bound` is given instead."""
    bound: str | None = None
    """If few patients have the event, or lack it: "under 5 of 24", "all but under 5 of 24"."""
    approximate: bool = False
    """True if `value` is off by a few events, so that subtraction cannot reveal a `bound`."""
    relative_rate: float | None = None
    """For a time to event: this bin's event rate over that of all rows."""


class LevelCount(Result):
    label: str
    rows: int | None
    """Null if under 5 patients have this level and this outcome, or if it would reveal that."""
    approximate: bool = False
    """True if `rows` is off by a few, so that subtraction cannot reveal a null count."""


class OutcomeGroup(Result):
    """A feature among the rows of one outcome: a cell of a paper's table of patients."""

    outcome: str | None
    """The class, or "event" or "no event" for a time to event. Null stands for all rows."""
    rows: int
    levels: list[LevelCount] = []
    """The rows of each level of a category or flag, and those that are missing or in a heap."""
    mean: float | None = None
    """This and the figures below are for a measurement, rounded to a hundredth of its spread."""
    sd: float | None = None
    lower_quartile: float | None = None
    median: float | None = None
    upper_quartile: float | None = None


class Redundancy(Result):
    name: str
    """The higher-ranked feature that this one mostly repeats."""
    correlation: float


class CorrelationMap(Result):
    """Among the top features: Spearman's for numbers and flags, unsigned for categories."""

    names: list[str]
    values: list[list[float]]
