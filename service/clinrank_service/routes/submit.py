"""Submitting a job: each kind has a route of its name, such as POST /rank."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Header, Response
from starlette.concurrency import run_in_threadpool

from clinrank.jobs import KINDS
from clinrank_service import bodies, forms, intake, results
from clinrank_service.context import Analyst, Call, Wait
from clinrank_service.problems import documented
from clinrank_service.request_schemas import job_body
from clinrank_service.views import Job
from clinrank_store import submissions
from clinrank_store.database import Row
from clinrank_store.errors import Unavailable
from clinrank_store.settings import MIB
from clinrank_store.submissions import Submission
from clinrank_store.tables import ACTIVE, Status

router = APIRouter(tags=["jobs"])

_SUMMARIES = {
    "rank": "Rank a table's columns for an outcome",
    "profile": "See how a table is read, without ranking it",
    "evaluate": "Compare methods, cut-offs and classifiers",
    "transform": "Apply a finished job's selection to a table",
    "predict": "Apply a finished job's model to new patients",
}
_LOCATION = {"Location": {"description": "The job's URL.", "schema": {"type": "string"}}}

IdempotencyKey = Annotated[
    str,
    Header(
        alias="Idempotency-Key",
        max_length=255,
        description="Sent again with the same data and spec, it gives the same job.",
    ),
]


async def _submit(call: Call, kind: str, wait: int, key: str) -> Response:
    request, settings = call.request, call.store.settings
    if not key and int(request.headers.get("content-length", 0)) > 16 * MIB:
        await run_in_threadpool(submissions.require_room, call.store, call.tenant)
    if bodies.content_type(request, bodies.FORM, bodies.JSON) == bodies.JSON:
        body = await bodies.read_json(request, settings)
        job = await _accept(call, partial(intake.from_json, call, kind, body, key))
    else:
        async with forms.read_form(request, settings) as form:
            job = await _accept(call, partial(intake.from_form, call, kind, form, key))
    if wait and job.status in ACTIVE:
        with suppress(Unavailable):  # the job is accepted, and the client must learn its id
            job = await results.when_ended(call, job.id, wait)
    response = await results.job_response(call, job, 202 if job.status in ACTIVE else 200)
    response.headers["Location"] = f"{call.root_path}/jobs/{job.id}"
    return response


async def _accept(call: Call, read: Callable[[], Submission]) -> Row:
    def accept() -> Row:
        job = submissions.submit(call.store, call.actor, read())
        call.request.state.logged["job_id"] = job.id
        if job.status == Status.QUEUED:
            call.dispatcher.announce(job.id)
        return job

    return await to_thread.run_sync(accept, limiter=call.upload_threads)


def _add_route(kind: str) -> None:
    @router.post(
        f"/{kind}",
        name=kind,
        summary=_SUMMARIES[kind],
        status_code=202,
        response_model=Job,
        responses={
            200: {"model": Job, "description": "The job has ended.", "headers": _LOCATION},
            202: {"description": "The job is queued or running.", "headers": _LOCATION},
            **documented(400, 404, 408, 409, 413, 415, 422, 507),
        },
        openapi_extra=job_body(kind),
    )
    async def submit(call: Analyst, wait: Wait, idempotency_key: IdempotencyKey = "") -> Response:
        """A table sent with the job is erased when the job ends."""
        return await _submit(call, kind, wait, idempotency_key)


for _kind in KINDS:
    _add_route(_kind)
