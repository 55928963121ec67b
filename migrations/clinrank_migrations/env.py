"""Run by Alembic, on the connection that `upgrade` was given."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
