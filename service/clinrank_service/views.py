"""The shapes of the API's answers."""

import json
from datetime import UTC, datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, Self, Union

from pydantic import BaseModel, ConfigDict, Field

from clinrank.jobs import KINDS
from clinrank_store.database import Row
from clinrank_store.tables import Status

if TYPE_CHECKING:
    Kind = str
    AnyResult = BaseModel
else:
    Kind = StrEnum("JobKind", list(KINDS))
    AnyResult = Annotated[
        Union[tuple(kind.result for kind in KINDS.values())],  # noqa: UP007
        Field(discriminator="kind"),
    ]


class View(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, from_attributes=True)


class JobProgress(View):
    fraction: float = Field(ge=0, le=1)
    stage: str


class JobError(View):
    code: str = Field(examples=["unknown_column"])
    detail: str


class JobLinks(View):
    """Paths on this service. Each is null while there is nothing to get there."""

    job: str
    report: str | None
    result_csv: str | None
    output: str | None

    @classmethod
    def of(cls, job: Row, root_path: str) -> Self:
        path, succeeded = f"{root_path}/jobs/{job.id}", job.status == Status.SUCCEEDED
        return cls(
            job=path,
            report=f"{path}/report" if succeeded else None,
            result_csv=f"{path}/result.csv" if succeeded else None,
            output=f"{path}/output" if job.output_file else None,
        )


class JobSummary(View):
    """A job without its result."""

    id: str = Field(examples=["0b9f3c1e-6f0a-4c57-9d59-3f1f6d1c8a42"])
    kind: Kind
    status: Status
    progress: JobProgress
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    expires_at: datetime | None
    """When the job's output table is erased."""
    dataset_id: str | None
    file_name: str | None
    """The name under which the job's table was uploaded."""
    labels: dict[str, str]
    spec: dict[str, Any]
    """With the defaults filled in."""
    error: JobError | None
    links: JobLinks

    @classmethod
    def of(cls, job: Row, root_path: str) -> Self:
        spec = json.loads(job.spec)
        source = {"job_id": job.source_job_id} if job.source_job_id else {}
        return cls(
            id=job.id,
            kind=job.kind,
            status=job.status,
            progress=JobProgress(fraction=min(max(job.fraction, 0), 1), stage=job.stage),
            created_at=datetime.fromtimestamp(job.created_at, UTC),
            started_at=job.started_at,
            finished_at=job.finished_at,
            expires_at=job.output_expires_at,
            dataset_id=job.dataset_id,
            file_name=job.file_name,
            labels=spec.get("labels", {}),
            spec=source | spec,
            error=job.error_code and JobError(code=job.error_code, detail=job.error_detail),
            links=JobLinks.of(job, root_path),
        )


class Job(JobSummary):
    """A job, with its result once it has succeeded."""

    result: AnyResult | None


class JobPage(View):
    items: list[JobSummary]
    next_cursor: str | None
    """Null on the last page."""


class Dataset(View):
    id: str
    name: str
    """The uploaded file's name."""
    size: int
    """In bytes."""
    sha256: str
    created_at: datetime


class DatasetPage(View):
    items: list[Dataset]
    next_cursor: str | None
    """Null on the last page."""
