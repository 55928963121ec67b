"""Sees one claimed job through: renews its lease, relays progress and enforces its limits."""

import logging
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from threading import Event

from clinrank_store import leases
from clinrank_store.database import Row
from clinrank_store.errors import StorageFull, StoreError, Unavailable
from clinrank_store.settings import MIB
from clinrank_store.store import Store
from clinrank_store.strays import erase_if_stray
from clinrank_workers.messages import Begun, Failed, Progress, Succeeded, Task, Threads
from clinrank_workers.runner import Died, Runner

log = logging.getLogger(__name__)

WATCH_SECONDS = 0.1
RENEW_SECONDS = 0.4  # a renewal is also how a cancellation is noticed
PATIENCE_SECONDS = 120


class Stopped(Enum):
    LEASE_GONE = auto()
    SHUTDOWN = auto()
    NEVER_BEGUN = auto()


Outcome = Succeeded | Failed | Stopped


@dataclass(frozen=True)
class Post:
    """What a supervisor works with."""

    store: Store
    runner: Runner
    threads: Callable[[], int]
    hand_back: Event


def scratch_for(store: Store, job: Row) -> Path:
    return store.settings.scratch_dir / f"job-{job.id}-{job.attempt}"


def supervise(post: Post, job: Row) -> Row | None:
    """The job's new row, or None if it is no longer this attempt's to change."""
    scratch = scratch_for(post.store, job)
    output = f"output-{job.id}-{job.attempt}" if job.source_job_id else None
    try:
        outcome = _compute(post, job, output, scratch)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    if isinstance(outcome, Failed) and outcome.exception:
        log.error("job error", extra={"job_id": job.id, "exception": outcome.exception})
    changed = _record_patiently(post, job, outcome, output)
    if output:
        erase_if_stray(post.store, output)
    return changed


def _compute(post: Post, job: Row, output: str | None, scratch: Path) -> Outcome:
    selection = leases.selection_for(post.store, job) if job.source_job_id else None
    if job.source_job_id and selection is None:
        return Failed("job_not_found", "The job whose selection was to be applied is deleted.")
    runner, threads = post.runner, post.threads()
    runner.send(Threads(threads))
    runner.send(Task(job.kind, job.spec, selection, job.input_file, output, scratch))
    started = renewed = time.monotonic()
    progress = Progress(0.0, job.stage)
    begun = False
    stop: Failed | Stopped | None = None
    while stop is None:
        try:
            message = runner.receive(WATCH_SECONDS)
        except Died:
            stop = Failed(*leases.LOST, worth_retrying=True) if begun else Stopped.NEVER_BEGUN
            break
        if isinstance(message, Succeeded | Failed):
            return message
        if isinstance(message, Begun):
            begun = True
            continue
        progress, now = message or progress, time.monotonic()
        if now - started < WATCH_SECONDS:
            continue
        if (share := post.threads()) != threads:
            runner.send(Threads(threads := share))
        stop = _past_a_limit(post, now - started)
        if stop is None and now - renewed > RENEW_SECONDS:
            renewed = now
            stop = _renew(post.store, job, progress)
    runner.restart()
    return stop


def _past_a_limit(post: Post, seconds: float) -> Failed | Stopped | None:
    time_limit = post.store.settings.max_job_seconds
    memory_limit = post.runner.capacity.memory_per_job
    if seconds > time_limit:
        detail = f"The job ran for over {time_limit:g} s (CLINRANK_MAX_JOB_SECONDS)."
        return Failed("time_limit", detail)
    if post.runner.memory() > memory_limit:
        detail = f"The job used over {memory_limit // MIB} MiB (CLINRANK_MAX_JOB_MEMORY_BYTES)."
        return Failed("memory_limit", detail)
    return Stopped.SHUTDOWN if post.hand_back.is_set() else None


def _renew(store: Store, job: Row, progress: Progress) -> Stopped | None:
    try:
        return None if leases.renew(store, job, *progress) else Stopped.LEASE_GONE
    except StoreError:
        return None  # compute on; the attempt number decides whether the answer still counts


def _record_patiently(post: Post, job: Row, outcome: Outcome, output: str | None) -> Row | None:
    """An answer outlasts a restart of the database."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return _record(post.store, job, outcome, output)
        except StorageFull as error:
            outcome = Failed(error.code, error.detail)
        except Unavailable as error:
            log.warning("waiting for the database", extra={"job_id": job.id, "why": error.reason})
        if post.hand_back.wait(0.5) or time.monotonic() > deadline:
            return None  # the lease runs out, and the job is run again


def _record(store: Store, job: Row, outcome: Outcome, output: str | None) -> Row | None:
    match outcome:
        case Succeeded(result, selection):
            return leases.succeed(store, job, result, selection, output)
        case Failed(code, detail, worth_retrying=True):
            return leases.lose(store, job, code, detail)
        case Failed(code, detail):
            return leases.fail(store, job, code, detail)
        case Stopped.SHUTDOWN | Stopped.NEVER_BEGUN:
            return leases.hand_back(store, job)
    return None
