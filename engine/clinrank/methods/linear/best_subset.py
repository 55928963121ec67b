"""The best least-squares subset of every size, by branch and bound.

The tree is that of "Branch-and-bound algorithms for computing the best-subset regression models".
A node is a subset whose first columns must stay. With its free columns sorted from most to least
missed, its child i drops the ith and makes those before it stay. Dropping never lowers the RSS,
and raises it by at least a weighted sum of the squares of the coefficients dropped.
"""

from typing import NamedTuple

import numpy as np

from clinrank.core import progress
from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.errors import LimitError
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome
from clinrank.core.table import Table
from clinrank.methods.linear.predictors import LeastSquares
from clinrank.methods.linear.subsets import (
    Path,
    fit_of,
    inverse_problem,
    steady_least_squares,
    term_penalty,
)
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores
from clinrank.methods.terms import gram_cost, term_count

_MOST_COLUMNS = 63  # a subset is the bits of an integer
_NODES_BETWEEN_REPORTS = 200_000
_TIE = 1e-9


class _Stack(NamedTuple):
    """The nodes from the root down, by depth."""

    # The free terms' rows of the inverse Gram matrix, then of the coefficients, transposed.
    matrix: Floats
    subset: Ints
    rss: Floats
    free: Ints  # how many columns may still be dropped
    next_child: Ints
    # For each free column: its position, its first term in `matrix`, and the RSS without it.
    column: Ints
    first: Ints
    without: Floats
    # The least that dropping each column, by position, and any so many of them, adds to the RSS.
    floor: Floats
    floors: Floats


@kernel
def _drop(source: Floats, terms: Ints, size: int, kept: int, target: Floats) -> float:
    """Drop `terms[kept:size]` from the model, and give the rise in the RSS.

    `target` gets the new matrix of `terms[:kept]`, with the coefficients as its last rows.
    """
    last, responses, rise = source.shape[1], len(source) - source.shape[1], 0.0
    for i in range(size + responses):
        into, origin = (i, terms[i]) if i < size else (last + i - size, last + i - size)
        for j in range(size):
            target[into, j] = source[origin, np.uint64(terms[j])]
    for pivot in range(size - 1, kept - 1, -1):
        for i in range(pivot + responses):
            into = i if i < pivot else last + i - pivot
            factor = target[into, pivot] / target[pivot, pivot]
            for j in range(pivot):
                target[into, j] -= factor * target[pivot, j]
            if i >= pivot:
                rise += factor * target[into, pivot]
    return rise


@kernel
def _appraise(stack: _Stack, depth: int, sizes: Ints, bound_weights: Floats, terms: Ints) -> None:
    """Sort a new node's free columns, and fill in what dropping them costs."""
    matrix, column, first = stack.matrix[depth], stack.column[depth], stack.first[depth]
    without, floors, last = stack.without[depth], stack.floors[depth], stack.matrix.shape[2]
    floors[0] = 0.0
    for i in range(stack.free[depth]):
        j, start, squares = column[i], first[i], 0.0
        for response in range(last, len(matrix)):
            for term in range(start, start + sizes[j]):
                squares += matrix[response, term] ** 2
        rise = squares / matrix[start, start]
        if sizes[j] > 1:
            for term in range(sizes[j]):
                terms[term] = start + term
            rise = _drop(matrix, terms, sizes[j], 0, stack.matrix[depth + 1])
        at = i
        while at and without[at - 1] * (1 + _TIE) < stack.rss[depth] + rise:
            column[at], first[at], without[at] = column[at - 1], first[at - 1], without[at - 1]
            at -= 1
        column[at], first[at], without[at] = j, start, stack.rss[depth] + rise
        # Kept from the end backwards, where columns that come in falling order need no moving.
        at, least = stack.free[depth] - i, squares * bound_weights[j]
        while at < stack.free[depth] and floors[at + 1] < least:
            floors[at] = floors[at + 1]
            at += 1
        floors[at] = stack.floor[depth, j] = least
    for i in range(stack.free[depth]):
        floors[i + 1] += floors[i]


@kernel
def _search(
    stack: _Stack,
    depth: int,
    sizes: Ints,
    penalties: Floats,
    bound_weights: Floats,
    best: Floats,
    chosen: Ints,
) -> int:
    """Visit some nodes, and give the depth to resume at, or -1 at the end.

    A subset's criterion is its RSS times its columns' `penalties`. `best` and `chosen` are by size.
    """
    matrix, subset, rss, count, next_child, column, first, without, floor, floors = stack
    width, terms, nodes = len(sizes), np.empty(matrix.shape[2], np.int64), 0
    penalised = penalties.max() > 1
    while depth >= 0 and nodes < _NODES_BETWEEN_REPORTS:
        free, size = count[depth], width - depth
        if next_child[depth] == free:
            _appraise(stack, depth, sizes, bound_weights, terms)
        next_child[depth] -= 1
        child = next_child[depth]
        if child < 0:
            depth -= 1
            continue
        smaller, left = subset[depth] ^ (1 << column[depth, child]), free - 1 - child
        # The penalties of the child, of the columns that it must keep, and of any other.
        penalty = staying = lightest = 1.0
        if penalised:
            for j in range(width):
                penalty *= penalties[j] if smaller >> j & 1 else 1.0
            staying, lightest = penalty, np.inf
            for i in range(child + 1, free):
                staying /= penalties[column[depth, i]]
                lightest = min(lightest, penalties[column[depth, i]])
        if without[depth, child] * penalty * (1 + _TIE) < best[size - 1]:
            best[size - 1], chosen[size - 1] = without[depth, child] * penalty, smaller
        promising, least = False, rss[depth] + floor[depth, column[depth, child]]
        for more in range(left, 0, -1):
            bound = max(without[depth, child], least + floors[depth, more]) * staying
            promising |= bound * (1 + _TIE) < best[size - 1 - more]
            staying *= lightest
        if not promising:
            continue
        found = 0
        for i in range(left + 1):  # the columns that stay free, then the dropped one
            origin = child + 1 + i if i < left else child
            column[depth + 1, i], first[depth + 1, i] = column[depth, origin], found
            for term in range(sizes[column[depth, origin]]):
                terms[found] = first[depth, origin] + term
                found += 1
        _drop(matrix[depth], terms, found, first[depth + 1, left], matrix[depth + 1])
        subset[depth + 1], rss[depth + 1] = smaller, without[depth, child]
        depth += 1
        count[depth] = next_child[depth] = left
        nodes += 1
    return depth


