"""The computing process: it runs one task after another, and has no database connection."""

import ctypes
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue

from clinrank.core import progress, threads
from clinrank.core.errors import InputError
from clinrank_store.errors import NO_SPACE, StorageFull, StoreError, Unavailable
from clinrank_store.files import Files, open_files
from clinrank_store.settings import Settings
from clinrank_workers import logs
from clinrank_workers.child import become_expendable, silence_output
from clinrank_workers.messages import Answer, Begun, Failed, Progress, Ready, Task, Threads, WarmUp

_PR_SET_PDEATHSIG = 1
_PROGRESS_SECONDS = 0.1


class _Inbox(threading.Thread):
    """Receives messages also while a task runs, and ends the process when the parent is gone."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__(daemon=True)
        self._pipe = pipe
        self.work: SimpleQueue[Task | WarmUp] = SimpleQueue()
        self.threads = 1

    def run(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                message = self._pipe.recv()
                if isinstance(message, Threads):
                    self.threads = message.share
                else:
                    self.work.put(message)
        os._exit(0)


def main(pipe: Connection) -> None:
    become_expendable()
    if sys.platform == "linux":
        # Unlike the inbox, this ends the process also while a kernel holds the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    settings, installation = pipe.recv()
    files = open_files(settings, installation)
    inbox = _Inbox(pipe)
    inbox.start()

    from clinrank import jobs

    with threads.using(lambda: inbox.threads):
        while True:
            work = inbox.work.get()
            if isinstance(work, WarmUp):
                jobs.warm_up()
                pipe.send(Ready())
                continue
            silence_output()
            pipe.send(Begun())
            with progress.listening(_relay(pipe)):
                pipe.send(_answer(work, files, settings))


def _relay(pipe: Connection) -> progress.Listener:
    sent_at, sent_stage = 0.0, ""
    sending = threading.Lock()

    def send(fraction: float, stage: str) -> None:
        nonlocal sent_at, sent_stage
        with sending:
            if stage != sent_stage or time.monotonic() - sent_at > _PROGRESS_SECONDS:
                sent_at, sent_stage = time.monotonic(), stage
                pipe.send(Progress(float(fraction), stage))

    return send


def _answer(task: Task, files: Files, settings: Settings) -> Answer:
    from clinrank_workers import tasks

    try:
        return tasks.run(task, files, settings.split_seconds)
    except InputError as error:
        return Failed(error.code, error.detail)
    except StoreError as error:
        return Failed(error.code, error.detail, logs.describe(error), type(error) is Unavailable)
    except MemoryError:
        return Failed("memory_limit", "The job needs more memory than the machine can give it.")
    except BaseException as error:  # a Rust panic is no Exception
        if isinstance(error, OSError) and error.errno in NO_SPACE:
            return Failed(StorageFull().code, StorageFull().detail)
        detail = "The job met an unexpected error. The service's log has its stack trace."
        return Failed("internal_error", detail, logs.describe(error))


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
