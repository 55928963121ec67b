"""The job that reduces a new table to an earlier job's selection."""

from clinrank.jobs.kind import Finished, Inputs, JobKind
from clinrank.selection.transforming import TransformResult, TransformSpec, transform_with


def run(spec: TransformSpec, inputs: Inputs) -> Finished:
    assert inputs.selection is not None and inputs.output is not None
    return Finished(transform_with(inputs.source, inputs.selection, spec, inputs.output))


KIND = JobKind(TransformSpec, TransformResult, run, applies_selection=True, writes_table=True)
