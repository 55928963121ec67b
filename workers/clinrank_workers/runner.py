"""A handle on one computing process. Kernels ignore signals, so it is watched from outside."""

from clinrank_store.store import Store
from clinrank_workers.child import Child, Died
from clinrank_workers.machine import Capacity
from clinrank_workers.messages import Ready, WarmUp


class Runner:
    """Use it from threads that outlive it: on Linux the process dies with the one that began it."""

    def __init__(self, store: Store, capacity: Capacity, *, warm_up: bool = True) -> None:
        self._store, self._warm_up = store, warm_up
        self.capacity = capacity
        self._start()

    def _start(self) -> None:
        # BLAS threads spin, so they get the share of a full machine; the engine's own adapt.
        threads = self.capacity.threads_each(self.capacity.jobs)
        self.process = Child("clinrank_workers.compute", self._store, threads)
        self.warm = False
        if self._warm_up:
            self.process.send(WarmUp())

    def is_ready(self, timeout: float) -> bool:
        """Return whether the warm-up is over, after waiting this long for it."""
        if not self.process.is_alive():
            raise Died
        self.warm = self.warm or isinstance(self.process.receive(timeout), Ready)
        return self.warm

    def restart(self) -> None:
        self.kill()
        self._start()

    def kill(self) -> None:
        self.warm = False
        self.process.kill()
