"""Kononenko's ReliefF with Weka's distances and weights, and RReliefF for a continuous outcome."""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field, PositiveInt

from clinrank.core import threads
from clinrank.core.arrays import Bools, Floats, Ints, kernel
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome, Task
from clinrank.core.sampling import content_order
from clinrank.core.schema import Spec
from clinrank.core.table import Table
from clinrank.methods.registry import ranker
from clinrank.methods.relieff.distances import Space, aligned, coarse_distances, space_of
from clinrank.methods.relieff.neighbours import difference, nearest
from clinrank.methods.scores import Scores

_QUERIES_AT_ONCE = 16
_PARTS = 64


class ReliefOptions(Spec):
    neighbours: Annotated[int, Field(ge=1, le=1000)] = 10
    """How many of the nearest rows of each class a row is compared with."""
    samples: PositiveInt | None = None
    """Compare only this many rows, drawn at random, with their neighbours. By default, all."""


class _Rows(NamedTuple):
    """The distinct rows, class by class."""

    copies: Ints
    # How many of the copies are compared with their neighbours.
    drawn: Ints
    # Where each class that is present starts and stops, and its rows. One, if continuous.
    edges: Ints
    class_sizes: Floats
    # The outcome scaled to [0, 1] if it is continuous, else empty.
    y: Floats


def _cost(table: Table, outcome: Outcome, options: ReliefOptions) -> float:
    compared = min(options.samples or table.rows, table.rows)
    neighbours = min(options.neighbours * max(outcome.classes, 1), table.rows)
    coarse = table.rows * (0.2 + 0.012 * (table.width + table.categorical.sum()))
    return (
        2e5 + 10 * table.rows * table.width + compared * (coarse + neighbours * (130 + table.width))
    )


@ranker(
    name="relieff",
    targets=CLASSES_OR_CONTINUOUS,
    cost=_cost,
    gaps="modelled",
    follows_weka=True,
    instead="its option 'samples', or 'auto'",
)
def relieff(table: Table, outcome: Outcome, options: ReliefOptions, seed: int) -> Scores:
    """How much more a column differs between near rows of unlike outcomes than of like ones."""
    originals, rows = _distinct_rows(table, outcome, options.samples, seed)
    space = _space(table, originals)
    queries = np.flatnonzero(rows.drawn)
    # The parts do not depend on the threads, so neither does the order of the sums.
    most = min(_PARTS, -(-len(queries) // _QUERIES_AT_ONCE))
    parts = np.array_split(queries, np.clip(_cost(table, outcome, options) // 2e6, 1, most))
    sums = threads.each(
        lambda part: _compare(space, rows, part, options.neighbours), parts, report=True
    )
    alike, unlike = np.sum(sums, axis=0)
    if outcome.task is Task.REGRESSION:
        # The last entry is the weight of the comparisons.
        return Scores(unlike[:-1] / (unlike[-1] or 1) - alike[:-1] / (alike[-1] or 1))
    return Scores((unlike - alike)[:-1] / rows.drawn.sum())


def _distinct_rows(
    table: Table, outcome: Outcome, samples: int | None, seed: int
) -> tuple[Ints, _Rows]:
    """Merge equal rows, so that a table of few patterns does not tie each row with thousands."""
    continuous = outcome.task is Task.REGRESSION
    classes = np.zeros(table.rows, np.int32) if continuous else outcome.y
    order = content_order(table, outcome)
    order = order[np.argsort(classes[order], kind="stable")]
    starts = np.flatnonzero(_differs_from_previous(table.values, outcome.y.astype(float), order))
    originals, copies = order[starts], np.diff(starts, append=table.rows)
    drawn = copies
    if samples and samples < table.rows:
        drawn = np.random.default_rng(seed).multivariate_hypergeometric(copies, samples)
    edges = np.flatnonzero(np.diff(classes[originals], prepend=-1, append=-1))
    y = outcome.y[originals] - outcome.y.min() if continuous else np.empty(0)
    sizes = np.add.reduceat(copies, edges[:-1]).astype(np.float64)
    return originals, _Rows(copies, drawn, edges, sizes, y / (y.max(initial=0) or 1))


@kernel
def _differs_from_previous(values: Floats, y: Floats, order: Ints) -> Bools:
    differs = np.ones(len(order), np.bool_)
    for i in range(1, len(order)):
        same, j = y[order[i]] == y[order[i - 1]], 0
        while same and j < len(values):
            a, b = values[j, order[i]], values[j, order[i - 1]]
            same, j = a == b or (a != a and b != b), j + 1
        differs[i] = not same
    return differs


def _space(table: Table, originals: Ints) -> Space:
    points = np.empty((len(originals), table.width))
    threads.blocks(
        lambda a, b: _scale(table.values, table.level_counts, originals, points, a, b),
        table.width,
        work=3 * points.size,
    )
    return space_of(points, table.level_counts)


@kernel
def _scale(values: Floats, levels: Ints, rows: Ints, points: Floats, start: int, stop: int) -> None:
    for j in range(start, stop):
        column, low, high = values[j], np.inf, -np.inf
        for value in column:
            low, high = (value if value < low else low), (value if value > high else high)
        if levels[j]:
            low, high = 0.0, 1.0
        span = high - low if high > low else 1.0
        for i in range(len(rows)):
            points[i, j] = (column[rows[i]] - low) / span


@kernel
def _compare(space: Space, rows: _Rows, queries: Ints, neighbours: int) -> Floats:
    """Return the weighted sums of each column's differences from like and from unlike rows."""
    points, size, total = space.points, len(rows.copies), rows.class_sizes.sum()
    sums, missing_limit = np.zeros((2, points.shape[1] + 1)), space.missing_limit
    cells = _QUERIES_AT_ONCE * len(space.offsets)
    coarse = aligned(np.empty(cells + 64, np.int32), cells).reshape(_QUERIES_AT_ONCE, -1)
    least, lanes = np.empty(neighbours), np.empty(2 * size, np.int32)
    found, shares = np.empty(size + 1, np.int64), np.empty(size)
    for q, row in enumerate(queries):
        if q % _QUERIES_AT_ONCE == 0:
            coarse_distances(space, queries[q : q + _QUERIES_AT_ONCE], coarse)
        own, point, distances = 0, points[row], coarse[q % _QUERIES_AT_ONCE]
        while rows.edges[own + 1] <= row:
            own += 1
        for label in range(len(rows.class_sizes)):
            start, stop = rows.edges[label], rows.edges[label + 1]
            count = nearest(
                space, rows.copies, row, distances, start, stop, least, lanes, found, shares
            )
            like, differ = 1.0, 0.0
            if label != own:
                like, differ = 0.0, rows.class_sizes[label] / (total - rows.class_sizes[own])
            for c in range(count):
                if len(rows.y):
                    differ = abs(rows.y[row] - rows.y[found[c]])
                    like = 1 - differ
                other, weight = points[found[c]], rows.drawn[row] * shares[c]
                for side in range(2):
                    into, share = sums[side], weight * (differ if side else like)
                    for j in range(len(point) if share else 0):
                        into[j] += share * difference(point[j], other[j], missing_limit[j])
                    into[-1] += share
    return sums
