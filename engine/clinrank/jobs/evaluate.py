"""The job that measures how well models predict from the selected columns."""

from clinrank.evaluation import EvaluateResult, EvaluateSpec, evaluate_with
from clinrank.jobs.kind import Finished, Inputs, JobKind


def run(spec: EvaluateSpec, inputs: Inputs) -> Finished:
    return Finished(*evaluate_with(inputs.source, spec))


KIND = JobKind(EvaluateSpec, EvaluateResult, run, selects=True)
