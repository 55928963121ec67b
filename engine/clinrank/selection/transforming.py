"""Reads a new table as a fitted job's own was read, checks it for drift, and reduces it."""

from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal

import polars as pl
from pydantic import Field

from clinrank.core import progress
from clinrank.core.errors import InputError
from clinrank.core.facts import EventCounts
from clinrank.core.limits import Limits
from clinrank.core.schema import JobSpec, Notice, Result
from clinrank.core.table import Table
from clinrank.ingest.event_spec import Events
from clinrank.ingest.spec import Names
from clinrank.io.options import ReadOptions
from clinrank.io.spreadsheet import write_csv
from clinrank.loading.new_table import NewTable, load_as
from clinrank.screening.drift import find_changes
from clinrank.selection.selection import Selection

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["csv", "parquet"]


class NewTableSpec(JobSpec):
    """How a table of new patients is read, and its output written."""

    format: Format = "csv"
    """The output's format. Parquet is far smaller for flags."""
    passthrough: Names = []
    """Key columns to copy into the output as they are."""
    read: ReadOptions = ReadOptions()
    """Overrides of what is otherwise worked out from the file."""
    on_drift: Literal["fail", "warn"] = "fail"
    """What to do if a column no longer looks as it did in the fitted table."""
    events: Events | None = None
    """The new patients' event tables, each with the name that it had in the fitted job."""

    def named_columns(self) -> list[str]:
        return self.passthrough

    def dataset_ids(self) -> list[str]:
        return self.events.dataset_ids if self.events else []


class NewTableResult(Result):
    """What was written for a table of new patients."""

    rows: int
    columns: list[str]
    format: Format
    sha256: str | None
    """Of the uploaded bytes."""
    warnings: list[Notice] = Field(default_factory=list)
    """Such as drift, unreadable cells, and levels that the fitted table did not have."""
    events: list[EventCounts] = Field(default_factory=list)
    """Where the rows of each event table went."""

    def to_frame(self) -> "pd.DataFrame":
        """Return the names of the output's columns."""
        import pandas as pd

        return pd.DataFrame({"name": self.columns})


class TransformSpec(NewTableSpec):
    """Reduces a new table to the columns that an earlier job selected."""


class TransformResult(NewTableResult):
    kind: Literal["transform"] = "transform"


def check_drift(table: Table, selection: Selection, spec: NewTableSpec) -> list[Notice]:
    """Return a warning for each column that changed, or fail if the extract itself did."""
    summaries = {name: one for name, one in selection.summaries.items() if name in table.position}
    changes = find_changes(table, summaries)
    grave = "; ".join(f"{change.column!r} {change.detail}" for change in changes if change.grave)
    if grave and spec.on_drift == "fail":
        detail = (
            f"This table differs from the fitted one: {grave}. Mend the extract, or set "
            "`on_drift` to `warn` if the change is real."
        )
        raise InputError("data_drift", detail)
    return [
        Notice(
            code="data_drift" if change.grave else "population_shift",
            message=f"{change.column!r} {change.detail}.",
            columns=[change.column],
        )
        for change in changes
    ]


def reduced(
    source: Any, selection: Selection, spec: TransformSpec, limits: Limits | None = None
) -> tuple[pl.DataFrame, NewTable]:
    """Return the key columns and the selection's outputs, in the input's order, and the input."""
    keys = [name for name in spec.passthrough if name not in selection.outputs]
    recipes = {name: selection.recipes[name] for name in selection.inputs}
    new = load_as(source, recipes, spec.read, keys, limits or Limits(), events=spec.events)
    table = selection.apply(new.table)
    flags = set(selection.flags)
    columns = (_series(table, at, name in flags) for at, name in enumerate(table.names))
    return pl.DataFrame([*new.copies, *columns]), new


def write_table(frame: pl.DataFrame, format: Format, output: Path | IO[bytes]) -> None:
    with progress.stage("writing the table", 0.7, 1.0):
        if format == "csv":
            write_csv(frame, output)
        else:
            frame.write_parquet(output)


def _series(table: Table, position: int, is_flag: bool) -> pl.Series:
    column, values = table.columns[position], table.column(position)
    series = pl.Series(column.name, values, nan_to_null=True)
    if is_flag and series.is_in([0.0, 1.0]).all():
        return series.cast(pl.Int8)
    if column.levels:
        return pl.Series(column.name, column.levels).gather(series.cast(pl.UInt32))
    return series
