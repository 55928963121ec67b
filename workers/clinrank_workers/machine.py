"""How this machine's cores and memory are shared between jobs."""

from dataclasses import dataclass

import psutil

from clinrank.core import threads
from clinrank.core.limits import Limits
from clinrank_store.settings import Settings
from clinrank_workers import cgroups


@dataclass(frozen=True)
class Capacity:
    cores: int
    jobs: int
    memory_per_job: int
    # They name no number of threads, since a job's share changes while it runs.
    limits: Limits

    def threads_each(self, running: int) -> int:
        return max(1, self.cores // max(1, running))


def capacity(settings: Settings) -> Capacity:
    limits = Limits()
    cores = limits.threads or int(min(threads.cores(), cgroups.core_limit()))
    # At least two, so that one long job does not hold up every short one.
    jobs = settings.concurrency or min(max(cores, 2), 4)
    memory = min(psutil.virtual_memory().total, cgroups.memory_limit())
    memory_per_job = settings.max_job_memory_bytes or int(0.8 * memory / jobs)
    return Capacity(cores, jobs, memory_per_job, limits.model_copy(update={"threads": None}))
