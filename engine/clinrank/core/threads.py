"""One pool of threads for the whole engine. Work that is already on it stays serial."""

import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import pairwise
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from clinrank.core import progress

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# Less work than this, in operations of about a nanosecond, is not worth waking a thread for.
_WORTH_A_THREAD = 400_000
_BLOCKS_PER_THREAD = 4


def cores() -> int:
    """How many cores this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


_allowed: ContextVar[Callable[[], int]] = ContextVar("threads", default=cores)


@contextmanager
def using(threads: int | Callable[[], int] | None) -> Iterator[None]:
    """Let the work inside use this many threads; None keeps the present number.

    A function is asked anew before each step, so that a running job can give up threads to another.
    """
    allowed = (lambda: threads) if isinstance(threads, int) else threads
    token = _allowed.set(allowed or _allowed.get())
    try:
        yield
    finally:
        _allowed.reset(token)


def count() -> int:
    """How many threads work started from here may use."""
    return max(1, _allowed.get()())


def each(
    function: Callable[[Item], Answer],
    items: Iterable[Item],
    *,
    report: bool = False,
    work: float = math.inf,
) -> list[Answer]:
    """`function` of each item, in order, with BLAS on one thread. `report` advances progress.

    If one item's `work` is small, it is mostly Python, and threads would only fight over the GIL.
    """
    items = list(items)
    threads = count()
    if threads == 1 or len(items) < 2 or work < _WORTH_A_THREAD:
        return _collect(map(function, items), len(items), report)
    with serial_blas():
        return _collect(_pool(threads).map(function, items), len(items), report)


def blocks(function: Callable[[int, int], Answer], size: int, *, work: float) -> list[Answer]:
    """Call `function(start, stop)` over `range(size)`, which costs `work` operations in all."""
    threads = count()
    parts = min(size, threads * _BLOCKS_PER_THREAD, int(work // _WORTH_A_THREAD))
    if threads == 1 or parts < 2:
        return [function(0, size)]
    edges = [size * part // parts for part in range(parts + 1)]
    return each(lambda span: function(*span), pairwise(edges))


class ProcessSetting:
    """A change to the whole process, made by the first thread to enter and undone by the last.

    If each thread saved and restored the setting itself, overlapping calls would leave it changed.
    """

    def __init__(self, change: Callable[[ExitStack], object]) -> None:
        self._change, self._undo = change, ExitStack()
        self._lock, self._inside = threading.Lock(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._inside:
                self._change(self._undo)
            self._inside += 1
        try:
            yield
        finally:
            with self._lock:
                self._inside -= 1
                if not self._inside:
                    self._undo.close()


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (SciPy has its own BLAS, which must be loaded to be found)

    return ThreadpoolController().select(user_api="blas")


def _limit_blas(undo: ExitStack) -> None:
    # threadpoolctl lets only the thread that set a limit lift it, so one thread does both.
    limited = ExitStack()
    _blas_keeper().submit(lambda: limited.enter_context(_blas().limit(limits=1))).result()
    undo.callback(lambda: _blas_keeper().submit(limited.close).result())


@cache
def _blas_keeper() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "clinrank-blas")


# BLAS on one thread, for work on this pool and for thin matrices, which its own threads slow.
serial_blas = ProcessSetting(_limit_blas)


def _collect(answers: Iterable[Answer], total: int, report: bool) -> list[Answer]:
    done = []
    for answer in answers:
        done.append(answer)
        if report:
            progress.advance(len(done) / total)
    return done


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "clinrank", lambda: _allowed.set(lambda: 1))


if hasattr(os, "register_at_fork"):
    # Threads do not survive a fork.
    os.register_at_fork(after_in_child=_pool.cache_clear)
    os.register_at_fork(after_in_child=_blas_keeper.cache_clear)
