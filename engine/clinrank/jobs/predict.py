"""The job that scores new patients with an earlier job's model."""

from typing import Literal

import numpy as np
import polars as pl

from clinrank.core import progress
from clinrank.core.errors import InputError
from clinrank.jobs.kind import Finished, Inputs, JobKind
from clinrank.selection.transforming import (
    NewTableResult,
    NewTableSpec,
    check_drift,
    read_new,
    write_table,
)


class PredictSpec(NewTableSpec):
    """Scores new patients. If their table has the outcome, it also validates the model."""


class PredictResult(NewTableResult):
    kind: Literal["predict"] = "predict"
    horizon: float | None = None
    """For a time to event, the time by which `risk` is the risk of the event."""


def run(spec: PredictSpec, inputs: Inputs) -> Finished:
    selection, output = inputs.selection, inputs.output
    assert selection is not None and output is not None
    if (model := selection.panel) is None:
        detail = (
            "That job has no model. Rank with the default method and cut-off, or run an evaluation."
        )
        raise InputError("no_model", detail)
    keys = list(dict.fromkeys(spec.passthrough))
    with progress.stage("reading the table", 0.0, 0.7):
        new = read_new(inputs.source, selection, selection.predictors, keys, spec)
        drift = check_drift(new.table, selection, spec)
    predicted = np.atleast_2d(model.predict(new.table))
    names = ["prediction" if model.link == "identity" else "risk"]
    if len(predicted) > 1:
        names = [f"risk_{label}" for label in model.classes]
    frame = pl.DataFrame([*new.copies, *map(pl.Series, names, predicted)])
    write_table(frame, spec.format, output)
    result = PredictResult(
        rows=frame.height,
        columns=frame.columns,
        format=spec.format,
        sha256=new.sha256,
        warnings=drift + new.warnings,
        events=new.events,
        horizon=model.horizon,
    )
    return Finished(result)


KIND = JobKind(PredictSpec, PredictResult, run, applies_selection=True, writes_table=True)
