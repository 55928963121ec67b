"""Sees one claimed job or part through: renews its lease, relays progress, enforces its limits."""

import json
import logging
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from importlib.metadata import version
from pathlib import Path
from threading import Event

from clinrank_store import leases, parts
from clinrank_store.database import Row
from clinrank_store.errors import StorageFull, StoreError, Unavailable
from clinrank_store.settings import MIB
from clinrank_store.store import Store
from clinrank_store.strays import erase_if_stray
from clinrank_workers.child import Died
from clinrank_workers.messages import (
    Answer,
    Begun,
    Failed,
    FoldsDone,
    Planned,
    Progress,
    Succeeded,
    Task,
    Threads,
)
from clinrank_workers.runner import Runner

log = logging.getLogger(__name__)

WATCH_SECONDS = 0.1
RENEW_SECONDS = 0.4  # a renewal is also how a cancellation is noticed
PATIENCE_SECONDS = 120
_VERSION = version("clinrank")


class Stopped(Enum):
    LEASE_GONE = auto()
    SHUTDOWN = auto()
    NEVER_BEGUN = auto()
    PLANNED_BY_ANOTHER_VERSION = auto()


Outcome = Answer | Stopped


def scratch_for(store: Store, job: Row) -> Path:
    return store.settings.scratch_dir / f"job-{job.id}-{job.attempt}"


@dataclass(frozen=True)
class Supervisor:
    store: Store
    runner: Runner
    job: Row
    # Gives the job's present share of the cores.
    threads: Callable[[], int]
    # Is set when the grace period of a shutdown is over.
    hand_back: Event

    def run(self) -> Row | None:
        """Return the row that changed, or None if the job is no longer this attempt's to change."""
        try:
            task = self._task()
            outcome = self._watch(task) if isinstance(task, Task) else task
        finally:
            shutil.rmtree(scratch_for(self.store, self.job), ignore_errors=True)
        if isinstance(outcome, Failed) and outcome.exception:
            job_id = self.job.parent_id or self.job.id
            log.error("job error", extra={"job_id": job_id, "exception": outcome.exception})
        changed = self._record_patiently(outcome)
        if not isinstance(outcome, Succeeded) or outcome.wrote_table:
            erase_if_stray(self.store, self._output)
        return changed

    @property
    def _output(self) -> str:
        return f"output-{self.job.id}-{self.job.attempt}"

    def _task(self) -> Task | Outcome:
        store, job = self.store, self.job
        scratch, limits = scratch_for(store, job), self.runner.capacity.limits
        task = Task(job.kind, job.spec, job.input_file, self._output, scratch, limits)
        if job.parent_id:
            part = json.loads(job.spec)
            if part["version"] != _VERSION:
                return Stopped.PLANNED_BY_ANOTHER_VERSION
            if part["folds"]:
                return task._replace(folds=part["folds"])
            return task._replace(fold_files=parts.outputs(store, job))
        if job.source_job_id is None:
            return task
        if selection := leases.selection_for(store, job):
            return task._replace(selection=selection)
        return Failed("job_not_found", "The job that was to be applied has been deleted.")

    def _watch(self, task: Task) -> Outcome:
        process, threads = self.runner.process, self.threads()
        already_run = parts.seconds_run(self.store, self.job) if self.job.parent_id else 0
        process.send(Threads(threads))
        process.send(task)
        started = renewed = time.monotonic()
        progress = Progress(0.0, self.job.stage)
        begun = False
        stop: Failed | Stopped | None = None
        while stop is None:
            try:
                message = process.receive(WATCH_SECONDS)
            except Died:
                stop = Failed(*leases.LOST, worth_retrying=True) if begun else Stopped.NEVER_BEGUN
                break
            if isinstance(message, Answer):
                return message
            if isinstance(message, Begun):
                begun = True
                continue
            progress, now = message or progress, time.monotonic()
            if now - started < WATCH_SECONDS:
                continue
            if (share := self.threads()) != threads:
                process.send(Threads(threads := share))
            stop = self._past_a_limit(already_run + now - started)
            if stop is None and now - renewed > RENEW_SECONDS:
                renewed = now
                stop = self._renew(progress)
        self.runner.restart()
        return stop

    def _past_a_limit(self, seconds: float) -> Failed | Stopped | None:
        time_limit = self.store.settings.max_job_seconds
        memory_limit = self.runner.capacity.memory_per_job
        if seconds > time_limit:
            detail = f"The job ran for over {time_limit:g} s (CLINRANK_MAX_JOB_SECONDS)."
            return Failed("time_limit", detail)
        if self.runner.process.memory() > memory_limit:
            detail = f"The job used over {memory_limit // MIB} MiB (CLINRANK_MAX_JOB_MEMORY_BYTES)."
            return Failed("memory_limit", detail)
        return Stopped.SHUTDOWN if self.hand_back.is_set() else None

    def _renew(self, progress: Progress) -> Stopped | None:
        try:
            if not leases.renew(self.store, self.job, *progress):
                return Stopped.LEASE_GONE
            if self.job.parent_id and progress.stage != self.job.stage:
                parts.report(self.store, self.job, progress.stage)
        except StoreError:
            pass  # compute on; the attempt number decides whether the answer still counts
        return None

    def _record_patiently(self, outcome: Outcome) -> Row | None:
        """Record the outcome, waiting out a restart of the database."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return self._record(outcome)
            except StorageFull as error:
                outcome = Failed(error.code, error.detail)
            except Unavailable as error:
                facts = {"job_id": self.job.id, "why": error.reason}
                log.warning("waiting for the database", extra=facts)
            if self.hand_back.wait(0.5) or time.monotonic() > deadline:
                return None  # the lease runs out, and the job is run again

    def _record(self, outcome: Outcome) -> Row | None:
        store, job = self.store, self.job
        match outcome:
            case Succeeded(result, selection, wrote_table):
                output = self._output if wrote_table else None
                return leases.succeed(store, job, result, selection, output)
            case Planned(folds):
                # The part without folds combines the others.
                specs = [json.dumps({"folds": some, "version": _VERSION}) for some in (*folds, [])]
                return parts.split(store, job, self._output, specs)
            case FoldsDone():
                return parts.finish(store, job, self._output)
            case Failed(code, detail, worth_retrying=True):
                return leases.lose(store, job, code, detail)
            case Failed(code, detail):
                return leases.fail(store, job, code, detail)
            case Stopped.SHUTDOWN | Stopped.NEVER_BEGUN:
                return leases.hand_back(store, job)
            case Stopped.PLANNED_BY_ANOTHER_VERSION:
                return parts.start_over(store, job)
        return None
