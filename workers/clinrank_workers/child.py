"""A child process that does heavy work for its parent, and may be killed at any moment."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

if TYPE_CHECKING:
    from clinrank_store.store import Store

# glibc would hand each job's arrays back to the system, and the next job would fault them in again.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}
_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")


class Died(Exception):
    """The process is gone."""


class Child:
    """The parent's handle. The module's argument is its end of a pipe.

    The first message on that pipe is the settings and the installation's id.
    """

    def __init__(self, module: str, store: "Store", threads: int) -> None:
        self._pipe, theirs = Pipe()
        environment = (
            _KEEP_FREED_MEMORY | os.environ | dict.fromkeys(_THREAD_VARIABLES, str(threads))
        )
        environment["TMPDIR"] = str(store.settings.scratch_dir)
        # Near the memory limit, Polars would spill patient rows to /var/tmp, whatever TMPDIR is.
        environment["POLARS_OOC_MEMORY_BUDGET_FRACTION"] = "1000"
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                env=environment,
                process_group=0,  # Ctrl-C is for the parent
            )
        self._watched = psutil.Process(self._process.pid)
        self.send((store.settings, store.installation))

    def send(self, message: object) -> None:
        with suppress(OSError):  # `receive` reports the death
            self._pipe.send(message)

    def receive(self, timeout: float) -> Any:
        """Return the next message, or None if there is none in time."""
        try:
            return self._pipe.recv() if self._pipe.poll(timeout) else None
        except (EOFError, OSError) as error:
            raise Died from error

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def memory(self) -> int:
        """Return the bytes in use, apart from mapped files, which the system can drop."""
        try:
            usage = self._watched.memory_info()
        except psutil.Error:
            return 0
        return usage.rss - getattr(usage, "shared", 0)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._pipe.close()


def become_expendable() -> None:
    """Yield the cores to the API, go first when memory runs out, and dump no patient data."""
    os.nice(5)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the parent decides what a shutdown means
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def silence_output() -> None:
    """Discard this process's output, since libraries' warnings and panics can quote cell values."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
