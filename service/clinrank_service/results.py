"""Hands results to their tenant. Each read goes in the audit trail."""

import time
from typing import Any

from fastapi import Response
from starlette.concurrency import run_in_threadpool

from clinrank.jobs import KINDS
from clinrank_service import waiting
from clinrank_service.context import Call
from clinrank_service.views import job_response
from clinrank_store import audit, jobs
from clinrank_store.database import Row
from clinrank_store.tables import ACTIVE


def read_result(call: Call, job_id: str, action: str) -> tuple[Row, Any]:
    """A succeeded job and its typed result. `action` names the read in the audit trail."""
    job = jobs.get_succeeded(call.store, call.tenant, job_id)
    audit.record_read(call.store, call.actor, action, job_id)
    return job, KINDS[job.kind].result.model_validate_json(job.result)


def shown(call: Call, job: Row) -> Response:
    if job.result:
        audit.record_read(call.store, call.actor, "job.read", job.id)
    return job_response(job)


async def when_ended(call: Call, job_id: str, deadline: float) -> Row:
    """The job once it has ended, or as it stands at the deadline or at a shutdown."""
    with call.endings.watch(job_id) as ended:
        while True:
            ended.clear()
            job = await run_in_threadpool(jobs.get, call.store, call.tenant, job_id)
            left = deadline - time.monotonic()
            if job.status not in ACTIVE or left <= 0 or call.endings.closing:
                return job
            await waiting.wait(ended, left)
