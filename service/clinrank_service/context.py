"""What a route can ask for."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated

from anyio import CapacityLimiter
from fastapi import Depends, Header, Path, Request

from clinrank_service.problems import Refusal
from clinrank_service.rendering.renderer import Renderer
from clinrank_service.waiting import Endings, preferred_wait
from clinrank_store.audit import Actor
from clinrank_store.errors import NotFound
from clinrank_store.store import Store
from clinrank_store.tables import Role
from clinrank_workers.dispatch import Dispatcher


@dataclass(frozen=True)
class Service:
    store: Store
    dispatcher: Dispatcher
    endings: Endings
    renderer: Renderer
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

    @property
    def root_path(self) -> str:
        """The prefix that every link must carry."""
        return self.store.settings.root_path

    def require(self, role: Role) -> None:
        if not self.actor.role.includes(role):
            detail = f"This needs a key with the role {role}; this key's role is {self.actor.role}."
            raise Refusal(403, "forbidden", detail)


def _needing(role: Role) -> Callable[[Request], Awaitable[Call]]:
    async def authorized(request: Request) -> Call:
        call = Call(**vars(request.app.state.service), request=request, actor=request.state.actor)
        call.require(role)
        return call

    return authorized


async def _wait(
    request: Request,
    prefer: Annotated[
        str,
        Header(
            alias="Prefer",
            description="`wait=N` answers as soon as the job ends, or after N seconds (up to 60).",
            examples=["wait=30"],
        ),
    ] = "",
) -> int:
    # `prefer` only describes the header for OpenAPI; a proxy or a client may add a second one.
    return preferred_wait(",".join(request.headers.getlist("prefer")))


def checked_id(text: str, what: str) -> str:
    """Return the text if it can be an id, so that nothing else reaches the database or the log."""
    if not re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text):
        raise NotFound(what)
    return text


async def _job_id(request: Request, job_id: Annotated[str, Path()]) -> str:
    request.state.logged["job_id"] = checked_id(job_id, "job")
    return job_id


async def _other_id(other_id: Annotated[str, Path(description="The earlier job.")]) -> str:
    return checked_id(other_id, "job")


async def _dataset_id(request: Request, dataset_id: Annotated[str, Path()]) -> str:
    request.state.logged["dataset_id"] = checked_id(dataset_id, "dataset")
    return dataset_id


# A route gets its `Call` only by naming the least role that may use it.
Reader = Annotated[Call, Depends(_needing(Role.READER))]
Analyst = Annotated[Call, Depends(_needing(Role.ANALYST))]
FullAccess = Annotated[Call, Depends(_needing(Role.FULL))]

Wait = Annotated[int, Depends(_wait)]
JobId = Annotated[str, Depends(_job_id)]
OtherId = Annotated[str, Depends(_other_id)]
DatasetId = Annotated[str, Depends(_dataset_id)]
