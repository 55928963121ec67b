"""Add key roles, sessions, labels, further datasets, renderings and the parts of split jobs."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_BATCH = 500


def upgrade() -> None:
    op.add_column("api_keys", sa.Column("role", sa.Text, nullable=False, server_default="full"))
    op.add_column("datasets", sa.Column("expires_at", sa.Double))
    op.create_index("datasets_by_expiry", "datasets", ["expires_at"])
    _extend_jobs()
    _fill_jobs()

    op.create_table(
        "sessions",
        sa.Column("hash", sa.Text, primary_key=True),
        sa.Column("key_hash", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
    op.create_table(
        "job_labels",
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
    op.create_index("job_labels_by_label", "job_labels", ["name", "value"])
    op.create_table(
        "job_datasets",
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Column("dataset_id", sa.Text, primary_key=True),
    )
    op.create_index("job_datasets_by_dataset", "job_datasets", ["dataset_id"])
    op.create_table(
        "renderings",
        sa.Column("file", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("job_id", sa.Text, nullable=False),
        sa.Column("other_job_id", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
    )
    op.create_index("renderings_by_key", "renderings", ["key"])


def _extend_jobs() -> None:
    # SQLite reads a row from its start, so there the new columns go before the large JSON ones.
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    with op.batch_alter_table("jobs", recreate="always" if on_sqlite else "never") as jobs:
        for column in (
            sa.Column("parent_id", sa.Text),
            sa.Column("file_name", sa.Text),
            sa.Column("target", sa.Text),
            sa.Column("result_size", sa.BigInteger),
        ):
            jobs.add_column(column, insert_before="spec" if on_sqlite else None)
    op.create_index("jobs_by_parent", "jobs", ["parent_id"], **_only_where("parent_id"))
    op.create_index("jobs_by_dataset", "jobs", ["dataset_id"], **_only_where("dataset_id"))


def _only_where(column: str) -> dict:
    filled = sa.text(f"{column} IS NOT NULL")
    return {"sqlite_where": filled, "postgresql_where": filled}


def _fill_jobs() -> None:
    op.execute(
        "UPDATE jobs SET result_size = length(result),"
        " file_name = (SELECT name FROM datasets WHERE datasets.id = jobs.dataset_id)"
    )
    connection, last_id = op.get_bind(), ""
    page = sa.text(f"SELECT id, spec FROM jobs WHERE id > :last_id ORDER BY id LIMIT {_BATCH}")
    while rows := connection.execute(page, {"last_id": last_id}).all():
        targets = [{"id": row.id, "target": _target(row.spec)} for row in rows]
        connection.execute(sa.text("UPDATE jobs SET target = :target WHERE id = :id"), targets)
        last_id = rows[-1].id


def _target(spec: str) -> str | None:
    target = json.loads(spec).get("target")
    return target and target.replace("\0", "")[:500]
