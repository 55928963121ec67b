"""A few computing processes, and the loop that feeds them from the queue."""

import logging
import threading
from collections.abc import Callable
from queue import LifoQueue

from clinrank_store import leases, totals
from clinrank_store.database import Row
from clinrank_store.errors import StoreError
from clinrank_store.store import Store
from clinrank_store.tables import Status
from clinrank_workers.machine import capacity
from clinrank_workers.runner import Died, Runner
from clinrank_workers.supervisor import Post, supervise

log = logging.getLogger(__name__)

Notify = Callable[[str], None]


class Worker:
    def __init__(self, store: Store, announce: Notify, ended: Notify) -> None:
        """`announce` is called for a job that is queued again, and `ended` for one that ends."""
        self.store = store
        self.capacity = capacity(store.settings)
        self.announce, self._ended = announce, ended
        self.stopping = threading.Event()
        self._hand_back = threading.Event()
        self._running: set[Runner] = set()
        self._uncounted: list[Row] = []
        self._runners = [Runner(store, self.capacity) for _ in range(self.capacity.jobs)]
        self._idle: LifoQueue[Runner] = LifoQueue()
        for runner in self._runners:
            self._idle.put(runner)

    @property
    def idle(self) -> int:
        return self._idle.qsize()

    @property
    def is_warm(self) -> bool:
        return any(runner.warm for runner in self._runners)

    def drain(self) -> None:
        """Run jobs on one process until none is waiting.

        The database says which job is next, so tenants take turns whatever the order of the
        broker's messages, and a message that is lost or comes twice does no harm.
        """
        runner = self._idle.get()
        try:
            while self._await(runner) and (job := leases.claim(self.store)):
                self._run(runner, job)
        except StoreError:
            log.warning("cannot reach the queue", exc_info=True)
        except Exception:
            log.exception("the supervisor failed")  # the job's lease will run out
            runner.restart()
        finally:
            self._idle.put(runner)

    def changed(self, job: Row) -> None:
        """Pass on that a job has ended or is queued again."""
        facts = {"job_id": job.id, "kind": job.kind, "attempt": job.attempt}
        if job.status == Status.QUEUED:
            self.announce(job.id)
        else:
            self._ended(job.id)
            self._uncounted.append(job)
            facts |= {"code": job.error_code, "seconds": round(job.finished_at - job.started_at, 3)}
        log.info("job %s", job.status, extra=facts)

    def count_ended(self) -> None:
        """In batches, which spares each job a commit."""
        ended, self._uncounted = self._uncounted, []
        totals.count(self.store, ended)

    def begin_shutdown(self) -> None:
        """Take no more jobs, and hand back those that do not end within the grace period."""
        self.stopping.set()
        timer = threading.Timer(self.store.settings.shutdown_seconds, self._hand_back.set)
        timer.daemon = True
        timer.start()

    def close(self) -> None:
        self.begin_shutdown()
        for _ in self._runners:
            self._idle.get().kill()
        self.count_ended()

    def _await(self, runner: Runner) -> bool:
        """Claim nothing until the process is warm; another may be free sooner."""
        while not self.stopping.is_set():
            try:
                if runner.is_ready(timeout=0.2):
                    return True
            except Died:
                log.warning("a computing process died between jobs")
                self.stopping.wait(0 if runner.warm else 1)
                runner.restart()
        return False

    def _run(self, runner: Runner, job: Row) -> None:
        self._running.add(runner)
        try:
            changed = supervise(Post(self.store, runner, self._threads, self._hand_back), job)
        finally:
            self._running.discard(runner)
        if changed:
            self.changed(changed)
        else:
            log.info("job let go", extra={"job_id": job.id, "attempt": job.attempt})
        # Memory that an allocator keeps would count against the next job.
        if runner.memory() > self.capacity.memory_per_job / 2:
            runner.restart()

    def _threads(self) -> int:
        return self.capacity.threads_each(len(self._running))
