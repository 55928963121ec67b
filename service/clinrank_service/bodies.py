"""Reads a request's body within the limits. Uploads spool to unnamed files in the data folder."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import Request
from python_multipart.multipart import parse_options_header
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from clinrank.core.errors import InputError
from clinrank_service.problems import Refusal
from clinrank_store.files import disk_errors
from clinrank_store.settings import MIB, Settings

FORM = "multipart/form-data"
JSON = "application/json"
_FORM_OVERHEAD = 16 * 1024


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
    chunks = _chunks(request, settings, limit, too_large("JSON", limit))
    return b"".join([chunk async for chunk in chunks])


@asynccontextmanager
async def read_form(request: Request, settings: Settings) -> AsyncIterator[FormData]:
    limit = settings.max_upload_bytes + settings.max_spec_bytes + _FORM_OVERHEAD
    chunks = _chunks(request, settings, limit, too_large("upload", settings.max_upload_bytes))
    parser = _FormParser(
        request.headers, chunks, max_files=8, max_fields=32, max_part_size=settings.max_spec_bytes
    )
    try:
        with disk_errors():
            form = await parser.parse()
    except MultiPartException as error:
        if "exceeded maximum size" in error.message:
            raise too_large("spec", settings.max_spec_bytes) from None
        raise Refusal(400, "invalid_form", error.message) from None
    try:
        if len(form) < len(form.multi_items()):
            raise InputError("repeated_field", "Each form field may be sent only once.")
        yield form
    finally:
        await form.close()


def uploaded(form: FormData, settings: Settings) -> UploadFile | None:
    file = form.get("file")
    if not isinstance(file, UploadFile):
        return None
    if not file.size:
        raise InputError("empty_file", "The file is empty.")
    if file.size > settings.max_upload_bytes:
        raise too_large("upload", settings.max_upload_bytes)
    return file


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


class _FormParser(MultiPartParser):
    spool_max_size = 4 * MIB

    def on_headers_finished(self) -> None:
        # Some clients give a file no name, and it would then be decoded as text, in memory.
        _, options = parse_options_header(self._current_part.content_disposition)
        if options.get(b"name") == b"file" and b"filename" not in options:
            self._current_part.content_disposition = b'form-data; name="file"; filename=""'
        super().on_headers_finished()


async def _chunks(
    request: Request, settings: Settings, limit: int, past_limit: Refusal
) -> AsyncGenerator[bytes, None]:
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
