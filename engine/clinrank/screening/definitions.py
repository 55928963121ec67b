"""Finds columns that together give the outcome exactly, as the parts of its definition do."""

import math
from itertools import pairwise

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.outcome import Outcome, Task
from clinrank.core.table import Table
from clinrank.ingest.finding import Finding
from clinrank.ingest.typed import Typed
from clinrank.screening.columns import cells, sample_of, with_flags
from clinrank.screening.leakage import leak
from clinrank.stats.contingency import cross_counts
from clinrank.stats.correlation import pearson

_FEW_VALUES, _MOST_ITEMS = 32, 100
_SAMPLE_ROWS = 1_000
_DEFINES = leak("With other columns, it gives the outcome exactly.")
_OVERLAPS = leak("with others like it, it gives the outcome exactly", False)


def find_definition(typed: Typed, outcome: Outcome, candidates: Bools) -> dict[int, Finding]:
    """Look among the `candidates`, which include the flags, for "any of" and for a sum."""
    # The class that meets no criterion is the first, as in grades from 0, or the largest.
    spared = (
        {0, 1 if outcome.classes == 2 else outcome.class_sizes.argmax()}
        if outcome.classes
        else set()
    )
    for label in sorted(spared):
        if found := _any_of(typed, candidates, outcome.y != label):
            return found
    numeric = ~typed.mask([at for at, levels in typed.distinct.items() if levels > 2])
    _, low, high, whole = typed.summary
    if outcome.task is not Task.REGRESSION:
        numeric &= whole & (high - low <= 10) & (outcome.classes == 2 or outcome.ordered)
    items = np.flatnonzero(numeric & candidates[: len(numeric)])
    return dict.fromkeys(_summands(typed, outcome, items), _DEFINES)


