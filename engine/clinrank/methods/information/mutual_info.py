"""Nearest-neighbour mutual information, with no random jitter."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy import special

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.outcome import CLASSES_OR_CONTINUOUS, Outcome, Target
from clinrank.core.schema import Spec
from clinrank.core.table import Table
from clinrank.methods.information.chance import information_scores
from clinrank.methods.information.kraskov import kraskov
from clinrank.methods.information.ross import ross
from clinrank.methods.information.sorting import gather, order_of, row_order
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Noise, Scores
from clinrank.methods.summaries import level_counts_by_class
from clinrank.stats.contingency import entropies

_PARTS = 32


class MutualInfoOptions(Spec):
    neighbours: Annotated[int, Field(ge=1, le=30)] = 3
    """More neighbours make the estimate less noisy, and a little lower."""


def _cost(table: Table, outcome: Outcome, options: MutualInfoOptions) -> float:
    if outcome.target is Target.CONTINUOUS:
        return (300 + 60 * options.neighbours) * table.rows * table.width
    return (33 + outcome.classes / 2 + options.neighbours) * table.rows * table.width


@ranker(
    name="mutual_info", targets=CLASSES_OR_CONTINUOUS, cost=_cost, flags="blocks", noise=Noise(1)
)
def mutual_info(table: Table, outcome: Outcome, options: MutualInfoOptions) -> Scores:
    """Dependence of any shape, in nats, from the distances between neighbouring rows."""
    value, digamma = np.zeros(table.width), special.digamma(np.arange(table.rows + 2.0))
    given = (table.values, options.neighbours, digamma, value)
    numeric, categorical = np.flatnonzero(~table.categorical), np.flatnonzero(table.categorical)
    column_cost = _cost(table, outcome, options) / max(table.width, 1)

    def over(columns: Ints, score: Callable[..., None], *more: object) -> None:
        if len(columns):
            parts = int(np.clip(column_cost * len(columns) // 1e6, 1, min(_PARTS, len(columns))))
            work = np.array_split(columns, parts)
            threads.each(lambda part: score(part, *given, *more), work, report=True)

    if outcome.target is Target.CONTINUOUS:
        y_values, y_codes = np.unique(outcome.y, return_inverse=True)
        y_order = order_of(outcome.y[None])[0]
        over(categorical, _categories_with_number, table.level_counts, outcome.y, y_order)
        over(numeric, _numbers_with_number, row_order(table), y_codes.astype(np.int32), y_values)
    else:
        value[categorical] = entropies(level_counts_by_class(table, outcome)).mutual
        if len(numeric):
            over(numeric, _numbers_with_class, row_order(table), outcome.y, outcome.classes)
    return information_scores(np.where(value > 1e-12, value, 0.0), table, outcome)


@kernel
def _numbers_with_class(
    columns: Ints,
    values: Floats,
    k: int,
    digamma: Floats,
    found: Floats,
    order: Ints,
    y: Ints,
    classes: int,
) -> None:
    ordered, labels = np.empty(len(y)), np.empty(len(y), np.uint32)
    room = np.empty(len(y) + 2 * k * classes)
    for j in columns:
        size = gather(values[j], order[j], y, ordered, labels)
        found[j] = ross(ordered[:size], labels[:size], classes, k, digamma, room)


@kernel
def _categories_with_number(
    columns: Ints,
    values: Floats,
    k: int,
    digamma: Floats,
    found: Floats,
    levels: Ints,
    y: Floats,
    y_order: Ints,
) -> None:
    ordered, labels = np.empty(len(y)), np.empty(len(y), np.uint32)
    for j in columns:
        size = 0
        for row in y_order:
            if not np.isnan(values[j, row]):
                ordered[size], labels[size] = y[row], values[j, row]
                size += 1
        room = np.empty(size + 2 * k * levels[j])
        found[j] = ross(ordered[:size], labels[:size], levels[j], k, digamma, room)


@kernel
def _numbers_with_number(
    columns: Ints,
    values: Floats,
    k: int,
    digamma: Floats,
    found: Floats,
    order: Ints,
    y_codes: Ints,
    y_values: Floats,
) -> None:
    ordered, codes = np.empty(len(y_codes)), np.empty(len(y_codes), np.uint32)
    for j in columns:
        size = gather(values[j], order[j], y_codes, ordered, codes)
        found[j] = kraskov(ordered[:size], codes[:size], y_values, k, digamma)
