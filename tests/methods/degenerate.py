"""Seeded tables on which a model has no unique fit, so that rounding could decide a ranking."""

from dataclasses import replace

import numpy as np

from clinrank.core.outcome import Target
from testbed.samples import outcome_from, table_of


def degenerate(target, seed, rows=None):
    """Few rows or many columns; copies, totals and one-hot sets; classes that nearly separate."""
    rng = np.random.default_rng(seed)
    rows = rows or rng.choice([4, 5, 6, 8, 10, 12, 20, 40, 150])
    numbers = list((rng.normal(size=(rng.integers(2, 9), rows)) * 2).round(rng.choice([0, 1, 9])))
    categories = [rng.integers(0, 4, rows) for _ in range(rng.integers(0, 3))]
    signal = numbers[0] * rng.choice([0.3, 1, 30, 30 if target is Target.SURVIVAL else 1e12])
    for kind in rng.integers(0, 6, rng.integers(1, 6)):
        first, second, third = (numbers[j] for j in rng.integers(0, len(numbers), 3))
        codes = categories[0] if categories and rng.random() < 0.5 else rng.permutation(rows) % 4
        numbers += [
            [first],
            [3.7 - 1.8 * first],
            [first + second + third],
            [first - second],
            list(np.eye(4)[:, codes]),
            [np.where(rng.random(rows) < 0.3, np.nan, first)],
        ][kind]
    if categories and rng.random() < 0.4:
        categories.append(categories[0] // rng.integers(1, 3))
    order = rng.permutation(len(numbers) + len(categories))
    matrix = np.array([*numbers, *categories], float)[order].T
    table = table_of(matrix, dict.fromkeys(np.flatnonzero(order >= len(numbers)), 4))
    outcome = outcome_from(signal, target, rng)
    if rng.random() < 0.2:
        return table.select(range(1, table.width)), replace(outcome, covariates=table.select([0]))
    return table, outcome