def _bound_weights(inverse: Floats, sizes: Ints) -> Floats:
    """Return weights w such that dropping any columns adds at least the sum of w b² to the RSS.

    That holds if 1 / w, as a diagonal matrix, exceeds the inverse Gram matrix, which only shrinks
    as columns are dropped.
    """
    variances = np.maximum.reduceat(inverse.diagonal(), np.cumsum(sizes) - sizes)
    scale = np.repeat(variances, sizes) ** -0.5
    return 1 / (variances * np.linalg.eigvalsh(inverse * np.outer(scale, scale))[-1])


def _best_of_each_size(predictors: LeastSquares) -> list[Ints]:
    columns = np.flatnonzero(predictors.sizes)
    width, sizes = len(columns), predictors.sizes[columns]
    if width > _MOST_COLUMNS:
        detail = f"The method 'best_subset' takes at most {_MOST_COLUMNS} features. Use 'forward'."
        raise LimitError("too_costly", detail)
    if width < 2:
        return [columns[:size] for size in range(width + 1)]
    vectors, targets, rss = inverse_problem(predictors.orthonormal())
    free = vectors[predictors.fixed :]
    stack = _Stack(
        matrix=np.empty((width + 1, len(free) + len(targets), len(free))),
        subset=np.full(width + 1, 2**width - 1),
        rss=np.full(width + 1, rss),
        free=np.full(width + 1, width),
        next_child=np.full(width + 1, width),
        column=np.tile(np.arange(width), (width + 1, 1)),
        first=np.tile(np.cumsum(sizes) - sizes, (width + 1, 1)),
        without=np.empty((width + 1, width)),
        floor=np.empty((width + 1, width)),
        floors=np.empty((width + 1, width + 1)),
    )
    stack.matrix[0] = np.vstack([free, targets]) @ free.T
    bound_weights = _bound_weights(stack.matrix[0, : len(free)], sizes)
    penalties = np.exp((sizes - 1) * term_penalty(predictors.rows))
    best, chosen = np.full(width + 1, np.inf), np.full(width + 1, 2**width - 1)
    best[0] = depth = 0
    while depth >= 0:
        depth = _search(stack, depth, sizes, penalties, bound_weights, best, chosen)
        progress.advance(1 - stack.next_child[0] / width)
    chosen[0] = 0
    return [columns[bits >> np.arange(width) & 1 > 0] for bits in chosen]


def _cost(table: Table, outcome: Outcome, options: None) -> float:
    """Estimate the cost as that of a search among correlated noise, which prunes worst."""
    terms, width = term_count(table, outcome), min(table.width, 500)
    responses = max(outcome.classes - 1, 1)
    growth = min(1.6 + responses / 10, 2) if terms < table.rows else 2
    search = growth**width * responses * (terms / max(width, 1)) ** 2
    search *= 1 if terms < table.rows else 100
    return gram_cost(table.rows, terms) + 1e6 + 1e4 * terms * width + search


@ranker(
    name="best_subset",
    targets=CLASSES_OR_CONTINUOUS,
    cost=_cost,
    gaps="filled",
    instead="'forward' or 'lasso'",
    adjusts=True,
)
def best_subset(table: Table, outcome: Outcome) -> Scores:
    """The best least-squares subset of each size; a column scores the number that it is in."""
    predictors = steady_least_squares(table, outcome)
    subsets = _best_of_each_size(predictors)
    fits = [fit_of(predictors, subset) for subset in subsets]
    unexplained, ranks = (np.array(part) for part in zip(*fits, strict=True))
    path = Path(predictors, subsets.__getitem__, unexplained, ranks)
    member = np.array([np.isin(np.arange(table.width), subset) for subset in subsets])
    value = np.where(predictors.sizes > 0, member.sum(axis=0), np.nan)
    constant = np.flatnonzero(predictors.sizes == 0)
    return Scores(
        value,
        priority=value - member.argmax(axis=0) / len(subsets),
        subset=path.best,
        subset_of_size=lambda size: np.append(subsets[min(size, len(subsets) - 1)], constant)[
            :size
        ],
        details=lambda selected: path.details(table, outcome),
    )
