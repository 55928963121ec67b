"""A job's report."""

import json

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from clinrank_service import results
from clinrank_service.context import Call, Caller, JobId
from clinrank_service.problems import documented

router = APIRouter(prefix="/jobs", tags=["jobs"])

# Charts are drawn one at a time, and reports that wait must not hold the threads of other requests.
_REPORT_THREADS = CapacityLimiter(1)


@router.get("/{job_id}/report", response_class=HTMLResponse, responses=documented(404, 409))
async def get_report(call: Caller, job_id: JobId) -> HTMLResponse:
    """One HTML file that works offline. A browser can give the key as a Basic password."""
    return await to_thread.run_sync(_report, call, job_id, limiter=_REPORT_THREADS)


def _report(call: Call, job_id: str) -> HTMLResponse:
    from clinrank_service.report.page import POLICY, render

    job, result = results.read_result(call, job_id, "job.read_report")
    headers = {
        "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
        "Content-Disposition": f'inline; filename="{job.kind}-{job_id}.html"',
    }
    return HTMLResponse(render(result, json.loads(job.spec)), headers=headers)
