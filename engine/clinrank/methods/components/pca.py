"""Principal components of the standardised columns."""

import numpy as np

from clinrank.core.outcome import Outcome, Target
from clinrank.core.table import Table
from clinrank.methods.components.eigenvectors import (
    MOST_BY_DEFAULT,
    ComponentOptions,
    Solution,
    component_scores,
    correlations,
)
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores
from clinrank.methods.terms import gram_cost, serial_if_thin, term_count


def _cost(table: Table, outcome: Outcome, options: ComponentOptions) -> float:
    terms = term_count(table, outcome)
    side = min(terms, table.rows)
    return 5e5 + gram_cost(table.rows, terms) + side**2 * (100 + side / 6)


@ranker(name="pca", targets=frozenset(Target), cost=_cost, gaps="filled", ignores_outcome=True)
@serial_if_thin
def pca(table: Table, outcome: Outcome, options: ComponentOptions) -> Scores:
    """Squared loadings on the leading principal components, weighted by their share of the
    variance. It ignores the outcome."""
    spectrum = correlations(table).spectrum
    values = spectrum.values

    def solve(count: int) -> Solution:
        weights = spectrum.vectors(count)
        return Solution(weights * np.sqrt(values[:count]), weights)

    # Kaiser's rule, in a form that also holds with more columns than rows.
    above_mean = np.count_nonzero(values * len(values) >= values.sum() * (1 - 1e-9))
    count = options.components or min(int(above_mean), MOST_BY_DEFAULT)
    return component_scores("pca", "pc", table, outcome, options, count, solve, values.sum())
