"""Sites and subgroups: the levels of a column, none of which is too small to be named."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.errors import LimitError
from clinrank.core.privacy import MIN_PATIENTS, rounded_cut
from clinrank.core.table import Table
from clinrank.ingest.preparation import POOLED
from clinrank.models.tasks import PredictionTask

MISSING = "(missing)"
_MOST_LEVELS = 500
# A number with more values than this makes subgroups by its quartiles.
_MOST_VALUES = 12


class Grouping(NamedTuple):
    column: str
    levels: list[str]
    # Each row's index in `levels`, or -1 if it is in no group.
    codes: Ints


def subgroups(table: Table, column: str, task: PredictionTask) -> Grouping:
    """Return the groups by level or quartile, with the levels of under 5 patients pooled."""
    levels, codes = _levels(table, column, in_ranges=True)
    return _pooled(column, levels, codes, lambda rows: task.count_patients(rows) >= MIN_PATIENTS)


def sites(table: Table, column: str, task: PredictionTask) -> Grouping:
    """Return the sites to leave out in turn, with those that are too small to score pooled."""
    return _pooled(column, *_levels(table, column, in_ranges=False), task.may_show)


def rows_by_code(codes: Ints, size: int) -> list[Ints]:
    """Return the rows that have each code in `range(size)`."""
    order = np.argsort(codes, kind="stable")
    return [order[a:b] for a, b in pairwise(codes[order].searchsorted(np.arange(size + 1)))]


def _levels(table: Table, column: str, in_ranges: bool) -> tuple[list[str], Ints]:
    position = table.position[column]
    values, levels = table.column(position), list(table.columns[position].levels)
    known = ~np.isnan(values)
    codes: Ints = values[known].astype(np.int64) if levels else np.empty(0, np.int64)
    if not levels:
        distinct, codes = np.unique(values[known], return_inverse=True)
        levels = [f"{value:.15g}" for value in distinct]
        if in_ranges and len(distinct) > _MOST_VALUES:
            levels, codes = _quartiles(values[known])
    found = np.full(len(values), len(levels) if in_ranges else -1)
    found[known] = codes
    return [*levels, MISSING], found


def _quartiles(values: Floats) -> tuple[list[str], Ints]:
    quartiles = np.quantile(values, [0.25, 0.5, 0.75])
    spread = np.ptp(quartiles) or values.std()
    cuts = np.unique([rounded_cut(cut, spread) for cut in quartiles])
    between = [f"over {low:g} to {high:g}" for low, high in pairwise(cuts)]
    return [f"up to {cuts[0]:g}", *between, f"over {cuts[-1]:g}"], cuts.searchsorted(values)


def _pooled(
    column: str, levels: list[str], codes: Ints, is_large: Callable[[Ints], bool]
) -> Grouping:
    """Return the large levels, and then the others as one if together they are large."""
    large = np.array([is_large(rows) for rows in rows_by_code(codes, len(levels))])
    if large.sum() > _MOST_LEVELS:
        detail = f"{column!r} makes {large.sum():,} groups, and the limit is {_MOST_LEVELS}."
        raise LimitError("too_many_groups", detail)
    kept, rest = [levels[code] for code in np.flatnonzero(large)], -1
    if is_large(np.flatnonzero((codes >= 0) & ~large[codes])):
        kept, rest = [*kept, POOLED], len(kept)
    return Grouping(column, kept, np.append(np.where(large, np.cumsum(large) - 1, rest), -1)[codes])
