"""Loads a table of new patients as a fitted job's table was loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from clinrank.core.arrays import Ints
from clinrank.core.facts import EventCounts
from clinrank.core.limits import Limits
from clinrank.core.outcome import Outcome
from clinrank.core.schema import Notice
from clinrank.core.table import Kind, Table
from clinrank.core.warnings import Remarks
from clinrank.ingest.event_spec import Events
from clinrank.ingest.events.features import add_stored_features, stored_key_columns
from clinrank.ingest.matrix import columns_of
from clinrank.ingest.recipe import ColumnRecipe
from clinrank.ingest.reshaping import reshape
from clinrank.ingest.retyping import retype, retype_outcome
from clinrank.ingest.target import OutcomeRecipe
from clinrank.ingest.text import as_strings
from clinrank.io.cells import Cells
from clinrank.io.options import ReadOptions
from clinrank.io.source import Source, read


@dataclass(frozen=True, eq=False)
class NewTable:
    # Every row of the input, in its order.
    table: Table
    # The `passthrough` columns, exactly as the input has them.
    copies: pl.DataFrame
    sha256: str | None
    warnings: list[Notice]
    events: list[EventCounts]
    # If the input has the fitted outcome's columns: the outcome, and the rows that have one.
    outcome: Outcome | None = None
    known: Ints | None = None


def load_as(
    source: Source,
    recipes: Mapping[str, ColumnRecipe],
    options: ReadOptions,
    passthrough: Sequence[str],
    limits: Limits,
    *,
    events: Events | None = None,
    outcome: OutcomeRecipe | None = None,
) -> NewTable:
    """Return the columns that these recipes make, typed as the fitted ones were."""
    read_as = {
        x.listed.column if x.listed else name: x for name, x in recipes.items() if not x.event
    }
    made = {name: recipe.event for name, recipe in recipes.items() if recipe.event}
    keys = stored_key_columns(made, events) if made else []
    as_text = [
        name
        for name, x in {**(outcome.columns if outcome else {}), **read_as}.items()
        if x.kind is Kind.CATEGORICAL or x.thousands or x.listed or not x.default_missing
    ]
    cells = read(
        source,
        options,
        limits,
        required=list(dict.fromkeys([*read_as, *keys, *passthrough])),
        verbatim={*as_text, *keys},
        copied=set(passthrough),
        keep_empty_rows=True,
    )
    cells, _ = reshape(cells, None)
    counts: list[EventCounts] = []
    if made:
        cells, counts = add_stored_features(cells, made, events, limits, options.day_first)
    typed, remarks = retype(cells, recipes, options), Remarks(cells.warnings)
    for name, notes in typed.notes.items():
        for topic, detail in notes.items():
            remarks.about(name, topic, detail)
    found = known = None
    if outcome is not None and outcome.name in cells.names:
        if absent := sorted(outcome.columns.keys() - set(cells.names)):
            message = f"The table has {outcome.name!r} but not {absent[0]!r}, so it has no outcome."
            remarks.warn("missing_outcome", message, absent)
        else:
            found, known, said = retype_outcome(cells, outcome, options)
            found = replace(found, groups=_patients(cells, outcome.patient, known))
            remarks.add(said)
    copies = pl.DataFrame([cells.copies[name] for name in dict.fromkeys(passthrough)])
    return NewTable(
        typed.table(recipes), copies, cells.sha256, remarks.warnings(), counts, found, known
    )


def _patients(cells: Cells, names: list[str], rows: Ints) -> Ints | None:
    """Number the patients of these rows, if the table has their columns and one has two rows."""
    if not names or not len(rows) or not set(names) <= set(cells.names):
        return None
    keys = pl.DataFrame([as_strings(x).alias(x.name) for x in columns_of(cells, names).values()])[
        rows
    ]
    unknown = keys.select(pl.any_horizontal(pl.all().is_null())).to_series().to_numpy()
    numbers = np.where(
        unknown, -1 - np.arange(len(rows)), keys.to_struct().rank("dense").to_numpy()
    )
    patients, groups = np.unique(numbers, return_inverse=True)
    return groups if len(patients) < len(rows) else None
