"""One feature's association with the outcome, in words."""

from math import sqrt

from clinrank.core.facts import TargetSummary
from clinrank.core.outcome import Task
from clinrank.core.table import Kind
from clinrank.selection.result import Effect, Feature, ShapeBin
from clinrank_service.report.figures import clipped, number, percent, ratio, spoken

_DIRECTIONS = {
    "higher": "rises",
    "lower": "falls",
    "u_shaped": "U-shaped",
    "inverted_u": "inverted U",
    "varies": "varies",
}
# A bin with less than this share of the rows is too noisy to stand for an end of the range.
_LEAST_SHARE = 0.08
_TIME_UNITS = 1000


def q_value(feature: Feature) -> float | None:
    """Of the first method that tests it."""
    return next((s.q_value for s in feature.scores.values() if s.q_value is not None), None)


def pattern(feature: Feature) -> str:
    """How the outcome moves as the feature rises. `auto` can see what a few bins do not."""
    seen = _seen_by_auto(feature)
    if feature.direction in (None, "unclear", "varies") and seen:
        return seen
    if feature.kind is Kind.CATEGORICAL and feature.direction in ("higher", "lower"):
        return feature.direction
    return _DIRECTIONS.get(feature.direction or "", "")


def quantity(feature: Feature, target: TargetSummary) -> str:
    """What the values of a feature's shape are."""
    if feature.outcome_class is not None:
        return f"share of class {clipped(feature.outcome_class)}"
    if target.task is Task.SURVIVAL:
        return f"event rate per {_TIME_UNITS:,} units of time"
    return "mean outcome" if target.task is Task.REGRESSION else "event rate"


def level(value: float, target: TargetSummary) -> str:
    if target.task is Task.CLASSIFICATION:
        return percent(value)
    return number(value * _TIME_UNITS if target.task is Task.SURVIVAL else value)


def finding(feature: Feature, target: TargetSummary) -> str:
    if not feature.shape:
        return ""

    def at(part: ShapeBin) -> str:
        return f"{level(part.value, target)} when {clipped(part.label)}"

    subject = f"The {quantity(feature, target)}"
    known = [part for part in feature.shape if part.label != "missing"]
    rows = sum(part.rows for part in known)
    large = [part for part in known if part.rows >= _LEAST_SHARE * rows]
    if len(large) > 2:
        first, *between, last = large
        if feature.direction == "higher" and last.value > first.value:
            return f"{subject} rises from {at(first)}, to {at(last)}."
        if feature.direction == "lower" and last.value < first.value:
            return f"{subject} falls from {at(first)}, to {at(last)}."
        if feature.direction in ("u_shaped", "inverted_u"):
            middle = level(_mean(between), target)
            return f"{subject} is {at(first)} and {at(last)}, against {middle} between."
    # The two that depart most surely from the mean, and not two tiny extreme ones.
    mean = _mean(feature.shape)
    low, *_, high = sorted(feature.shape, key=lambda part: (part.value - mean) * sqrt(part.rows))
    return f"{subject} is {at(high)}, against {at(low)}."


def partner(feature: Feature) -> str:
    """For a feature that matters only in a pair, which its own shape cannot show."""
    seen = _seen_by_auto(feature)
    return f"It matters {clipped(seen)}." if seen.startswith("only together") else ""


def _seen_by_auto(feature: Feature) -> str:
    return (feature.scores["auto"].note or "") if "auto" in feature.scores else ""


def _mean(parts: list[ShapeBin]) -> float:
    return sum(part.value * part.rows for part in parts) / sum(part.rows for part in parts)


def effect(found: Effect) -> str:
    shown = number if found.measure == "mean_difference" else ratio
    value, low, high = map(shown, (found.value, found.ci_low, found.ci_high))
    return f"{spoken(found.measure)} {value} ({low} to {high})"
