"""The rendering process: it reads results from the database, and stores what it makes of them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from clinrank_service.rendering.formats import Format, StoredJob
from clinrank_store import jobs, renderings
from clinrank_store.store import Store, attach_store
from clinrank_workers.child import become_expendable, silence_output
from clinrank_workers.logs import describe


class Order(NamedTuple):
    format: Format
    tenant: str
    summaries: list[dict[str, Any]]
    key: str


class Failure(NamedTuple):
    status: int
    code: str
    detail: str
    headers: Mapping[str, str] | None
    exception: list[dict[str, Any]]  # for the log


def main(pipe: Connection) -> None:
    become_expendable()
    silence_output()
    store = attach_store(*pipe.recv())
    with suppress(EOFError, OSError):  # the API has gone
        while True:
            order = pipe.recv()
            try:
                pipe.send(_render(store, order))
            except Exception as error:
                pipe.send(_failure(error))
    os._exit(0)


def _render(store: Store, order: Order) -> str:
    job_ids = [summary["id"] for summary in order.summaries]
    results = [jobs.result(store, job_id) for job_id in job_ids]
    content = order.format(*map(StoredJob, order.summaries, results))
    return renderings.save(store, order.tenant, order.key, job_ids, BytesIO(content))


def _failure(error: Exception) -> Failure:
    from clinrank_service.problems import as_refusal

    refusal = as_refusal(error)
    problem = refusal.problem
    return Failure(problem.status, problem.code, problem.detail, refusal.headers, describe(error))
