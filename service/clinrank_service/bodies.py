"""Reads a request's body within the limits."""

import asyncio
import json
from collections.abc import AsyncGenerator
from typing import Any

from fastapi import Request
from starlette.requests import ClientDisconnect

from clinrank.core.errors import InputError
from clinrank_service.problems import Refusal
from clinrank_store.settings import Settings

FORM = "multipart/form-data"
JSON = "application/json"


def content_type(request: Request, *accepted: str) -> str:
    given = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if given not in accepted:
        detail = f"Send {' or '.join(accepted)}. With curl, -F file=@table.csv sends a form."
        raise Refusal(415, "unsupported_media_type", detail)
    return given


def too_large(what: str, limit: int) -> Refusal:
    setting = f"CLINRANK_MAX_{what.upper()}_BYTES"
    return Refusal(
        413, f"{what.lower()}_too_large", f"The {what} is over {limit} bytes ({setting})."
    )


async def read_json(request: Request, settings: Settings) -> bytes:
    limit = settings.max_json_bytes
    past_limit = too_large("JSON", limit)
    return b"".join([chunk async for chunk in chunks(request, settings, limit, past_limit)])


def parse_object(text: str | bytes, what: str, settings: Settings) -> dict[str, Any]:
    too_deep = InputError(
        "json_too_deep",
        f"The {what} is nested over {settings.max_json_depth} deep (CLINRANK_MAX_JSON_DEPTH).",
    )
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        syntax = isinstance(error, json.JSONDecodeError)
        where = f" (line {error.lineno}, column {error.colno})" if syntax else ""  # type: ignore[attr-defined]
        raise Refusal(400, "invalid_json", f"The {what} is not valid JSON{where}.") from None
    if not isinstance(value, dict):
        raise InputError("invalid_spec", f"The {what} must be a JSON object.")
    level: list[Any] = [value]
    for _ in range(settings.max_json_depth):
        groups = (item.values() if type(item) is dict else item for item in level)
        level = [child for group in groups for child in group if type(child) in (dict, list)]
    if level:
        raise too_deep
    return value


async def chunks(
    request: Request, settings: Settings, limit: int, past_limit: Refusal
) -> AsyncGenerator[bytes, None]:
    """Yield the body as it arrives, and refuse one that stalls or passes `limit` bytes."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise past_limit
    stream, received = request.stream(), 0
    while True:
        try:
            async with asyncio.timeout(settings.max_upload_pause_seconds):
                chunk = await anext(stream, None)
        except TimeoutError:
            detail = "The upload stalled (CLINRANK_MAX_UPLOAD_PAUSE_SECONDS)."
            raise Refusal(408, "upload_stalled", detail, {"Connection": "close"}) from None
        except ClientDisconnect:
            raise Refusal(400, "upload_dropped", "The connection closed halfway.") from None
        if chunk is None:
            return
        received += len(chunk)
        if received > limit:
            raise past_limit
        yield chunk
