"""Mutual information from m-spacing entropies.

From "A novel technique based on mutual information weighted feature selection to predict chronic
kidney disease", whose entropy has the wrong sign and is infinite on tied values.
"""

from typing import Literal

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.outcome import CLASSES, Outcome
from clinrank.core.schema import Spec
from clinrank.core.table import Table
from clinrank.methods.information.chance import information_scores
from clinrank.methods.information.sorting import gather, row_order
from clinrank.methods.registry import per_cell, ranker
from clinrank.methods.scores import Noise, Scores
from clinrank.methods.summaries import level_counts_by_class
from clinrank.stats.contingency import entropies


class SpacingOptions(Spec):
    scale: Literal["ranks", "values"] = "ranks"
    """What the spacings are measured on. On `values`, as published, skewed noise scores high."""


@kernel
def _spacing_entropy(points: Floats) -> float:
    size = len(points)
    m = min(int(np.sqrt(size) + 0.5), size - 1)
    total, product = 0.0, 1.0
    for i in range(size - m):
        product *= max(points[i + m] - points[i], 1e-100)
        if not 1e-100 < product < 1e100:  # one logarithm serves many spacings
            total += np.log(product)
            product = 1.0
    return (total + np.log(product)) / (size - m) + np.log((size + 1) / m)


@kernel
def _cell(ordered: Floats, start: int, stop: int) -> tuple[float, float]:
    """Return the left edge and width of the interval that a run of tied values was rounded from."""
    value = ordered[start]
    below = value - ordered[start - 1] if start else ordered[stop] - value
    above = ordered[stop] - value if stop < len(ordered) else below
    return value - ordered[0] - below / 2, (below + above) / 2


@kernel
def _information(
    ordered: Floats, labels: Ints, classes: int, on_ranks: bool, room: Floats
) -> float:
    """Return one column's information. Tied rows are spread evenly over their interval."""
    size = len(ordered)
    pooled, by_class = room[0, :size], room[1]
    sizes, tied = np.zeros(classes, np.int64), np.zeros(classes, np.int64)
    for label in labels:
        sizes[label] += 1
    ends, total = np.empty(classes, np.int64), 0
    for label in range(classes):
        ends[label] = total
        total += sizes[label]
    start = 0
    while start < size:
        stop = start + 1
        while stop < size and ordered[stop] == ordered[start]:
            stop += 1
        if stop == start + 1:
            pooled[start] = start + 0.5 if on_ranks else ordered[start] - ordered[0]
            by_class[ends[labels[start]]] = pooled[start]
            ends[labels[start]] += 1
        else:
            edge, width = (
                (start * 1.0, stop * 1.0 - start) if on_ranks else _cell(ordered, start, stop)
            )
            for i in range(start, stop):
                pooled[i] = edge + width * (i - start + 0.5) / (stop - start)
                tied[labels[i]] += 1
            for i in range(start, stop):
                label = labels[i]
                for place in range(tied[label]):
                    by_class[ends[label] + place] = edge + width * (place + 0.5) / tied[label]
                ends[label] += tied[label]
                tied[label] = 0
        start = stop
    overall, information = _spacing_entropy(pooled), 0.0
    for label in range(classes):
        if sizes[label] > 1:
            within = _spacing_entropy(by_class[ends[label] - sizes[label] : ends[label]])
            information += sizes[label] / size * (overall - within)
    return max(information, 0.0)


@kernel
def _score(
    values: Floats,
    order: Ints,
    columns: Ints,
    y: Ints,
    classes: int,
    on_ranks: bool,
    scores: Floats,
) -> None:
    ordered, labels, room = np.empty(len(y)), np.empty(len(y), np.uint32), np.empty((2, len(y)))
    for j in columns:
        size = gather(values[j], order[j], y, ordered, labels)
        if size and ordered[0] < ordered[size - 1]:
            scores[j] = _information(ordered[:size], labels[:size], classes, on_ranks, room)


@ranker(
    name="spacing_mutual_info", targets=CLASSES, cost=per_cell(14), flags="blocks", noise=Noise(1)
)
def spacing_mutual_info(table: Table, outcome: Outcome, options: SpacingOptions) -> Scores:
    """Mutual information with the class, in nats, from the spacings of the sorted values."""
    value, order = np.zeros(table.width), row_order(table)
    value[table.categorical] = entropies(level_counts_by_class(table, outcome)).mutual
    numeric, on_ranks = np.flatnonzero(~table.categorical), options.scale == "ranks"
    threads.blocks(
        lambda a, b: _score(
            table.values, order, numeric[a:b], outcome.y, outcome.classes, on_ranks, value
        ),
        len(numeric),
        work=8 * len(numeric) * table.rows,
    )
    return information_scores(value, table, outcome)
