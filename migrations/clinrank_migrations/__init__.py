"""The history of the database's schema, as Alembic revisions."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, inspect

_VERSION_TABLE = "clinrank_version"


def version_table(connection: Connection) -> str:
    """Return the table that records the revision.

    It has a name of its own, since another program in the database may use Alembic too. Only a
    database that version 0.1.0 made keeps Alembic's usual name.
    """
    names = set(inspect(connection).get_table_names())
    made_by_first_release = {"installation", "job_totals"} <= names and _VERSION_TABLE not in names
    return "alembic_version" if made_by_first_release else _VERSION_TABLE


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Apply the missing revisions inside the caller's transaction, which holds the lock."""
    given = {"connection": connection, "version_table": version_table(connection)}
    config = Config(attributes=given)
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, revision)
