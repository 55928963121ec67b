"""The front page with its list of jobs, and the page of one job."""

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool

from clinrank.core.errors import InputError
from clinrank_service import results
from clinrank_service.context import Analyst, Call, FullAccess, JobId, Reader, checked_id
from clinrank_service.filters import JobFilters
from clinrank_service.pages import analysis, signing_in
from clinrank_service.pages.layout import page, read_fields, redirect
from clinrank_service.pages.overview import overview_of
from clinrank_service.views import JobSummary
from clinrank_store import jobs
from clinrank_store.tables import Status

router = APIRouter()


@router.get("/")
def front_page(request: Request) -> Response:
    if not hasattr(request.state, "signed_in"):
        return signing_in.form(request)
    store, tenant = request.app.state.service.store, request.state.actor.tenant
    asked = {name: value.strip() for name, value in request.query_params.items() if value.strip()}
    try:
        filters = JobFilters.model_validate(asked | {"label": asked.get("label", "").split()})
    except ValidationError as invalid:
        name = invalid.errors()[0]["loc"][0]
        hint = " Write a label as name:value, such as month:2027-01." if name == "label" else ""
        raise InputError("invalid_parameter", f"The filter {name!r} is not valid.{hint}") from None
    found = jobs.page(store, tenant, filters.cursor, filters.limit, filters.for_store())
    listed = [JobSummary.of(job, store.settings.root_path) for job in found.rows]
    shown = [job for job in listed if filters.kind or not analysis.is_check(job)]
    older = found.next_cursor and asked | {"cursor": found.next_cursor}
    statuses = {status.value: status.capitalize() for status in Status}
    return page(request, "jobs", jobs=shown, asked=asked, older=older, statuses=statuses)


@router.get("/ui/jobs/{job_id}")
async def show_job(call: Reader, job_id: JobId) -> Response:
    return await show(call, job_id)


async def show(call: Call, job_id: str) -> Response:
    """Return the page of a job, whatever its status."""
    row = await run_in_threadpool(results.read_job, call, job_id)
    overview = await overview_of(call, row) if row.status == Status.SUCCEEDED else None
    job = JobSummary.of(row, call.root_path)
    if await run_in_threadpool(analysis.can_go_on, call, job):
        return analysis.form(call, str(job.dataset_id), job.spec, job, overview)
    return page(call.request, "job", job=job, overview=overview)


@router.post("/ui/jobs/{job_id}/cancel")
async def cancel(call: Analyst, job_id: JobId) -> Response:
    await read_fields(call.request)
    await run_in_threadpool(jobs.cancel, call.store, call.actor, job_id)
    call.endings.ended(job_id)
    return redirect(call.request, f"/ui/jobs/{job_id}")


@router.post("/ui/jobs/{job_id}/delete")
async def delete(call: FullAccess, job_id: JobId) -> Response:
    await read_fields(call.request)
    await run_in_threadpool(jobs.erase, call.store, call.actor, job_id)
    call.endings.ended(job_id)
    return redirect(call.request, "/")


@router.get("/ui/compare")
def compare(call: Reader) -> Response:
    ticked = call.request.query_params.getlist("job")
    if len(ticked) != 2:
        raise InputError("invalid_parameter", "Tick exactly two jobs to compare them.")
    found = [jobs.get(call.store, call.tenant, checked_id(one, "job")) for one in ticked]
    earlier, later = sorted(found, key=lambda job: job.created_at)
    return redirect(call.request, f"/jobs/{later.id}/compare/{earlier.id}/report")