def _any_of(typed: Typed, candidates: Bools, inside: Bools) -> dict[int, Finding]:
    """Find criteria that only the rows `inside` meet, and of which each of them meets one."""
    table, members, others = with_flags(typed), np.flatnonzero(inside), np.flatnonzero(~inside)
    if not len(members) or not len(others):
        return {}
    # A criterion that a few rows meet is seen in one class by chance.
    fewest = math.log(20 * max(candidates.sum(), 1)) / -math.log(inside.mean())
    dense = np.flatnonzero(candidates[: len(typed.names)])
    flags, flagged = _flags_within(table, candidates, inside, fewest)
    # Fewer rows outside make more values seem to be criteria, so the samples miss nothing.
    for most in (
        *(n for n in (_SAMPLE_ROWS // 20, _SAMPLE_ROWS) if 4 * n < len(inside)),
        len(inside),
    ):
        rows = sample_of(members, most)
        marks = _beyond_others(typed, dense, rows, sample_of(others, 4 * most))
        expected = fewest * len(rows) / len(members)
        kept = marks.sum(axis=1) >= expected - 3 * expected**0.5 * (len(rows) < len(members))
        # A column that gives the class by itself is no part of anything.
        kept &= (marks.mean(axis=1) < 0.98) | (most < len(inside))
        dense, marks = dense[kept], marks[kept]
        if not np.all(marks.any(axis=0) | flagged[rows]):
            return {}
    columns = np.append(dense, flags)
    marks = np.vstack([marks, *(table.column(at)[members] > 0 for at in flags)])

    # Each part of a definition has rows that meet it alone. The signs of a disease overlap.
    _, low, high, whole = typed.summary
    codes = np.append(whole & (high - low < 5), np.ones(table.width - len(low), bool))[columns]
    for chosen in (codes, np.ones(len(columns), bool)):
        met = marks[chosen].sum(axis=0)
        # The far tail of any measurement has a few rows to itself, and a threshold has many.
        needed = marks[chosen][:, met == 1].sum(axis=1) >= np.where(codes[chosen], 1, 2 * fewest)
        if chosen.sum() < 2 or not marks[chosen][needed | codes[chosen]].any(axis=0).all():
            continue
        if 2 * needed.sum() > len(needed) and needed.sum() > 1:
            return dict.fromkeys(columns[chosen][needed | codes[chosen]].tolist(), _DEFINES)
        if chosen is codes:
            return dict.fromkeys(columns[chosen].tolist(), _OVERLAPS)
    return {}


def _beyond_others(typed: Typed, positions: Ints, rows: Ints, others: Ints) -> Bools:
    """Return, for each column, which rows hold a level, or an extreme, that no other row does."""
    own, rest = (cells(typed, positions, chosen) for chosen in (rows, others))
    marks = (own > np.fmax.reduce(rest, axis=1)[:, None]) | (
        own < np.fmin.reduce(rest, axis=1)[:, None]
    )
    text = typed.mask([at for at, n in typed.distinct.items() if n < _FEW_VALUES])[positions]
    unseen = cross_counts(rest[text], np.zeros(len(others), int), _FEW_VALUES, 1)[:, :, 0] == 0
    unseen[:, -1] = False
    marks[text] = np.take_along_axis(unseen, np.nan_to_num(own[text], nan=-1).astype(int), axis=1)
    return marks


def _flags_within(table: Table, chosen: Bools, inside: Bools, fewest: float) -> tuple[Ints, Bools]:
    """Return the sparse flags that only the class has, and which rows have any of them."""
    if table.flags is None:
        return np.empty(0, np.int64), np.zeros(table.rows, bool)
    own = (table.flags @ (1.0 - inside) == 0) & (np.diff(table.flags.indptr) >= fewest)
    own &= chosen[table.sparse]
    return np.flatnonzero(table.sparse)[own], table.flags[np.flatnonzero(own)].sum(axis=0) > 0


def _summands(typed: Typed, outcome: Outcome, positions: Ints) -> list[int]:
    """Find the items whose plain sum is the outcome, or is cut to give its classes."""
    y = outcome.y.astype(np.float64)
    classes = (
        [np.arange(len(y))]
        if not outcome.classes
        else [np.flatnonzero(y == c) for c in range(outcome.classes)]
    )
    rows = np.concatenate([sample_of(members, _SAMPLE_ROWS) for members in classes])
    positions = positions[typed.summary.present[positions] > 0.8 * typed.rows]
    if not 2 <= len(positions) <= len(y):  # Among more columns than rows, no sum would stand out.
        return []
    values = cells(typed, positions, rows)
    strength = np.nan_to_num(np.abs(pearson(values, y[None, rows]))).ravel()
    items = np.argsort(-strength, kind="stable")[: min(_MOST_ITEMS, len(rows) // 10)]
    if len(items) < 2:
        return []
    terms = values[items] - np.nanmean(values[items], axis=1, keepdims=True)
    terms = np.nan_to_num(terms)
    weights = np.linalg.lstsq(terms @ terms.T, terms @ y[rows], rcond=None)[0]
    order = np.argsort(-np.abs(weights) * terms.std(axis=1) ** (not outcome.classes))
    signs, items = np.sign(weights[order]), items[order]
    for count, total in enumerate(np.cumsum(signs[:, None] * values[items], axis=0)[1:], 2):
        if _gives(total, outcome, rows):
            chosen = positions[items[:count]]
            whole = signs[:count] @ typed.values[chosen]
            return chosen.tolist() if _gives(whole, outcome, np.arange(len(y))) else []
    return []


def _gives(total: Floats, outcome: Outcome, rows: Ints) -> bool:
    known = ~np.isnan(total)
    total, y = total[known], outcome.y[rows][known]
    if 2 * len(y) < len(rows) or len(y) < 50:
        return False
    if not outcome.classes:
        return bool(np.std(y - total) < 1e-3 * np.std(y))
    parts = [total[y == label] for label in np.unique(y)]
    # Two populations can lie apart too, but a cut leaves many rows on both sides of it.
    edges = list(pairwise(parts))
    cut = all(high.min() - low.max() == 1 for low, high in edges)
    return cut and any(min(np.sum(a == a.max()), np.sum(b == b.min())) >= 10 for a, b in edges)
