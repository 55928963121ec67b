"""New columns that a method derives from the table's: components, or a compound feature."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from clinrank.core.arrays import Floats
from clinrank.core.table import Column, Table
from clinrank.stats.design import NUMERIC, Encoding

_ABSENT_LEVEL = 2**31


class Term(NamedTuple):
    column: str
    level: str | None
    center: float
    scale: float


class Projection(BaseModel):
    """New columns, each a weighted sum of standardised terms. It is stored with a selection."""

    names: list[str]
    terms: list[Term]
    weights: list[list[float]]
    # Whether the selected columns are also kept, or replaced.
    beside_selected: bool

    @classmethod
    def of(
        cls,
        table: Table,
        fitted: Encoding,
        weights: Floats,
        names: list[str],
        *,
        beside_selected: bool,
    ) -> "Projection":
        """Build one from (new columns, terms) `weights`, leaving out terms with no weight."""
        used = np.flatnonzero((weights != 0).any(axis=0))
        parts = (fitted.source, fitted.level, fitted.center, fitted.scale)
        source, level, center, scale = (part[used].tolist() for part in parts)
        labels = [
            None if code == NUMERIC else table.columns[position].levels[code]
            for position, code in zip(source, level, strict=True)
        ]
        return cls.model_construct(  # validating would take longer than a wide table's fit
            names=names,
            terms=list(map(Term, (table.names[j] for j in source), labels, center, scale)),
            weights=weights[:, used].tolist(),
            beside_selected=beside_selected,
        )

    def apply(self, table: Table) -> Table:
        """Return the new columns. The table's columns and levels are matched by name."""
        source = [table.position[term.column] for term in self.terms]
        codes = [
            _code(table.columns[position], term.level)
            for position, term in zip(source, self.terms, strict=True)
        ]
        fitted = Encoding(
            np.arange(len(source)),
            np.array(codes, np.int64),
            np.array([term.center for term in self.terms]),
            np.array([term.scale for term in self.terms]),
        )
        weights = np.array(self.weights).reshape(len(self.names), len(self.terms))
        return Table(
            tuple(Column(name) for name in self.names),
            weights @ fitted.matrix(table.select(source).values),
        )


def _code(column: Column, level: str | None) -> int:
    if level is None:
        return NUMERIC
    return column.levels.index(level) if level in column.levels else _ABSENT_LEVEL


def unused_names(table: Table, names: list[str]) -> list[str]:
    """Return these names for new columns, lengthened until none is already in the table."""
    while any(name in table.position for name in names):
        names = [f"{name}_" for name in names]
    return names
