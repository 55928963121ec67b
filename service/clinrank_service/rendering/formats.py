"""What can be made from results. Each format imports what it needs when it is first asked for."""

from codecs import BOM_UTF8
from collections.abc import Callable
from io import BytesIO
from typing import Any, NamedTuple

from clinrank_service import job_json


class StoredJob(NamedTuple):
    summary: dict[str, Any]
    """The job as `GET /jobs` lists it."""
    result_json: str

    def result(self) -> Any:
        from clinrank.jobs import KINDS

        return KINDS[self.summary["kind"]].result.model_validate_json(self.result_json)


def whole_job(job: StoredJob) -> bytes:
    return job_json.dump(job.summary, job.result_json)


def result_csv(job: StoredJob) -> bytes:
    import polars as pl

    from clinrank.io.spreadsheet import write_csv

    frame = job.result().to_frame()
    table = pl.from_pandas(frame, include_index=any(frame.index.names))
    lists = pl.selectors.list().cast(pl.List(pl.String)).list.join(" ")
    write_csv(table.with_columns(lists), written := BytesIO())
    content = written.getvalue()
    # Without the mark, Excel reads UTF-8 as its local code page.
    return content if content.isascii() else BOM_UTF8 + content


def report(job: StoredJob) -> bytes:
    from clinrank_service.report.page import render

    return render(job.result(), job.summary["spec"], job=job.summary).encode()


def comparison(later: StoredJob, earlier: StoredJob) -> bytes:
    return _compare(later, earlier).model_dump_json().encode()


def comparison_report(later: StoredJob, earlier: StoredJob) -> bytes:
    from clinrank_service.report.page import render_comparison

    return render_comparison(_compare(later, earlier), later.summary, earlier.summary).encode()


def _compare(later: StoredJob, earlier: StoredJob) -> Any:
    from clinrank.jobs.compare import compare

    return compare(later.result(), earlier.result())


Format = Callable[..., bytes]
