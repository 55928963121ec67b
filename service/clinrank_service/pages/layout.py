"""What every page shares: its template, its links, and the guard against cross-site requests."""

import hmac
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import ImmutableMultiDict

from clinrank_service import bodies
from clinrank_service.problems import Refusal
from clinrank_service.report.templating import environment
from clinrank_store.settings import Settings

COOKIE = "clinrank_session"

Fields = ImmutableMultiDict[str, str]

_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:;"
    " base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_TEMPLATES = environment(__package__)
_TEMPLATES.globals["KIND_NAMES"] = {
    "rank": "Ranking",
    "evaluate": "Evaluation",
    "profile": "Table check",
    "transform": "Reduced table",
    "predict": "Prediction",
}


def settings_of(request: Request) -> Settings:
    return request.app.state.service.store.settings


def page(
    request: Request, name: str, status: int = 200, cookie: str = "", **values: Any
) -> Response:
    """Fill the template of this name. `cookie` is one that the browser does not have yet."""
    html = _TEMPLATES.get_template(f"{name}.html").render(
        root=settings_of(request).root_path,
        actor=request.state.actor if hasattr(request.state, "signed_in") else None,
        token=_form_token(cookie or request.cookies.get(COOKIE, "")),
        **values,
    )
    return HTMLResponse(html, status, {"Content-Security-Policy": _POLICY})


def redirect(request: Request, path: str, query: Mapping[str, str] | None = None) -> Response:
    address = settings_of(request).root_path + path + (f"?{urlencode(query)}" if query else "")
    return RedirectResponse(address, 303)


async def read_fields(request: Request) -> Fields:
    """Return the fields of a form that was sent from one of these pages."""
    settings = settings_of(request)
    limit = settings.max_spec_bytes
    chunks = bodies.chunks(request, settings, limit, bodies.too_large("spec", limit))
    body = b"".join([chunk async for chunk in chunks])
    fields = Fields(parse_qsl(body.decode(errors="replace")))
    require_own_form(request, fields.get("token", ""))
    return fields


def require_own_form(request: Request, token: str) -> None:
    """Refuse a change that another site asked for. Only these pages can know the form's token."""
    cookie = request.cookies.get(COOKIE)
    foreign = request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    if (
        foreign
        or not cookie
        or not hmac.compare_digest(token.encode(), _form_token(cookie).encode())
    ):
        detail = "This form is out of date, or came from another site. Load the page again."
        raise Refusal(403, "cross_site_request", detail)


def _form_token(cookie: str) -> str:
    return hmac.digest(cookie.encode(), b"form", "sha256").hex()
