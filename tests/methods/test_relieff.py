"""ReliefF against a direct reading of its definition, with all distances in a matrix."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from clinrank.core import progress
from clinrank.core.outcome import Target
from clinrank.methods import RANKERS
from clinrank.methods.relieff.relieff import ReliefOptions
from testbed.samples import classes_of, continuous_of, mixed_sample, table_of

score = RANKERS["relieff"].score


def differences(table):
    """(rows, rows, columns)."""
    planes = []
    for x, levels in zip(table.values, table.level_counts, strict=True):
        gaps = np.isnan(x)[:, None] | np.isnan(x)
        if levels:
            planes.append(np.where(gaps, 1 - 1 / levels, x[:, None] != x))
        else:
            z = (x - np.nanmin(x)) / (np.nanmax(x) - np.nanmin(x) or 1)
            known = np.fmax(z[:, None], z)
            from_gap = np.nan_to_num(np.maximum(known, 1 - known), nan=1)
            planes.append(np.where(gaps, from_gap, abs(z[:, None] - z)))
    return np.stack(planes, axis=2)


def shares(distances, k):
    k = min(k, len(distances))
    last = np.sort(distances)[k - 1]
    tied = abs(distances - last) < 1e-11
    inside = (distances < last) & ~tied
    return (inside + tied * (k - inside.sum()) / tied.sum()) / k


def direct(table, outcome, k):
    apart, y, rows = differences(table), outcome.y, np.arange(table.rows)
    total = np.zeros(table.width)
    for row in rows:
        for label in np.unique(y):
            others = apart[row, (y == label) & (rows != row)]
            weight = -1 if label == y[row] else np.mean(y == label) / np.mean(y != y[row])
            if len(others):
                total += weight * shares(others.sum(axis=1), k) @ others
    return total / table.rows


@pytest.mark.parametrize("seed", range(12))
def test_any_table_gives_the_definition(seed):
    rng = np.random.default_rng(seed)
    rows, width = rng.choice([7, 60, 530]), rng.choice([1, 3, 19])
    matrix = rng.lognormal(sigma=rng.choice([0.3, 4]), size=(rows, width))
    if seed % 2:
        matrix = rng.integers(0, 3, (rows, width)).astype(float)
    levels = {j: rng.integers(2, 6) for j in range(width) if rng.random() < 0.4}
    for j, count in levels.items():
        matrix[:, j] = rng.integers(0, count, rows)
    matrix[1:][rng.random((rows - 1, width)) < seed % 3 * 0.15] = np.nan
    y = rng.integers(0, 2 + seed % 4, rows)
    y[0] = y.max() + 1
    table, outcome, k = table_of(matrix, levels), classes_of(y), int(rng.choice([1, 10, 80]))
    ours = score(table, outcome, ReliefOptions(neighbours=k))
    assert_allclose(ours.value, direct(table, outcome, k), atol=1e-12)


def test_a_continuous_outcome_gives_rrelieff():
    table, outcome = mixed_sample(Target.CONTINUOUS)
    apart, weights = differences(table), np.zeros((table.rows, table.rows))
    for row in range(table.rows):
        others = np.arange(table.rows) != row
        weights[row, others] = shares(apart[row, others].sum(axis=1), 10)
    unlike = weights * abs(outcome.y[:, None] - outcome.y) / np.ptp(outcome.y)
    both, column = np.tensordot(unlike, apart), np.tensordot(weights, apart)
    expected = both / unlike.sum() - (column - both) / (table.rows - unlike.sum())
    assert_allclose(score(table, outcome).value, expected, atol=1e-12)


@pytest.mark.parametrize("outcome_of", [classes_of, continuous_of])
def test_a_sample_of_rows_finds_a_pair_that_matters_only_together(outcome_of):
    matrix = np.random.default_rng(0).normal(size=(3000, 8))
    table, outcome = table_of(matrix), outcome_of(matrix[:, 2] * matrix[:, 5] > 0)
    options, backwards = ReliefOptions(samples=200), np.arange(3000)[::-1]
    sampled = score(table, outcome, options)
    assert set(sampled.order[:2]) == {2, 5}
    assert_allclose(sampled.value, score(table, outcome).value, atol=0.02)
    again = score(table.take(backwards), outcome.take(backwards), options)
    assert_allclose(again.value, sampled.value, atol=1e-12)
    assert not np.allclose(score(table, outcome, options, seed=1).value, sampled.value)


def test_progress_is_reported():
    fractions = []
    with progress.listening(lambda fraction, stage: fractions.append(fraction)):
        score(*mixed_sample(rows=4000))
    assert len(fractions) > 2
    assert fractions[-1] == 1
