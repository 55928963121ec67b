"""Loads a file or a data frame as a screened table of features and its outcome."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.facts import TableReport
from clinrank.core.limits import Limits
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table
from clinrank.core.warnings import listed
from clinrank.ingest.recipe import ColumnRecipe
from clinrank.ingest.spec import TableSpec
from clinrank.ingest.target import OutcomeRecipe
from clinrank.ingest.typed import Typed
from clinrank.io.source import Source
from clinrank.loading.pipeline import run_pipeline

__all__ = ["ColumnRecipe", "Dataset", "Source", "load"]


@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    outcome: Outcome
    report: TableReport
    # How each column was typed, whether it is a feature or not, and how the outcome was found.
    recipes: dict[str, ColumnRecipe]
    outcome_recipe: OutcomeRecipe
    # The columns asked for as `apart` or `carry`, with dates as days and every level kept.
    carried: Table
    # The columns under `adjust_for`, which unlike the outcome's copy are not filled.
    covariates: Table | None
    # Each row's position among the input's data rows, from 0.
    source_rows: Ints
    # For each of the table's columns, the share of its rows that have no value.
    missing: Floats
    # The same for each incomplete column, before rows were dropped for lacking a value.
    missing_as_read: dict[str, float]


def load(
    source: Source,
    spec: TableSpec,
    limits: Limits,
    *,
    apart: Sequence[str] = (),
    carry: Sequence[str] = (),
) -> Dataset:
    """Return the table screened and sorted by name, but neither pooled nor filled.

    The columns named in `apart` and `carry` are also returned on their own. Those `apart` are not
    features.
    """
    loaded = run_pipeline(source, spec, limits, apart, carry)
    typed, named = loaded.typed, loaded.named
    assert named is not None
    if not loaded.features:
        aside = listed(f"{column.name!r} ({column.reason})" for column in loaded.facts.set_aside)
        why = f" Set aside: {aside}. `include` restores a column." if aside else ""
        raise InputError("no_features", f"No column is left to rank.{why}")
    if own := {*apart, *carry} & named.recipe.columns.keys() - typed.position.keys():
        raise InputError(
            "invalid_spec", f"{min(own)!r} is part of the outcome, so it cannot split the rows."
        )
    table = typed.table(loaded.features)
    return Dataset(
        table=table,
        outcome=named.outcome,
        report=TableReport(**dict(loaded.facts)),
        recipes=typed.recipes_by_name(),
        outcome_recipe=named.recipe,
        carried=typed.table({*apart, *carry}).select(range(len({*apart, *carry}))),
        covariates=named.outcome.covariates and _unfilled(named.outcome.covariates, typed),
        source_rows=loaded.source_rows,
        missing=np.array(typed.missing_shares(table.names)),
        missing_as_read=loaded.missing_as_read,
    )


def _unfilled(covariates: Table, typed: Typed) -> Table:
    """Return the covariates, in which a numbered site is a category, without the filled values."""
    missing = np.isnan(typed.table(covariates.names).values)
    return Table(covariates.columns, np.where(missing, np.nan, covariates.values))
