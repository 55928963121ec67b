import pytest

from clinrank_store import audit, datasets, jobs, leases, tables
from clinrank_store.errors import Conflict, KeyReused, NotFound, QueueFull
from tests.store.helpers import NORTH, SOUTH, at_once, dataset, move_back, submit


def expire_leases(store):
    move_back(store, tables.jobs.c.lease_ends_at, 3600)


def test_each_job_is_claimed_once(store):
    submitted = [submit(store).id for _ in range(20)]
    claims = at_once(4, lambda: [job.id for job in iter(lambda: leases.claim(store), None)])
    assert sorted(job_id for claimed in claims for job_id in claimed) == sorted(submitted)


def test_tenants_take_turns(store):
    backlog = [submit(store, NORTH).id for _ in range(6)]
    order = [leases.claim(store).id for _ in range(2)]
    latecomers = [submit(store, SOUTH).id for _ in range(2)]
    order += [job.id for job in iter(lambda: leases.claim(store), None)]
    assert order == [*backlog[:3], latecomers[0], backlog[3], latecomers[1], *backlog[4:]]


def test_the_end_of_a_job_erases_its_upload_but_not_its_dataset(store):
    kept = dataset(store)
    submit(store)
    submit(store, dataset_id=kept.id)
    assert len(store.files.sizes()) == 2
    leases.succeed(store, leases.claim(store), "{}")
    leases.fail(store, leases.claim(store), "some_code", "About the column a\0b.")
    assert list(store.files.sizes()) == [kept.file]


def test_a_live_lease_is_not_reaped(store):
    submit(store)
    job = leases.claim(store)
    expire_leases(store)
    assert leases.renew(store, job, 0.5, "scoring")
    assert leases.reap(store) == []
    assert leases.lose(store, job, *leases.LOST, expired=True) is None


def test_an_earlier_attempt_can_change_nothing(store):
    job_id = submit(store).id
    stale = leases.claim(store)
    expire_leases(store)
    assert [job.status for job in leases.reap(store)] == ["queued"]
    current = leases.claim(store)

    assert not leases.renew(store, stale, 0.5, "scoring")
    assert leases.succeed(store, stale, '"stale"') is None
    assert leases.fail(store, stale, "stale", "Stale.") is None
    assert leases.hand_back(store, stale) is None
    assert len(store.files.sizes()) == 1

    assert leases.succeed(store, current, '"current"')
    assert leases.succeed(store, current, '"twice"') is None
    assert jobs.get(store, "north", job_id).small_result == '"current"'


def test_a_job_fails_when_lost_three_times_but_not_when_handed_back(store):
    job_id = submit(store).id
    for _ in range(5):
        leases.hand_back(store, leases.claim(store))
    seen = []
    while leases.claim(store):
        expire_leases(store)
        seen += [job.status for job in leases.reap(store)]
    assert seen == ["queued", "queued", "failed"]
    assert jobs.get(store, "north", job_id).error_code == "worker_lost"
    assert store.files.sizes() == {}


def test_a_cancelled_job_cannot_succeed_and_a_succeeded_one_stays(store):
    first, second = submit(store).id, submit(store).id
    running = leases.claim(store)
    assert jobs.cancel(store, NORTH, first).status == "cancelled"
    assert leases.succeed(store, running, "{}") is None
    leases.succeed(store, leases.claim(store), "{}")
    assert jobs.cancel(store, NORTH, second).status == "succeeded"


def test_simultaneous_submissions_with_one_key_give_one_job(store):
    assert len(set(at_once(6, lambda: submit(store, idempotency_key="night-1").id))) == 1
    assert len(store.files.sizes()) == 1


@pytest.mark.parametrize("change", [{"table": b"x\n"}, {"spec": "[]"}, {"kind": "profile"}])
def test_a_key_cannot_stand_for_two_requests(store, change):
    submit(store, idempotency_key="night-1")
    with pytest.raises(KeyReused):
        submit(store, idempotency_key="night-1", **change)
    assert len(store.files.sizes()) == 1
    assert submit(store, SOUTH, idempotency_key="night-1", **change).tenant == "south"


def test_a_key_whose_job_failed_runs_anew(store):
    failed = submit(store, idempotency_key="night-1")
    leases.fail(store, leases.claim(store), "some_code", "Some detail.")
    again = submit(store, idempotency_key="night-1")
    assert again.id != failed.id
    assert submit(store, idempotency_key="night-1").id == again.id


def test_the_queue_limit_holds_for_each_tenant_under_a_rush(store):
    store.settings.max_queued_jobs = 3

    def accepted():
        try:
            return bool(submit(store))
        except QueueFull:
            return False

    assert sum(at_once(8, accepted)) == 3
    assert len(store.files.sizes()) == 3
    assert submit(store, SOUTH).status == "queued"


def test_a_dataset_in_use_cannot_be_erased(store):
    used = dataset(store)
    job = submit(store, dataset_id=used.id)
    with pytest.raises(Conflict):
        datasets.erase(store, NORTH, used.id)
    assert datasets.get(store, "north", used.id) == used
    jobs.cancel(store, NORTH, job.id)
    datasets.erase(store, NORTH, used.id)
    with pytest.raises(NotFound):
        submit(store, dataset_id=used.id)
    assert store.files.sizes() == {}


def test_pages_give_each_job_once_even_when_times_tie(store):
    submitted = {submit(store).id for _ in range(7)}
    store.db.write(tables.jobs.update().values(created_at=1_800_000_000.123456))
    seen, cursor = [], None
    for _ in range(3):
        rows, cursor = jobs.page(store, "north", cursor, limit=3)
        seen += [job.id for job in rows]
    assert cursor is None
    assert sorted(seen) == sorted(submitted)


def test_a_key_outlasts_an_upgrade_that_adds_a_field_to_the_spec(store):
    before = submit(store, spec='{"seed":0}', idempotency_key="night-1")
    upgraded = {"normalise_spec": lambda spec: spec.replace("}", ',"new":null}')}
    after = submit(store, spec='{"seed":0,"new":null}', idempotency_key="night-1", **upgraded)
    assert after.id == before.id


def test_a_further_dataset_is_the_tenants_own_audited_and_kept_while_in_use(store):
    events = dataset(store)
    with pytest.raises(NotFound):
        submit(store, SOUTH, further_dataset_ids=[events.id])
    job = submit(store, further_dataset_ids=[events.id])
    assert [e.action for e in audit.entries(store, subject=events.id)][-1] == "dataset.use"
    assert jobs.page(store, "north", where=jobs.Filter(dataset_id=events.id)).rows[0].id == job.id
    with pytest.raises(Conflict):
        datasets.erase(store, NORTH, events.id)
    jobs.cancel(store, NORTH, job.id)
    datasets.erase(store, NORTH, events.id)
