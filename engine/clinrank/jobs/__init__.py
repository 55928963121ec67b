"""The kinds of job, as a worker or the command line runs them. Each has a file here."""

from clinrank.jobs.catalogue import Catalogue, catalogue
from clinrank.jobs.kind import Finished, Inputs, JobKind
from clinrank.jobs.registry import KINDS, prepare, run
from clinrank.jobs.warming import warm_up

__all__ = [
    "KINDS",
    "Catalogue",
    "Finished",
    "Inputs",
    "JobKind",
    "catalogue",
    "prepare",
    "run",
    "warm_up",
]
