"""A ranking job, from its table to its result."""

from collections.abc import Iterable
from itertools import islice, repeat
from typing import Any

import numpy as np

from clinrank.core import progress, threads
from clinrank.core.arrays import Floats
from clinrank.core.limits import Limits
from clinrank.core.schema import Notice
from clinrank.core.table import Kind
from clinrank.loading.dataset import Dataset, load
from clinrank.methods import RANKERS
from clinrank.methods.scores import Scores, ranks_of
from clinrank.screening.summary import summarise_columns
from clinrank.selection.budget import plan
from clinrank.selection.consensus import agreement
from clinrank.selection.cutoffs.by_score import FALSE_DISCOVERY_RATE
from clinrank.selection.effects.describing import describe
from clinrank.selection.effects.result import CorrelationMap
from clinrank.selection.feature import Feature, FeatureStability, Score
from clinrank.selection.fitting import Ranking, rank_by_spec, require_suitable
from clinrank.selection.panel.describing import add_roles, panel_result
from clinrank.selection.panel.fitting import FittedPanel
from clinrank.selection.panel.result import Panel
from clinrank.selection.result import RankResult, Stability
from clinrank.selection.selection import Selection
from clinrank.selection.spec import RankSpec
from clinrank.selection.stability import Resampled, resample

_MOST_SUMMARISED = 200
_UNSCORED = "not scored: the feature or the outcome varies too little on the feature's rows"
_INFINITE = "infinite: the feature gives the outcome exactly"


def rank_with(source: Any, spec: RankSpec, limits: Limits) -> tuple[RankResult, Selection]:
    """Rank a file or a data frame, and return the result and what later tables will need."""
    with progress.stage("reading the table", 0.0, 0.2):
        dataset = load(source, spec, limits)
    table, outcome = dataset.table, dataset.outcome
    require_suitable(table, outcome, spec, limits)
    budget = plan(table, outcome, spec, limits)
    scored, chosen = (0.3, 0.5) if budget.half_samples else (0.5, 0.9)
    with progress.stage("scoring", 0.2, scored):
        ranking = rank_by_spec(table, outcome, spec)
    with progress.stage("choosing features", scored, chosen):
        selection = ranking.select(spec.cutoff)
    resampled = None
    if budget.half_samples:
        with progress.stage("measuring stability", chosen, 0.9):
            resampled = resample(table, outcome, ranking, spec, budget.half_samples)
    with progress.stage("describing features", 0.9, 1.0):
        result = _result(dataset, ranking, spec, selection, resampled, budget.described)
        selection.panel = result.panel.model if result.panel else None
        selection = selection.reading(dataset)
        result.summaries = result.summaries or dict(
            islice(selection.summaries.items(), _MOST_SUMMARISED)
        )
        return result, selection


def _result(
    dataset: Dataset,
    ranking: Ranking,
    spec: RankSpec,
    selection: Selection,
    resampled: Resampled | None,
    described: int,
) -> RankResult:
    choice, order = ranking.choose(spec.cutoff), ranking.scores.order.tolist()
    features = _features(dataset, ranking, set(selection.selected), resampled)
    correlations = _add_descriptions(features, ranking, order[:described])
    panel = _add_panel(features, ranking, spec.horizon)
    warnings = dataset.report.warnings + _warnings(ranking, selection)
    stability = None
    if resampled is not None:
        stability = Stability(**{name: getattr(resampled, name) for name in Stability.model_fields})
    elif spec.bootstraps:
        message = "Stability is not given, since half of the patients are too few to rank on."
        warnings.append(Notice(code="stability_unavailable", message=message))
    # A job that is too hurried to describe any feature shows only its selection's summaries.
    summarised = list(dict.fromkeys(choice.positions.tolist() + order))[:_MOST_SUMMARISED]
    summaries = summarise_columns(dataset.table, dataset.outcome, summarised) if described else {}
    return RankResult(
        **dict(dataset.report) | {"warnings": warnings},
        methods=spec.methods,
        cutoff=spec.cutoff,
        seed=spec.seed,
        selected=selection.selected,
        panel=panel,
        correlations=correlations,
        features=[features[position] for position in order],
        agreement=agreement(ranking.by_method) if len(spec.methods) > 1 else None,
        stability=stability,
        details={
            name: scores.details(choice.positions)
            for name, scores in ranking.by_method.items()
            if scores.details
        },
        cutoff_curve=choice.curve,
        summaries=summaries,
    )


def _features(
    dataset: Dataset, ranking: Ranking, selected: set[str], resampled: Resampled | None
) -> list[Feature]:
    """Return each column's rank, scores and stability, in the table's order."""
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
    return features


def _add_panel(features: list[Feature], ranking: Ranking, horizon: float | None) -> Panel | None:
    """Give each feature its role, and return the panel, if the ranking has one."""
    panel, prepared, q_values = ranking.panel, ranking.prepared, ranking.scores.q_values
    if not isinstance(panel, FittedPanel) or q_values is None:
        return None
    associated = q_values <= FALSE_DISCOVERY_RATE
    with threads.serial_blas():
        regression = panel.regression(prepared.full_table, prepared.full_outcome)
        add_roles(features, panel, regression, associated)
        model = regression.model(prepared.preparation.fills, horizon)
        return panel_result(panel, model, features, associated)


def _add_descriptions(
    features: list[Feature], ranking: Ranking, top: list[int]
) -> CorrelationMap | None:
    """Give the top features their effects and shapes, and return their correlations."""
    if not top:
        return None
    auto, prepared = ranking.by_method.get("auto"), ranking.prepared
    q_values = None if auto is None or auto.q is None else auto.q[top]
    fields, correlations = describe(
        prepared.full_table.select(top), prepared.full_outcome, q_values
    )
    for position, own in zip(top, fields, strict=True):
        vars(features[position]).update(own)
    return correlations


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
