"""A long job split into parts, each with a row that is queued and leased as a job's is.

The job itself stays `running` without a lease, and has parts for exactly as long as that lasts.
The last part combines the others' outputs, and ends the job. Every change here first locks the
job's row, as cancelling it does, so such changes happen one at a time.
"""

from collections.abc import Sequence
from uuid import uuid4

from sqlalchemy import Update, func, insert, select, update

from clinrank_store import leases
from clinrank_store.database import Row
from clinrank_store.jobs import SUMMARY, delete_parts
from clinrank_store.store import Store
from clinrank_store.submissions import next_turn
from clinrank_store.tables import ACTIVE, NOW, Status, jobs

# The status of the combining part until the others have succeeded.
_BLOCKED = "blocked"
# The share of a job's progress that its planning stands for.
_PLANNED = 0.05


def split(store: Store, job: Row, input_file: str, specs: Sequence[str]) -> Row | None:
    """Queue a part for each spec, all reading one file. The last spec is the combining part's."""
    with store.db.transaction(lock=f"tenant {job.tenant}") as connection:
        unleased = leases.HELD.values(lease_ends_at=None, fraction=_PLANNED).returning(*SUMMARY)
        parent = connection.execute(unleased, leases.held(job)).first()
        if parent is None:
            return None
        turn = next_turn(connection, job.tenant)
        shared = {"tenant": job.tenant, "kind": job.kind, "parent_id": job.id}
        rows = [
            {"id": str(uuid4()), "spec": spec, "turn": turn + place, "status": Status.QUEUED}
            for place, spec in enumerate(specs)
        ]
        rows[-1] |= {"turn": turn, "status": _BLOCKED}
        connection.execute(insert(jobs).values(input_file=input_file, **shared), rows)
    return parent


def finish(store: Store, part: Row, output: str) -> Row | None:
    """Record a part's output. After the last of them, queue the part that combines them."""
    done = {"status": Status.SUCCEEDED, "fraction": 1.0, "output_file": output, "finished_at": NOW}
    with store.db.transaction() as connection:
        leases.lock_parent(connection, part)
        succeeded = leases.HELD.values(done).returning(*SUMMARY)
        finished = connection.execute(succeeded, leases.held(part)).first()
        siblings = jobs.c.parent_id == part.parent_id
        if not connection.scalar(select(func.count()).where(siblings, jobs.c.status.in_(ACTIVE))):
            blocked = update(jobs).where(siblings, jobs.c.status == _BLOCKED)
            connection.execute(blocked.values(status=Status.QUEUED))
        connection.execute(_progress(part))
    return finished


def report(store: Store, part: Row, stage: str) -> None:
    """Bring the job's progress up to date with its parts'."""
    store.db.write(_progress(part).values(stage=stage))


def start_over(store: Store, part: Row) -> Row | None:
    """Drop all the parts, and queue the whole job again."""
    with store.db.transaction() as connection:
        leases.lock_parent(connection, part)
        if not connection.execute(leases.STILL_HELD, leases.held(part)).first():
            return None
        files = delete_parts(connection, part.parent_id)
        again = update(jobs).where(jobs.c.id == part.parent_id).values(leases.QUEUED_AGAIN)
        parent = connection.execute(again.returning(*SUMMARY)).one()
    store.erase(*files)
    return parent


def outputs(store: Store, part: Row) -> list[str]:
    """Return the output files of the job's parts that have succeeded."""
    written = jobs.c.parent_id == part.parent_id, jobs.c.output_file.is_not(None)
    return [file for (file,) in store.db.read(select(jobs.c.output_file).where(*written))]


def seconds_run(store: Store, part: Row) -> float:
    """Return for how long the job has run: the time during which any of its parts was running."""
    spans = select(jobs.c.started_at, func.coalesce(jobs.c.finished_at, NOW))
    begun = jobs.c.parent_id == part.parent_id, jobs.c.started_at.is_not(None)
    total = covered_until = 0.0
    for start, end in store.db.read(spans.where(*begun).order_by(jobs.c.started_at)):
        total += max(0.0, end - max(start, covered_until))
        covered_until = max(covered_until, end)
    return total


def _progress(part: Row) -> Update:
    parts = jobs.alias()
    done = select(func.avg(parts.c.fraction)).where(parts.c.parent_id == part.parent_id)
    fraction = _PLANNED + (1 - _PLANNED) * done.scalar_subquery()
    # A lost part starts again from nothing, but the job's progress never goes back.
    advanced = jobs.c.status == Status.RUNNING, jobs.c.fraction <= fraction
    return update(jobs).where(jobs.c.id == part.parent_id, *advanced).values(fraction=fraction)
