"""How far the top features repeat one another."""

import numpy as np

from clinrank.arrays import Floats
from clinrank.methods.common.ranks import midranks
from clinrank.selection.result import Redundancy
from clinrank.tables.outcome import Outcome
from clinrank.tables.sampling import content_order
from clinrank.tables.table import Table

# About half of the variance.
_MOSTLY = 0.7
_MOST_ROWS = 20_000
_MOST_LEVELS = 10
_FEWEST_SHARED_ROWS = 10


def correlations(table: Table, outcome: Outcome) -> Floats:
    """Spearman's rho; for a category of many levels, the correlation ratio or Cramér's V.

    Each pair is taken over the rows that have both, with the columns' own centres.
    """
    if table.rows > _MOST_ROWS:
        table = table.take(content_order(table, outcome)[:_MOST_ROWS])
    blocks = [
        _level_terms(values) if levels > 2 else _centred(ranks[None])
        for values, ranks, levels in zip(
            table.values, midranks(table), table.level_counts, strict=True
        )
    ]
    sizes = np.array([len(block) for block in blocks])
    terms, starts = np.concatenate(blocks), np.cumsum(sizes) - sizes
    present = (~np.isnan(table.values)).astype(np.float64)
    squares = np.repeat(terms**2 @ present.T, sizes, axis=1)
    by_term = terms @ terms.T / np.sqrt(np.maximum(squares * squares.T, 1e-300))
    summed = np.add.reduceat(np.add.reduceat(by_term**2, starts, axis=0), starts, axis=1)
    size = np.minimum(np.sqrt(summed / np.minimum.outer(sizes, sizes)), 1)
    signed = np.outer(sizes == 1, sizes == 1)
    matrix = size * np.where(signed, np.sign(by_term[np.ix_(starts, starts)]), 1)
    matrix[present @ present.T < _FEWEST_SHARED_ROWS] = 0
    np.fill_diagonal(matrix, 1)
    return matrix.round(6)


def repeated_features(names: list[str], matrix: Floats) -> dict[int, Redundancy]:
    """For each position that has one, the earlier feature that it mostly repeats."""
    earlier = np.abs(np.tril(matrix, -1))
    return {
        position: Redundancy(name=names[other], correlation=matrix[position, other])
        for position, other in enumerate(earlier.argmax(axis=1).tolist())
        if earlier[position, other] >= _MOSTLY
    }


def _centred(terms: Floats) -> Floats:
    present = ~np.isnan(terms)
    filled = np.where(present, terms, 0)
    mean = filled.sum(axis=1, keepdims=True) / max(present[0].sum(), 1)
    return np.where(present, filled - mean, 0)


def _level_terms(codes: Floats) -> Floats:
    """Uncorrelated terms that span the commonest levels' indicators."""
    levels, sizes = np.unique(codes[~np.isnan(codes)], return_counts=True)
    if len(levels) < 2:
        return np.zeros((1, len(codes)))
    common = levels[np.argsort(-sizes, kind="stable")[: min(_MOST_LEVELS, len(levels) - 1)]]
    terms = _centred(np.where(np.isnan(codes), np.nan, codes == common[:, None]))
    return np.linalg.solve(np.linalg.cholesky(terms @ terms.T), terms)
