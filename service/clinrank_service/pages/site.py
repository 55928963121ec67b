"""Adds the pages to the application, and answers a browser's errors with a page."""

import re

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clinrank_service import problems
from clinrank_service.context import Call
from clinrank_service.pages import analysis, jobs, signing_in
from clinrank_service.pages.layout import COOKIE, page, redirect
from clinrank_store import sessions
from clinrank_store.store import Store

_OWN = re.compile(r"/|/ui/.*")
# What the pages link to. The cookie opens nothing else of the API, and changes nothing there.
_LINKED = re.compile(r"/jobs/(?P<job>[^/]+)(/result\.csv|/output|(/compare/[^/]+)?/report)?")


def install(app: FastAPI, store: Store) -> None:
    for router in (signing_in.router, jobs.router, analysis.router):
        app.include_router(router, include_in_schema=False)
    app.mount("/ui/static", StaticFiles(packages=[(__package__, "static")]))
    app.add_middleware(ForBrowsers, store=store)


class ForBrowsers:
    """Signs a request in by its cookie, and turns a problem into a page where a person reads it."""

    def __init__(self, app: ASGIApp, store: Store) -> None:
        self._app, self._store = app, store

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        own = bool(_OWN.fullmatch(path))
        linked = _LINKED.fullmatch(path) if scope.get("method") == "GET" else None
        if scope["type"] != "http" or not (own or linked):
            return await self._app(scope, receive, send)
        request = Request(scope)
        if (token := request.cookies.get(COOKIE)) and "authorization" not in request.headers:
            request_id = request.state.logged["request_id"]
            if actor := await run_in_threadpool(sessions.identify, self._store, token, request_id):
                request.state.actor, request.state.signed_in = actor, True
        # Generated clients also ask for HTML when they fetch a report, but send a bearer key.
        program = request.headers.get("authorization", "").lower().startswith("bearer")
        if not own and (program or not request.headers.get("accept", "").startswith("text/html")):
            return await self._app(scope, receive, send)
        refusal = await self._refusal_of(scope, receive, send)
        if refusal is None:
            return None
        if own and refusal.problem.status == 401:
            response = redirect(request, "/")
        elif linked and refusal.problem.code == "no_result" and "/compare/" not in path:
            response = await _unfinished(request, linked["job"])
        else:
            response = page(request, "error", refusal.problem.status, problem=refusal.problem)
            response.headers.update(refusal.headers or {})
        return await response(scope, receive, send)

    async def _refusal_of(
        self, scope: Scope, receive: Receive, send: Send
    ) -> problems.Refusal | None:
        """Run the request. If it ends in a problem, send nothing and return that."""
        headers: Headers | None = None
        body = bytearray()

        async def unless_a_problem(message: Message) -> None:
            nonlocal headers
            if message["type"] == "http.response.start":
                started = Headers(raw=message["headers"])
                headers = started if started.get("content-type") == problems.MEDIA_TYPE else None
            if headers is None:
                await send(message)
            else:
                body.extend(message.get("body", b""))

        try:
            await self._app(scope, receive, unless_a_problem)
        except problems.Refusal as refusal:
            return refusal
        if headers is None:
            return None
        problem = problems.Problem.model_validate_json(body)
        kept = {name: value for name, value in headers.items() if not name.startswith("content-")}
        return problems.Refusal(problem.status, problem.code, problem.detail, kept)


async def _unfinished(request: Request, job_id: str) -> Response:
    """Show a job's progress, or why it failed, at the address of its report."""
    call = Call(**vars(request.app.state.service), request=request, actor=request.state.actor)
    response = await jobs.show(call, job_id)
    response.status_code = 409
    return response
