"""Ways to look at a typed table that several screens share."""

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.table import Columns, Table
from clinrank.ingest.typed import Typed


def with_flags(typed: Typed) -> Table:
    """Return the dense columns and then the sparse flags as one table, without a copy."""
    names = typed.names + (typed.flags.names if typed.flags else [])
    columns = Columns(names, [()] * len(names))
    if not typed.flags:
        return Table(columns, typed.values)
    sparse = np.arange(len(names)) >= len(typed.names)
    return Table(columns, typed.values, typed.flags.matrix.T, sparse)


def cells(typed: Typed, positions: Ints, rows: Ints) -> Floats:
    """Return these columns' values in these rows."""
    if 4 * len(positions) > len(typed.names):  # Taking whole rows first is several times quicker.
        return typed.values.take(rows, axis=1)[positions]
    return typed.values[positions[:, None], rows]


def by_content(typed: Typed, chosen: Bools) -> Ints:
    """Return the chosen positions in an order that follows their summaries before their names."""
    positions = np.flatnonzero(chosen)
    totals = np.nansum(typed.values[positions, :: max(typed.rows // 20, 1)], axis=1)
    return positions[np.lexsort([totals, *(part[positions] for part in typed.summary)])]


def count_distinct(typed: Typed, position: int) -> int:
    """Return how many different values a column has."""
    if position in typed.distinct:
        return typed.distinct[position]
    ordered = np.sort(typed.values[position])[: typed.summary.present[position]]
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(ordered))


def sample_of(rows: Ints, most: int) -> Ints:
    """Return at most so many of the rows, drawn at random since they may follow a pattern."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]
