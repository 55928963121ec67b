"""The API's side of rendering: finds the stored file, or has the rendering process make it."""

import json
import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version

from anyio import CapacityLimiter, to_thread

from clinrank_service.problems import Refusal
from clinrank_service.rendering.formats import Format
from clinrank_service.rendering.process import Failure, Order
from clinrank_service.views import JobSummary
from clinrank_store import keys, renderings
from clinrank_store.database import Row
from clinrank_store.errors import NotFound
from clinrank_store.store import Store
from clinrank_workers.child import Child, Died

log = logging.getLogger(__name__)

_VERSION = version("clinrank")
_MAX_SECONDS = 600
_IDLE_SECONDS = 600  # after which the process ends, and gives its memory back

Download = tuple[int, Iterator[bytes]]


class Renderer:
    def __init__(self, store: Store) -> None:
        self._store = store
        # One at a time, and those that wait must not hold the threads of other requests.
        self._turns = CapacityLimiter(1)
        self._in_use = threading.Lock()
        self._child: Child | None = None
        self._idle: threading.Timer | None = None

    async def download(self, format: Format, jobs: Sequence[Row]) -> Download:
        """Return the size and content of what `format` makes of these succeeded jobs."""
        root = self._store.settings.root_path
        summaries = [JobSummary.of(job, root).model_dump(mode="json") for job in jobs]
        key = keys.digest(json.dumps([_VERSION, format.__name__, summaries]))
        order = Order(format, jobs[0].tenant, summaries, key)
        return await to_thread.run_sync(self._stored, key) or await to_thread.run_sync(
            self._make, order, limiter=self._turns
        )

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.kill()

    def _stored(self, key: str) -> Download | None:
        with suppress(NotFound):  # a restored backup can lack the file
            if file := renderings.find(self._store, key):
                return self._store.files.stream(file)
        return None

    def _make(self, order: Order) -> Download:
        if made_meanwhile := self._stored(order.key):
            return made_meanwhile
        with self._in_use:
            answer = self._ask(order)
        if isinstance(answer, str):
            return self._store.files.stream(answer)
        if answer.status >= 500:
            log.error("rendering error", extra={"exception": answer.exception})
        raise Refusal(answer.status, answer.code, answer.detail, answer.headers)

    def _ask(self, order: Order) -> str | Failure:
        if self._idle:
            self._idle.cancel()
        if self._child is None or not self._child.is_alive():
            self._child = Child("clinrank_service.rendering", self._store, threads=1)
        child = self._child
        child.send(order)
        with suppress(Died):
            if answer := child.receive(_MAX_SECONDS):
                self._idle = threading.Timer(_IDLE_SECONDS, self._rest)
                self._idle.daemon = True
                self._idle.start()
                return answer
        self.close()
        detail = "The process that renders results was lost. Try again."
        return Failure(503, "renderer_unavailable", detail, {"Retry-After": "5"}, [])

    def _rest(self) -> None:
        with self._in_use:
            self.close()
