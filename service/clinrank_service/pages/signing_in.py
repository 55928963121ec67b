"""Signing in and out. The cookie holds a random token, and never the key."""

import secrets

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from clinrank_service.context import Reader
from clinrank_service.pages.layout import COOKIE, page, read_fields, redirect, settings_of
from clinrank_store import sessions

router = APIRouter(prefix="/ui")

_SESSION_SECONDS = 12 * 3600


def form(request: Request, refused: bool = False) -> Response:
    """Return the sign-in page. Its form is guarded by a cookie that stands for no session."""
    cookie = request.cookies.get(COOKIE) or secrets.token_urlsafe(32)
    response = page(request, "sign_in", 403 if refused else 200, cookie, refused=refused)
    return _with_cookie(request, response, cookie)


@router.post("/sign-in")
async def sign_in(request: Request) -> Response:
    key = (await read_fields(request)).get("key", "").strip()
    store, request_id = request.app.state.service.store, request.state.logged["request_id"]
    token = await run_in_threadpool(sessions.begin, store, key, _SESSION_SECONDS, request_id)
    if token is None:
        return form(request, refused=True)
    return _with_cookie(request, redirect(request, "/"), token)


@router.post("/sign-out")
async def sign_out(call: Reader) -> Response:
    await read_fields(call.request)
    await run_in_threadpool(sessions.end, call.store, call.request.cookies[COOKIE])
    return redirect(call.request, "/")


def _with_cookie(request: Request, response: Response, value: str) -> Response:
    # Behind a proxy, the form's origin tells whether the browser itself uses HTTPS.
    secure = request.headers.get("origin", request.url.scheme).startswith("https")
    path = f"{settings_of(request).root_path}/"
    response.set_cookie(COOKIE, value, path=path, secure=secure, httponly=True, samesite="lax")
    return response
