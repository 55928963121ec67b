"""Reading, listing, cancelling and erasing jobs."""

import json
import time
from email.utils import formatdate
from typing import Annotated

from fastapi import APIRouter, Query, Response
from starlette.concurrency import run_in_threadpool

from clinrank_service import downloads, results
from clinrank_service.context import Caller, Cursor, JobId, PageSize, Wait
from clinrank_service.problems import Refusal, documented
from clinrank_service.views import Job, JobPage, JobSummary, Kind, job_response
from clinrank_store import audit, jobs
from clinrank_store.errors import Conflict
from clinrank_store.tables import Status

router = APIRouter(prefix="/jobs", tags=["jobs"])

_OUTPUT_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}


@router.get("", responses=documented(422))
def list_jobs(
    call: Caller,
    status: Annotated[Status | None, Query()] = None,
    kind: Annotated[Kind | None, Query()] = None,
    cursor: Cursor = None,
    limit: PageSize = 50,
) -> JobPage:
    """Newest first, without results."""
    rows, next_cursor = jobs.page(call.store, call.tenant, cursor, limit, status, kind)
    return JobPage(items=[JobSummary.of(job) for job in rows], next_cursor=next_cursor)


@router.get("/{job_id}", response_model=Job, responses=documented(404))
async def get_job(call: Caller, job_id: JobId, wait: Wait) -> Response:
    """The answer is 200 also for a failed job."""
    job = await results.when_ended(call, job_id, time.monotonic() + wait)
    return await run_in_threadpool(results.shown, call, job) if job.result else job_response(job)


@router.post("/{job_id}/cancel", response_model=Job, responses=documented(404))
def cancel_job(call: Caller, job_id: JobId) -> Response:
    """A job that has already ended stays as it is."""
    job = jobs.cancel(call.store, call.actor, job_id)
    call.endings.ended(job_id)
    return results.shown(call, job)


@router.delete("/{job_id}", status_code=204, responses=documented(404))
def delete_job(call: Caller, job_id: JobId) -> None:
    """Stop the job, and erase it with its table, result, selection and output."""
    jobs.erase(call.store, call.actor, job_id)
    call.endings.ended(job_id)


@router.get(
    "/{job_id}/result.csv",
    response_class=Response,
    responses=downloads.documented("text/csv") | documented(404, 409),
)
def get_result_csv(call: Caller, job_id: JobId) -> Response:
    """The result's main table. Text that a spreadsheet would run gets a leading apostrophe."""
    job, result = results.read_result(call, job_id, "job.read_csv")
    return downloads.spreadsheet(result.to_frame(), f"{job.kind}-{job_id}.csv")


@router.get(
    "/{job_id}/output",
    response_class=Response,
    responses=downloads.documented(*_OUTPUT_TYPES.values()) | documented(404, 409, 410),
)
def get_output(call: Caller, job_id: JobId) -> Response:
    """A transform's table, in its input's row order, until the job's `expires_at`."""
    job = jobs.get_succeeded(call.store, call.tenant, job_id)
    if not job.source_job_id:
        raise Conflict("no_output", "Only a transform job has an output.")
    if not job.output_file or job.output_expires_at < time.time():
        raise Refusal(410, "output_expired", "The output has expired. Run the transform again.")
    audit.record_read(call.store, call.actor, "job.read_output", job_id)
    suffix = json.loads(job.spec)["format"]
    response = downloads.stored(call, job.output_file, f"{job_id}.{suffix}", _OUTPUT_TYPES[suffix])
    response.headers["Sunset"] = formatdate(job.output_expires_at, usegmt=True)
    return response
