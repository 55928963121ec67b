"""Pooling and filling, learnt from one set of rows and never from the outcome."""

import math
from collections.abc import Iterable

import numpy as np
from pydantic import BaseModel

from clinrank.core.arrays import Floats
from clinrank.core.table import Column, Kind, Table
from clinrank.ingest.codes import count_codes, recode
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
            table.names[position]: _common_levels(table.columns[position], table.values[position])
            for position in np.flatnonzero(table.level_counts > _POOL_ABOVE_LEVELS).tolist()
            if pool
        }
        if missing not in ("mean", "median"):
            return cls(kept_levels=kept_levels)
        pooled = cls(kept_levels=kept_levels).apply(table)
        fills = {
            column.name: _typical(column, values, missing)
            for column, values in zip(pooled.columns, pooled.values, strict=True)
            if not np.isnan(values).all()
        }
        return cls(kept_levels=kept_levels, fills=fills)

    def only(self, names: Iterable[str]) -> "Preparation":
        wanted = set(names)
        return Preparation(
            kept_levels={name: kept for name, kept in self.kept_levels.items() if name in wanted},
            fills={name: fill for name, fill in self.fills.items() if name in wanted},
        )

    def apply(self, table: Table) -> Table:
        """Levels are matched by label, so the table may come from another file."""
        if not self.kept_levels and not self.fills:
            return table
        columns, values = list(table.columns), table.values.copy()
        for name, kept in self.kept_levels.items():
            position = table.position[name]
            columns[position] = _pool(columns[position], values[position], kept)
        for name, fill in self.fills.items():
            position = table.position[name]
            columns[position] = _fill(columns[position], values[position], fill)
        return Table(tuple(columns), values)


def fewest_rows_kept(rows: int) -> float:
    """The bar grows with the root of the rows, so what noise can gain from many levels shrinks."""
    return max(_FEWEST_ROWS_KEPT, math.sqrt(rows) / 2)


def _common_levels(column: Column, codes: Floats) -> list[str]:
    sizes = count_codes(codes, len(column.levels))
    fewest = fewest_rows_kept(sizes.sum())
    commonest = np.argsort(-sizes, kind="stable")[:_MOST_LEVELS_KEPT]
    kept = (column.levels[code] for code in commonest if sizes[code] >= fewest)
    return sorted(level for level in kept if level != POOLED)


def _typical(column: Column, values: Floats, missing: Missing) -> float | str:
    if column.kind is Kind.CATEGORICAL:
        return column.levels[count_codes(values, len(column.levels)).argmax()]
    present = values[~np.isnan(values)]
    if missing == "median":
        return float(np.median(present))
    return float(np.sort(present).mean())  # sorted, so that row order cannot move the last bit


def _pool(column: Column, codes: Floats, kept: list[str]) -> Column:
    """Recode `codes` in place."""
    new_code = {level: code for code, level in enumerate(kept)}
    recode(codes, np.array([new_code.get(level, len(kept)) for level in column.levels], np.float64))
    return column._replace(levels=(*kept, POOLED))


def _fill(column: Column, values: Floats, fill: float | str) -> Column:
    """Fill `values` in place."""
    if isinstance(fill, str):
        if fill not in column.levels:
            column = column._replace(levels=(*column.levels, fill))
        fill = column.levels.index(fill)
    values[np.isnan(values)] = fill
    return column
