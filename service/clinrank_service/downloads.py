"""Answers that are files."""

from codecs import BOM_UTF8
from io import BytesIO
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import polars as pl
from fastapi.responses import Response, StreamingResponse

from clinrank.io.spreadsheet import write_csv
from clinrank_service.context import Call

if TYPE_CHECKING:
    import pandas as pd


def attachment(name: str) -> dict[str, str]:
    escaped = quote(name, safe="")
    given = f'filename="{name}"' if escaped == name else f"filename*=utf-8''{escaped}"
    return {"Content-Disposition": f"attachment; {given}"}


def stored(call: Call, file: str, name: str, media_type: str) -> StreamingResponse:
    size, chunks = call.store.files.stream(file)
    headers = {**attachment(name), "Content-Length": str(size)}
    return StreamingResponse(chunks, 200, headers, media_type)


def spreadsheet(frame: "pd.DataFrame", name: str) -> Response:
    table = pl.from_pandas(frame, include_index=any(frame.index.names))
    lists = pl.selectors.list().cast(pl.List(pl.String)).list.join(" ")
    write_csv(table.with_columns(lists), written := BytesIO())
    content = written.getvalue()
    # Without the mark, Excel reads UTF-8 as its local code page.
    mark = b"" if content.isascii() else BOM_UTF8
    return Response(mark + content, 200, attachment(name), "text/csv")


def documented(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """For a route's `responses`."""
    binary = {"type": "string", "format": "binary"}
    return {200: {"content": {media_type: {"schema": binary} for media_type in media_types}}}
