"""The query parameters of the listings. One that is unknown or repeated is refused."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Query, Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from clinrank.core.errors import InputError, unknown
from clinrank_service.views import Kind
from clinrank_store import jobs
from clinrank_store.paging import CURSOR_PATTERN
from clinrank_store.tables import Status


def _iso_time(text: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("write it as 2027-01-31 or 2027-01-31T08:00:00Z") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Time = Annotated[datetime, BeforeValidator(_iso_time)]
Label = Annotated[str, Field(pattern=r"^[^:\x00]+:[^\x00]*$")]


class Paging(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    cursor: Annotated[str, Field(pattern=CURSOR_PATTERN)] | None = None
    """The last page's `next_cursor`."""
    limit: int = Field(50, ge=1, le=200)

    def require_only_known(self, request: Request) -> None:
        """Raise on a parameter that would be ignored, or a script would take the wrong job."""
        for name in request.query_params:
            if name not in type(self).model_fields:
                detail = unknown("parameter", name, type(self).model_fields).detail
                raise InputError("invalid_parameter", detail)
            if name != "label" and len(request.query_params.getlist(name)) > 1:
                raise InputError("invalid_parameter", f"The parameter {name!r} is given twice.")


class JobFilters(Paging):
    status: Status | None = None
    kind: Kind | None = None
    label: list[Label] = Field([], max_length=32)
    """`NAME:VALUE`, such as `month:2027-01`. A job must have every label given."""
    target: str | None = None
    """The outcome column."""
    dataset_id: Annotated[str, Field(pattern=r"^[0-9a-f-]{36}$")] | None = None
    """A dataset that the job read, as its table or as an event table."""
    created_after: Time | None = None
    """From this time on. A date means its start, and a time without a zone is in UTC."""
    created_before: Time | None = None
    """Before this time."""

    def for_store(self) -> jobs.Filter:
        return jobs.Filter(
            status=self.status,
            kind=self.kind,
            target=self.target,
            dataset_id=self.dataset_id,
            labels=[label.partition(":")[::2] for label in self.label],
            created_after=self.created_after.timestamp() if self.created_after else None,
            created_before=self.created_before.timestamp() if self.created_before else None,
        )


PagingQuery = Annotated[Paging, Query()]
JobQuery = Annotated[JobFilters, Query()]
