"""A table as standardised numbers, for everything that fits a linear combination or a model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.table import Column, Table, shared
from clinrank.stats.moments import column_moments

_NUMERIC = -1
_ABSENT_LEVEL = 2**31
_CACHED_CELLS = 2**17
_SHARES = 16


@kernel
def _encode(
    values: Floats,
    first: int,
    source: Ints,
    level: Ints,
    center: Floats,
    scale: Floats,
    terms: Floats,
) -> None:
    for term in range(len(source)):
        column, encoded = values[source[term], first : first + terms.shape[1]], terms[term]
        code, mean, factor = level[term], center[term], 1.0 / scale[term]
        for i in range(len(column)):
            x = column[i] if code == _NUMERIC else (1.0 if column[i] == code else 0.0)
            encoded[i] = (x - mean) * factor if column[i] == column[i] else 0.0


@dataclass(frozen=True, eq=False)
class Encoding:
    """One term for a numeric column and one for each level, in column order.

    A gap takes the term's mean. On the rows that it was fitted to, a term then has mean 0 and
    sample variance 1. A column that is constant there has no term.
    """

    source: Ints  # the position of each term's column
    level: Ints  # its level's code, or -1
    center: Floats
    scale: Floats

    def sizes(self, table: Table) -> Ints:
        """How many terms each column has."""
        return np.bincount(self.source, minlength=table.width)

    def matrix(self, table: Table) -> Floats:
        """(terms, rows), for a table with the columns and levels of the fitted one."""
        terms = np.empty((len(self.source), table.rows))
        self.fill(table, 0, terms)
        return terms

    def fill(self, table: Table, first: int, terms: Floats) -> None:
        """Write as many rows as fit in `terms`, from row `first`."""
        parts = (self.source, self.level, self.center, self.scale, terms)
        threads.blocks(
            lambda a, b: _encode(table.values, first, *(part[a:b] for part in parts)),
            len(terms),
            work=terms.size,
        )


@shared
def encoding(table: Table, every_level: bool) -> Encoding:
    """Unless `every_level`, the commonest level has no term. Two levels always share one."""
    origin, count, mean, squares = column_moments(table)
    numeric = np.flatnonzero(~table.categorical & (squares > 0))
    parts = [(numeric, np.full(len(numeric), _NUMERIC), (origin + mean)[numeric], squares[numeric])]
    for position in np.flatnonzero(table.categorical & (squares > 0)):
        codes = table.values[position]
        sizes = np.bincount(codes[~np.isnan(codes)].astype(np.int64))
        levels = np.flatnonzero(sizes)
        if len(levels) == 2 or not every_level:
            levels = levels[levels != sizes.argmax()]
        share = sizes[levels] / count[position]
        parts.append((np.full(len(levels), position), levels, share, sizes[levels] * (1 - share)))
    source, level, center, squares = (np.concatenate(part) for part in zip(*parts, strict=True))
    order = np.argsort(source, kind="stable")
    scale = np.sqrt(squares[order] / max(table.rows - 1, 1))
    return Encoding(source[order], level[order], center[order], scale)


@shared
def design(table: Table, every_level: bool) -> Floats:
    """The table under its own encoding, as (terms, rows). Shared, so never change it."""
    return encoding(table, every_level).matrix(table)


def most_terms(table: Table | None) -> Ints:
    """At most how many terms each column has, for estimates of cost."""
    return np.zeros(0, np.int64) if table is None else np.maximum(table.level_counts - 1, 1)


def sum_over_rows(part: Callable[[int, int], Floats], rows: int, width: int, work: float) -> Floats:
    """The sum of `part(start, stop)` over runs of rows whose `width` terms stay in cache."""
    run = max(_CACHED_CELLS // max(width, 1), 1024)

    def over(firsts: Ints) -> Floats:
        sums = (part(first, min(first + run, rows)) for first in firsts.tolist())
        return reduce(np.add, sums)

    if rows <= run:
        return part(0, rows)
    # The shares do not depend on the threads, so neither does the rounding of the sum. A wide
    # part is left to the threads of BLAS, which need no copy of the answer each.
    firsts = np.arange(0, rows, run)
    shares = np.array_split(firsts, min(len(firsts), _SHARES) if width < 1000 else 1)
    return reduce(np.add, threads.each(over, shares, work=work / len(shares)))


def gram(
    fill: Callable[[int, Floats], None], terms: int, rows: int, order: Literal["C", "F"] = "C"
) -> Floats:
    """The products of the terms that `fill(first row, out)` writes, never all held at once."""

    def of_rows(start: int, stop: int) -> Floats:
        some = np.empty((terms, stop - start), order=order)
        fill(start, some)
        return some @ some.T

    return sum_over_rows(of_rows, rows, terms, work=rows * terms * (1 + terms / 60))


def products(terms: Floats) -> Floats:
    """The same for terms that are at hand. Threads of BLAS would go on spinning beside ours."""
    size, rows = terms.shape
    return sum_over_rows(
        lambda a, b: terms[:, a:b] @ terms[:, a:b].T, rows, size, work=terms.size * size / 60
    )


class Term(NamedTuple):
    column: str
    level: str | None
    center: float
    scale: float


class Projection(BaseModel):
    """New columns, each a weighted sum of terms: components, or a compound feature."""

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
        """From `weights` of (new columns, terms). A term with no weight is left out."""
        used = np.flatnonzero((weights != 0).any(axis=0))
        parts = (fitted.source, fitted.level, fitted.center, fitted.scale)
        source, level, center, scale = (part[used].tolist() for part in parts)
        labels = [
            None if code == _NUMERIC else table.columns[position].levels[code]
            for position, code in zip(source, level, strict=True)
        ]
        return cls.model_construct(  # validating would take longer than a wide table's fit
            names=names,
            terms=list(map(Term, (table.names[j] for j in source), labels, center, scale)),
            weights=weights[:, used].tolist(),
            beside_selected=beside_selected,
        )

    def apply(self, table: Table) -> Table:
        """The new columns. Columns and levels are matched by name."""
        source = [table.position[term.column] for term in self.terms]
        codes = [
            _code(table.columns[position], term.level)
            for position, term in zip(source, self.terms, strict=True)
        ]
        fitted = Encoding(
            np.array(source, np.int64),
            np.array(codes, np.int64),
            np.array([term.center for term in self.terms]),
            np.array([term.scale for term in self.terms]),
        )
        weights = np.array(self.weights).reshape(len(self.names), len(self.terms))
        return Table(tuple(Column(name) for name in self.names), weights @ fitted.matrix(table))


def _code(column: Column, level: str | None) -> int:
    if level is None:
        return _NUMERIC
    return column.levels.index(level) if level in column.levels else _ABSENT_LEVEL


def unused_names(table: Table, names: list[str]) -> list[str]:
    """Names for new columns, lengthened if need be so that none is already the table's."""
    while any(name in table.position for name in names):
        names = [f"{name}_" for name in names]
    return names
