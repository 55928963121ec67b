"""Puts the fitted panel into a result: each feature's role, the curve, and the summary."""

import numpy as np

from clinrank.core.arrays import Bools
from clinrank.core.warnings import listed
from clinrank.models.tasks import TASKS
from clinrank.selection.feature import Feature
from clinrank.selection.panel.adjusted import adjusted_effects
from clinrank.selection.panel.fitting import FittedPanel
from clinrank.selection.panel.model import PanelModel
from clinrank.selection.panel.regression import Regression
from clinrank.selection.panel.result import Panel, PanelCurvePoint

_METRIC_IN_WORDS = {"roc_auc": "AUC", "r2": "R²", "concordance": "concordance"}
# The panel predicts "as well as" all columns if its score is no more than this below theirs.
_AS_WELL, _NEARLY_AS_WELL = 0.01, 0.025


def add_roles(
    features: list[Feature], panel: FittedPanel, regression: Regression, associated: Bools
) -> None:
    """Give the features, which are in the table's order, their roles and adjusted effects."""
    for feature, goes_with in zip(features, associated.tolist(), strict=True):
        feature.role = "redundant" if goes_with else "unrelated"
    effects = adjusted_effects(regression, [features[at] for at in panel.core_positions])
    # A column that could stand in for several is named with the strongest.
    for column in reversed(panel.core.columns):
        core = features[column.position]
        core.role, core.group_probability = "core", round(float(column.group_probability), 3)
        core.adjusted_effect, core.reversal = effects.get(core.name, (None, None))
        core.stand_ins = [features[position].name for position in column.stand_ins]
        for position in column.stand_ins:
            features[position].role, features[position].stands_in_for = "stand_in", core.name
    for position in panel.support:
        features[position].role = "support"
    for feature, probability in zip(features, panel.core.probabilities.tolist(), strict=True):
        if feature.role in ("core", "support", "stand_in"):
            feature.probability = round(probability, 3)


def panel_result(
    panel: FittedPanel, model: PanelModel, features: list[Feature], associated: Bools
) -> Panel:
    """Return `result.panel`. The features already have their roles."""
    names, validation = panel.table.names, panel.validation
    result = Panel(
        summary="",
        core=[names[position] for position in panel.core_positions],
        support=[names[position] for position in panel.support],
        metric=TASKS[panel.outcome.task].yardstick,
        model=model,
    )
    in_model = [name for name in model.inputs if name in panel.table.position]
    if validation is not None and np.isfinite(validation.score_of_all):
        curve = {**validation.curve, panel.table.width: validation.score_of_all}
        result.curve = [PanelCurvePoint(size=size, score=round(curve[size], 4)) for size in curve]
        result.score = round(curve[len(in_model)], 4)
        result.score_of_all = round(validation.score_of_all, 4)
        result.folds, result.optimistic = len(validation.trials), validation.optimistic
    others = associated.copy()
    others[[panel.table.position[name] for name in in_model]] = False
    result.summary = _summary(result, len(in_model), panel, int(others.sum()))
    result.notes = [feature.reversal for feature in features if feature.reversal]
    result.notes += _notes(result, panel)
    return result


def _summary(result: Panel, size: int, panel: FittedPanel, others: int) -> str:
    """Return the answer in a sentence. `others` counts the associated columns that are left out."""
    width, covariates = panel.table.width, panel.outcome.covariates
    metric, score, of_all = _METRIC_IN_WORDS[result.metric], result.score, result.score_of_all
    # English verbs take an s in the singular.
    s, others_s, go = "s" * (size == 1), "s" * (others == 1), "goes" if others == 1 else "go"
    these = f"{'this' if size == 1 else 'these'} {size} of {width:,} columns"
    rest = f"{others:,} more {go} with the outcome but add{others_s} nothing"
    if not size:
        text = "no column is clearly needed to predict the outcome"
        rest = f"{others:,} {go} with it, but too weakly to be sure of"
    elif size == width:
        text = "the only column is needed" if width == 1 else f"all {width} columns are needed"
        text += "" if score is None else f" ({metric} {score:.2f})"
    elif score is None or of_all is None:
        text = f"{these} make{s} the panel, though the patients are too few to test it"
    else:
        how = "as well as"
        if of_all - score > _AS_WELL:
            how = "nearly as well as" if of_all - score <= _NEARLY_AS_WELL else "less well than"
            rest = rest.replace("nothing", "little")
        text = f"{these} predict{s} {how} all of them ({metric} {score:.2f} against {of_all:.2f})"
    if covariates is not None:
        text = f"beside {listed(map(repr, covariates.names))}, {text}"
    return text[0].upper() + text[1:] + (f"; {rest}." if others else ".")


def _notes(result: Panel, panel: FittedPanel) -> list[str]:
    notes = [
        f"The effect of {pair.first.column!r} depends on {pair.second.column!r}."
        for pair in result.model.scores[0].interactions
    ]
    if result.core:
        notes.append(
            "The adjusted effects come from the same patients who chose the panel. Their intervals "
            "follow that selection and do not allow for it, so they are somewhat too narrow."
        )
    if result.optimistic:
        notes.append(
            "The scores are optimistic, as the core was chosen once on all patients and not again "
            "in each fold. That matters little where events are many."
        )
    if panel.core.search.sample.likelihood.strata is not None:
        notes.append(
            "Patients are compared only within a stratum. The model has no term for one, so its "
            "predictions are for an average stratum."
        )
    if panel.scale.is_capped:
        notes.append(
            "A few values of the outcome are huge. They were capped to choose the columns and to "
            "score them, but not to fit their model."
        )
    if len(panel.rows) < panel.table.rows:
        notes.append(
            f"The columns were chosen on a sample of {len(panel.rows):,} rows, and their model was "
            "fitted on all rows."
        )
    return list(dict.fromkeys(notes))
