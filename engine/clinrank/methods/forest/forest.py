"""Permutation importance, from Breiman's "Random forests"."""

import numpy as np
from pydantic import Field

from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome
from clinrank.core.schema import Spec
from clinrank.core.table import Table
from clinrank.methods.forest.importance import MAJORITY, importance, sample_of, tree_cost
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores


class ForestOptions(Spec):
    trees: int = Field(500, ge=1, le=100_000)
    """How many trees to grow."""
    tries: int | None = Field(None, ge=1)
    """How many columns each split tries. By default, the square root of their number."""
    majority: float = Field(MAJORITY, ge=0.5, le=1)
    """The most of the error that the commonest class counts for. 1 gives the plain error rate."""


def forest_cost(table: Table, outcome: Outcome, options: ForestOptions) -> float:
    trees = options.trees * tree_cost(table.rows, table.width, outcome.classes, options.tries)
    return 5e5 + 15 * table.rows * table.width + trees


@ranker(
    name="forest",
    targets=CLASSES_OR_CONTINUOUS,
    cost=forest_cost,
    gaps="modelled",
    ensemble=True,
    instead="fewer `trees`, or 'auto'",
)
def forest(table: Table, outcome: Outcome, options: ForestOptions, seed: int) -> Scores:
    """How much a random forest's out-of-bag error rises when the column is permuted."""
    sample = sample_of(table, outcome, seed, options.majority)
    rng = np.random.default_rng([seed, 1])
    return Scores(importance(sample, options.trees, options.tries, rng, report=True).mean)
