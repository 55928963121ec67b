"""How far the top features repeat one another."""

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.outcome import Outcome
from clinrank.core.sampling import content_order
from clinrank.core.table import Table
from clinrank.selection.result import Redundancy
from clinrank.stats.correlation import among, pooled
from clinrank.stats.ranks import midranks

# About half of the variance.
_MOSTLY = 0.7
_MOST_ROWS = 20_000
_FEWEST_SHARED_ROWS = 10


def correlations(table: Table, outcome: Outcome) -> Floats:
    """Spearman's rho; for a category of many levels, the correlation ratio or Cramér's V."""
    if table.rows > _MOST_ROWS:
        table = table.take(content_order(table, outcome)[:_MOST_ROWS])
    ranks = np.where(table.categorical[:, None], table.values, midranks(table))
    matrix = np.nan_to_num(among(pooled(Table(table.columns, ranks))))
    present = (~np.isnan(table.values)).astype(np.float64)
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
