"""Plants marker values, drives every route and failure, and looks for them everywhere."""

import io
import json
import re
from base64 import b64decode
from contextlib import closing
from uuid import UUID

import pandas as pd
from sqlalchemy import select

from clinrank_service import openapi
from clinrank_store.tables import metadata
from testbed.servers import Postgres, Redis, until
from tests.deployments import CRASH, LEAKY_ERROR, TABLE, TARGET
from tests.operations.cluster import Cluster

TEXT, NUMBER = "Zq7marker", "98765431"
RARE_LEVEL = "Xk4level"


def marked_frame():
    frame = pd.read_csv(io.BytesIO(TABLE), dtype=str, keep_default_na=False)
    frame["mrn"] = [f"{TEXT}{row}" for row in frame.index]
    frame["note"] = [f"seen by {TEXT} on day {row} of the stay" for row in frame.index]
    frame.loc[:1, "ward"] = RARE_LEVEL
    frame.loc[2, "age"] = TEXT  # a typing mistake in a number
    frame.loc[3, "creatinine"] = NUMBER  # an extreme
    return frame


def drive(client):
    frame = marked_frame()
    table = frame.to_csv(index=False).encode()
    dataset_id = client.upload(table)["id"]
    ranked = client.run(table=table, methods=["anova_f", "chi2", "risk_ratio"], cutoff="all")["id"]
    client.run("profile", table)
    client.run("evaluate", table, methods=["anova_f"], cutoffs=["2"], classifiers=["naive_bayes"])
    transform = client.run("transform", table, job_id=ranked, passthrough=["mrn"])["id"]
    for source in ({"dataset_id": dataset_id}, {"rows": frame.to_dict("records")}):
        client.post("/rank", json={"target": TARGET, "methods": ["anova_f"], **source})

    headless = table.partition(b"\n")[2]
    for failing in (
        {"table": headless},
        {"table": headless, "target": "column_1"},
        {"table": table + f'1,"{TEXT}\n{TEXT},{NUMBER}'.encode()},
        {"table": table + f"{TEXT},".encode() * 40},
        {"table": b"PK\x03\x04" + table},
        {"table": b"PAR1" + table + b"PAR1"},
        {"table": f'[{{"{TARGET}": {TEXT}'.encode()},
        {"table": table, "target": "mrn"},
        {"table": table, "target": "note", "positive": ["x"]},
        {"table": table, "numeric": ["mrn"]},
        {"table": table, "group": "mrn", "include": ["note"]},
        {"table": table, "seed": LEAKY_ERROR},
        {"table": table, "seed": CRASH},
    ):
        client.submit(**failing)
    client.post(f"/jobs/{client.start_stuck(60, table=table)}/cancel")
    client.post("/rank", json={"target": TARGET, "rows": [[TEXT]], "seed": TEXT})
    client.post("/rank", json={"target": TARGET, "rows": [{TARGET: {"x": [TEXT]}}]})
    for kind in ("application/json", "text/csv", f"multipart/form-data; boundary={TARGET}"):
        client.post(
            "/rank", content=table[table.index(TEXT.encode()) :], headers={"Content-Type": kind}
        )
    client.get(f"/jobs/{TEXT}", params={"mrn": TEXT})
    client.get("/jobs", params={"cursor": TEXT})
    client.get(f"/{TEXT}")

    job_ids = [job["id"] for job in client.get("/jobs").json()["items"]]
    codes = {(client.ended(job_id)["error"] or {}).get("code") for job_id in job_ids}
    assert {"internal_error", "worker_lost"} < codes
    for path, operations in openapi.document()["paths"].items():
        for job_id in job_ids if "{job_id}" in path else [None]:
            if "get" in operations:
                client.get(path.format(job_id=job_id, other_id=job_id, dataset_id=dataset_id))
    return dataset_id, transform


def marked(content, markers=(TEXT, NUMBER, RARE_LEVEL)):
    return any(marker.lower().encode() in content.lower() for marker in markers)


def marked_files(*folders, **which):
    paths = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return sorted(path.name for path in paths if marked(path.read_bytes(), **which))


def marked_columns(cluster):
    with closing(cluster.store()) as store:
        return {
            str(column)
            for table in metadata.tables.values()
            for column in table.columns
            if marked(repr([tuple(row) for row in store.db.read(select(column))]).encode())
        }


def test_no_marker_reaches_an_answer_a_log_the_database_the_broker_or_the_disk(tmp_path):
    # Uncompressed, so that a search of the servers' files would find a marker: Redis logs each
    # write, and PostgreSQL each statement with its parameters.
    with (
        Postgres("fsync=off", "log_statement=all") as postgres,
        Redis("--appendonly", "yes", "--appendfsync", "always") as broker,
        Cluster(tmp_path, postgres, broker) as cluster,
    ):
        answers = []
        cluster.client.event_hooks["response"] = [answers.append]
        dataset_id, transform = drive(cluster.client)

        leaks = {
            a.url.path
            for a in answers
            if marked(a.content + json.dumps([*a.headers.items()]).encode())
        }
        assert leaks == {f"/datasets/{dataset_id}/file", f"/jobs/{transform}/output"}
        assert not [answer.url for answer in answers if answer.status_code >= 500]
        assert cluster.back.events("job error")[0]["exception"][0]["type"] == "ValueError"

        kept = [f"dataset-{dataset_id}", f"output-{transform}-1"]
        until(lambda: all(f.name in kept or "rendering" in f.name for f in cluster.stored_files()))
        assert marked_files(tmp_path, broker.folder) == kept
        assert marked_files(postgres.folder, markers=(TEXT, NUMBER)) == []
        assert marked_columns(cluster) == set()
        assert b"creatinine" in (postgres.folder / "log").read_bytes()

        # Celery sends a message's body in base64, which the search above cannot see into.
        sent = b"".join(path.read_bytes() for path in broker.folder.rglob("*.aof"))
        bodies = [json.loads(b64decode(body)) for body in re.findall(rb'"body": "(.*?)"', sent)]
        assert bodies and all(UUID(job_id) and not named for (job_id,), named, _ in bodies)

        cluster.client.delete(f"/datasets/{dataset_id}")
        for job in cluster.client.get("/jobs").json()["items"]:
            cluster.client.delete(f"/jobs/{job['id']}")
        assert marked_files(tmp_path) == [] and marked_columns(cluster) == set()
