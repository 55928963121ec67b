import json
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import select

from clinrank import jobs as engine
from clinrank_service import job_json
from clinrank_service.views import Dataset, Job, JobSummary
from clinrank_store import audit, datasets, jobs, keys, tables
from clinrank_store.settings import Settings
from clinrank_store.store import open_store
from tests.deployments import TARGET
from tests.store.old_database import DUMPS
from tests.support import CASES


def kept(old, new):
    """Every stored value is still there, under its name."""
    if isinstance(old, dict):
        return all(name in new and kept(value, new[name]) for name, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(kept, old, new))
    return old == new


@pytest.mark.parametrize("dump", sorted(DUMPS.iterdir()), ids=lambda path: path.stem)
def test_an_old_database_migrates_and_reads_back(dump, tmp_path):
    with closing(sqlite3.connect(tmp_path / "clinrank.db")) as connection:
        connection.executescript(dump.read_text())
    with closing(open_store(Settings(data_dir=tmp_path, database_url=None))) as store:
        rows = [jobs.get(store, "default", job.id) for job in jobs.page(store, "default").rows]
        summaries = [JobSummary.of(row, "").model_dump(mode="json") for row in rows]
        answers = map(job_json.dump, summaries, [row.small_result for row in rows])
        served = list(map(Job.model_validate_json, answers))
        assert {job.result.kind for job in served if job.result} >= {
            "rank",
            "profile",
            "evaluate",
            "transform",
        }
        assert any(job.error for job in served)
        for row, job in zip(rows, served, strict=True):
            engine.KINDS[row.kind].spec.parse(json.loads(row.spec))
            if job.result:
                assert kept(json.loads(row.small_result), json.loads(job.result.model_dump_json()))
                assert len(job.result.to_frame())

        stored = store.db.read(select(tables.jobs.c.selection).where(tables.jobs.c.selection != ""))
        assert len(stored) == 2
        for (selection,) in stored:
            where = {"selection": json.loads(selection), "output": tmp_path / "output"}
            assert engine.run("transform", CASES / "base.csv", {}, **where).result.rows == 240

        [dataset] = datasets.page(store, "default", None, 9).rows
        assert Dataset.model_validate(dataset).size > 0
        assert [(key.name, key.role) for key in keys.listed(store)] == [("etl", "full")]
        assert len(jobs.page(store, "default", where=jobs.Filter(target=TARGET)).rows) == 4
        assert "job.submit" in {entry.action for entry in audit.entries(store)}
