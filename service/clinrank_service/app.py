"""Puts the application together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from clinrank_service import openapi, problems
from clinrank_service.auth import Authenticate
from clinrank_service.context import Service
from clinrank_service.metrics import Metrics
from clinrank_service.observe import Observe
from clinrank_service.pages import site
from clinrank_service.rendering.renderer import Renderer
from clinrank_service.routes import api
from clinrank_service.waiting import Endings
from clinrank_store.store import Store
from clinrank_workers.dispatch import open_dispatcher

# Together no more than the database's pool holds, with room for the workers' own threads.
_REQUEST_THREADS = 8
_UPLOAD_THREADS = 4


def create_app(store: Store) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = _REQUEST_THREADS
        endings = Endings(store)
        dispatcher = open_dispatcher(store, endings.ended)
        renderer, uploads = Renderer(store), CapacityLimiter(_UPLOAD_THREADS)
        app.state.service = Service(store, dispatcher, endings, renderer, uploads)
        checking = asyncio.create_task(endings.check_forever())
        try:
            yield
        finally:
            checking.cancel()
            renderer.close()
            await to_thread.run_sync(dispatcher.close)

    app = FastAPIOffline(
        title="clinrank",
        redoc_url=None,
        lifespan=lifespan,
        swagger_ui_parameters={"validatorUrl": None},
        # FastAPI's telemetry would record exception messages, which can hold cell values.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.include_router(api())
    app.openapi = cache(openapi.document)  # type: ignore[method-assign]
    app.state.metrics = Metrics(store)
    problems.install(app)
    app.add_middleware(Authenticate, store=store)
    site.install(app, store)
    app.add_middleware(Observe, metrics=app.state.metrics)
    return app
