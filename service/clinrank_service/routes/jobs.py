"""Reading, listing, cancelling and erasing jobs."""

import json
import time
from email.utils import formatdate

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from clinrank.jobs import KINDS
from clinrank_service import downloads, results
from clinrank_service.context import Analyst, FullAccess, JobId, Reader, Wait
from clinrank_service.filters import JobQuery
from clinrank_service.problems import Refusal, documented
from clinrank_service.rendering import formats
from clinrank_service.views import Job, JobPage, JobSummary
from clinrank_store import audit, jobs
from clinrank_store.errors import Conflict

router = APIRouter(prefix="/jobs", tags=["jobs"])

_OUTPUT_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}


@router.get("", responses=documented(422))
def list_jobs(call: Reader, query: JobQuery) -> JobPage:
    """Newest first, without results."""
    query.require_only_known(call.request)
    page = jobs.page(call.store, call.tenant, query.cursor, query.limit, query.for_store())
    items = [JobSummary.of(job, call.root_path) for job in page.rows]
    return JobPage(items=items, next_cursor=page.next_cursor)


@router.get("/{job_id}", response_model=Job, responses=documented(404, 507))
async def get_job(call: Reader, job_id: JobId, wait: Wait) -> Response:
    """The answer is 200 also for a failed job."""
    return await results.job_response(call, await results.when_ended(call, job_id, wait))


@router.post("/{job_id}/cancel", response_model=Job, responses=documented(404, 507))
async def cancel_job(call: Analyst, job_id: JobId) -> Response:
    """A job that has already ended stays as it is."""
    await run_in_threadpool(jobs.cancel, call.store, call.actor, job_id)
    call.endings.ended(job_id)
    return await get_job(call, job_id, wait=0)


@router.delete("/{job_id}", status_code=204, responses=documented(404))
def delete_job(call: FullAccess, job_id: JobId) -> None:
    """Stop the job, and erase it with its table, result, selection and output."""
    jobs.erase(call.store, call.actor, job_id)
    call.endings.ended(job_id)


@router.get(
    "/{job_id}/result.csv",
    response_class=Response,
    responses=downloads.documented("text/csv") | documented(404, 409, 507),
)
async def get_result_csv(call: Reader, job_id: JobId) -> Response:
    """The result's main table. Text that a spreadsheet would run gets a leading apostrophe."""
    [job] = await run_in_threadpool(results.read_succeeded, call, "job.read_csv", job_id)
    headers = downloads.attachment(f"{job.kind}-{job_id}.csv")
    return await results.rendered(call, formats.result_csv, [job], "text/csv", headers)


@router.get(
    "/{job_id}/output",
    response_class=Response,
    responses=downloads.documented(*_OUTPUT_TYPES.values()) | documented(404, 409, 410),
)
def get_output(call: FullAccess, job_id: JobId) -> Response:
    """The table that the job wrote, in its input's row order, until the job's `expires_at`."""
    job = jobs.get_succeeded(call.store, call.tenant, job_id)
    if not KINDS[job.kind].writes_table:
        raise Conflict("no_output", f"A {job.kind} job writes no table.")
    if not job.output_file or job.output_expires_at < time.time():
        raise Refusal(410, "output_expired", "The output has expired. Run the job again.")
    audit.record_read(call.store, call.actor, "job.read_output", job_id)
    suffix = json.loads(job.spec)["format"]
    response = downloads.stored(call, job.output_file, f"{job_id}.{suffix}", _OUTPUT_TYPES[suffix])
    response.headers["Sunset"] = formatdate(job.output_expires_at, usegmt=True)
    return response
