"""Applies a fitted selection to a new table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import polars as pl
from pydantic import Field

from clinrank.core import progress
from clinrank.core.arrays import Floats
from clinrank.core.errors import InputError
from clinrank.core.schema import Notice, Result, Spec
from clinrank.core.table import Column, Table
from clinrank.core.warnings import Remarks
from clinrank.ingest.spec import Names, ReadOptions
from clinrank.io.spreadsheet import write_csv
from clinrank.loading.dataset import load_as
from clinrank.selection.drift import find_changes
from clinrank.selection.selection import Selection

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["csv", "parquet"]


class TransformSpec(Spec):
    format: Format = "csv"
    passthrough: Names = []
    """Key columns to copy into the output as they are."""
    read: ReadOptions = ReadOptions()
    on_drift: Literal["fail", "warn"] = "fail"
    """What to do if a column no longer looks as it did in the fitted table."""

    def named_columns(self) -> list[str]:
        return self.passthrough


class TransformResult(Result):
    kind: Literal["transform"] = "transform"
    rows: int
    columns: list[str]
    format: Format
    sha256: str | None
    """Of the uploaded bytes."""
    warnings: list[Notice] = Field(default_factory=list)
    """Such as unreadable cells, and levels that the fitted table did not have."""

    def to_frame(self) -> "pd.DataFrame":
        """The output's columns."""
        import pandas as pd

        return pd.DataFrame({"name": self.columns})


def reduced(
    source: Any, selection: Selection, spec: TransformSpec, remarks: Remarks | None = None
) -> tuple[pl.DataFrame, str | None]:
    """The key columns and the selection's outputs, in the input's row order, and its hash."""
    keys = [name for name in dict.fromkeys(spec.passthrough) if name not in selection.outputs]
    table, copied, sha256 = load_as(source, selection.recipes, spec.read, keys, remarks)
    if remarks is not None:
        _check_drift(table, selection, spec, remarks)
    table = selection.apply(table)
    return pl.DataFrame([*copied, *map(_series, table.columns, table.values)]), sha256


def transform_with(
    source: Any, selection: Selection, spec: TransformSpec, output: Path
) -> TransformResult:
    if not selection.outputs:
        detail = "That job selected no feature. Rank again with another `cutoff`, or with `keep`."
        raise InputError("nothing_selected", detail)
    remarks = Remarks()
    with progress.stage("reading the table", 0.0, 0.7):
        frame, sha256 = reduced(source, selection, spec, remarks)
    with progress.stage("writing the table", 0.7, 1.0):
        if spec.format == "csv":
            write_csv(frame, output)
        else:
            frame.write_parquet(output)
    return TransformResult(
        rows=frame.height,
        columns=frame.columns,
        format=spec.format,
        sha256=sha256,
        warnings=remarks.warnings(),
    )


def _check_drift(table: Table, selection: Selection, spec: TransformSpec, remarks: Remarks) -> None:
    changes = find_changes(table, selection.summaries)
    grave = "; ".join(f"{one.column!r} {one.detail}" for one in changes if one.grave)
    if grave and spec.on_drift == "fail":
        detail = (
            f"This table differs from the fitted one: {grave}. Mend the extract, or set "
            "`on_drift` to `warn` if the change is real."
        )
        raise InputError("data_drift", detail)
    for change in changes:
        message = f"{change.column!r} {change.detail}."
        if change.grave:
            remarks.warn("data_drift", message, [change.column])
        else:
            remarks.warn("population_shift", message, [change.column])


def _series(column: Column, values: Floats) -> pl.Series:
    series = pl.Series(column.name, values, nan_to_null=True)
    if column.levels:
        return pl.Series(column.name, column.levels).gather(series.cast(pl.UInt32))
    return series
