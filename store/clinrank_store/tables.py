"""The schema. Times are seconds since 1970 on the database's clock, which all machines share."""

from enum import StrEnum
from typing import Any

from sqlalchemy import BigInteger, Column, Double, Index, Integer, MetaData, Table, Text, text
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (Status.QUEUED, Status.RUNNING)


class Role(StrEnum):
    """What a key may do. Each role may do all that the ones before it may."""

    READER = "reader"
    ANALYST = "analyst"
    FULL = "full"

    def includes(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


class _Now(FunctionElement[float]):
    type = Double()
    inherit_cache = True


@compiles(_Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(_Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


NOW = _Now()

metadata = MetaData()

# One row. Stored files lie under this id, so a service that is pointed at the wrong
# database cannot take another's files for strays and erase them.
installation = Table("installation", metadata, Column("id", Text, primary_key=True))

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("hash", Text, nullable=False),
    Column("created_at", Double, nullable=False, default=NOW),
    Column("ends_at", Double),
    Column("role", Text, nullable=False, server_default="full"),
    Index("api_keys_by_hash", "hash", unique=True),
)

sessions = Table(
    "sessions",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("key_hash", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)

datasets = Table(
    "datasets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("file", Text, nullable=False),
    Column("created_at", Double, nullable=False, default=NOW),
    Column("expires_at", Double),  # only for a temporary dataset
    Index("datasets_by_tenant", "tenant", "created_at", "id"),
    Index("datasets_by_expiry", "expires_at"),
)


def _sparse_index(name: str, column: str) -> Index:
    filled = text(f"{column} IS NOT NULL")
    return Index(name, column, sqlite_where=filled, postgresql_where=filled)


jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("status", Text, nullable=False, default=Status.QUEUED),
    Column("turn", BigInteger, nullable=False),  # the round in which it runs; one for each tenant
    Column("attempt", Integer, nullable=False, default=0),  # fences out an earlier claim
    Column("losses", Integer, nullable=False, default=0),  # attempts that ended without an answer
    Column("lease_ends_at", Double),
    Column("fraction", Double, nullable=False, default=0.0),
    Column("stage", Text, nullable=False, default=Status.QUEUED),
    Column("created_at", Double, nullable=False, default=NOW),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("idempotency_key", Text),  # hashed
    Column("fingerprint", Text),  # of the data and the spec
    Column("dataset_id", Text),
    Column("source_job_id", Text),  # whose fitted state this job applies
    Column("input_file", Text, nullable=False),
    Column("output_file", Text),
    Column("output_expires_at", Double),
    Column("error_code", Text),
    Column("error_detail", Text),
    Column("parent_id", Text),  # only in the row of a part of a split job
    Column("file_name", Text),
    Column("target", Text),
    Column("result_size", BigInteger),  # in characters
    # JSON, and last, so that SQLite reads the columns above without passing over these.
    Column("spec", Text, nullable=False),
    Column("result", Text),
    Column("selection", Text),
    Index("jobs_by_tenant", "tenant", "created_at", "id"),
    Index("jobs_by_status", "tenant", "status", "created_at", "id"),
    Index("jobs_by_kind", "tenant", "kind", "created_at", "id"),
    Index("jobs_by_turn", "status", "turn", "created_at"),
    Index("jobs_by_idempotency_key", "tenant", "idempotency_key", unique=True),
    Index("jobs_by_end", "finished_at"),
    Index("jobs_by_output_expiry", "output_expires_at"),
    _sparse_index("jobs_by_parent", "parent_id"),
    _sparse_index("jobs_by_dataset", "dataset_id"),
)

# The parts of a split job are queued and leased as jobs are, but no tenant sees them.
NOT_A_PART = jobs.c.parent_id.is_(None)

job_labels = Table(
    "job_labels",
    metadata,
    Column("job_id", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
    Index("job_labels_by_label", "name", "value"),
)

# The datasets that a job reads besides its own table, such as event tables.
job_datasets = Table(
    "job_datasets",
    metadata,
    Column("job_id", Text, primary_key=True),
    Column("dataset_id", Text, primary_key=True),
    Index("job_datasets_by_dataset", "dataset_id"),
)

renderings = Table(
    "renderings",
    metadata,
    Column("file", Text, primary_key=True),
    Column("key", Text, nullable=False),  # a hash of all that the content depends on
    Column("job_id", Text, nullable=False),
    Column("other_job_id", Text),  # only for a comparison
    Column("created_at", Double, nullable=False, default=NOW),
    Index("renderings_by_key", "key"),
)

# A histogram of durations that outlives deleted jobs and restarted workers.
job_totals = Table(
    "job_totals",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("outcome", Text, primary_key=True),
    Column("bucket", Integer, primary_key=True),
    Column("jobs", BigInteger, nullable=False),
    Column("seconds", Double, nullable=False),
)

audit = Table(
    "audit",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("at", Double, nullable=False, default=NOW),
    Column("tenant", Text, nullable=False),
    Column("key_id", Text),
    Column("key_name", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("request_id", Text),
    Index("audit_by_time", "at"),
)
