"""A ranking job, from its table to its result."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from clinrank.core import progress
from clinrank.core.arrays import Floats
from clinrank.core.schema import Notice
from clinrank.core.table import Kind
from clinrank.loading.dataset import Dataset, load
from clinrank.methods import RANKERS
from clinrank.methods.scores import Scores, ranks_of
from clinrank.selection.budget import Budget, plan
from clinrank.selection.consensus import agreement
from clinrank.selection.description import describe
from clinrank.selection.fitting import Ranking, rank_by_spec, require_suitable
from clinrank.selection.result import Feature, FeatureStability, RankResult, Score, Stability
from clinrank.selection.selection import Selection
from clinrank.selection.spec import RankSpec
from clinrank.selection.stability import Resampled, resample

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
        ranking.choose(spec.cutoff)
    resampled = None
    if budget.half_samples:
        with progress.stage("measuring stability", chosen, 0.95):
            resampled = resample(dataset.table, dataset.outcome, spec, budget.half_samples)
    with progress.stage("describing features", 0.95, 1.0), _without_collecting():
        selection = ranking.select(spec.cutoff).reading(dataset)
        return _result(dataset, ranking, spec, selection, resampled, budget), selection


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A wide result is many objects and no cycles; hunting for cycles can double its cost."""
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
        for place, description in enumerate(descriptions):
            features[place] = replace(features[place], **description)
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
) -> list[Feature]:
    table = dataset.table
    kinds = [Kind.CATEGORICAL if flag else Kind.NUMERIC for flag in table.categorical.tolist()]
    facts = zip(table.names, ranking.ranks.tolist(), kinds, dataset.missing.tolist(), strict=True)
    features = [
        Feature(name, rank, name in selected, kind, missing, {})
        for name, rank, kind, missing in facts
    ]
    for method, scores in ranking.by_method.items():
        for feature, score in zip(features, _scores(scores), strict=True):
            feature.scores[method] = score
    if resampled:
        parts = resampled.frequency, resampled.rank_low, resampled.rank_high
        for feature, *found in zip(features, *(part.tolist() for part in parts), strict=True):
            feature.stability = FeatureStability(*found)
    return [features[position] for position in ranking.scores.order.tolist()]


def _scores(scores: Scores) -> list[Score]:
    p_values = None if scores.log_p is None else np.exp(scores.log_p)
    numbers = map(_or_none, (p_values, scores.q_values, scores.ci_low, scores.ci_high))
    entries = list(map(Score, _or_none(scores.value), ranks_of(scores.order).tolist(), *numbers))
    for position in np.flatnonzero(~np.isfinite(scores.value)).tolist():
        entries[position].note = _UNSCORED if np.isnan(scores.value[position]) else _INFINITE
    for position, note in scores.notes.items():
        entries[position].note = note
    return entries


def _or_none(numbers: Floats | None) -> Iterable[Any]:
    if numbers is None:
        return repeat(None)
    boxed = numbers.astype(np.float64).astype(object)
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
