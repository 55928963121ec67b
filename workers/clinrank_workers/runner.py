"""A handle on one computing process. Kernels ignore signals, so it is watched from outside."""

import os
import subprocess
import sys
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

import psutil

from clinrank_store.store import Store
from clinrank_workers.machine import Capacity
from clinrank_workers.messages import Ready

# glibc would hand each job's arrays back to the system, and the next job would fault them in again.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}


class Died(Exception):
    """The process is gone."""


class Runner:
    """Use it from threads that outlive it: on Linux the process dies with the one that began it."""

    def __init__(self, store: Store, capacity: Capacity) -> None:
        self._store = store
        self.capacity = capacity
        self._start()

    def _start(self) -> None:
        self._pipe, theirs = Pipe()
        # BLAS threads spin, so they get the share of a full machine; the engine's own adapt.
        share = str(self.capacity.threads_each(self.capacity.jobs))
        limits = ("CLINRANK_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")
        environment = _KEEP_FREED_MEMORY | os.environ | dict.fromkeys(limits, share)
        environment["TMPDIR"] = str(self._store.settings.scratch_dir)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "clinrank_workers.compute", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                env=environment,
                start_new_session=True,  # Ctrl-C is for the parent
            )
        self._watched = psutil.Process(self._process.pid)
        self.warm = False
        self.send((self._store.settings, self._store.installation))

    def send(self, message: object) -> None:
        with suppress(OSError):  # `receive` reports the death
            self._pipe.send(message)

    def receive(self, timeout: float) -> Any:
        """The next message, or None if there is none in time."""
        try:
            return self._pipe.recv() if self._pipe.poll(timeout) else None
        except (EOFError, OSError) as error:
            raise Died from error

    def is_ready(self, timeout: float) -> bool:
        """Waits for the warm-up, if it is still going on."""
        if self._process.poll() is not None:
            raise Died
        self.warm = self.warm or isinstance(self.receive(timeout), Ready)
        return self.warm

    def memory(self) -> int:
        """Bytes in use, apart from mapped files, which the system can drop."""
        try:
            usage = self._watched.memory_info()
        except psutil.Error:
            return 0
        return usage.rss - getattr(usage, "shared", 0)

    def restart(self) -> None:
        self.kill()
        self._start()

    def kill(self) -> None:
        self.warm = False
        self._process.kill()
        self._process.wait()
        self._pipe.close()
