"""The job that scores new patients with an earlier job's model, and validates it on them."""

from typing import Literal

import numpy as np
import polars as pl
from pydantic import Field

from clinrank.core import progress
from clinrank.core.arrays import Floats
from clinrank.core.errors import InputError
from clinrank.core.outcome import Task
from clinrank.core.schema import Notice
from clinrank.core.table import Table
from clinrank.evaluation.performance import validate
from clinrank.evaluation.result import ConfusionMatrix, Curves, Interval
from clinrank.jobs.kind import Finished, Inputs, JobKind
from clinrank.loading.new_table import load_as
from clinrank.selection.selection import Selection
from clinrank.selection.transforming import (
    NewTableResult,
    NewTableSpec,
    check_drift,
    write_table,
)


class PredictSpec(NewTableSpec):
    """Scores new patients. If their table has the outcome, it also validates the model."""


class PredictResult(NewTableResult):
    kind: Literal["predict"] = "predict"
    model: str
    """`panel`, or the learner that the evaluation chose."""
    predictors: list[str]
    """The columns that the model reads."""
    target: str
    task: Task
    classes: list[str] = Field(default_factory=list)
    """The outcome's classes. Of two, `risk` is that of the second."""
    horizon: float | None = None
    """For a time to event, the time by which `risk` is the risk of the event."""
    rows_validated: int = 0
    """The rows that have an outcome. The fields below are empty without any."""
    events_validated: int | None = None
    """How many of them had the event. Null unless at least 5 patients have it and 5 lack it."""
    metrics: dict[str, Interval] = Field(default_factory=dict)
    """Discrimination and calibration on those rows, each with its 95% interval."""
    curves: list[Curves] = Field(default_factory=list)
    confusion: ConfusionMatrix | None = None


def run(spec: PredictSpec, inputs: Inputs) -> Finished:
    selection, output = inputs.selection, inputs.output
    assert selection is not None and output is not None
    model, outcome = selection.model or selection.panel, selection.outcome
    if model is None or outcome is None:
        detail = (
            "That job has no model. Rank again with the default method and cut-off, or run an "
            "evaluation."
        )
        raise InputError("no_model", detail)
    if selection.model is not None:
        selection.model.require_stored()
    if not selection.predictors:
        detail = "That job selected no feature, so its model gives every patient the same answer."
        raise InputError("nothing_selected", detail)
    names = ["prediction" if outcome.task is Task.REGRESSION else "risk"]
    if len(outcome.labels) > 2:
        names = [f"risk_{label}" for label in outcome.labels]
    if taken := sorted(set(names) & set(spec.passthrough)):
        detail = f"`passthrough` cannot name {taken[0]!r}, since the output has its own."
        raise InputError("invalid_spec", detail)

    with progress.stage("reading the table", 0.0, 0.6):
        recipes = {name: selection.recipes[name] for name in selection.predictors}
        new = load_as(
            inputs.source,
            recipes,
            spec.read,
            spec.passthrough,
            inputs.limits,
            events=spec.events,
            outcome=outcome,
        )
        warnings = check_drift(new.table, selection, spec) + new.warnings
    with progress.stage("scoring the patients", 0.6, 0.7):
        predicted = _predict(selection, new.table)
        validation = {}
        if new.outcome is not None and new.known is not None and len(new.known):
            threshold = selection.model.risk_threshold if selection.model else None
            known = predicted[:, new.known]
            found = validate(known, new.outcome, horizon=model.horizon, risk_threshold=threshold)
            validation = dict(found)
            validation["rows_validated"] = validation.pop("rows")
            validation["events_validated"] = validation.pop("events")
            if not found.metrics:
                message = "Too few patients have the event, or lack it, to validate the model."
                warnings.append(Notice(code="too_few_events", message=message))
    frame = pl.DataFrame([*new.copies, *map(pl.Series, names, predicted)])
    write_table(frame, spec.format, output)
    result = PredictResult(
        rows=frame.height,
        columns=frame.columns,
        format=spec.format,
        sha256=new.sha256,
        warnings=warnings,
        events=new.events,
        model=selection.model.learner if selection.model else "panel",
        predictors=selection.predictors,
        target=outcome.name,
        task=outcome.task,
        classes=list(outcome.labels),
        horizon=model.horizon,
        **validation,
    )
    return Finished(result)


def _predict(selection: Selection, table: Table) -> Floats:
    """Return (outputs, rows) risks or values. There is one output, or one for each class."""
    if (model := selection.model) is not None:
        covariates = table.select(table.position[name] for name in model.covariates)
        return model.predict(selection.apply(table), covariates if model.covariates else None)
    assert selection.panel is not None
    return np.atleast_2d(selection.panel.predict(table))


KIND = JobKind(PredictSpec, PredictResult, run, applies_selection=True, writes_table=True)
