"""Beside a top feature's rank: its shape, direction and effect, and what it repeats."""

from typing import Any

from clinrank.core import threads
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table
from clinrank.selection.description.effect import direction_and_effect
from clinrank.selection.description.redundancy import correlations, repeated_features
from clinrank.selection.description.shape import shape_of
from clinrank.selection.result import CorrelationMap

_MAPPED = 20


def describe(top: Table, outcome: Outcome) -> tuple[list[dict[str, Any]], CorrelationMap]:
    """Fields of a `Feature` for each column of `top`, which is in rank order, and their map."""

    def one(position: int) -> dict[str, Any]:
        shape = shape_of(top, outcome, position)
        if shape is None:
            return {}
        direction, effect = direction_and_effect(top.values[position], shape)
        return {
            "direction": direction,
            "effect": effect,
            "shape": shape.bins,
            "outcome_class": shape.outcome_class,
        }

    described = threads.each(one, range(top.width), work=30 * top.rows)
    matrix = correlations(top, outcome)
    for position, repeats in repeated_features(top.names, matrix).items():
        described[position]["repeats"] = repeats
    shown = matrix[:_MAPPED, :_MAPPED].tolist()
    return described, CorrelationMap(names=top.names[:_MAPPED], values=shown)
