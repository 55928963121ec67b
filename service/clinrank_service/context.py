"""What a route can ask for."""

import re
from dataclasses import dataclass
from typing import Annotated

from anyio import CapacityLimiter
from fastapi import Depends, Header, Path, Query, Request

from clinrank_service.waiting import Endings, preferred_wait
from clinrank_store.audit import Actor
from clinrank_store.errors import NotFound
from clinrank_store.paging import CURSOR_PATTERN
from clinrank_store.store import Store
from clinrank_workers.dispatch import Dispatcher


@dataclass(frozen=True)
class Service:
    store: Store
    dispatcher: Dispatcher
    endings: Endings
    # Uploads have their own threads, so that slow storage cannot hold up polls.
    upload_threads: CapacityLimiter


@dataclass(frozen=True)
class Call(Service):
    """One authenticated request."""

    request: Request
    actor: Actor

    @property
    def tenant(self) -> str:
        return self.actor.tenant


async def _call(request: Request) -> Call:
    return Call(**vars(request.app.state.service), request=request, actor=request.state.actor)


async def _wait(
    prefer: Annotated[
        str,
        Header(
            alias="Prefer",
            description="`wait=N` answers as soon as the job ends, or after N seconds (up to 60).",
            examples=["wait=30"],
        ),
    ] = "",
) -> int:
    return preferred_wait(prefer)


def checked_id(text: str, what: str) -> str:
    """Text that cannot be an id never reaches the database or the log."""
    if not re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text):
        raise NotFound(what)
    return text


async def _job_id(request: Request, job_id: Annotated[str, Path()]) -> str:
    request.state.logged["job_id"] = checked_id(job_id, "job")
    return job_id


async def _dataset_id(request: Request, dataset_id: Annotated[str, Path()]) -> str:
    request.state.logged["dataset_id"] = checked_id(dataset_id, "dataset")
    return dataset_id


Caller = Annotated[Call, Depends(_call)]
Wait = Annotated[int, Depends(_wait)]
JobId = Annotated[str, Depends(_job_id)]
DatasetId = Annotated[str, Depends(_dataset_id)]
Cursor = Annotated[
    str | None, Query(pattern=CURSOR_PATTERN, description="The last page's `next_cursor`.")
]
PageSize = Annotated[int, Query(ge=1, le=200)]
