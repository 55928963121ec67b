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
_MEANINGS = {
    400: "The body is malformed.",
    401: "The key is missing, wrong or revoked.",
    404: "There is no such job or dataset, or it is another tenant's.",
    408: "The upload stalled.",
    409: "The job or dataset is not in a state that allows this.",
    410: "The output has expired.",
    413: "The body is past a limit.",
    415: "The body has another content type.",
    422: "A parameter, the spec or the table cannot be used.",
    429: "Too many requests or queued jobs. Wait for `Retry-After` seconds.",
    503: "The database or the storage is unavailable. Try again.",
    507: "The storage is full.",
}


class Problem(BaseModel):
    """An error, as RFC 9457 lays it out."""

    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    code: str = Field(description="Stable, for programs.", examples=["unknown_column"])
    detail: str = Field(examples=["There is no column 'agee'. The nearest valid name is 'age'."])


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
    """For a route's `responses`."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}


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
