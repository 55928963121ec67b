"""Turns a form or a JSON body into a submission, refusing what is plainly wrong."""

import json
from collections.abc import Mapping
from io import BytesIO
from typing import Any, BinaryIO

from pydantic_core import PydanticSerializationError, to_json

from clinrank.core.errors import InputError, unknown
from clinrank.core.schema import JobSpec
from clinrank.io.header import check_columns
from clinrank.jobs import KINDS
from clinrank_service import bodies, forms
from clinrank_service.context import Call, checked_id
from clinrank_service.problems import Refusal
from clinrank_store import datasets, jobs
from clinrank_store.submissions import Submission

HEAD_BYTES = 64 * 1024


def subject_field(kind: str) -> str:
    """Return the field that says what a job is about: an outcome column, or an earlier job."""
    return "job_id" if KINDS[kind].applies_selection else "target"


def from_json(call: Call, kind: str, body: bytes, idempotency_key: str | None) -> Submission:
    fields = bodies.parse_object(body, "body", call.store.settings)
    return _submission(call, kind, fields, None, idempotency_key)


def from_form(call: Call, kind: str, form: forms.Form, idempotency_key: str | None) -> Submission:
    plain = (subject_field(kind), "dataset_id")
    for name in form:
        if name not in ("file", "spec", *plain):
            raise _unknown_form_field(kind, name, ("file", "spec", *plain))
    fields = {}
    if (spec := form.get("spec")) and spec.size:
        text = spec.content.read() if spec.file_name else spec.text()
        fields = bodies.parse_object(text, "spec", call.store.settings)
    for name in plain:
        value = form[name].text() if name in form else ""
        if value and fields.setdefault(name, value) != value:
            raise InputError("invalid_spec", f"The form and its spec disagree on {name!r}.")
    return _submission(call, kind, fields, forms.table_of(form), idempotency_key)


def _unknown_form_field(kind: str, name: str, valid: tuple[str, ...]) -> InputError:
    spec_fields = KINDS[kind].spec.model_fields
    if name in spec_fields:
        return InputError("unknown_field", f"Put {name!r} inside the form's 'spec', a JSON object.")
    return unknown("field", name, [*valid, *spec_fields])


def _submission(
    call: Call, kind: str, fields: dict[str, Any], table: forms.Field | None, key: str | None
) -> Submission:
    file = table.content if table else None
    rows, dataset_id = fields.pop("rows", None), fields.pop("dataset_id", None)
    source_id = fields.pop("job_id", None) if KINDS[kind].applies_selection else None
    spec = _spec(call, kind, fields)
    if [file, rows, dataset_id].count(None) != 2:
        detail = "Send exactly one table: a 'file' in a form, a 'dataset_id' or 'rows'."
        raise InputError("missing_table" if file is rows is dataset_id else "two_tables", detail)
    if KINDS[kind].applies_selection:
        source_id = _selecting_job(call, source_id)
    if rows is not None:
        file = _as_file(rows)
    if file:
        head = file.read(HEAD_BYTES + 1)
        file.seek(0)
    else:
        dataset = datasets.get(call.store, call.tenant, checked_id(str(dataset_id), "dataset"))
        head = call.store.files.head(dataset.file, min(dataset.size, HEAD_BYTES + 1))
    check_columns(head[:HEAD_BYTES], len(head) <= HEAD_BYTES, spec)
    return Submission(
        kind,
        spec.model_dump_json(),
        upload=file,
        file_name=table.file_name if table else None,
        dataset_id=dataset_id,
        further_dataset_ids=sorted({checked_id(one, "dataset") for one in spec.dataset_ids()}),
        source_job_id=source_id,
        target=getattr(spec, "target", None),
        labels=spec.labels,
        writes_table=KINDS[kind].writes_table,
        idempotency_key=key or None,
        normalise_spec=lambda stored: type(spec).parse(json.loads(stored)).model_dump_json(),
    )


def _spec(call: Call, kind: str, fields: Mapping[str, Any]) -> JobSpec:
    model, limit = KINDS[kind].spec, call.store.settings.max_spec_bytes
    if len(_dumped(fields)) > limit:
        raise bodies.too_large("spec", limit)
    for name in fields:
        if name not in model.model_fields:
            valid = [*model.model_fields, subject_field(kind), "dataset_id", "rows"]
            raise unknown("field", name, valid)
    # For a list, null asks for the default, as a generated client may send it.
    lists = {name for name, field in model.model_fields.items() if type(field.default) is list}
    return model.parse({k: v for k, v in fields.items() if v is not None or k not in lists})


def _selecting_job(call: Call, job_id: object) -> str:
    if job_id is None:
        raise InputError("missing_field", "The field 'job_id' is required.")
    job = jobs.get_succeeded(call.store, call.tenant, checked_id(str(job_id), "job"))
    if not KINDS[job.kind].selects:
        selecting = " or ".join(name for name, kind in KINDS.items() if kind.selects)
        detail = f"A {job.kind} job selects nothing; name a {selecting} job."
        raise InputError("no_selection", detail)
    return job.id


def _as_file(rows: object) -> BinaryIO:
    if not (isinstance(rows, list) and rows and all(type(row) is dict for row in rows)):
        raise InputError("invalid_rows", "'rows' must be a list of one or more objects.")
    return BytesIO(_dumped(rows))


def _dumped(value: object) -> bytes:
    try:
        return to_json(value, inf_nan_mode="null")  # Python's json writes a missing value as NaN
    except (PydanticSerializationError, UnicodeError):
        raise Refusal(400, "invalid_json", "The JSON holds text that is not Unicode.") from None
