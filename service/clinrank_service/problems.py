"""Every error is an RFC 9457 problem with a stable code, and never echoes the input."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from clinrank.core.errors import InputError
from clinrank_store import errors

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"

_STORE_STATUS = {
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.KeyReused: 422,
    errors.QueueFull: 429,
    errors.Unavailable: 503,
    errors.StorageFull: 507,
}
# For each status: what it means, and the code and detail of an example.
_STATUSES = {
    400: (
        "The body is malformed.",
        "invalid_json",
        "The body is not valid JSON (line 1, column 2).",
    ),
    401: (
        "The key is missing, wrong or revoked.",
        "unauthorized",
        "Send a valid API key as 'Authorization: Bearer KEY'.",
    ),
    403: (
        "The key's role does not allow this.",
        "forbidden",
        "This needs a key with the role full; this key's role is analyst.",
    ),
    404: (
        "There is no such job or dataset, or it is another tenant's.",
        "job_not_found",
        "There is no such job.",
    ),
    408: ("The upload stalled.", "upload_stalled", "The upload stalled."),
    409: (
        "The job or dataset is not in a state that allows this.",
        "no_result",
        "The job has no result: its status is running.",
    ),
    410: (
        "The output has expired.",
        "output_expired",
        "The output has expired. Run the job again.",
    ),
    413: ("The body is past a limit.", "upload_too_large", "The upload is over 2147483648 bytes."),
    415: (
        "The body has another content type.",
        "unsupported_media_type",
        "Send multipart/form-data or application/json.",
    ),
    422: (
        "A parameter, the spec or the table cannot be used.",
        "unknown_column",
        "There is no column 'agee'. The nearest valid name is 'age'.",
    ),
    429: (
        "Too many requests or queued jobs. Wait for `Retry-After` seconds.",
        "too_many_requests",
        "Over 60000 requests a minute.",
    ),
    503: (
        "The database or the storage is unavailable. Try again.",
        "database_unavailable",
        "The database is unavailable.",
    ),
    507: ("The storage is full.", "storage_full", "The service has no storage space left."),
}


class Problem(BaseModel):
    """An error, as RFC 9457 lays it out."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable, for programs.")
    detail: str = Field(description="What went wrong and what to do, for people.")


class Refusal(Exception):
    def __init__(
        self, status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(code)
        self.problem = Problem(
            title=HTTPStatus(status).phrase, status=status, code=code, detail=detail
        )
        self.headers = headers

    def response(self) -> Response:
        body = json.dumps(self.problem.model_dump())
        return Response(body, self.problem.status, self.headers, MEDIA_TYPE)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Return a route's `responses` for these statuses, each with an example of its own."""
    responses: dict[int | str, dict[str, Any]] = {}
    for status in statuses:
        meaning, code, detail = _STATUSES[status]
        example = Refusal(status, code, detail).problem.model_dump()
        content = {"schema": {"$ref": "#/components/schemas/Problem"}, "example": example}
        responses[status] = {"description": meaning, "content": {MEDIA_TYPE: content}}
    return responses


def as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case InputError():
            return Refusal(422, error.code, error.detail)
        case errors.StoreError():
            status = _STORE_STATUS[type(error)]
            if status >= 500:
                log.error(error.code, exc_info=error)
            headers = {"Retry-After": "5"} if status in (429, 503) else None
            return Refusal(status, error.code, error.detail, headers)
        case RequestValidationError():
            first = error.errors()[0]
            detail = f"The parameter {first['loc'][1]!r} is not valid. {first['msg']}."
            return Refusal(422, "invalid_parameter", detail)
        case HTTPException():
            known = HTTPStatus(error.status_code)
            return Refusal(known, known.name.lower(), f"{known.description}.", error.headers)
    return Refusal(500, "internal_error", "The service's log has this request's stack trace.")


def install(app: FastAPI) -> None:
    async def answer(_: Request, error: Exception) -> Response:
        return as_refusal(error).response()

    for kind in (Refusal, InputError, errors.StoreError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, answer)
