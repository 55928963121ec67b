"""From an uploaded table, through checks of how it is read, to a ranking or an evaluation.

The table is a temporary dataset. Each check is a profile job, whose spec holds the choices so far.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from anyio import to_thread
from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from clinrank.core.errors import InputError
from clinrank_service import bodies, forms, intake, results
from clinrank_service.context import Analyst, Call, DatasetId
from clinrank_service.pages.layout import Fields, page, read_fields, redirect, require_own_form
from clinrank_service.views import JobSummary
from clinrank_store import datasets, submissions
from clinrank_store.errors import NotFound
from clinrank_store.tables import ACTIVE, Role

router = APIRouter(prefix="/ui/tables")

# A table that is left alone for this long is erased.
_IDLE_SECONDS = 30 * 60
# A job that ends this soon needs no page of progress.
_WAIT_SECONDS = 2
_CHECK = {"step": "check"}
_COLUMN_FIELDS = ("target", "time", "group", "strata")
_LIST_FIELDS = ("positive", "include", "exclude", "adjust_for", "categorical", "numeric")
_READ_FIELDS = ("sheet", "header", "header_row", "separator", "decimal", "encoding", "day_first")


def is_check(job: JobSummary) -> bool:
    return job.kind == "profile" and job.labels == _CHECK


def can_go_on(call: Call, job: JobSummary) -> bool:
    """Tell whether this is a finished check of a table that the caller can still analyse."""
    if is_check(job) and job.status not in ACTIVE and call.actor.role.includes(Role.ANALYST):
        with suppress(NotFound):
            return bool(datasets.get(call.store, call.tenant, str(job.dataset_id)))
    return False


def form(
    call: Call,
    dataset_id: str,
    spec: Mapping[str, Any],
    job: JobSummary | None = None,
    overview: Mapping[str, Any] | None = None,
    refusal: str = "",
) -> Response:
    """Return the page that shows how a table was read, and takes the analyst's choices."""
    return page(
        call.request,
        "table",
        422 if refusal else 200,
        dataset_id=dataset_id,
        spec={name: spec.get(name) or [] for name in _COLUMN_FIELDS + _LIST_FIELDS},
        read=spec.get("read", {}),
        file_name=job and job.file_name,
        overview=overview,
        failure=job.error.detail if job and job.error else refusal,
        minutes=_IDLE_SECONDS // 60,
    )


@router.post("")
async def upload(call: Analyst) -> Response:
    bodies.content_type(call.request, bodies.FORM)
    async with forms.read_form(call.request, call.store.settings) as sent:
        require_own_form(call.request, sent["token"].text() if "token" in sent else "")
        file = forms.table_of(sent)
        if file is None:
            raise InputError("missing_field", "Choose a file to upload.")
        table = file.file_name or "table", file.content, file.size, _IDLE_SECONDS
        dataset = await to_thread.run_sync(
            datasets.create, call.store, call.actor, *table, limiter=call.upload_threads
        )
    return await _start(call, dataset.id, "profile", {})


@router.post("/{dataset_id}")
async def go_on(call: Analyst, dataset_id: DatasetId) -> Response:
    fields = await read_fields(call.request)
    action, spec = fields.get("action"), _spec(fields)
    if action == "discard":
        await run_in_threadpool(datasets.expire, call.store, call.tenant, dataset_id)
        return redirect(call.request, "/")
    kind = action if action in ("rank", "evaluate") and "target" in spec else "profile"
    return await _start(call, dataset_id, kind, spec)


def _spec(fields: Fields) -> dict[str, Any]:
    """Gather the form's choices. Each is a JSON pair, so that any name comes back exactly."""
    spec: dict[str, Any] = {"read": {}}
    try:
        target, guessed = json.loads(fields.get("shown", "[null, null]"))
        for field, value in map(json.loads, fields.getlist("choice")):
            if field in _LIST_FIELDS:
                spec.setdefault(field, []).append(value)
            elif field in _COLUMN_FIELDS:
                spec[field] = value
    except (ValueError, TypeError, RecursionError):
        raise InputError("invalid_spec", "The form is damaged. Load the page again.") from None
    # Ticks belong to the outcome that the page showed, and an untouched guess stays a guess.
    if target != spec.get("target") or guessed == spec.get("positive"):
        spec.pop("positive", None)
    spec["read"] = {name: fields[name] for name in _READ_FIELDS if name in fields}
    return spec


async def _start(call: Call, dataset_id: str, kind: str, spec: dict[str, Any]) -> Response:
    checking = kind == "profile"
    body = json.dumps(spec | {"dataset_id": dataset_id, "labels": _CHECK if checking else {}})

    def submit() -> str:
        submission = intake.from_json(call, kind, body.encode(), None)
        job = submissions.submit(call.store, call.actor, submission)
        call.dispatcher.announce(job.id)
        datasets.expire(call.store, call.tenant, dataset_id, _IDLE_SECONDS if checking else 0)
        return job.id

    try:
        job_id = await run_in_threadpool(submit)
    except InputError as error:
        return form(call, dataset_id, spec, refusal=error.detail)
    except NotFound:
        raise InputError("table_erased", "The table has been erased. Upload it again.") from None
    await results.when_ended(call, job_id, _WAIT_SECONDS)
    return redirect(call.request, f"/ui/jobs/{job_id}")
