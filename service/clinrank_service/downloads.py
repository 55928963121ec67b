"""Answers that are files."""

from typing import Any
from urllib.parse import quote

from fastapi.responses import StreamingResponse

from clinrank_service.context import Call


def attachment(name: str) -> dict[str, str]:
    escaped = quote(name, safe="")
    given = f'filename="{name}"' if escaped == name else f"filename*=utf-8''{escaped}"
    return {"Content-Disposition": f"attachment; {given}"}


def stored(call: Call, file: str, name: str, media_type: str) -> StreamingResponse:
    size, chunks = call.store.files.stream(file)
    headers = {**attachment(name), "Content-Length": str(size)}
    return StreamingResponse(chunks, 200, headers, media_type)


def documented(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """Return a route's `responses` for a file of one of these types."""
    binary = {"type": "string", "format": "binary"}
    return {200: {"content": {media_type: {"schema": binary} for media_type in media_types}}}
