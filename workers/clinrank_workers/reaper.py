"""Runs in every worker, and mends what a crash anywhere has left behind."""

import logging
import shutil
import threading
import time

from clinrank_store import leases, retention, strays
from clinrank_workers.supervisor import scratch_for
from clinrank_workers.worker import Worker

log = logging.getLogger(__name__)


class Reaper(threading.Thread):
    def __init__(self, worker: Worker) -> None:
        super().__init__(name="reaper", daemon=True)
        self._worker = worker
        self._store = worker.store
        self._strays: dict[str, int] = {}
        self._next_sweep = 0.0

    def run(self) -> None:
        pause = min(self._store.settings.lease_seconds / 4, 2)
        mending = (self._leases, self._republish, self._scratch, self._sweep)
        chores = (*mending, self._retention, self._worker.count_ended)
        while not self._worker.stopping.wait(pause):
            for chore in chores:
                try:
                    chore()
                except Exception:
                    log.warning("chore put off", extra={"chore": chore.__name__}, exc_info=True)

    def _leases(self) -> None:
        for job in leases.reap(self._store):
            self._worker.changed(job)

    def _republish(self) -> None:
        """A job that waits while a process here is idle may have lost its message."""
        for job_id in leases.waiting(self._store, limit=self._worker.idle):
            self._worker.announce(job_id)

    def _scratch(self) -> None:
        # Listed before the query, so that a job claimed in between keeps its folder.
        if folders := set(self._store.settings.scratch_dir.glob("job-*")):
            used = {scratch_for(self._store, job) for job in leases.running_attempts(self._store)}
            for folder in folders - used:
                shutil.rmtree(folder, ignore_errors=True)

    def _retention(self) -> None:
        retention.enforce(self._store)

    def _sweep(self) -> None:
        if time.monotonic() >= self._next_sweep:
            try:
                self._strays = strays.sweep(self._store, self._strays)
            finally:
                self._next_sweep = time.monotonic() + self._store.settings.sweep_seconds
