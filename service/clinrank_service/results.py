"""Hands results to their tenant. Each read goes in the audit trail."""

import time
from collections.abc import Mapping, Sequence

from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from clinrank_service import job_json, waiting
from clinrank_service.context import Call
from clinrank_service.rendering import formats
from clinrank_service.views import JobSummary
from clinrank_store import audit, jobs
from clinrank_store.database import Row
from clinrank_store.tables import ACTIVE, Status


def read_job(call: Call, job_id: str) -> Row:
    """Return a job. If it has a result, the read is audited."""
    job = jobs.get(call.store, call.tenant, job_id)
    if job.status == Status.SUCCEEDED:
        audit.record_read(call.store, call.actor, "job.read", job_id)
    return job


def read_succeeded(call: Call, action: str, *job_ids: str) -> list[Row]:
    """Return jobs that must have results. `action` names the read in the audit trail."""
    found = [jobs.get_succeeded(call.store, call.tenant, job_id) for job_id in job_ids]
    for job_id in job_ids:
        audit.record_read(call.store, call.actor, action, job_id)
    return found


async def when_ended(call: Call, job_id: str, seconds: float) -> Row:
    """Return the job once it has ended, or as it stands after these seconds or at a shutdown."""
    deadline = time.monotonic() + seconds
    with call.endings.watch(job_id) as ended:
        while True:
            ended.clear()
            job = await run_in_threadpool(read_job, call, job_id)
            left = deadline - time.monotonic()
            if job.status not in ACTIVE or left <= 0 or call.endings.closing:
                return job
            await waiting.wait(ended, left)


async def job_response(call: Call, job: Row, status: int = 200) -> Response:
    """Return the answer that holds a `Job`."""
    if job.status == Status.SUCCEEDED and job.small_result is None:
        return await rendered(call, formats.whole_job, [job], "application/json")
    summary = JobSummary.of(job, call.root_path).model_dump(mode="json")
    headers = {"Retry-After": "1"} if job.status in ACTIVE else {}
    return Response(job_json.dump(summary, job.small_result), status, headers, "application/json")


async def rendered(
    call: Call,
    format: formats.Format,
    of_jobs: Sequence[Row],
    media_type: str,
    headers: Mapping[str, str] | None = None,
) -> Response:
    size, chunks = await call.renderer.download(format, of_jobs)
    return StreamingResponse(
        chunks, 200, {**(headers or {}), "Content-Length": str(size)}, media_type
    )
