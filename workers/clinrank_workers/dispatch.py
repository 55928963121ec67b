"""How the API gets a job run, and hears that it has ended."""

import threading
from typing import Protocol

from clinrank_store.store import Store
from clinrank_workers.reaper import Reaper
from clinrank_workers.worker import Notify, Worker


class Dispatcher(Protocol):
    name: str

    def announce(self, job_id: str) -> None:
        """Call it after the commit. It never fails: the reaper makes up for a lost message."""

    def is_ready(self) -> bool: ...

    def close(self) -> None: ...


def open_dispatcher(store: Store, ended: Notify) -> Dispatcher:
    """`ended` is called from another thread, and may miss a job."""
    if store.settings.broker_url is None:
        return Embedded(store, ended)
    from clinrank_workers.broker import Broker

    broker = Broker(store.settings.broker_url, store.installation)
    broker.listen(ended)
    return broker


class Embedded:
    """Runs jobs from threads of this process."""

    name = "workers"

    def __init__(self, store: Store, ended: Notify) -> None:
        self._bell = threading.Condition()
        self._rings = 0
        self._worker = Worker(store, self.announce, ended)
        Reaper(self._worker).start()
        for _ in range(self._worker.capacity.jobs):
            threading.Thread(target=self._dispatch, name="dispatcher", daemon=True).start()

    def announce(self, job_id: str) -> None:
        with self._bell:
            self._rings += 1
            self._bell.notify()

    def is_ready(self) -> bool:
        return self._worker.is_warm

    def close(self) -> None:
        self._worker.close()
        with self._bell:
            self._bell.notify_all()

    def _dispatch(self) -> None:
        while not self._worker.stopping.is_set():
            with self._bell:
                seen = self._rings
            self._worker.drain()
            with self._bell:
                if self._rings == seen:
                    self._bell.wait()
