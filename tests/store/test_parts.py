from io import BytesIO

import pytest

from clinrank_store import jobs, leases, parts, strays, tables, totals
from clinrank_store.errors import NotFound, QueueFull
from tests.store.helpers import NORTH, SOUTH, at_once, move_back, submit


def split(store, folds=3):
    submit(store, kind="evaluate")
    job = leases.claim(store)
    store.files.put("plan", BytesIO(b"plan"))
    assert parts.split(store, job, "plan", [*map(str, range(folds)), "combine"])
    return job


def finish(store, part):
    store.files.put(f"fold-{part.spec}", BytesIO(b"fold"))
    return parts.finish(store, part, f"fold-{part.spec}")


def state(store, job):
    return jobs.get(store, "north", job.id)


def test_folds_that_end_at_once_release_one_combining_part_which_ends_the_job(store):
    job = split(store, folds=6)
    folds = list(iter(lambda: leases.claim(store), None))
    assert [part.spec for part in folds] == list("012345")
    assert all(at_once(6, lambda: finish(store, folds.pop())))
    strays.sweep(store, strays.sweep(store, {}))
    assert len(store.files.sizes()) == 8 and 0.8 < state(store, job).fraction < 1

    [combining] = iter(lambda: leases.claim(store), None)
    assert sorted(parts.outputs(store, combining)) == [f"fold-{fold}" for fold in range(6)]
    assert leases.succeed(store, combining, '"whole"').id == job.id
    assert (state(store, job).status, state(store, job).small_result) == ("succeeded", '"whole"')
    assert store.files.sizes() == {} and len(store.db.read(tables.jobs.select())) == 1


def test_a_split_job_cannot_be_split_again_or_reaped(store):
    job = split(store)
    assert parts.split(store, job, "plan", ["0", "combine"]) is None
    move_back(store, tables.jobs.c.lease_ends_at, 3600)
    assert leases.reap(store) == [] and state(store, job).status == "running"


def test_a_lost_lease_costs_only_its_fold(store):
    job = split(store, folds=2)
    finish(store, leases.claim(store))
    stale = leases.claim(store)
    leases.renew(store, stale, 0.9, "fitting")
    parts.report(store, stale, "fitting")
    reached = state(store, job).fraction
    move_back(store, tables.jobs.c.lease_ends_at, 3600)
    assert [part.spec for part in leases.reap(store)] == ["1"]
    [again] = iter(lambda: leases.claim(store), None)
    parts.report(store, again, "fitting")
    assert again.spec == "1" and state(store, job).fraction == reached > 0.5
    assert finish(store, stale) is None and leases.fail(store, stale, "stale", "Stale.") is None
    assert leases.claim(store) is None


@pytest.mark.parametrize("ending", ["cancelled", "failed", "deleted"])
def test_the_end_of_the_job_ends_every_part_and_erases_their_files(store, ending):
    job = split(store, folds=4)
    finish(store, leases.claim(store))
    first, second = leases.claim(store), leases.claim(store)
    {
        "cancelled": lambda: jobs.cancel(store, NORTH, job.id),
        "failed": lambda: leases.fail(store, first, "some_code", "Some detail."),
        "deleted": lambda: jobs.erase(store, NORTH, job.id),
    }[ending]()
    assert not leases.renew(store, second, 0.5, "fitting")
    assert leases.claim(store) is None and store.files.sizes() == {}
    assert ending == "deleted" or state(store, job).status == ending


def test_a_tenant_sees_and_is_charged_for_one_job(store):
    store.settings.max_queued_jobs = 2
    job = split(store)
    part = leases.claim(store)
    assert [row.id for row in jobs.page(store, "north").rows] == [job.id]
    assert {row.status: row.jobs for row in totals.active(store)} == {"running": 1, "queued": 0}
    for attempt in (jobs.cancel, jobs.erase):
        with pytest.raises(NotFound):
            attempt(store, NORTH, part.id)
    submit(store)
    with pytest.raises(QueueFull):
        submit(store)


def test_another_tenants_job_does_not_wait_for_all_the_parts(store):
    split(store, folds=9)
    small = submit(store, SOUTH)
    assert leases.claim(store, parts_too=False).id == small.id
    small = submit(store, SOUTH)
    assert small.id in (leases.claim(store).id, leases.claim(store).id)


def test_the_run_time_counts_overlapping_parts_once_and_no_waiting(store):
    split(store)
    for start, end in [(0, 10), (5, 20), (100, 103)]:
        part = finish(store, leases.claim(store))
        chosen = tables.jobs.update().where(tables.jobs.c.id == part.id)
        store.db.write(chosen.values(started_at=start, finished_at=end))
    assert parts.seconds_run(store, part) == 23


def test_starting_over_queues_the_whole_job_with_its_table(store):
    job = split(store)
    assert parts.start_over(store, leases.claim(store)).status == "queued"
    assert list(store.files.sizes()) == [job.input_file]
    assert leases.claim(store).id == job.id
