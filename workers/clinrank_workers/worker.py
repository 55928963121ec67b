"""A few computing processes, and the loop that feeds them from the queue."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import LifoQueue

from clinrank_store import leases, totals
from clinrank_store.database import Row
from clinrank_store.errors import StoreError
from clinrank_store.store import Store
from clinrank_store.tables import Status
from clinrank_workers.child import Died
from clinrank_workers.machine import capacity
from clinrank_workers.runner import Runner
from clinrank_workers.supervisor import Supervisor

log = logging.getLogger(__name__)

Notify = Callable[[str], None]

_STANDBY_SECONDS = 0.25
_MOST_ANNOUNCED = 100


class Worker:
    def __init__(self, store: Store, announce: Notify, ended: Notify) -> None:
        """`announce` is called for a job that is queued again, and `ended` for one that ends."""
        self.store = store
        self.capacity = capacity(store.settings)
        self.announce, self._ended = announce, ended
        self.stopping = threading.Event()
        self._hand_back = threading.Event()
        self._running: dict[Runner, Row] = {}
        self._uncounted: list[Row] = []
        self._runners = [Runner(store, self.capacity) for _ in range(self.capacity.jobs)]
        self._idle: LifoQueue[Runner] = LifoQueue()
        for runner in self._runners:
            self._idle.put(runner)
        self._standby = threading.Thread(target=self._stand_by, name="standby", daemon=True)
        self._standby.start()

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
            with self._logging_faults(runner):
                while self._await(runner) and (job := leases.claim(self.store)):
                    self._run(runner, job)
        finally:
            self._idle.put(runner)

    def changed(self, job: Row) -> None:
        """Pass on that a job or a part has ended, is queued again, or has been split."""
        facts = {"job_id": job.parent_id or job.id, "kind": job.kind, "attempt": job.attempt}
        if job.parent_id:
            facts["part_id"] = job.id
        if job.status == Status.RUNNING:
            log.info("job split", extra=facts)
            for part_id in leases.waiting(self.store, limit=_MOST_ANNOUNCED):
                self.announce(part_id)
            return
        if job.status == Status.QUEUED:
            self.announce(job.id)
        else:
            facts |= {"code": job.error_code, "seconds": round(job.finished_at - job.started_at, 3)}
            if job.parent_id is None:
                self._ended(job.id)
                self._uncounted.append(job)
        log.info("%s %s", "part" if job.parent_id else "job", job.status, extra=facts)

    def count_ended(self) -> None:
        """Add the ended jobs to the totals. Doing so in batches spares each job a commit."""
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
        self._standby.join()
        self.count_ended()

    def _await(self, runner: Runner) -> bool:
        """Wait until the process is warm. Until then it claims nothing, as another may be free."""
        while not self.stopping.is_set():
            try:
                if runner.is_ready(timeout=0.2):
                    return True
            except Died:
                log.warning("a computing process died between jobs")
                self.stopping.wait(0 if runner.warm else 1)
                runner.restart()
        return False

    def _stand_by(self) -> None:
        """Run whole jobs on one extra process while every other is busy and one of them has a part.

        A fold can take minutes, and the folds of a single job can fill every worker.
        """
        runner: Runner | None = None
        while not self.stopping.wait(_STANDBY_SECONDS):
            has_parts = any(job.parent_id for job in self._running.copy().values())
            if runner and (self.idle or not runner.process.is_alive()):
                runner.kill()
                runner = None
            if has_parts and not self.idle:
                with self._logging_faults(runner):
                    if job := leases.claim(self.store, parts_too=False):
                        runner = runner or Runner(self.store, self.capacity, warm_up=False)
                        self._run(runner, job)
        if runner:
            runner.kill()

    @contextmanager
    def _logging_faults(self, runner: Runner | None) -> Iterator[None]:
        try:
            yield
        except StoreError:
            log.warning("cannot reach the queue", exc_info=True)
        except Exception:
            log.exception("the supervisor failed")  # the job's lease will run out
            if runner:
                runner.restart()

    def _run(self, runner: Runner, job: Row) -> None:
        self._running[runner] = job
        try:
            changed = Supervisor(self.store, runner, job, self._threads, self._hand_back).run()
        finally:
            del self._running[runner]
        if changed:
            self.changed(changed)
        else:
            log.info(
                "job let go", extra={"job_id": job.parent_id or job.id, "attempt": job.attempt}
            )
        # Memory that an allocator keeps would count against the next job.
        if runner.process.memory() > self.capacity.memory_per_job / 2:
            runner.restart()

    def _threads(self) -> int:
        return self.capacity.threads_each(len(self._running))
