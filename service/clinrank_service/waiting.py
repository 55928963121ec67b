"""`Prefer: wait`. A waiting request holds no thread and no database connection."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from starlette.concurrency import run_in_threadpool

from clinrank_store import jobs
from clinrank_store.errors import StoreError
from clinrank_store.store import Store

MAX_WAIT_SECONDS = 60
_CHECK_SECONDS = 0.5


def preferred_wait(prefer: str) -> int:
    """RFC 7240 has a preference that cannot be understood ignored."""
    found = re.search(r'(?:^|,)\s*wait\s*=\s*"?([0-9]{1,18})', prefer, re.IGNORECASE)
    return min(int(found[1]), MAX_WAIT_SECONDS) if found else 0


class Endings:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._loop = asyncio.get_running_loop()
        self._watchers: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        self.closing = False

    def ended(self, job_id: str) -> None:
        """Safe from any thread."""
        if job_id in self._watchers:
            self._loop.call_soon_threadsafe(self._wake, job_id)

    @contextmanager
    def watch(self, job_id: str) -> Iterator[asyncio.Event]:
        """Enter it before reading or starting the job, so that no ending falls in between."""
        event = asyncio.Event()
        self._watchers[job_id].add(event)
        try:
            yield event
        finally:
            self._watchers[job_id].discard(event)
            if not self._watchers[job_id]:
                del self._watchers[job_id]

    async def check_forever(self) -> None:
        """One query for all waiting requests finds the endings that were not announced here."""
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            watched, active = set(self._watchers), set()
            with suppress(StoreError):
                if watched and not self.closing:
                    active = await run_in_threadpool(jobs.still_active, self._store, watched)
                for job_id in watched - active:
                    self._wake(job_id)

    def _wake(self, job_id: str) -> None:
        for event in self._watchers.get(job_id, ()):
            event.set()


async def wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
