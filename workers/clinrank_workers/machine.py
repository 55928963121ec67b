"""How this machine's cores and memory are shared between jobs."""

import os
from dataclasses import dataclass

import psutil

from clinrank.core import threads
from clinrank_store.settings import Settings
from clinrank_workers import cgroups


@dataclass(frozen=True)
class Capacity:
    cores: int
    jobs: int
    memory_per_job: int

    def threads_each(self, running: int) -> int:
        return max(1, self.cores // max(1, running))


def capacity(settings: Settings) -> Capacity:
    cores = _cores()
    # At least two, so that one long job does not hold up every short one.
    jobs = settings.concurrency or min(max(cores, 2), 4)
    return Capacity(cores, jobs, settings.max_job_memory_bytes or int(0.8 * _memory() / jobs))


def _cores() -> int:
    if os.environ.get("CLINRANK_THREADS"):
        return threads.count()
    return int(min(threads.count(), cgroups.core_limit()))


def _memory() -> float:
    return min(psutil.virtual_memory().total, cgroups.memory_limit())
