"""Reports, and the comparison of two jobs."""

from collections.abc import Sequence

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from clinrank.jobs.compare import Comparison
from clinrank_service import downloads, results
from clinrank_service.context import Call, JobId, OtherId, Reader
from clinrank_service.problems import documented
from clinrank_service.rendering import formats
from clinrank_store.database import Row

router = APIRouter(prefix="/jobs", tags=["jobs"])

# Charts are styled inline. The page states the same policy, for when it is opened as a file.
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none';"
    " frame-ancestors 'none'"
)


@router.get(
    "/{job_id}/report",
    response_class=Response,
    responses=downloads.documented("text/html") | documented(404, 409, 507),
)
async def get_report(call: Reader, job_id: JobId) -> Response:
    """One HTML file that works offline. A browser can give the key as a Basic password."""
    [job] = await run_in_threadpool(results.read_succeeded, call, "job.read_report", job_id)
    return await _page(call, formats.report, [job], f"{job.kind}-{job_id}.html")


@router.get(
    "/{job_id}/compare/{other_id}",
    response_model=Comparison,
    responses=documented(404, 409, 422, 507),
)
async def compare_jobs(call: Reader, job_id: JobId, other_id: OtherId) -> Response:
    """What changed from the other job to this one. Each is a ranking or an evaluation."""
    both = await run_in_threadpool(results.read_succeeded, call, "job.compare", job_id, other_id)
    return await results.rendered(call, formats.comparison, both, "application/json")


@router.get(
    "/{job_id}/compare/{other_id}/report",
    response_class=Response,
    responses=downloads.documented("text/html") | documented(404, 409, 422, 507),
)
async def get_compare_report(call: Reader, job_id: JobId, other_id: OtherId) -> Response:
    """The comparison as one HTML file."""
    both = await run_in_threadpool(results.read_succeeded, call, "job.compare", job_id, other_id)
    return await _page(call, formats.comparison_report, both, f"comparison-{job_id}.html")


async def _page(call: Call, format: formats.Format, jobs: Sequence[Row], name: str) -> Response:
    headers = {
        "Content-Security-Policy": _POLICY,
        "Content-Disposition": f'inline; filename="{name}"',
    }
    return await results.rendered(call, format, jobs, "text/html", headers)
