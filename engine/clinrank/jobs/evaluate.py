"""The job that measures how well models predict from the selected columns."""

from clinrank import evaluation
from clinrank.evaluation import EvaluateResult, EvaluateSpec, FoldResult, Plan
from clinrank.jobs.kind import Finished, Inputs, JobKind, Split


def run(spec: EvaluateSpec, inputs: Inputs) -> Finished:
    return Finished(*evaluation.evaluate_with(inputs.source, spec, inputs.limits))


SPLIT = Split(
    plan=lambda spec, inputs: evaluation.plan(inputs.source, spec, inputs.limits),
    finish=lambda plan: Finished(*evaluation.run_all(plan)),
    load_plan=Plan.load,
    run_fold=evaluation.run_fold,
    load_fold=FoldResult.load,
    combine=lambda plan, results: Finished(*evaluation.combine(plan, results)),
)
KIND = JobKind(EvaluateSpec, EvaluateResult, run, selects=True, split=SPLIT)
