"""Puts the fitted panel into a result: each feature's role, the curve, and the summary."""

from typing import Any

import numpy as np

from clinrank.core.arrays import Bools
from clinrank.core.warnings import listed
from clinrank.models.tasks import TASKS
from clinrank.selection.panel.adjusted import adjusted_effects
from clinrank.selection.panel.fitting import FittedPanel
from clinrank.selection.panel.model import PanelModel
from clinrank.selection.panel.regression import Regression
from clinrank.selection.panel.result import Panel, PanelCurvePoint

_METRIC_IN_WORDS = {"roc_auc": "AUC", "r2": "R²", "concordance": "concordance"}
# The panel predicts "as well as" all columns if its score is no more than this below theirs.
_AS_WELL, _NEARLY_AS_WELL = 0.01, 0.025


def feature_fields(
    panel: FittedPanel, regression: Regression, associated: Bools
) -> list[dict[str, Any]]:
    """Return the panel's fields of a `Feature`, for each column of the table."""
    names, probabilities = panel.table.names, panel.core.probabilities.round(3).tolist()
    fields: list[dict[str, Any]] = [
        {"role": "redundant" if goes_with else "unrelated"} for goes_with in associated.tolist()
    ]
    effects = adjusted_effects(regression, [names[position] for position in panel.core_positions])
    # A column that could stand in for several is named with the strongest.
    for column in reversed(panel.core.columns):
        name = names[column.position]
        for position in column.stand_ins:
            fields[position] = {"role": "stand_in", "stands_in_for": name}
        fields[column.position] = {
            "role": "core",
            "group_probability": round(float(column.group_probability), 3),
            "stand_ins": [names[position] for position in column.stand_ins],
        }
        if name in effects:
            fields[column.position] |= dict(
                zip(("adjusted_effect", "reversal"), effects[name], strict=True)
            )
    for position in panel.support:
        fields[position]["role"] = "support"
    for own, probability in zip(fields, probabilities, strict=True):
        if own["role"] in ("core", "support", "stand_in"):
            own["probability"] = probability
    return fields


def panel_result(
    panel: FittedPanel, model: PanelModel, fields: list[dict[str, Any]], associated: Bools
) -> Panel:
    """Return `result.panel`. `fields` are those of `feature_fields`."""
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
    result.notes = [own["reversal"] for own in fields if own.get("reversal")]
    result.notes += _notes(result, panel)
    return result


def _summary(result: Panel, size: int, panel: FittedPanel, others: int) -> str:
    width, covariates = panel.table.width, panel.outcome.covariates
    beyond = "" if covariates is None else f"Beside {listed(map(repr, covariates.names))}, "
    goes, adds, predicts = ("goes", "adds", "predicts")
    if others != 1:
        goes, adds = "go", "add"
    if not size:
        text = f"no column of the {width:,} is clearly needed to predict the outcome"
        text += f"; {others:,} {goes} with it, but too weakly to be sure of" * bool(others)
        return _sentence(beyond + text)

    predicts = "predicts" if size == 1 else "predict"
    text = f"{'this' if size == 1 else 'these'} {size} of {width:,} columns"
    metric = _METRIC_IN_WORDS[result.metric]
    if size == width:
        text = "the only column is needed" if width == 1 else f"all {width} columns are needed"
        text += "" if result.score is None else f" ({metric} {result.score:.2f})"
    elif result.score is None or result.score_of_all is None:
        text += (
            f" {'is' if size == 1 else 'are'} needed, though the patients are too few to test that"
        )
    else:
        loss = result.score_of_all - result.score
        how = "as well as" if loss <= _AS_WELL else "nearly as well as"
        how = how if loss <= _NEARLY_AS_WELL else "less well than"
        text += f" {predicts} {how} all of them"
        text += f" ({metric} {result.score:.2f} against {result.score_of_all:.2f})"
        adds += " nothing" if loss <= _AS_WELL else " little each"
    if others:
        adds += " nothing" * (" " not in adds)
        text += f"; {others:,} more {goes} with the outcome but {adds}"
    return _sentence(beyond + text)


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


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
    if len(panel.rows) < panel.table.rows:
        notes.append(
            f"The columns were chosen on a sample of {len(panel.rows):,} rows, and their model was "
            "fitted on all rows."
        )
    return list(dict.fromkeys(notes))
