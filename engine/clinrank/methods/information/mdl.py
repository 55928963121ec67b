"""Fayyad and Irani's supervised cuts, by minimum description length, as Weka makes them."""

from typing import NamedTuple

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table, shared
from clinrank.methods.information.sorting import gather, row_order
from clinrank.stats.contingency import count_log_counts

_MOST_BINS = 255
# Entropies are summed as whole multiples of 2**-32 nats, so the order of tied rows cannot move
# a cut. Two cuts that differ by no more than the rounding of their terms are a tie.
_UNITS = 2.0**32
_TIE = 32


class Codes(NamedTuple):
    """The uint8 bins of (columns, rows), in which a missing value is the column's size."""

    codes: Ints
    sizes: Ints


@kernel
def _description(counts: Ints, n_log_n: Ints) -> tuple[float, int]:
    """Return the entropy of these class counts, and how many classes are present."""
    rows = total = present = 0
    for count in counts:
        rows += count
        total += n_log_n[count]
        present += count > 0
    return (n_log_n[rows] - total) / _UNITS / rows, present


@kernel
def _best_cut(ordered: Floats, labels: Ints, n_log_n: Ints, counts: Ints) -> int:
    """Return how many rows go left of the best cut, or 0 if no cut is worth its description."""
    rows, whole, left, right = len(labels), counts[0], counts[1], counts[2]
    whole[:] = 0
    for label in labels:
        whole[label] += 1
    within = 0
    for label in range(len(whole)):
        left[label], right[label] = 0, whole[label]
        within += n_log_n[whole[label]]
    least, cut, candidates = n_log_n[rows] - within, 0, 0
    for i in range(1, rows):
        label = labels[i - 1]
        joined, remaining = np.uint32(left[label]), np.uint32(right[label] - 1)
        within += n_log_n[joined + 1] - n_log_n[joined]
        within -= n_log_n[remaining + 1] - n_log_n[remaining]
        left[label], right[label] = joined + 1, remaining
        distinct = ordered[i - 1] < ordered[i]
        candidates += distinct
        cost = n_log_n[i] + n_log_n[np.uint32(rows - i)] - within
        if distinct & (cost < least - _TIE):
            least, cut = cost, i
    if cut == 0:
        return 0
    left[:] = 0
    for label in labels[:cut]:
        left[label] += 1
    for label in range(len(whole)):
        right[label] = whole[label] - left[label]
    entropy, k = _description(whole, n_log_n)
    on_left, k_left = _description(left, n_log_n)
    on_right, k_right = _description(right, n_log_n)
    model = np.log(candidates * (3.0**k - 2)) - k * entropy + k_left * on_left + k_right * on_right
    return cut if rows * entropy - least / _UNITS > model else 0


@kernel
def _discretise(
    values: Floats, order: Ints, y: Ints, classes: int, n_log_n: Ints, columns: Ints, into: Codes
) -> None:
    ordered, labels = np.empty(len(y)), np.empty(len(y), np.uint32)
    counts, starts_bin = np.empty((3, classes), np.int64), np.zeros(len(y), np.uint8)
    queue = np.empty((2 * _MOST_BINS, 2), np.int64)
    for j in columns:
        rows, coded = order[j], into.codes[j]
        present = gather(values[j], rows, y, ordered, labels)
        queue[0, 0], queue[0, 1] = 0, present
        done, bins = 0, 1
        while done < 2 * bins - 1 and bins < _MOST_BINS:
            start, stop = queue[done, 0], queue[done, 1]
            done += 1
            cut = start + _best_cut(ordered[start:stop], labels[start:stop], n_log_n, counts)
            if cut > start:
                starts_bin[cut] = 1
                queue[2 * bins - 1, 0], queue[2 * bins - 1, 1] = start, cut
                queue[2 * bins, 0], queue[2 * bins, 1] = cut, stop
                bins += 1
        code = 0
        for i in range(present if bins > 1 else 0):
            code += starts_bin[i]
            coded[rows[i]], starts_bin[i] = code, 0
        for i in range(present, len(rows)):
            coded[rows[i]] = bins
        into.sizes[j] = bins


@shared
def mdl_codes(table: Table, outcome: Outcome) -> Codes:
    """Cut the numeric columns by the outcome's classes, and leave the categories as they are."""
    coded = Codes(np.zeros(table.values.shape, np.uint8), table.level_counts.copy())
    for j in np.flatnonzero(table.categorical):
        coded.codes[j] = np.fmin(table.values[j], coded.sizes[j])
    numeric = np.flatnonzero(~table.categorical)
    if len(numeric):
        n_log_n = np.rint(count_log_counts(table.rows) * _UNITS).astype(np.int64)
        given = (table.values, row_order(table), outcome.y, outcome.classes, n_log_n)
        threads.blocks(
            lambda a, b: _discretise(*given, numeric[a:b], coded),
            len(numeric),
            work=8 * len(numeric) * table.rows,
        )
    return coded
