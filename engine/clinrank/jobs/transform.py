"""The job that reduces a new table to an earlier job's selection."""

from clinrank.core import progress
from clinrank.core.errors import InputError
from clinrank.jobs.kind import Finished, Inputs, JobKind
from clinrank.selection.transforming import (
    TransformResult,
    TransformSpec,
    check_drift,
    reduced,
    write_table,
)


def run(spec: TransformSpec, inputs: Inputs) -> Finished:
    selection, output = inputs.selection, inputs.output
    assert selection is not None and output is not None
    if not selection.outputs:
        detail = "That job selected no feature. Rank again with another `cutoff`, or with `keep`."
        raise InputError("nothing_selected", detail)
    with progress.stage("reading the table", 0.0, 0.7):
        frame, new = reduced(inputs.source, selection, spec, inputs.limits)
        drift = check_drift(new.table, selection, spec)
    write_table(frame, spec.format, output)
    result = TransformResult(
        rows=frame.height,
        columns=frame.columns,
        format=spec.format,
        sha256=new.sha256,
        warnings=drift + new.warnings,
        events=new.events,
    )
    return Finished(result)


KIND = JobKind(TransformSpec, TransformResult, run, applies_selection=True, writes_table=True)
