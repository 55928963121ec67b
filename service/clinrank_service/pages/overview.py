"""The little that a page shows of a result. It is made in the rendering process, as reports are."""

import json
from typing import Any

from starlette.concurrency import run_in_threadpool

from clinrank_service.context import Call
from clinrank_service.rendering.formats import StoredJob
from clinrank_store.database import Row

_MOST_COLUMNS = 300
_MOST_NAMES = 5_000
_MOST_NOTICES = 30


async def overview_of(call: Call, job: Row) -> dict[str, Any]:
    _, chunks = await call.renderer.download(overview, [job])
    return json.loads(await run_in_threadpool(b"".join, chunks))


def overview(job: StoredJob) -> bytes:
    """Return, as JSON, the answer in words and for a profile how its columns were read."""
    from clinrank.loading.profile import ProfileResult
    from clinrank_service.report import words

    result = job.result()
    answer = words.answer(result)
    shown: dict[str, Any] = {
        "headline": answer.headline,
        "sentences": answer.sentences,
        "warnings": [notice.message for notice in words.cautions(result)[:_MOST_NOTICES]],
    }
    if isinstance(result, ProfileResult):
        reasons = {column.name: column.detail for column in result.set_aside}
        # Of a wide table, the columns that are not plain features most need a look.
        wide = len(result.columns) > _MOST_COLUMNS
        columns = sorted(result.columns, key=lambda column: wide and column.role == "feature")
        shown |= {
            "reading": words.reading(result.reading),
            "notes": [notice.message for notice in result.reading.notes[:_MOST_NOTICES]],
            "target": result.target and result.target.model_dump(mode="json"),
            "names": [column.name for column in columns[:_MOST_NAMES]],
            "width": len(columns),
            "columns": [
                column.model_dump(mode="json") | {"detail": reasons.get(column.name, "")}
                for column in columns[:_MOST_COLUMNS]
            ],
        }
    return json.dumps(shown).encode()
