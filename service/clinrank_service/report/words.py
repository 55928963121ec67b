"""A result's answer in plain words, for the top of the page and for the terminal."""

from collections import defaultdict
from math import sqrt
from typing import NamedTuple

from clinrank.evaluation.result import EvaluateResult, VariantName
from clinrank.schema import Notice, Result
from clinrank.selection.cutoffs.by_score import FALSE_DISCOVERY_RATE
from clinrank.selection.result import Effect, Feature, RankResult
from clinrank.selection.transforming import TransformResult
from clinrank.tables.outcome import Task
from clinrank.tables.profile import ProfileResult
from clinrank.tables.result import TableFacts, TargetSummary
from clinrank_service.report.figures import (
    clipped,
    counted,
    interval,
    listed,
    number,
    percent,
    spoken,
)

# A feature is called stable if this share of the half-samples selects it.
STABLE = 0.8

_DIRECTIONS = {
    "higher": "rises",
    "lower": "falls",
    "u_shaped": "U-shaped",
    "inverted_u": "inverted U",
    "varies": "varies",
}
_METRICS = {
    "roc_auc": "ROC AUC",
    "pr_auc": "PR AUC",
    "recall": "Sensitivity",
    "f1": "F1",
    "brier": "Brier score",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "mse": "MSE",
}


class Answer(NamedTuple):
    headline: str
    sentences: list[str]


def answer(result: Result) -> Answer:
    match result:
        case RankResult():
            return _of_ranking(result)
        case EvaluateResult():
            return _of_evaluation(result)
        case ProfileResult():
            return _of_profile(result)
        case TransformResult():
            size = f"{counted(result.rows, 'row')} and {counted(len(result.columns), 'column')}"
            return Answer(f"The output has {size}", ["Its rows are in the input's order."])
    raise TypeError(type(result))


def _of_ranking(result: RankResult) -> Answer:
    target, chosen = clipped(result.target.name), [f for f in result.features if f.selected]
    if not chosen:
        ranked = counted(len(result.features), "feature")
        advice = f"None of the {ranked} passed the cut-off, so their order may be only noise."
        return Answer(f"No feature stands out for {target}", [outcome(result.target), advice])
    verb = "is" if len(chosen) == 1 else "are"
    headline = f"{len(chosen):,} of {counted(len(result.features), 'feature')} {verb} selected"
    sentences = [outcome(result.target), *_evidence(chosen)]
    if result.stability:
        stable = sum(f.stability is not None and f.stability.frequency >= STABLE for f in chosen)
        sentences.append(
            f"{_how_many(stable, len(chosen))} selected again in at least {percent(STABLE)} of "
            f"{counted(result.stability.samples, 'rerun')} on half of the patients."
        )
    return Answer(f"{headline} for {target}", sentences)


def _evidence(chosen: list[Feature]) -> list[str]:
    """A cut-off such as `5` selects whatever the evidence, so the tests are counted apart."""
    q_values = [q for feature in chosen if (q := q_value(feature)) is not None]
    if not q_values:
        return ["This ranking has no significance test."]
    passed = sum(q <= FALSE_DISCOVERY_RATE for q in q_values)
    return [
        f"{_how_many(passed, len(chosen))} related to it beyond chance, at a false discovery "
        f"rate of {percent(FALSE_DISCOVERY_RATE)}."
    ]


def _how_many(some: int, of: int) -> str:
    if of == 1:
        return "The feature is" if some else "The feature is not"
    if some == of:
        return "Both are" if of == 2 else f"All {of:,} are"
    return f"Of the {of:,}, {f'{some:,}' if some else 'none'} {'are' if some > 1 else 'is'}"


def _of_evaluation(result: EvaluateResult) -> Answer:
    best, target = result.best, clipped(result.target.name)
    name = yardstick(result)
    score = best.metrics[name]
    reached = f"{metric(name)} {number(score.mean)}"
    headline = f"A model on {counted(len(best.selected), 'feature')} predicts {target}: {reached}"
    if any(warning.code == "no_better_than_chance" for warning in result.warnings):
        headline = f"No model is shown to predict {target} better than chance"
    span = interval(score.ci_low, score.ci_high)
    sentences = [
        outcome(result.target),
        f"The best of {counted(len(result.variants), 'variant')} is {variant(best)}.",
        f"On rows that it had not seen, its {metric(name)} is {number(score.mean)}"
        f"{f' (95% interval {span})' if span else ''}, where guessing gives "
        f"{0 if name == 'r2' else 0.5} and a perfect model 1.",
    ]
    if result.target.positive:
        found, cleared = best.metrics["recall"].mean, best.metrics["specificity"].mean
        sentences.append(
            f"It flags {percent(found)} of the rows with the event, and clears "
            f"{percent(cleared)} of those without."
        )
    if result.comparison:
        sentences.append(result.comparison.summary)
    return Answer(headline, sentences)


