"""The job that ranks a table's columns."""

from clinrank.jobs.kind import Finished, Inputs, JobKind
from clinrank.selection.ranking import rank_with
from clinrank.selection.result import RankResult
from clinrank.selection.spec import RankSpec


def run(spec: RankSpec, inputs: Inputs) -> Finished:
    return Finished(*rank_with(inputs.source, spec, inputs.limits))


KIND = JobKind(RankSpec, RankResult, run, selects=True)
