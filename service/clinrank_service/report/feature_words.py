"""One feature's association with the outcome, and its part in the panel, in words."""

from math import sqrt

from clinrank.core.facts import TargetSummary
from clinrank.core.outcome import Task
from clinrank.core.table import Kind
from clinrank.selection.cutoffs.by_score import FALSE_DISCOVERY_RATE
from clinrank.selection.effects.result import Effect, ShapeBin
from clinrank.selection.feature import Feature
from clinrank_service.report.figures import clipped, listed, number, percent, ratio, spoken

_DIRECTIONS = {
    "higher": "higher with it",
    "lower": "lower with it",
    "u_shaped": "U-shaped",
    "inverted_u": "inverted U",
    "varies": "varies",
}
_ROLES = {
    "core": "needed",
    "support": "helps",
    "stand_in": "stand-in",
    "redundant": "adds nothing",
    "unrelated": "",
}
# A bin with less than this share of the rows is too noisy to stand for an end of the range.
_LEAST_SHARE = 0.08


def q_value(feature: Feature) -> float | None:
    """Return the q-value of the first method that tests the feature."""
    return next((s.q_value for s in feature.scores.values() if s.q_value is not None), None)


def is_associated(feature: Feature) -> bool:
    """Tell whether the feature passes its test. Without a test, nothing speaks against it."""
    return (q_value(feature) or 0) <= FALSE_DISCOVERY_RATE


def role(feature: Feature) -> str:
    if feature.role == "stand_in" and feature.stands_in_for:
        return f"stand-in for {clipped(feature.stands_in_for, 60)}"
    return _ROLES[feature.role] if feature.role else "selected" if feature.selected else ""


def pattern(feature: Feature) -> str:
    """Say how the outcome moves as the feature rises, if the evidence allows that."""
    if not is_associated(feature):
        return "no clear link" if feature.direction else ""
    if feature.kind is Kind.CATEGORICAL and feature.direction in ("higher", "lower"):
        return "differs by level"
    seen = feature.scores["auto"].note if "auto" in feature.scores else None
    return _DIRECTIONS.get(feature.direction or "", seen or "")


def certainty(feature: Feature) -> str:
    """Say how sure it is that a column of the panel is needed."""
    if feature.role != "core" or feature.probability is None:
        return "It is not sure by itself, but the panel predicts worse without such columns."
    own = f"The chance that it adds to the others is {percent(min(feature.probability, 0.9995))}."
    if not feature.stand_ins:
        return own
    together = percent(min(feature.group_probability or feature.probability, 0.9995))
    stand_ins = listed(feature.stand_ins, last="or")
    return f"{own} It could be replaced by {stand_ins}. That one of them adds is {together} sure."


def quantity(feature: Feature, target: TargetSummary) -> str:
    """Name what the values of a feature's shape are."""
    if feature.outcome_class is not None:
        return f"share of class {clipped(feature.outcome_class)}"
    return "event rate" if target.positive or target.task is Task.SURVIVAL else "mean outcome"


def height(part: ShapeBin) -> float:
    """Return the figure that a bin's bar shows. A bin with only a bound has no bar."""
    return (part.value if part.relative_rate is None else part.relative_rate) or 0.0


def level(part: ShapeBin, feature: Feature, target: TargetSummary) -> str:
    if part.value is None:
        return part.bound or ""
    if part.relative_rate is not None:
        return f"{ratio(part.relative_rate)} times the average"
    is_share = target.task is Task.CLASSIFICATION and quantity(feature, target) != "mean outcome"
    shown = percent(part.value) if is_share else number(part.value)
    return f"about {shown}" if part.approximate else shown


def finding(feature: Feature, target: TargetSummary) -> str:
    """Contrast the outcome in two parts of the feature's range, as observed."""
    parts = [part for part in feature.shape or [] if part.value is not None]
    if len(parts) < 2:
        return ""

    def at(part: ShapeBin) -> str:
        where = f"{clipped(feature.name, 40)} is {clipped(part.label)}"
        return f"{level(part, feature, target)} where {where}"

    subject = f"The {quantity(feature, target)}"
    needed_for = feature.adjusted_effect.contrast if feature.adjusted_effect else ""
    if needed_for.startswith("missing") and parts[-1].label == "missing":
        return f"It is needed only for being missing. {subject} is {at(parts[-1])}."
    known = [part for part in parts if part.label != "missing"]
    rows = sum(part.rows for part in known)
    large = [part for part in known if part.rows >= _LEAST_SHARE * rows]
    if len(large) > 2:
        first, *between, last = large
        if feature.direction == "higher" and height(last) > height(first):
            return f"{subject} rises from {at(first)}, to {at(last)}."
        if feature.direction == "lower" and height(last) < height(first):
            return f"{subject} falls from {at(first)}, to {at(last)}."
        if feature.direction in ("u_shaped", "inverted_u"):
            turn = (min if feature.direction == "u_shaped" else max)(between, key=height)
            return f"{subject} is {at(first)}, {at(turn)}, and {at(last)}."
    # These are the two that depart most surely from the mean, and not two tiny extreme ones.
    mean = sum(height(part) * part.rows for part in parts) / sum(part.rows for part in parts)
    low, *_, high = sorted(parts, key=lambda part: (height(part) - mean) * sqrt(part.rows))
    return f"{subject} is {at(high)}, and {at(low)}."


def effect(found: Effect) -> str:
    shown = number if found.measure == "mean_difference" else ratio
    value, low, high = map(shown, (found.value, found.ci_low, found.ci_high))
    bound = f" {spoken(found.bound)}" if found.bound else ""
    return f"{spoken(found.measure)}{bound} {value} ({low} to {high})"


def contrast(found: Effect, feature: Feature) -> str:
    """Say what an effect compares. With unordered classes, that includes the class."""
    of_class = "" if feature.outcome_class is None else f", for class {feature.outcome_class}"
    return clipped(found.contrast + of_class, 200)
