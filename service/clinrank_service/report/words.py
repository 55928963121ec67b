"""A result's answer in plain words, for the top of the page and for the terminal."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from clinrank.core.facts import Reading, TableFacts, TargetSummary
from clinrank.core.outcome import Task
from clinrank.core.schema import Notice, Result
from clinrank.evaluation.result import EvaluateResult, Interval
from clinrank.jobs.compare import Comparison
from clinrank.jobs.predict import PredictResult
from clinrank.loading.profile import ProfileResult
from clinrank.selection.cutoffs.by_score import FALSE_DISCOVERY_RATE
from clinrank.selection.feature import Feature
from clinrank.selection.result import RankResult
from clinrank.selection.transforming import TransformResult
from clinrank_service.report.feature_words import q_value
from clinrank_service.report.figures import (
    clipped,
    counted,
    interval,
    listed,
    moment,
    number,
    percent,
    score,
    spoken,
)

# The metrics that can sum a model up, the most fitting first, and what guessing scores.
_GUESSING = {"concordance": 0.5, "roc_auc": 0.5, "r2": 0}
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
    "observed_over_expected": "Observed / expected",
}


class Answer(NamedTuple):
    headline: str
    sentences: list[str]
    # Each a title and its text.
    points: Sequence[tuple[str, str]] = ()


def origin(job: Mapping[str, Any]) -> str:
    """Say which file and job a page is about, and when the job ran."""
    when = job.get("created_at") and moment(datetime.fromisoformat(job["created_at"]))
    labels = [f"{name}:{value}" for name, value in job.get("labels", {}).items()]
    parts = [job.get("file_name"), when, job.get("id") and f"job {job['id']}", *labels]
    return " · ".join(clipped(part) for part in parts if part)


def answer(result: Result) -> Answer:
    match result:
        case RankResult():
            return _of_ranking(result)
        case EvaluateResult():
            return _of_evaluation(result)
        case ProfileResult():
            return _of_profile(result)
        case PredictResult():
            return _of_prediction(result)
        case TransformResult():
            size = f"{counted(result.rows, 'row')} and {counted(len(result.columns), 'column')}"
            return Answer(f"The output has {size}", ["Its rows are in the input's order."])
        case Comparison():
            return Answer(result.summary, result.notes)
    raise TypeError(type(result))


def shows_panel(result: RankResult) -> bool:
    """Tell whether the selection is the panel, and not what another cut-off chose."""
    return result.panel is not None and result.cutoff == "auto"


def _of_ranking(result: RankResult) -> Answer:
    target, chosen = clipped(result.target.name), [f for f in result.features if f.selected]
    if result.panel and shows_panel(result):
        headline, _, rest = result.panel.summary.partition(". ")
        return Answer(headline.removesuffix("."), [rest, outcome(result.target)][not rest :])
    ranked = counted(len(result.features), "column")
    if not chosen:
        advice = f"None of the {ranked} passed the cut-off, so their order may be only noise."
        return Answer(f"No column stands out for {target}", [outcome(result.target), advice])
    headline = f"{len(chosen):,} of {ranked} {'is' if len(chosen) == 1 else 'are'} selected"
    if len(chosen) == len(result.features) > 2:
        headline = f"All {ranked} are selected"
    return Answer(f"{headline} for {target}", [outcome(result.target), _evidence(chosen)])


def _evidence(chosen: list[Feature]) -> str:
    """A cut-off such as `5` selects whatever the evidence, so the tests are counted apart."""
    q_values = [q for feature in chosen if (q := q_value(feature)) is not None]
    if not q_values:
        return "This ranking has no significance test."
    passed = sum(q <= FALSE_DISCOVERY_RATE for q in q_values)
    return (
        f"{_how_many(passed, len(chosen), 'selected column')} associated with it beyond chance, "
        f"at a false discovery rate of {percent(FALSE_DISCOVERY_RATE)}."
    )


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
    name, stated = _main_score(best.metrics)
    size, reached = counted(len(best.selected), "column"), score(best.metrics[name].mean)
    headline = f"The chosen model for {target} reaches {metric(name)} {reached} on {size}"
    if any(warning.code == "no_better_than_chance" for warning in result.warnings):
        headline = f"No model is shown to predict {target} better than chance"
    points = [
        ("The model", f"{best.label}, chosen from {counted(len(result.variants), 'variant')}."),
        ("On unseen rows", stated),
    ]
    if use := _in_use(best.metrics, best.risk_threshold, binary=bool(result.target.positive)):
        points.append(("In use", use))
    if best.new_patients and best.new_patients.metrics:
        points.append(("On new patients alone", _main_score(best.new_patients.metrics)[1]))
    if result.comparison:
        points.append(("Fewer columns or all", result.comparison.summary))
    return Answer(headline, [outcome(result.target), *_at_horizon(result.horizon)], points)


def _of_prediction(result: PredictResult) -> Answer:
    scored = f"{counted(result.rows, 'row')} {'was' if result.rows == 1 else 'were'} scored"
    sentences = [*_at_horizon(result.horizon), "This is for research and quality work only."]
    if not result.metrics:
        return Answer(scored, sentences)
    name, stated = _main_score(result.metrics)
    headline = (
        f"On the new table, the model reaches {metric(name)} {score(result.metrics[name].mean)}"
    )
    return Answer(headline, [f"{scored}.", stated, *sentences])


def main_metric(metrics: Mapping[str, Any]) -> str:
    return next(name for name in _GUESSING if name in metrics)


def _main_score(metrics: Mapping[str, Interval]) -> tuple[str, str]:
    """Return the name of the metric that sums a model up, and a sentence that states it."""
    found = metrics[name := main_metric(metrics)]
    span = interval(found.ci_low, found.ci_high)
    stated = score(found.mean) + (f" (95% interval {span})" if span else "")
    return name, f"{metric(name)} is {stated}; guessing gives {_GUESSING[name]}."


def _in_use(metrics: Mapping[str, Interval], threshold: float | None, binary: bool) -> str:
    if "mae" in metrics:
        return f"It is off by {number(metrics['mae'].mean)} on average."
    if not binary or "recall" not in metrics:
        return ""
    found, cleared, right = (
        percent(metrics[name].mean) for name in ("recall", "specificity", "precision")
    )
    subject = f"Above a risk of {percent(threshold)}, it" if threshold else "It"
    return (
        f"{subject} flags {found} of the rows with the event, and clears {cleared} of the others. "
        f"Of the rows that it flags, {right} have the event."
    )


def _at_horizon(horizon: float | None) -> list[str]:
    return [] if horizon is None else [f"A risk is that of the event by time {horizon:,.10g}."]


def _of_profile(result: ProfileResult) -> Answer:
    features = [column for column in result.columns if column.role == "feature"]
    headline = f"{len(features):,} of {counted(len(result.columns), 'column')} can be ranked"
    incomplete = sum(column.missing > 0 for column in features)
    sentences = [
        f"{_how_many(result.rows_used, result.rows, 'row')} usable.",
        f"Values are missing in {counted(incomplete, 'column') if incomplete else 'no column'}.",
    ]
    return Answer(headline, sentences + ([outcome(result.target)] if result.target else []))


def outcome(target: TargetSummary) -> str:
    name, classes = clipped(target.name), target.classes or {}
    if target.task is Task.REGRESSION:
        return f"The outcome, {name}, is a measurement."
    if target.task is Task.CLASSIFICATION and not target.positive:
        return f"The outcome, {name}, has {len(classes)} {'ordered ' * target.ordered}classes."
    event = f"{name} = {listed(target.positive, last='or')}" if target.positive else name
    count, rows = events(target), sum(classes.values())
    share = "" if count is None else f"{count:,} of {rows:,} rows ({percent(count / rows)})"
    if target.task is Task.SURVIVAL:
        timed = f"The outcome is the time to {event}{f', seen in {share}' if share else ''}."
        if not target.competing:
            return timed
        others = f"Other events ({listed(target.competing)}) count as censored"
        return f"{timed} {others}, so hazards are cause-specific."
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
