"""Pages that start from the last row seen, so that the thousandth costs as much as the first."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Select, Table, tuple_

from clinrank_store.database import Database, Row

CURSOR_PATTERN = r"^[0-9]{1,12}\.[0-9]{1,20}_[0-9a-f-]{36}$"


class Page(NamedTuple):
    rows: Sequence[Row]
    next_cursor: str | None


def newest_first(db: Database, table: Table, query: Select, cursor: str | None, limit: int) -> Page:
    if cursor:
        created_at, last_id = cursor.split("_")
        query = query.where(tuple_(table.c.created_at, table.c.id) < (float(created_at), last_id))
    rows = db.read(query.order_by(table.c.created_at.desc(), table.c.id.desc()).limit(limit + 1))
    if len(rows) <= limit:
        return Page(rows, None)
    last = rows[limit - 1]
    return Page(rows[:limit], f"{last.created_at!r}_{last.id}")
