from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from threading import Barrier

from sqlalchemy import update

from clinrank_store import datasets, submissions
from clinrank_store.audit import Actor
from clinrank_store.submissions import Submission

NORTH = Actor("north", "etl", "key-1", "request-1")
SOUTH = Actor("south", "etl", "key-2", "request-2")


def submit(store, actor=NORTH, table=b"a,b\n1,2\n", kind="rank", spec="{}", **fields):
    upload = None if "dataset_id" in fields else BytesIO(table)
    return submissions.submit(store, actor, Submission(kind, spec, upload, **fields))


def dataset(store, actor=NORTH, table=b"a,b\n1,2\n"):
    return datasets.create(store, actor, "table.csv", BytesIO(table), len(table))


def move_back(store, column, seconds):
    store.db.write(update(column.table).values({column: column - seconds}))


def at_once(count, work):
    barrier = Barrier(count)

    def start(_):
        barrier.wait()
        return work()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(start, range(count)))
