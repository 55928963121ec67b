"""A result's answer in plain words, for the top of the page and for the terminal."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from clinrank.core.facts import Reading, TableFacts, TargetSummary
from clinrank.core.outcome import Task
from clinrank.core.schema import Notice, Result
from clinrank.evaluation.result import BaselineComparison, EvaluateResult, VariantName
from clinrank.loading.profile import ProfileResult
from clinrank.selection.cutoffs.by_score import FALSE_DISCOVERY_RATE
from clinrank.selection.result import Feature, RankResult
from clinrank.selection.transforming import TransformResult
from clinrank_service.report.feature_words import q_value
from clinrank_service.report.figures import (
    clipped,
    counted,
    interval,
    listed,
    number,
    percent,
    score,
    spoken,
)

# A feature is called stable if this share of the half-samples selects it.
STABLE = 0.8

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
    # Each a title and its text.
    points: Sequence[tuple[str, str]] = ()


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
    if len(chosen) == len(result.features) > 2:
        headline = f"All {len(chosen):,} features are selected"
    sentences = [outcome(result.target), *_evidence(chosen)]
    if result.stability:
        stable = sum(f.stability is not None and f.stability.frequency >= STABLE for f in chosen)
        sentences.append(
            f"{_how_many(stable, len(chosen))} stable: selected again in at least "
            f"{percent(STABLE)} of {counted(result.stability.samples, 'rerun')} on half of the "
            "patients."
        )
    return Answer(f"{headline} for {target}", sentences)


def _evidence(chosen: list[Feature]) -> list[str]:
    """A cut-off such as `5` selects whatever the evidence, so the tests are counted apart."""
    q_values = [q for feature in chosen if (q := q_value(feature)) is not None]
    if not q_values:
        return ["This ranking has no significance test."]
    passed = sum(q <= FALSE_DISCOVERY_RATE for q in q_values)
    return [
        f"{_how_many(passed, len(chosen), 'selected feature')} associated with it beyond chance, "
        f"at a false discovery rate of {percent(FALSE_DISCOVERY_RATE)}."
    ]


def _how_many(some: int, of: int, noun: str = "") -> str:
    """The subject and its verb."""
    if of == 1:
        return f"{f'The {noun}' if noun else 'It'} is{'' if some else ' not'}"
    whole = counted(of, noun) if noun else f"{of:,}"
    if some == of:
        return f"All {whole} are" if of > 2 else f"Both {noun}s are" if noun else "Both are"
    return f"Of the {whole}, {f'{some:,}' if some else 'none'} {'are' if some > 1 else 'is'}"


def _of_evaluation(result: EvaluateResult) -> Answer:
    best, target = result.best, clipped(result.target.name)
    name, guess = ("r2", 0) if result.target.task is Task.REGRESSION else ("roc_auc", 0.5)
    estimate = best.metrics[name]
    size = counted(len(best.selected), "feature")
    headline = (
        f"The best model for {target} reaches {metric(name)} {score(estimate.mean)} on {size}"
    )
    if any(warning.code == "no_better_than_chance" for warning in result.warnings):
        headline = f"No model is shown to predict {target} better than chance"
    span = interval(estimate.ci_low, estimate.ci_high)
    unseen = f"{score(estimate.mean)} (95% interval {span})" if span else score(estimate.mean)
    points = [
        ("Best model", f"{variant(best)}; one of {counted(len(result.variants), 'variant')}."),
        ("On unseen rows", f"{metric(name)} is {unseen}; guessing gives {guess}."),
    ]
    if result.target.positive:
        found, cleared, right = (
            percent(best.metrics[of].mean) for of in ("recall", "specificity", "precision")
        )
        use = (
            f"It flags {found} of the rows with the event, and clears {cleared} of the others. "
            f"Of the rows that it flags, {right} have the event."
        )
        points.append(("In use", use))
    elif result.target.task is Task.REGRESSION:
        points.append(("In use", f"It is off by {number(best.metrics['mae'].mean)} on average."))
    if result.comparison:
        points.append(_against_baseline(best, result.comparison))
    return Answer(headline, [outcome(result.target)], points)


def _against_baseline(best: VariantName, comparison: BaselineComparison) -> tuple[str, str]:
    if best.method is not None:
        return "Against all features", comparison.summary
    return "With selection", f"The best is {variant(comparison.selection)}. {comparison.summary}"


def _of_profile(result: ProfileResult) -> Answer:
    features = [column for column in result.columns if column.role == "feature"]
    headline = f"{len(features):,} of {counted(len(result.columns), 'column')} can be ranked"
    gaps = sum(column.missing > 0 for column in features)
    sentences = [
        f"{_how_many(result.rows_used, result.rows, 'row')} usable.",
        f"Values are missing in {counted(gaps, 'feature') if gaps else 'no feature'}.",
    ]
    return Answer(headline, sentences + ([outcome(result.target)] if result.target else []))


def outcome(target: TargetSummary) -> str:
    name, classes = clipped(target.name), target.classes or {}
    if target.task is Task.REGRESSION:
        return f"The outcome, {name}, is a measurement."
    if target.task is Task.CLASSIFICATION and not target.positive:
        return f"The outcome, {name}, has {len(classes)} classes."
    event = f"{name} = {listed(target.positive, last='or')}" if target.positive else name
    count, rows = events(target), sum(classes.values())
    share = "" if count is None else f"{count:,} of {rows:,} rows ({percent(count / rows)})"
    if target.task is Task.SURVIVAL:
        return f"The outcome is the time to {event}{f', seen in {share}' if share else ''}."
    return f"The event, {event}, occurs in {share}."


def events(target: TargetSummary) -> int | None:
    """The rows with the event, which is the second of a binary outcome's classes."""
    return list(target.classes.values())[-1] if target.positive and target.classes else None


def reading(how: Reading) -> str:
    """Say how a file was read, as in "Format: csv · Separator: comma"."""
    marks = {"\t": "tab", ",": "comma", ".": "point", ";": "semicolon", " ": "space"}
    settings = how.model_dump(exclude={"notes"}, exclude_none=True).items()
    return " · ".join(f"{spoken(name).capitalize()}: {marks.get(v, v)}" for name, v in settings)


def cautions(result: Any) -> list[Notice]:
    """The warnings, after any leak: a column that is set aside for that needs a second look."""
    warned = {name for warning in result.warnings for name in warning.columns}
    aside = result.set_aside if isinstance(result, TableFacts) else []
    leaks = [c.name for c in aside if c.reason == "leakage" and c.name not in warned]
    if not leaks:
        return result.warnings
    message = (
        f"Set aside for giving the outcome away: {listed(leaks)}. If a column is known before "
        "the outcome, name it in `include`."
    )
    return [Notice(code="leakage", message=message, columns=leaks), *result.warnings]


def missing(result: RankResult | EvaluateResult | ProfileResult) -> dict[str, float]:
    """The share missing, by feature."""
    if isinstance(result, RankResult):
        return {feature.name: feature.missing for feature in result.features}
    if isinstance(result, ProfileResult):
        return {c.name: c.missing for c in result.columns if c.role == "feature"}
    return result.missing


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


def metric(name: str) -> str:
    return _METRICS.get(name, spoken(name).capitalize())


def variant(name: VariantName) -> str:
    if name.method is None:
        return f"{name.classifier} on all features"
    return f"{name.classifier}, with the method “{name.method}” and the cut-off “{name.cutoff}”"
