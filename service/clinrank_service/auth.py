"""Checks the key and the tenant's request rate. As middleware, it does so before a body is read."""

import re
import time
from base64 import b64decode
from contextlib import suppress
from math import ceil

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from clinrank_service.problems import Refusal
from clinrank_store import keys
from clinrank_store.audit import Actor
from clinrank_store.store import Store

PUBLIC = re.compile(
    r"/(|healthz|readyz|docs|openapi\.json|ui/sign-in|(static-offline-docs|ui/static)/[\w.-]+)"
)
# A browser can send a key only as a Basic password.
_FOR_BROWSERS = re.compile(r"/jobs/[^/]+(/compare/[^/]+)?/report")


class Authenticate:
    def __init__(self, app: ASGIApp, store: Store) -> None:
        self._app = app
        self._store = store
        self._rate = RateLimit(store.settings.max_requests_per_minute)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        if scope["type"] == "http" and not PUBLIC.fullmatch(path):
            state = scope["state"]
            # The pages may already have signed the request in by its cookie.
            actor = state["actor"] = state.get("actor") or await self._identify(scope, path)
            state["logged"] |= {"tenant": actor.tenant, "key_id": actor.key_id}
            self._rate.admit(actor.tenant)
        await self._app(scope, receive, send)

    async def _identify(self, scope: Scope, path: str) -> Actor:
        basic = scope["method"] == "GET" and bool(_FOR_BROWSERS.fullmatch(path))
        key = _key(Headers(scope=scope).get("authorization", ""), basic)
        request_id = scope["state"]["logged"]["request_id"]
        actor = await run_in_threadpool(keys.identify, self._store, key, request_id)
        if actor is None:
            raise _challenge(basic)
        return actor


def _key(authorization: str, basic: bool) -> str:
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip()
    if basic and scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(credentials).decode().partition(":")[2].strip()
    raise _challenge(basic)


def _challenge(basic: bool) -> Refusal:
    how = "as the password, with any user name" if basic else "as 'Authorization: Bearer KEY'"
    challenge = {"WWW-Authenticate": f'{"Basic" if basic else "Bearer"} realm="clinrank"'}
    return Refusal(401, "unauthorized", f"Send a valid API key {how}.", challenge)


class RateLimit:
    """A token bucket for each tenant, which holds a minute's worth of requests."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._buckets: dict[str, tuple[float, float]] = {}

    def admit(self, tenant: str) -> None:
        now, per_second = time.monotonic(), self._per_minute / 60
        tokens, then = self._buckets.get(tenant, (self._per_minute, now))
        tokens = min(tokens + (now - then) * per_second, self._per_minute)
        if tokens < 1:
            detail = (
                f"Over {self._per_minute} requests a minute (CLINRANK_MAX_REQUESTS_PER_MINUTE)."
            )
            retry = {"Retry-After": str(ceil((1 - tokens) / per_second))}
            raise Refusal(429, "too_many_requests", detail, retry)
        self._buckets[tenant] = tokens - 1, now
