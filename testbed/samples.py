"""Seeded tables and outcomes, built directly, for tests and benchmarks of the methods."""

import numpy as np

from clinrank.core.outcome import Outcome, Target, Task
from clinrank.core.table import Column, Kind, Table


def table_of(matrix, levels=None):
    """From (rows, columns); `levels` maps a categorical column's position to its level count."""
    levels = levels or {}
    columns = tuple(
        Column(f"x{j:05}", Kind.CATEGORICAL, tuple(f"l{code:03}" for code in range(levels[j])))
        if j in levels
        else Column(f"x{j:05}")
        for j in range(matrix.shape[1])
    )
    return Table(columns, np.array(matrix.T, dtype=np.float64, order="C"))


def classes_of(y, **extra):
    labels = tuple(str(label) for label in range(int(np.max(y)) + 1))
    return Outcome("y", Task.CLASSIFICATION, np.asarray(y, np.int32), labels, **extra)


def continuous_of(y, **extra):
    return Outcome("y", Task.REGRESSION, np.asarray(y, np.float64), **extra)


def survival_of(event, time, **extra):
    event, time = np.asarray(event, np.int32), np.asarray(time, np.float64)
    return Outcome("y", Task.SURVIVAL, event, ("0", "1"), time=time, **extra)


def outcome_from(signal, target, rng):
    """An outcome of this kind that rises with `signal`."""
    latent = signal + rng.logistic(size=len(signal))
    if target is Target.CONTINUOUS:
        return continuous_of(latent)
    if target is Target.SURVIVAL:
        time, censored = np.exp(-latent / 2), rng.exponential(3, len(signal))
        return survival_of(time <= censored, np.minimum(time, censored).round(2) + 0.01)
    shares = [0.6] if target is Target.BINARY else [0.4, 0.75]
    return classes_of(np.digitize(latent, np.quantile(latent, shares)))


def mixed_sample(target=Target.BINARY, rows=200, seed=0):
    """Eight columns with ties, missing values and categories. The first is by far the strongest."""
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(rows, 8))
    matrix[:, 1] = (matrix[:, 1] * 2).round()
    matrix[:, 2] = rng.integers(0, 3, rows)
    matrix[:, 3] = rng.integers(0, 2, rows)
    matrix[:, 4] = rng.random(rows) < 0.2
    signal = 3 * matrix[:, 0] + 0.4 * matrix[:, 1] + 1.2 * (matrix[:, 2] == 1)
    for position in (1, 2, 5):
        matrix[rng.random(rows) < 0.1, position] = np.nan
    return table_of(matrix, {2: 3, 3: 2}), outcome_from(signal, target, rng)
