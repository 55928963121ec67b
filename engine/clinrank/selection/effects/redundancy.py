"""How far the top features repeat one another."""

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.outcome import Outcome
from clinrank.core.sampling import content_order
from clinrank.core.table import Table
from clinrank.selection.effects.result import CorrelationMap, Redundancy
from clinrank.stats.correlation import associations
from clinrank.stats.ranks import midranks

# At this correlation, two features share about half of their variance.
_MOSTLY = 0.7
_MOST_ROWS = 20_000
_FEWEST_SHARED_ROWS = 10
_MAPPED = 20
# Features are compared in blocks of this many, each with itself and with the first. Time and memory
# then grow only in step with the number of features.
_BLOCK = 200


def redundancy(top: Table, outcome: Outcome) -> tuple[dict[int, Redundancy], CorrelationMap]:
    """Return the higher feature that each position mostly repeats, and the top features' map."""
    if top.rows > _MOST_ROWS:
        top = top.take(content_order(top, outcome)[:_MOST_ROWS])
    repeats, mapped = {}, np.empty((0, 0))
    for start in range(0, top.width, _BLOCK):
        positions = [*range(min(start, _BLOCK)), *range(start, min(start + _BLOCK, top.width))]
        matrix = _correlations(top.select(positions))
        if start == 0:
            mapped = matrix[:_MAPPED, :_MAPPED]
        earlier = np.abs(np.tril(matrix, -1))
        for own, other in enumerate(earlier.argmax(axis=1).tolist()):
            if earlier[own, other] >= _MOSTLY:
                name = top.names[positions[other]]
                repeats[positions[own]] = Redundancy(name=name, correlation=matrix[own, other])
    return repeats, CorrelationMap(names=top.names[:_MAPPED], values=mapped.tolist())


def _correlations(table: Table) -> Floats:
    """Return Spearman's rho, or for a category the correlation ratio or Cramér's V."""
    ranks = np.where(table.categorical[:, None], table.values, midranks(table.values))
    matrix = np.nan_to_num(associations(ranks, table.level_counts, ranks, table.level_counts))
    present = (~np.isnan(table.values)).astype(np.float32)
    matrix[present @ present.T < _FEWEST_SHARED_ROWS] = 0
    np.fill_diagonal(matrix, 1)
    return matrix.round(6)
