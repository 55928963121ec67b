"""The job that shows how a table is read and screened."""

from clinrank.ingest.spec import ProfileSpec
from clinrank.jobs.kind import Finished, Inputs, JobKind
from clinrank.loading.profile import ProfileResult, profile_with


def run(spec: ProfileSpec, inputs: Inputs) -> Finished:
    return Finished(profile_with(inputs.source, spec, inputs.limits))


KIND = JobKind(ProfileSpec, ProfileResult, run)
