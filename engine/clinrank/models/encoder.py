"""Turns a table into the matrix of numbers that a learner is given."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code
from clinrank.core.table import Table
from clinrank.stats.design import Encoding
from clinrank.stats.glm import Matrix

# A matrix with more cells than this, of which a smaller share than that is not zero, is sparse.
_LARGEST_DENSE = 2**22
_SPARSE_BELOW = 0.2
_NO_LEVEL = -1


class Term(NamedTuple):
    """One column of the matrix, which is `(x - center) / scale`, or 0 where x is missing."""

    column: str
    # If given, x is whether the column has this level.
    level: str | None
    # If true, x is whether the column is missing.
    flags_missing: bool
    center: float
    scale: float


class Encoder(BaseModel):
    """Terms that are learnt from training rows, and matched to any other table by name."""

    terms: list[Term]
    # In a sparse matrix, flags and levels stay 0 and 1. In a dense one, they are standardised.
    sparse: bool = False
    # The mean number of cells in a row that the matrix stores, for estimates of cost.
    row_cells: float = 0.0

    @classmethod
    def fit(cls, table: Table, outcome: Outcome) -> "Encoder":
        """Learn a term for each number, level and pattern of missing values that varies.

        A level that few patients share gets no term, so that no stored model can name it.
        """
        dense, positions = table.dense_part(), np.flatnonzero(~table.sparse)
        fitted = Encoding.fit(dense.values, dense.level_counts, every_level=True)
        common = np.ones(len(fitted.source), bool)
        for column in np.flatnonzero(dense.categorical).tolist():
            own = slice(*fitted.source.searchsorted([column, column + 1]))
            patients = patients_by_code(dense.column(column), dense.level_counts[column], outcome)
            common[own] = patients[fitted.level[own]] >= MIN_PATIENTS
        # The variance is divided by n, not n - 1, as in scikit-learn's scaler.
        scales = fitted.scale * np.sqrt(1 - 1 / table.rows)
        parts = [
            np.array([positions[fitted.source], fitted.level, fitted.center, scales])[:, common],
            _indicators(positions, np.isnan(dense.values).mean(axis=1)),
        ]
        if table.flags is not None:
            shares = np.diff(table.flags.indptr) / table.rows
            parts.insert(0, _indicators(np.flatnonzero(table.sparse), shares))
        flags_missing = np.arange(sum(part.shape[1] for part in parts))[::-1] < parts[-1].shape[1]
        joined = np.hstack(parts)
        source, code, center, scale = joined[:, np.lexsort((joined[0], flags_missing))]
        source, code = source.astype(np.int64), code.astype(np.int64)

        indicator = flags_missing | (code != _NO_LEVEL) | table.sparse[source]
        filled = np.where(indicator, center, 1.0).sum()
        sparse = table.rows * len(source) > _LARGEST_DENSE and filled < _SPARSE_BELOW * len(source)
        if sparse:
            center[indicator], scale[indicator] = 0.0, 1.0
        names = [table.names[position] for position in source]
        levels = [
            None if level == _NO_LEVEL else table.columns[position].levels[level]
            for position, level in zip(source.tolist(), code.tolist(), strict=True)
        ]
        terms = map(Term, names, levels, flags_missing.tolist(), center.tolist(), scale.tolist())
        return cls.model_construct(
            terms=list(terms),
            sparse=bool(sparse),
            row_cells=float(filled if sparse else len(source)),
        )

    def sources(self, table: Table) -> Ints:
        """Return the position in `table` of each term's column."""
        return np.array([table.position[term.column] for term in self.terms], np.int64)

    def transform(self, table: Table) -> Matrix:
        """Return the (rows, terms) matrix of a table that has the fitted columns."""
        source = self.sources(table)
        code_of = {
            position: {level: code for code, level in enumerate(table.columns[position].levels)}
            for position in np.flatnonzero(table.categorical).tolist()
        }
        # A level that this table lacks gets a code that no row has.
        codes = [
            _NO_LEVEL if term.level is None else code_of.get(position, {}).get(term.level, 2**30)
            for position, term in zip(source.tolist(), self.terms, strict=True)
        ]
        numbers = np.array([term[2:] for term in self.terms], np.float64).reshape(-1, 3).T.copy()
        terms = _Terms(source, np.array(codes, np.int64), numbers[0] == 1, numbers[1], numbers[2])
        return terms.sparse(table) if self.sparse else np.ascontiguousarray(terms.dense(table).T)


def beside(table: Table, covariates: Table | None) -> Table:
    """Return the table with the covariates as its last columns."""
    if covariates is None:
        return table
    in_flags = np.append(table.sparse, np.zeros(covariates.width, bool))
    return Table(
        (*table.columns, *covariates.columns),
        np.concatenate([table.dense, covariates.values]),
        table.flags,
        None if table.flags is None else in_flags,
    )


def _indicators(positions: Ints, shares: Floats) -> Floats:
    """Return the position, level, mean and deviation of each 0/1 term that varies."""
    parts = [positions, np.full(len(shares), _NO_LEVEL), shares, np.sqrt(shares * (1 - shares))]
    return np.array(parts)[:, (shares > 0) & (shares < 1)]


class _Terms(NamedTuple):
    """An encoder's terms as arrays, with the positions and level codes of one table."""

    source: Ints
    code: Ints
    flags_missing: Bools
    center: Floats
    scale: Floats

    def dense(self, table: Table) -> Floats:
        """Return the terms as (terms, rows)."""
        source = self.source
        if table.flags is not None:
            needed, source = np.unique(source, return_inverse=True)
            table = table.select(needed)
        matrix = Encoding(source, self.code, self.center, self.scale).matrix(table.values)
        for term in np.flatnonzero(self.flags_missing):
            missing = np.isnan(table.column(source[term]))
            matrix[term] = (missing - self.center[term]) / self.scale[term]
        return matrix

    def sparse(self, table: Table) -> Matrix:
        """Return the terms as (rows, terms), expanding neither flags nor levels."""
        from scipy.sparse import csr_array, vstack

        is_level = self.code != _NO_LEVEL
        is_flag = table.sparse[self.source] & ~self.flags_missing & ~is_level
        is_flag &= (self.center == 0) & (self.scale == 1)
        groups = [np.flatnonzero(~is_level & ~is_flag)]
        blocks = [csr_array(_Terms._make(part[groups[0]] for part in self).dense(table))]
        if table.flags is not None:
            groups.append(np.flatnonzero(is_flag))
            blocks.append(table.flags[table.slots[self.source[is_flag]]])
        for position in np.unique(self.source[is_level]):
            groups.append(np.flatnonzero(is_level & (self.source == position)))
            absent = table.level_counts[position]
            values = table.column(position)
            rows = np.flatnonzero(values < absent)
            cells = np.ones(len(rows)), (values[rows].astype(np.int64), rows)
            by_level = csr_array(cells, shape=(absent + 1, table.rows))
            blocks.append(by_level[np.minimum(self.code[groups[-1]], absent)])
        matrix = vstack(blocks, format="csr")[np.argsort(np.concatenate(groups))].T.tocsr()
        # scikit-learn's trees and linear SVMs take only 32-bit indices.
        indices, starts = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        return csr_array((matrix.data, indices, starts), shape=matrix.shape)
