"""The computing process: it warms up once, then runs one job after another.

It has no database connection, and may be killed at any moment.
"""

import ctypes
import json
import os
import resource
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue

from clinrank.core import progress
from clinrank.core.errors import InputError
from clinrank_store.errors import NO_SPACE, StorageFull, StoreError, Unavailable
from clinrank_store.files import Files, open_files
from clinrank_workers import logs
from clinrank_workers.messages import Begun, Failed, Progress, Ready, Succeeded, Task, Threads

_PR_SET_PDEATHSIG = 1
_PROGRESS_SECONDS = 0.1


def main(pipe: Connection) -> None:
    _subordinate()
    files = open_files(*pipe.recv())
    tasks: SimpleQueue[Task] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, tasks), daemon=True).start()

    from clinrank import jobs

    jobs.warm_up()
    _silence()
    pipe.send(Ready(os.getpid()))
    while True:
        task = tasks.get()
        pipe.send(Begun())
        with progress.listening(_relay(pipe)):
            pipe.send(_answer(task, files))


def _subordinate() -> None:
    """Die with the parent, go first when memory runs out, and dump no patient data in a core."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the parent decides what a shutdown means
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        # Unlike `_listen`, this also works while a kernel holds the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")


def _silence() -> None:
    """Libraries' warnings and panics can quote cell values."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)


def _listen(pipe: Connection, tasks: SimpleQueue[Task]) -> None:
    with suppress(EOFError, OSError):
        while True:
            message = pipe.recv()
            if isinstance(message, Threads):
                os.environ["CLINRANK_THREADS"] = str(message.share)
            else:
                tasks.put(message)
    os._exit(0)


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


def _answer(task: Task, files: Files) -> Succeeded | Failed:
    try:
        return _run(task, files)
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


def _run(task: Task, files: Files) -> Succeeded:
    from clinrank import jobs

    if task.output_file:
        task.scratch.mkdir()
    output = task.scratch / "output"
    finished = jobs.run(
        task.kind,
        files.local_path(task.input_file, task.scratch),
        json.loads(task.spec),
        selection=json.loads(task.selection) if task.selection else None,
        output=output if task.output_file else None,
    )
    if task.output_file:
        with output.open("rb") as content:
            files.put(task.output_file, content)
    selection = finished.selection.model_dump_json() if finished.selection else None
    return Succeeded(finished.result.model_dump_json(), selection)


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
