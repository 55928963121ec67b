"""The routes, grouped by what they act on. A route's function name is its operation id."""

from fastapi import APIRouter

from clinrank_service.problems import documented
from clinrank_service.routes import datasets, jobs, report, service, submit

_NEED_A_KEY = (submit.router, jobs.router, report.router, datasets.router, service.router)


def api() -> APIRouter:
    router = APIRouter(generate_unique_id_function=lambda route: route.name)
    for keyed in _NEED_A_KEY:
        router.include_router(keyed, responses=documented(401, 403, 429, 503))
    router.include_router(service.probes)
    return router
