"""The service that one would write in an afternoon: FastAPI, Celery, pandas and scikit-learn.

It is the peer in `benchmarks.service_load`, on the same PostgreSQL, Redis and database driver.
It has no keys, audit trail, leases or screening, and does not wait for an upload to reach the disk.
"""

import os
import shutil
from pathlib import Path
from typing import Annotated, Any
from uuid import uuid4

import pandas as pd
import sqlalchemy as sa
from celery import Celery
from fastapi import FastAPI, Form, UploadFile
from sklearn.feature_selection import f_classif

UPLOADS = Path(os.environ["PLAIN_UPLOADS"])
database = sa.create_engine(os.environ["PLAIN_DATABASE_URL"])
jobs = sa.Table(
    "jobs",
    sa.MetaData(),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("status", sa.Text),
    sa.Column("result", sa.JSON),
)
celery = Celery("plain", broker=os.environ["PLAIN_BROKER_URL"])
api = FastAPI(on_startup=[lambda: jobs.create(database, checkfirst=True)])


@celery.task(ignore_result=True)
def rank(job_id: str, target: str) -> None:
    frame = pd.read_csv(UPLOADS / job_id)
    labels = frame.pop(target)
    scores, p_values = f_classif(frame, labels)
    table = pd.DataFrame({"name": frame.columns, "value": scores, "p_value": p_values})
    result = table.sort_values("value", ascending=False).to_dict("records")
    with database.begin() as connection:
        connection.execute(
            jobs.update().where(jobs.c.id == job_id).values(status="succeeded", result=result)
        )
    (UPLOADS / job_id).unlink()


@api.post("/rank", status_code=202)
def submit(file: UploadFile, target: Annotated[str, Form()]) -> dict[str, str]:
    job_id = str(uuid4())
    with (UPLOADS / job_id).open("wb") as saved:
        shutil.copyfileobj(file.file, saved)
    with database.begin() as connection:
        connection.execute(jobs.insert().values(id=job_id, status="queued"))
    rank.delay(job_id, target)
    return {"id": job_id}


@api.get("/jobs/{job_id}")
def get_job(job_id: str) -> dict[str, Any]:
    with database.connect() as connection:
        return connection.execute(jobs.select().where(jobs.c.id == job_id)).one()._asdict()
