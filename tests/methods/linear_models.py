"""Tables and plain design matrices for checking the model-based methods against other code."""

from dataclasses import replace

import numpy as np

from clinrank.core.outcome import Target
from testbed.samples import outcome_from, table_of

FORMS = [Target.BINARY, Target.MULTICLASS, Target.CONTINUOUS]


def correlated(target=Target.BINARY, rows=300, width=8, seed=0, levels=None, gaps=0.0):
    """Columns that share two factors. Only the first four bear on the outcome."""
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(rows, width)) + rng.normal(size=(rows, 2)) @ rng.uniform(
        -1, 1, (2, width)
    )
    outcome = outcome_from(matrix[:, :4] @ [1.2, -0.9, 0.6, 0.4], target, rng)
    for j, count in (levels or {}).items():
        bins = np.digitize(matrix[:, j], np.quantile(matrix[:, j], np.arange(1, count) / count))
        matrix[:, j] = rng.permutation(count)[bins]
    matrix[rng.random(matrix.shape) < gaps] = np.nan
    return table_of(matrix, levels), outcome


def blocks_of(table):
    """Each column as (rows, terms), against its first level, with gaps at the mean."""
    blocks = []
    for values, column in zip(table.values, table.columns, strict=True):
        block = values[:, None]
        if column.levels:
            block = np.where(np.isnan(block), np.nan, block == np.arange(1, len(column.levels)))
        blocks.append(np.where(np.isnan(block), np.nanmean(block, axis=0), block))
    return blocks


def standardised(table):
    matrix = np.hstack(blocks_of(table))
    return (matrix - matrix.mean(axis=0)) / matrix.std(axis=0, ddof=1)


def adjusted_for_first(table, outcome):
    """The first column as a covariate, and no longer a feature."""
    return table.select(range(1, table.width)), replace(outcome, covariates=table.select([0]))