def _of_profile(result: ProfileResult) -> Answer:
    features = [column for column in result.columns if column.role == "feature"]
    headline = f"{len(features):,} of {counted(len(result.columns), 'column')} can be ranked"
    gaps = sum(column.missing > 0 for column in features)
    sentences = [
        f"The table has {counted(result.rows, 'row')}, of which {result.rows_used:,} can be used.",
        f"Values are missing in {counted(gaps, 'feature') if gaps else 'no feature'}.",
    ]
    return Answer(headline, sentences + ([outcome(result.target)] if result.target else []))


def outcome(target: TargetSummary) -> str:
    name, classes = clipped(target.name), target.classes or {}
    if target.task is Task.REGRESSION:
        return f"The outcome, {name}, is a measurement."
    if target.task is Task.CLASSIFICATION and not target.positive:
        return f"The outcome, {name}, has {len(classes)} classes."
    event = f"{name} is {listed(target.positive or ['the event']).replace(' and ', ' or ')}"
    share = ""
    if (count := events(target)) is not None:
        rows = sum(classes.values())
        share = f": {count:,} of {rows:,} rows ({percent(count / rows)})"
    if target.task is Task.SURVIVAL:
        return f"The outcome is the time until {event}{share}."
    return f"The event is that {event}{share}."


def events(target: TargetSummary) -> int | None:
    """The rows with the event, which is the second of a binary outcome's classes."""
    return list(target.classes.values())[-1] if target.positive and target.classes else None


def cautions(result: TableFacts) -> list[Notice]:
    """The warnings, after any leak: a column that is set aside for that needs a second look."""
    warned = {name for warning in result.warnings for name in warning.columns}
    leaks = [c.name for c in result.set_aside if c.reason == "leakage" and c.name not in warned]
    if not leaks:
        return result.warnings
    message = (
        f"Set aside for giving the outcome away: {listed(leaks)}. If a column is known before "
        "the outcome, name it in `include`."
    )
    return [Notice(code="leakage", message=message, columns=leaks), *result.warnings]


def set_aside(result: TableFacts) -> list[tuple[str, str]]:
    """Columns and their reason. Many with one reason share a line."""
    by_reason = defaultdict(list)
    for column in result.set_aside:
        by_reason[column.reason].append(column)
    lines = []
    for reason, columns in by_reason.items():
        details = {column.detail for column in columns}
        if len(details) > 1 and len(columns) <= 8:
            lines += [(clipped(column.name), column.detail or spoken(reason)) for column in columns]
        else:
            shared = details.pop() if len(details) == 1 else ""
            lines.append((listed([c.name for c in columns], 25), shared or spoken(reason)))
    return lines


def q_value(feature: Feature) -> float | None:
    """Of the first method that tests it."""
    return next((s.q_value for s in feature.scores.values() if s.q_value is not None), None)


def pattern(feature: Feature) -> str:
    """How the outcome moves as the feature rises. `auto` can see what a few bins do not."""
    seen = feature.scores["auto"].note if "auto" in feature.scores else None
    if feature.direction in (None, "unclear", "varies") and seen:
        return seen
    if feature.kind == "categorical" and feature.direction in ("higher", "lower"):
        return feature.direction
    return _DIRECTIONS.get(feature.direction or "", "")


def quantity(feature: Feature, target: TargetSummary) -> str:
    """What the values of a feature's shape are."""
    if feature.outcome_class is not None:
        return f"share of class {clipped(feature.outcome_class)}"
    names = {Task.REGRESSION: "mean outcome", Task.SURVIVAL: "event rate per unit of time"}
    return names.get(target.task, "event rate")


def level(value: float, target: TargetSummary) -> str:
    return percent(value) if target.task is Task.CLASSIFICATION else number(value)


def finding(feature: Feature, target: TargetSummary) -> str:
    """The two bins that depart most surely from the mean, and not two tiny extreme ones."""
    if not feature.shape:
        return ""
    rows = sum(part.rows for part in feature.shape)
    mean = sum(part.value * part.rows for part in feature.shape) / rows
    low, *_, high = sorted(feature.shape, key=lambda part: (part.value - mean) * sqrt(part.rows))
    return (
        f"The {quantity(feature, target)} is {level(high.value, target)} where it is "
        f"{clipped(high.label)}, and {level(low.value, target)} where it is {clipped(low.label)}."
    )


def effect(found: Effect) -> str:
    span = interval(found.ci_low, found.ci_high)
    return f"{spoken(found.measure)} {number(found.value)} ({span})"


def metric(name: str) -> str:
    return _METRICS.get(name, spoken(name).capitalize())


def yardstick(result: EvaluateResult) -> str:
    """The metric whose scale is the same on every table."""
    return "r2" if result.target.task is Task.REGRESSION else "roc_auc"


def variant(name: VariantName) -> str:
    if name.method is None:
        return f"{name.classifier} on all features"
    return f"{name.classifier} on the selection of method {name.method}, cut-off {name.cutoff}"
