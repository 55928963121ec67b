"""A ranking job, from its table to its result."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from clinrank import progress
from clinrank.arrays import Floats
from clinrank.methods import RANKERS
from clinrank.methods.scores import Scores, ranks_of
from clinrank.schema import Notice
from clinrank.selection.budget import Budget, plan
from clinrank.selection.consensus import agreement
from clinrank.selection.description import describe
from clinrank.selection.fitting import Ranking, rank_by_spec, require_suitable
from clinrank.selection.result import RankResult, Stability
from clinrank.selection.selection import Selection
from clinrank.selection.spec import RankSpec
from clinrank.selection.stability import Resampled, resample
from clinrank.tables.dataset import Dataset, load

_UNSCORED = "not scored: the feature or the outcome varies too little on the feature's rows"
_INFINITE = "infinite: the feature gives the outcome exactly"


def rank(source: Any, target: str, **spec: Any) -> RankResult:
    """Rank the columns of a data frame, or of the file at a path, by how they bear on `target`.

    The other keywords are the fields of the API's spec. Raises `clinrank.InputError`.
    """
    return rank_with(source, RankSpec.parse({"target": target, **spec}))[0]


def rank_with(source: Any, spec: RankSpec) -> tuple[RankResult, Selection]:
    with progress.stage("reading the table", 0.0, 0.2):
        dataset = load(source, spec)
    require_suitable(dataset.table, dataset.outcome, spec)
    budget = plan(dataset.table, dataset.outcome, spec)
    scored, chosen = (0.3, 0.35) if budget.half_samples else (0.8, 0.95)
    with progress.stage("scoring", 0.2, scored):
        ranking = rank_by_spec(dataset.table, dataset.outcome, spec)
    with progress.stage("choosing features", scored, chosen):
        selection = ranking.select(spec.cutoff)
    resampled = None
    if budget.half_samples:
        with progress.stage("measuring stability", chosen, 0.95):
            resampled = resample(dataset.table, dataset.outcome, spec, budget.half_samples)
    with progress.stage("describing features", 0.95, 1.0), _without_collecting():
        result = _result(dataset, ranking, spec, selection, resampled, budget)
    return result, selection.reading(dataset)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A wide result is many objects and no cycles; hunting for cycles would triple its cost."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _result(
    dataset: Dataset,
    ranking: Ranking,
    spec: RankSpec,
    selection: Selection,
    resampled: Resampled | None,
    budget: Budget,
) -> RankResult:
    choice = ranking.choose(spec.cutoff)
    features = _features(dataset, ranking, set(selection.selected), resampled)
    correlations = None
    if budget.described:
        top = ranking.prepared.full_table.select(ranking.scores.order[: budget.described])
        descriptions, correlations = describe(top, ranking.prepared.full_outcome)
        for feature, description in zip(features, descriptions, strict=False):
            feature |= description
    warnings = dataset.report.warnings + _warnings(ranking, selection)
    if spec.bootstraps and resampled is None:
        message = "Stability is not given, since half of the patients are too few to rank on."
        warnings.append(Notice(code="stability_unavailable", message=message))
    return RankResult(
        **dict(dataset.report) | {"warnings": warnings},
        methods=spec.methods,
        cutoff=spec.cutoff,
        seed=spec.seed,
        selected=selection.selected,
        features=features,
        agreement=agreement(ranking.by_method) if len(spec.methods) > 1 else None,
        stability=resampled and Stability(samples=resampled.samples, nogueira=resampled.nogueira),
        correlations=correlations,
        details={
            name: scores.details(choice.positions)
            for name, scores in ranking.by_method.items()
            if scores.details
        },
        cutoff_curve=choice.curve,
    )


def _features(
    dataset: Dataset, ranking: Ranking, selected: set[str], resampled: Resampled | None
) -> list[dict[str, Any]]:
    """As plain dicts, which pydantic turns into models fastest when it gets them all at once."""
    table = dataset.table
    missing = dataset.missing.tolist()
    by_method = {name: _scores(scores) for name, scores in ranking.by_method.items()}
    features = []
    for rank, position in enumerate(ranking.scores.order.tolist(), start=1):
        name, kind, _ = table.columns[position]
        feature = {
            "name": name,
            "rank": rank,
            "selected": name in selected,
            "kind": kind,
            "missing": missing[position],
            "scores": {method: scores[position] for method, scores in by_method.items()},
        }
        if resampled:
            feature["stability"] = {
                "frequency": resampled.frequency[position],
                "rank_low": resampled.rank_low[position],
                "rank_high": resampled.rank_high[position],
            }
        features.append(feature)
    return features


def _scores(scores: Scores) -> list[dict[str, Any]]:
    given = {
        "value": scores.value,
        "p_value": None if scores.log_p is None else np.exp(scores.log_p),
        "q_value": scores.q_values,
        "ci_low": scores.ci_low,
        "ci_high": scores.ci_high,
    }
    fields = {name: _or_none(numbers) for name, numbers in given.items() if numbers is not None}
    fields["rank"] = ranks_of(scores.order).tolist()
    entries = [
        dict(zip(fields, entry, strict=True)) for entry in zip(*fields.values(), strict=True)
    ]
    for position in np.flatnonzero(~np.isfinite(scores.value)).tolist():
        entries[position]["note"] = _UNSCORED if np.isnan(scores.value[position]) else _INFINITE
    for position, note in scores.notes.items():
        entries[position]["note"] = note
    return entries


def _or_none(numbers: Floats) -> list[Any]:
    boxed = numbers.astype(object)
    boxed[~np.isfinite(numbers)] = None
    return list(boxed.tolist())


def _warnings(ranking: Ranking, selection: Selection) -> list[Notice]:
    warnings = []
    for scores in ranking.by_method.values():
        warnings += [warning for warning in scores.warnings if warning not in warnings]
    retested = [
        name
        for name, scores in ranking.by_method.items()
        if scores.log_p is not None and not RANKERS[name].allows_for_groups
    ]
    if retested and ranking.prepared.full_outcome.groups is not None:
        message = (
            f"Patients repeat, so the p-values of {', '.join(retested)} come from one row of each "
            "patient, and intervals are withheld. Scores and ranks use every row."
        )
        warnings.append(Notice(code="p_values_by_patient", message=message))
    if not set(selection.selected) - set(ranking.spec.keep):
        message = "No feature passed the cut-off. The order may be no more than noise."
        warnings.append(Notice(code="nothing_selected", message=message))
    return warnings
