"""How this machine's cores and memory are shared between jobs."""

import os
from contextlib import suppress
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import psutil

from clinrank.core import threads
from clinrank_store.settings import Settings

_CGROUP = Path("/sys/fs/cgroup")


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
    if not os.environ.get("CLINRANK_THREADS"):
        with suppress(OSError, ValueError):  # no container, or no quota
            quota, period = map(int, (_CGROUP / "cpu.max").read_text().split())
            return min(threads.count(), ceil(quota / period))
    return threads.count()


def _memory() -> int:
    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        return min(total, int((_CGROUP / "memory.max").read_text()))
    return total
