"""The outermost middleware: request ids, the access log, timings and the answer to a crash."""

import logging
import re
import time
from urllib.parse import urlsplit
from uuid import uuid4

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clinrank_service.metrics import Metrics
from clinrank_service.problems import as_refusal

log = logging.getLogger(__name__)

_PROBES = ("/healthz", "/readyz", "/metrics")


class Observe:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()
        request_id = _request_id(scope)
        logged = {"request_id": request_id}
        scope.setdefault("state", {})["logged"] = logged  # routes add the ids that they touch
        status = 0

        async def respond(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers["X-Request-ID"] = request_id
                headers["X-Content-Type-Options"] = "nosniff"
                headers.setdefault("Cache-Control", "no-store")
                if "location" in headers:
                    headers["location"] = _without_origin(headers["location"])
            await send(message)

        try:
            await self._app(scope, receive, respond)
        except Exception as error:
            refusal = as_refusal(error)
            if refusal.problem.status == 500:
                log.exception("request error", extra=logged)
            if not status:
                await refusal.response()(scope, receive, respond)
        # The route's pattern, since a path or a query can hold anything.
        route = getattr(scope.get("route"), "path", "other")
        seconds = time.perf_counter() - started
        self._metrics.requests.labels(route, status).observe(seconds)
        if route not in _PROBES or status != 200:
            facts = {"method": scope["method"], "route": route, "status": status}
            log.info("request", extra={**logged, **facts, "seconds": round(seconds, 4)})


def _without_origin(url: str) -> str:
    """Return the path and query. Behind a proxy, only the client knows the scheme and host."""
    parts = urlsplit(url)
    return parts._replace(scheme="", netloc="", path="/" + parts.path.lstrip("/\\")).geturl()


def _request_id(scope: Scope) -> str:
    given = Headers(scope=scope).get("x-request-id", "")
    return given if re.fullmatch(r"[A-Za-z0-9._-]{8,64}", given) else uuid4().hex
