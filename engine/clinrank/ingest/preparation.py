"""Pools rare levels and fills missing values, as learnt from some rows but never the outcome."""

import math
from collections.abc import Iterable

import numpy as np
from pydantic import BaseModel

from clinrank.core.arrays import Floats, Ints
from clinrank.core.table import Column, Kind, Table
from clinrank.ingest.spec import Missing

POOLED = "(other)"
_POOL_ABOVE_LEVELS = 20
_MOST_LEVELS_KEPT = 100
_FEWEST_ROWS_KEPT = 10


class Preparation(BaseModel):
    # For each pooled column, the levels that stay apart.
    kept_levels: dict[str, list[str]] = {}
    fills: dict[str, float | str] = {}

    @classmethod
    def fit(cls, table: Table, missing: Missing, *, pool: bool = True) -> "Preparation":
        """Learn which levels to pool and what fills each column. Never pool a covariate."""
        kept_levels = {
            table.names[position]: _common_levels(table.columns[position], table.column(position))
            for position in np.flatnonzero(table.level_counts > _POOL_ABOVE_LEVELS).tolist()
            if pool
        }
        if missing not in ("mean", "median"):
            return cls(kept_levels=kept_levels)
        pooled = cls(kept_levels=kept_levels).apply(table).dense_part()
        fills = {
            column.name: _typical(column, values, missing)
            for column, values in zip(pooled.columns, pooled.dense, strict=True)
            if not np.isnan(values).all()
        }
        # A sparse flag is mostly 0. It has no missing value here, but may have in a new table.
        rare = {table.names[position]: 0.0 for position in np.flatnonzero(table.sparse).tolist()}
        return cls(kept_levels=kept_levels, fills=fills | rare)

    def only(self, names: Iterable[str]) -> "Preparation":
        wanted = set(names)
        return Preparation(
            kept_levels={name: kept for name, kept in self.kept_levels.items() if name in wanted},
            fills={name: fill for name, fill in self.fills.items() if name in wanted},
        )

    def apply(self, table: Table) -> Table:
        """Return the table pooled and filled. Levels match by label, so it may be a new table."""
        if not self.kept_levels and not self.fills:
            return table
        columns, dense = list(table.columns), table.dense.copy()
        for name, kept in self.kept_levels.items():
            position = table.position[name]
            columns[position] = _pool(columns[position], dense[table.slots[position]], kept)
        for name, fill in self.fills.items():
            if not table.sparse[position := table.position[name]]:
                columns[position] = _fill(columns[position], dense[table.slots[position]], fill)
        return Table(tuple(columns), dense, table.flags, table.in_flags)


def fewest_rows_kept(rows: int) -> float:
    """Return the rows that a level needs to stay apart.

    It grows with the root of the rows, so that what noise can gain from many levels shrinks.
    """
    return max(_FEWEST_ROWS_KEPT, math.sqrt(rows) / 2)


def level_sizes(codes: Floats, levels: int) -> Ints:
    """Return how many rows have each level."""
    return np.bincount(codes[~np.isnan(codes)].astype(np.int64), minlength=levels)


def pools_every_level(codes: Floats, levels: int) -> bool:
    """Tell whether pooling would leave this column with one value."""
    if levels <= _POOL_ABOVE_LEVELS:
        return False
    sizes = level_sizes(codes, levels)
    return bool(sizes.max() < fewest_rows_kept(sizes.sum()))


def _common_levels(column: Column, codes: Floats) -> list[str]:
    sizes = level_sizes(codes, len(column.levels))
    fewest = fewest_rows_kept(sizes.sum())
    commonest = np.argsort(-sizes, kind="stable")[:_MOST_LEVELS_KEPT]
    kept = (column.levels[code] for code in commonest if sizes[code] >= fewest)
    return sorted(level for level in kept if level != POOLED)


def _typical(column: Column, values: Floats, missing: Missing) -> float | str:
    if column.kind is Kind.CATEGORICAL:
        return column.levels[level_sizes(values, len(column.levels)).argmax()]
    # Sorting keeps the rows' order from moving the last bit of the mean.
    present = np.sort(values[~np.isnan(values)])
    for low, high in column.heaps:
        present = (
            present[(present < low) | (present > high)]
            if present[0] < low or present[-1] > high
            else present
        )
    return float(np.median(present) if missing == "median" else present.mean())


def _pool(column: Column, codes: Floats, kept: list[str]) -> Column:
    """Renumber `codes` in place, and return the column with its new levels."""
    place = {level: code for code, level in enumerate(kept)}
    lookup = np.array([*(place.get(level, len(kept)) for level in column.levels), np.nan])
    codes[:] = lookup[np.nan_to_num(codes, nan=-1).astype(np.int64)]
    return column._replace(levels=(*kept, POOLED))


def _fill(column: Column, values: Floats, fill: float | str) -> Column:
    """Fill `values` in place, and return the column with any level that this adds."""
    if isinstance(fill, str):
        if fill not in column.levels:
            column = column._replace(levels=(*column.levels, fill))
        fill = column.levels.index(fill)
    values[np.isnan(values)] = fill
    return column
