import sqlite3
import time
from contextlib import closing
from io import BytesIO

import pytest

from clinrank_store import audit, datasets, jobs, leases, renderings, retention, strays, tables
from clinrank_store.database import TIMEOUT_SECONDS
from clinrank_store.errors import NotFound
from clinrank_store.settings import Settings
from clinrank_store.store import open_store
from testbed.servers import until
from tests.store.helpers import NORTH, dataset, move_back, submit

DAY = 86_400


def transformed(store):
    submit(store, kind="transform")
    store.files.put("output", BytesIO(b"a\n1\n"))
    return leases.succeed(store, leases.claim(store), '"a-secret-result"', "{}", "output")


def test_nothing_but_an_output_expires_by_default(store):
    job, kept = transformed(store), dataset(store)
    retention.enforce(store)
    assert set(store.files.sizes()) == {"output", kept.file}

    times = (*tables.jobs.c["finished_at", "output_expires_at"], tables.datasets.c.created_at)
    for column in times:
        move_back(store, column, 1000 * DAY)
    retention.enforce(store)
    assert set(store.files.sizes()) == {kept.file}
    assert jobs.get(store, "north", job.id).small_result


def test_retention_erases_only_what_is_old_and_unused(store):
    store.settings.job_retention_days = store.settings.dataset_retention_days = 30
    old_job, old_dataset, used = transformed(store), dataset(store), dataset(store)
    waiting = submit(store, dataset_id=used.id)
    for column in (*tables.jobs.c["created_at", "finished_at"], tables.datasets.c.created_at):
        move_back(store, column, 31 * DAY)
    new = dataset(store)

    retention.enforce(store)
    assert [job.id for job in jobs.page(store, "north").rows] == [waiting.id]
    assert {row.id for row in datasets.page(store, "north", None, 9).rows} == {used.id, new.id}
    assert set(store.files.sizes()) == {used.file, new.file}
    erased = [entry.subject for entry in audit.entries(store) if entry.key_name == "retention"]
    assert erased == [old_job.id, old_dataset.id]


def test_the_audit_trail_has_a_retention_period_of_its_own(store):
    store.settings.audit_retention_days = 365
    dataset(store)
    move_back(store, tables.audit.c.at, 366 * DAY)
    new = dataset(store)
    retention.enforce(store)
    assert [entry.subject for entry in audit.entries(store)] == [new.id]


def test_erasing_a_job_leaves_no_byte_of_it_in_the_data_folder(store):
    jobs.erase(store, NORTH, transformed(store).id)
    assert store.files.sizes() == {}
    files = [path for path in store.settings.data_dir.rglob("*") if path.is_file()]
    assert not [path for path in files if b"a-secret-result" in path.read_bytes()]


def test_the_sweep_erases_a_stray_only_when_seen_twice_and_unchanged(store):
    transformed(store), dataset(store), submit(store)
    needed = set(store.files.sizes())
    for name in ("stray", "growing"):
        store.files.put(name, BytesIO(b"a"))
    suspects = strays.sweep(store, {})
    assert set(store.files.sizes()) == needed | {"stray", "growing"}

    store.files.put("growing", BytesIO(b"ab"))
    strays.sweep(store, suspects)
    assert set(store.files.sizes()) == needed | {"growing"}


def test_a_delete_during_a_backup_does_not_wait_and_is_scrubbed_after_it(tmp_path):
    def holders():
        return [p for p in tmp_path.glob("clinrank.db*") if b"a-secret-result" in p.read_bytes()]

    with closing(open_store(Settings(data_dir=tmp_path, database_url=None))) as store:
        job = transformed(store)
        with closing(sqlite3.connect(tmp_path / "clinrank.db")) as backup:
            backup.execute("BEGIN")
            backup.execute("SELECT * FROM jobs").fetchone()
            started = time.monotonic()
            jobs.erase(store, NORTH, job.id)
            submit(store)
            assert time.monotonic() - started < TIMEOUT_SECONDS / 2
            assert holders()
        until(lambda: not holders(), 20)


def test_a_temporary_dataset_is_not_listed_and_goes_once_it_is_expired_and_unused(store):
    draft = datasets.create(store, NORTH, "draft.csv", BytesIO(b"a\n1\n"), 4, seconds=3600)
    assert datasets.page(store, "north", None, 9).rows == []
    job = submit(store, dataset_id=draft.id)
    datasets.expire(store, "north", draft.id, -1)
    with pytest.raises(NotFound):
        datasets.get(store, "north", draft.id)
    retention.enforce(store)
    assert list(store.files.sizes()) == [draft.file]
    jobs.cancel(store, NORTH, job.id)
    retention.enforce(store)
    assert store.files.sizes() == {}


def test_a_rendering_goes_with_either_job_or_after_a_day(store):
    first, second, third = (submit(store, dataset_id=dataset(store).id).id for _ in range(3))
    tables_only = set(store.files.sizes())
    renderings.save(store, "north", "pair", [first, second], BytesIO(b"x"))
    kept = renderings.save(store, "north", "one", [third], BytesIO(b"x"))
    jobs.erase(store, NORTH, second)
    with pytest.raises(NotFound):
        renderings.save(store, "north", "late", [second], BytesIO(b"x"))
    strays.sweep(store, strays.sweep(store, {}))
    assert set(store.files.sizes()) == tables_only | {kept}
    assert (renderings.find(store, "pair"), renderings.find(store, "one")) == (None, kept)
    move_back(store, tables.renderings.c.created_at, 2 * DAY)
    retention.enforce(store)
    assert set(store.files.sizes()) == tables_only
