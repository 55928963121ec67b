"""A random forest's out-of-bag permutation importance."""

import math
from typing import NamedTuple

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.outcome import Outcome
from clinrank.core.sampling import shuffled_rows
from clinrank.core.table import Table
from clinrank.methods.forest.growing import grow
from clinrank.methods.forest.permuting import permute
from clinrank.methods.forest.trees import Sample, Tree, random_below
from clinrank.methods.summaries import quantile_bins

# With a rare outcome, plain error hardly notices the events that a column predicts.
MAJORITY = 0.7

# Trees are added up in fixed batches, so that the number of threads cannot change the sum.
_BATCH_OPERATIONS = 2e7
_FEWEST_BATCHES = 4


class Importance(NamedTuple):
    """Each column's importance, over the trees."""

    mean: Floats
    z: Floats  # the mean over its standard error


def sample_of(table: Table, outcome: Outcome, seed: int, majority: float = MAJORITY) -> Sample:
    """Return the binned rows, in a random order that does not depend on the file's."""
    rows, bins = shuffled_rows(table, outcome, seed), quantile_bins(table, 255)
    patients = np.arange(table.rows) if outcome.groups is None else outcome.groups[rows]
    return Sample(
        np.take(bins.codes, rows, axis=1),
        bins.sizes,
        table.categorical,
        outcome.y[rows].astype(np.float64),
        outcome.classes,
        patients.astype(np.int64),
        _error_weights(outcome, majority)[rows],
    )


def _error_weights(outcome: Outcome, majority: float) -> Floats:
    """Return row weights of mean 1 that give the commonest class at most the share `majority`."""
    share = outcome.class_sizes.max() / len(outcome.y) if outcome.classes else 0
    if share <= majority or share == 1:
        return np.ones(len(outcome.y))
    commonest = outcome.y == outcome.class_sizes.argmax()
    return np.where(commonest, majority / share, (1 - majority) / (1 - share))


def tries_of(width: int, asked: int | None) -> int:
    return min(asked or math.isqrt(width), width)


def tree_cost(rows: int, width: int, classes: int, tries: int | None) -> float:
    each_try = 2 + (classes / 2 if classes > 2 else 0)
    return 5 * width + rows * math.log2(rows + 1) * (15 + each_try * tries_of(width, tries))


@kernel
def _add_trees(sample: Sample, tries: int, seeds: Ints, tree: Tree, sums: Floats) -> int:
    """Grow a tree for each uint64 seed, and add its importances and their squares to `sums`.

    Return the number of trees that had rows out of bag.
    """
    patients, size = sample.patients, len(sample.y)
    weights, rises, counted = np.empty(size, np.uint32), np.empty(len(sample.codes)), 0
    inside, outside = np.empty(size, np.uint32), np.empty(size, np.uint32)
    for number in range(len(seeds)):
        state, draws = seeds[number : number + 1], np.zeros(patients.max() + 1, np.uint32)
        for _ in range(len(draws)):
            draws[np.uint64(random_below(state, len(draws)))] += 1
        drawn = 0
        for row in range(size):
            weights[row] = draws[np.uint64(patients[row])]
            inside[np.uint64(drawn)] = outside[np.uint64(row - drawn)] = row
            drawn += weights[row] > 0
        if drawn == size:
            continue
        grow(sample, weights, inside[:drawn], tries, state, tree)
        rises[:] = 0
        permute(sample, outside[: size - drawn], state, tree, rises)
        for j in range(len(rises)):
            sums[0, j] += rises[j] / (size - drawn)
            sums[1, j] += (rises[j] / (size - drawn)) ** 2
        counted += 1
    return counted


def importance(
    sample: Sample, trees: int, tries: int | None, rng: np.random.Generator, *, report: bool
) -> Importance:
    width, rows = sample.codes.shape

    def batch(seeds: Ints) -> tuple[int, Floats]:
        sums = np.zeros((2, width))
        return _add_trees(sample, tries_of(width, tries), seeds, Tree.for_rows(rows), sums), sums

    work = trees * tree_cost(rows, width, sample.classes, tries)
    batches = min(trees, 200, max(_FEWEST_BATCHES, int(work / _BATCH_OPERATIONS)))
    seeds = np.array_split(rng.integers(2**64, size=trees, dtype=np.uint64), batches)
    counts, sums = zip(*threads.each(batch, seeds, report=report, work=work / batches), strict=True)
    counted = max(sum(counts), 1)
    mean, mean_square = sum(sums[1:], sums[0]) / counted
    error = np.sqrt(np.maximum(mean_square - mean**2, 0) / counted)
    return Importance(mean, mean / np.where(error > 0, error, np.inf))
