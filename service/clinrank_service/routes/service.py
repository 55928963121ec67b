"""What the service offers, and how it is doing."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel
from sqlalchemy import select

from clinrank.jobs import Catalogue, catalogue
from clinrank_service.context import Reader, Service
from clinrank_service.problems import documented

router = APIRouter(tags=["service"])
probes = APIRouter(tags=["service"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Readiness(BaseModel):
    status: Literal["ok", "degraded"]
    checks: dict[str, bool]


@router.get("/methods")
def list_methods(_: Reader) -> Catalogue:
    """What a spec can name."""
    return catalogue()


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}},
)
def get_metrics(call: Reader) -> Response:
    """For Prometheus."""
    return Response(call.request.app.state.metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@probes.get("/healthz")
async def check_health() -> Health:
    """The process answers."""
    return Health()


@probes.get("/readyz", responses=documented(503))
def check_readiness(request: Request) -> Readiness:
    """Jobs can be accepted. It is `degraded` while they would have to wait to be run."""
    service: Service = request.app.state.service
    service.store.db.read(select(1))
    service.store.files.check()
    running = service.dispatcher.is_ready()
    checks = {"database": True, "storage": True, service.dispatcher.name: running}
    return Readiness(status="ok" if running else "degraded", checks=checks)
