"""Ranks tonight's extract with a clinrank service, and loads the ranking into a SQL table.

It then prints what has changed since the last night's ranking.

    export CLINRANK_URL=http://127.0.0.1:8000 CLINRANK_API_KEY=...
    python nightly_etl.py extract.csv --target readmit_30d --database warehouse.db

Copy it, and change SPEC and `load`. It needs only urllib3 2. It is safe to run again: the same
extract on the same day gives the same job, and a day's rows are replaced as a whole.
"""

import argparse
import hashlib
import json
import os
import sqlite3
import sys
import time
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import Any

import urllib3

# Any other fields of the spec, such as "exclude" or "group".
SPEC = {"methods": ["auto"], "cutoff": "auto"}
# Each job is labelled with this name and its day, by which a later run finds it.
PIPELINE = "nightly"
GIVE_UP_AFTER_SECONDS = 3600

# The idempotency key makes a POST as safe to repeat as a GET. These retries last about five
# minutes, and obey Retry-After.
HTTP = urllib3.PoolManager(
    timeout=urllib3.Timeout(connect=10, read=120),
    retries=urllib3.Retry(
        total=12,
        allowed_methods=["GET", "POST"],
        status_forcelist=[408, 429, 502, 503, 504],
        backoff_factor=0.25,
        backoff_max=60,
    ),
)

TABLE = """
CREATE TABLE IF NOT EXISTS feature_ranking (
    day TEXT, target TEXT, feature TEXT, rank INTEGER, selected BOOLEAN,
    score REAL, q_value REAL, stability REAL, job_id TEXT,
    PRIMARY KEY (day, target, feature)
)
"""

Json = dict[str, Any]


def call(method: str, path: str, headers: dict[str, str], fields: Json | None = None) -> Json:
    """Return the service's answer. One about a job comes when the job ends, or after 30 s."""
    key = os.environ["CLINRANK_API_KEY"]
    headers = {"Authorization": f"Bearer {key}", "Prefer": "wait=30", **headers}
    url = os.environ.get("CLINRANK_URL", "http://127.0.0.1:8000").rstrip("/") + path
    try:
        answer = HTTP.request(method, url, fields=fields, headers=headers)
    except urllib3.exceptions.MaxRetryError as error:
        sys.exit(f"The service is unavailable: {error.reason}")
    if answer.status >= 400:
        sys.exit(f"The service answered {answer.status}: {answer.data.decode()}")
    return answer.json()


def rank(extract: Path, target: str, day: date) -> Json:
    labels = {"pipeline": PIPELINE, "day": day.isoformat()}
    table, spec = extract.read_bytes(), json.dumps(SPEC | {"target": target, "labels": labels})
    # A corrected extract gets a new key, since the service refuses an old one with other data.
    key = f"nightly-{day}-{hashlib.sha256(spec.encode() + table).hexdigest()}"
    fields = {"file": (extract.name, table), "spec": spec}
    job = call("POST", "/rank", {"Idempotency-Key": key}, fields)

    deadline = time.monotonic() + GIVE_UP_AFTER_SECONDS
    while job["status"] in ("queued", "running"):
        if time.monotonic() > deadline:
            sys.exit(f"Job {job['id']} is still {job['status']}. Run this again to wait for it.")
        job = call("GET", f"/jobs/{job['id']}", {})
    if job["status"] != "succeeded":
        sys.exit(f"Job {job['id']} {job['status']}. {(job['error'] or {}).get('detail', '')}")
    return job


def last_ranking(target: str, day: date) -> Json | None:
    """Return this pipeline's job for the latest earlier day, and of that day's jobs the newest."""
    wanted = {"label": f"pipeline:{PIPELINE}", "target": target, "status": "succeeded"}
    jobs = call("GET", "/jobs", {}, wanted | {"kind": "rank", "limit": 200})["items"]
    earlier = [job for job in jobs if job["labels"]["day"] < day.isoformat()]
    return max(earlier, key=lambda job: job["labels"]["day"], default=None)


def print_changes(job: Json, earlier: Json) -> None:
    comparison = call("GET", f"/jobs/{job['id']}/compare/{earlier['id']}", {})
    print(f"Since {earlier['labels']['day']}: {comparison['summary']}")
    for change in comparison["changes"]:
        print(f"  {change['column']!r} {change['detail']}")


def load(job: Json, database: Path, day: date) -> None:
    result, rows = job["result"], []
    run = day.isoformat(), result["target"]["name"]
    for feature in result["features"]:
        score = feature["scores"][result["methods"][0]]
        stability = feature["stability"] and feature["stability"]["frequency"]
        place = feature["name"], feature["rank"], feature["selected"]
        rows.append((*run, *place, score["value"], score["q_value"], stability, job["id"]))
    with closing(sqlite3.connect(database)) as db, db:  # one transaction
        db.execute(TABLE)
        db.execute("DELETE FROM feature_ranking WHERE day = ? AND target = ?", run)
        db.executemany("INSERT INTO feature_ranking VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description="Rank an extract, and load the ranking.")
    parser.add_argument("extract", type=Path)
    parser.add_argument("--target", required=True, help="the outcome column")
    parser.add_argument("--database", type=Path, required=True, help="an SQLite file")
    parser.add_argument("--day", type=date.fromisoformat, default=date.today())
    given = parser.parse_args()
    if "CLINRANK_API_KEY" not in os.environ:
        parser.error("set CLINRANK_API_KEY")

    job = rank(given.extract, given.target, given.day)
    load(job, given.database, given.day)
    result = job["result"]
    for column in result["set_aside"]:
        print(f"Set aside {column['name']!r}: {column['reason']}", file=sys.stderr)
    for warning in result["warnings"]:
        print(f"Warning: {warning['message']}", file=sys.stderr)
    print(f"Loaded {len(result['features'])} features of job {job['id']}: {result['selected']}")
    if earlier := last_ranking(given.target, given.day):
        print_changes(job, earlier)


if __name__ == "__main__":
    main()
