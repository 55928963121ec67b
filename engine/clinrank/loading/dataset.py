"""From a file or a data frame to a screened table and its outcome."""

from dataclasses import dataclass

import polars as pl

from clinrank.core.arrays import Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.facts import TableReport
from clinrank.core.outcome import Outcome
from clinrank.core.table import Kind, Table
from clinrank.core.warnings import Remarks, listed
from clinrank.ingest.codes import pack
from clinrank.ingest.reading.request import Request
from clinrank.ingest.reading.source import Source, read
from clinrank.ingest.recipe import ColumnRecipe
from clinrank.ingest.retyping import retype
from clinrank.ingest.spec import ReadOptions, TableSpec
from clinrank.loading.pipeline import examine

__all__ = ["ColumnRecipe", "Dataset", "Source", "load", "load_as"]


@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    outcome: Outcome
    report: TableReport
    recipes: dict[str, ColumnRecipe]
    # The `order_by` column, with NaN for a gap.
    order: Floats | None
    # Each row's position among the input's data rows, from 0.
    source_rows: Ints
    # For each of the table's columns, the share of its rows that have no value.
    missing: Floats


def load(source: Source, spec: TableSpec, *, order_by: str | None = None) -> Dataset:
    """The table is screened and sorted by name, but neither pooled nor filled."""
    seen = examine(source, spec, order_by)
    typed, ranked = seen.typed, seen.ranked.tolist()
    assert seen.outcome is not None
    if not ranked:
        aside = listed(f"{column.name!r} ({column.reason})" for column in seen.facts.set_aside)
        why = f" Set aside: {aside}. `include` restores a column." if aside else ""
        raise InputError("no_features", f"No column is left to rank.{why}")
    order = None
    if order_by is not None:
        if typed.position.get(order_by) in (None, *typed.distinct):
            detail = f"The rows cannot be ordered by {order_by!r}: it must hold dates or numbers."
            raise InputError("not_sortable", detail)
        order = typed.values[typed.position[order_by]].copy()
    return Dataset(
        table=Table(typed.columns(ranked), pack(typed.values, seen.ranked)),
        outcome=seen.outcome,
        report=TableReport(**dict(seen.facts)),
        recipes=dict(zip(typed.names, typed.recipes, strict=True)),
        order=order,
        source_rows=seen.source_rows,
        missing=1 - typed.summary.present[seen.ranked] / typed.rows,
    )


def load_as(
    source: Source,
    recipes: dict[str, ColumnRecipe],
    read_options: ReadOptions,
    passthrough: list[str],
    remarks: Remarks | None = None,
) -> tuple[Table, pl.DataFrame, str | None]:
    """A new table typed as the fitted one was, its `passthrough` columns as written, and its hash.

    Every row is kept, in order. `remarks` gathers what the caller should be warned of.
    """
    as_text = [
        name
        for name, recipe in recipes.items()
        if recipe.kind is Kind.CATEGORICAL or recipe.thousands or not recipe.default_missing
    ]
    request = Request(
        read_options,
        required=[*recipes, *passthrough],
        verbatim={*as_text, *passthrough},
        copied=set(passthrough),
        keep_empty_rows=True,
        remarks=remarks or Remarks(),
    )
    cells, sha256 = read(source, request)
    copied = pl.DataFrame([cells.as_written(name) for name in dict.fromkeys(passthrough)])
    return retype(cells, recipes, request), copied, sha256
