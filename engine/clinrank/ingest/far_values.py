"""Judges the values that lie far from the body of their column.

An unmistakable code, such as a BMI of 999, is missing. A heap that may or may not be a code stays,
and models take it as a level of its own. A second cluster shaped like the first is a second unit.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.table import Heaps
from clinrank.ingest.names import is_percentage, is_unbounded
from clinrank.ingest.summary import Summary

_NINES = [10.0**digits - 1 for digits in range(2, 10)]
# A lone 88 is too easily real, so only these count when they occur just once.
_CUSTOMARY = {9, *_NINES, 999.9, 999.99, 9999.9, 9999.99}
_CODES = {
    *(7, 8, 99.9, 99.99, 888.8, *_CUSTOMARY),
    *(nines - less for nines in _NINES for less in (1, 2, 3)),
    *(nines // 9 * digit for nines in _NINES for digit in (7, 8)),
}
_SMALL_NEGATIVES = {*range(-9, 0), -9.9, -9.99}
_FEWEST_OTHERS, _REPEATED, _FULL_LEVEL = 10, 3, 20
# A heap holds at least this share of the rows, so that the sample is all but sure to meet it.
_SAMPLE_ROWS, _LEAST_SHARE = 4096, 0.005
_LEAST_UNIT_SHARE = 0.015
_SAMPLE_CELLS, _RUN = 2**17, 8


class FarValues(NamedTuple):
    codes: list[float]
    # Values that may be codes, but could be real.
    doubtful: list[float]
    heaps: Heaps = ()
    second_unit: bool = False

    @property
    def may_be_codes(self) -> bool:
        ends = np.abs(np.ravel(self.heaps)).tolist()
        return bool(self.doubtful) or any(end > 9 and end in _CODES for end in ends)


def find_far_values(
    names: list[str], values: Floats, summary: Summary, candidates: Bools
) -> dict[int, FarValues]:
    """Return the far values of each candidate column that may have some."""
    found, surveys = {}, 0
    for position in _suspects(values, summary, candidates):
        x = _ordered(values[position])
        low = _negative_codes(x)
        body = x[np.count_nonzero(x <= max([-np.inf, *low.codes, *low.doubtful])) :]
        high = _high_codes(names[position], body)
        found[position] = FarValues(low.codes + high.codes, low.doubtful + high.doubtful)
        # A count starts at 0 and goes on. The answers to a question start at 1, or are 0 and 1.
        surveys += 9 in high.doubtful and not (body[0] == 0 and 2 in body)
    # A code that is unmistakable in two columns is the table's habit. So is a 9 that stands apart
    # from the answers in most of the columns that end in it.
    uses = Counter(code for far in found.values() for code in far.codes)
    habits = {code for code, count in uses.items() if count >= 2}
    if surveys >= max(_REPEATED, np.count_nonzero(summary.high == 9) / 2):
        habits |= {7, 8, 9}
    for position, (codes, doubtful, *_) in found.items():
        if habits.issuperset(doubtful) and not (doubtful and is_percentage(names[position])):
            codes, doubtful = codes + doubtful, []
        found[position] = _with_heaps(_ordered(values[position]), codes, doubtful)
    return found


def _ordered(column: Floats) -> Floats:
    return np.sort(column[~np.isnan(column)])


def _suspects(values: Floats, summary: Summary, candidates: Bools) -> list[int]:
    """Return the columns that end in a code, or in which a sample of rows shows a wide gap."""
    present, low, high, whole = summary
    graded = whole & (low >= -2) & (high <= 5)
    positions = np.flatnonzero(candidates & (present > 0) & ~(graded & ((low >= 0) | (high <= 2))))
    rows = np.arange(values.shape[1])
    if len(rows) > _SAMPLE_ROWS:
        # Short runs from all over the table are fetched several times quicker than single rows.
        stretch = len(rows) // (_SAMPLE_ROWS // _RUN)
        starts = np.random.default_rng(0).integers(0, stretch - _RUN + 1, _SAMPLE_ROWS // _RUN)
        starts += np.linspace(0, len(rows) - stretch, len(starts)).astype(int)
        rows = (starts[:, None] + np.arange(_RUN)).ravel()
    suspect = np.isin(-low, [*_CODES]) | np.isin(low, [*_SMALL_NEGATIVES])
    ends_in_code = np.isin(high, [*_CODES]) & (high >= 9)

    def look_at(at: Ints) -> None:
        x = values[at] if len(rows) == values.shape[1] else np.array([values[j][rows] for j in at])
        x.sort()
        known = len(rows) - np.isnan(x).sum(axis=1, keepdims=True)
        suspect[at] |= 8 * known[:, 0] < np.minimum(present[at], _SAMPLE_ROWS)
        # A code has no value a little short of it.
        coded, top = ends_in_code[at], high[at][ends_in_code[at], None]
        suspect[at[coded]] |= ~((x[coded] > 0.6 * top) & (x[coded] < 0.77 * top)).any(axis=1)
        if len(rows) >= 3 * MIN_PATIENTS:
            suspect[at] |= _have_gaps(x, known, whole[at])

    step = _SAMPLE_CELLS // max(len(rows), 1)
    threads.each(look_at, (positions[at : at + step] for at in range(0, len(positions), step)))
    return [position for position in positions.tolist() if suspect[position]]


def _have_gaps(x: Floats, known: Ints, whole: Bools) -> Bools:
    """Tell which sorted samples, of so many `known` values, may hold a heap or a second unit."""

    def trimmed(x: Floats, known: Ints, ends: Ints | int) -> Floats:
        places = np.hstack([np.minimum(ends, known), known - 1 - ends]).clip(0, x.shape[1] - 1)
        low, high = np.take_along_axis(x, places, axis=1).T[:, :, None]
        return np.fmax(np.fmin(x, high), low)

    # A few values at either end make neither a heap nor a cluster.
    x = trimmed(x, known, MIN_PATIENTS - 1)
    gap = np.diff(x).max(axis=1)
    found = (gap > 0.3 * (x[:, -1] - x[:, 0])) & (gap > 2 * whole)
    positive = x[:, -1] > 2 * np.where(x[:, 0] >= 0, x[:, 0], np.inf)
    x, known, lag = x[positive], known[positive], _lag(x.shape[1])
    x = trimmed(x, known, (known * _LEAST_UNIT_SHARE / 2).astype(int))
    x = np.maximum(x, np.where(x > 0, x, x[:, -1:].clip(1e-300)).min(axis=1, keepdims=True))
    jump, varied = (x[:, lag:] / x[:, :-lag]).max(axis=1), (np.diff(x) > 0).sum(axis=1) > 2
    found[positive] |= varied & (jump > np.maximum((x[:, -1] / x[:, 0]) ** 0.18, 1.2))
    return found


def _lag(rows: int) -> int:
    """Return how many values a gap may span, so that a few stray ones do not hide it."""
    return max(1, int(rows * _LEAST_SHARE / 2))


def _negative_codes(x: Floats) -> FarValues:
    """Return the codes among the lowest of these sorted values."""
    codes: list[float] = []
    x = x[: len(x) - np.count_nonzero(x == x[-1]) * (x[-1] >= 99 and x[-1] in _CODES)]
    negatives = np.unique(x[x < 0]).tolist()
    while negatives and negatives[0] < -9.99 and -negatives[0] in _CODES:
        codes.append(negatives.pop(0))
    rest = x[x > max([-np.inf, *codes])]
    if not len(rest):
        return FarValues([], codes)
    if negatives and not (len(negatives) <= 5 and _SMALL_NEGATIVES.issuperset(negatives)):
        # A signed measurement may still have -999 far below it.
        for count in range(len(codes), 0, -1):
            rest = x[x > codes[count - 1]]
            if codes[count - 1] <= min(2 * rest[0], -99):
                far = rest[0] - codes[count - 1] > 3 * (rest[-1] - rest[0])
                return FarValues(codes[:count], []) if far else FarValues([], codes[:count])
        return FarValues([], [])
    if codes and codes[0] > -99 and len(x) - len(rest) < _REPEATED:
        return FarValues([], codes)
    verdict = bool(negatives) and _are_non_answers(rest[rest < 0], rest[rest >= 0])
    return FarValues(codes + negatives * (verdict is True), negatives * (verdict is None))


def _are_non_answers(negative: Floats, body: Floats) -> bool | None:
    """Tell whether a few small negative values are codes, or return None if that is in doubt."""
    distinct, nearest, count = np.unique(body), negative[-1], len(negative)
    if len(distinct) < 2 or len(body) < _FEWEST_OTHERS:
        return None if nearest < -6 else False
    if nearest < -6:
        return True if count >= _REPEATED or body[0] > 0 or -nearest > body[-1] / 2 else None
    # -1 is also a grade and a small change. It is a code if it does not continue the scale.
    step, quartiles = np.diff(distinct).min(), np.quantile(body, [0.25, 0.75])
    apart = body[0] > 0 and body[0] - nearest >= max(1.5 * step, np.ptp(quartiles) / 2)
    kinds, sizes = np.unique(negative, return_counts=True)
    heaped = sizes.max() >= max(MIN_PATIENTS, 2 * np.count_nonzero(body <= 2))
    # A scale that has every whole number from 0 up would not skip one on its way down.
    skips = len(kinds) < -kinds[0] and sizes[0] >= MIN_PATIENTS and step == 1
    if len(distinct) > _FEWEST_OTHERS:
        return bool(apart or heaped or skips)
    return bool(skips or (apart and len(distinct) > 2 and len(body) >= 3 * _FULL_LEVEL))


def _high_codes(name: str, x: Floats) -> FarValues:
    """Return the codes among the highest of these sorted values. Age 99 is real beside 999."""
    starts = [len(x)]
    if not len(x) or x[-1] < 9:
        return FarValues([], [])
    while starts[0] and x[starts[0] - 1] in _CODES:
        starts.insert(0, int(x.searchsorted(x[starts[0] - 1])))
    doubtful: list[float] = []
    for place, start in enumerate(starts[:-1]):
        codes, count = x[starts[place:-1]].tolist(), len(x) - start
        verdict = _is_high_code(name, x[start], count, x[:start])
        if verdict and (x[-1] in _CUSTOMARY or count >= _REPEATED):
            return FarValues(codes, [code for code in doubtful if code < codes[0]])
        if verdict is not False and not doubtful:
            doubtful = codes
    return FarValues([], doubtful)


def _is_high_code(name: str, code: float, count: int, others: Floats) -> bool | None:
    """Tell whether a value above the `others` is a code, or return None if that is in doubt."""
    if not len(others) or (top := others[-1]) <= 0:
        return None if code >= 999 else False
    if code <= 9:
        # These are as in 1 = yes, 2 = no, 7 = refused and 9 = unknown. A count thins out before
        # its highest values, and a scale does not.
        full = np.count_nonzero(others == top) >= _FULL_LEVEL and top - 1 in others
        coded = full and top <= min(code - 2, 5) and not np.any(others % 1)
        return None if coded and count >= _REPEATED else False
    if code < 1.5 * top:
        return False
    # The column's own tail reaches about 2 times its median for a BMI, and 50 for an enzyme.
    reach, gap = top / np.median(others[others > 0]), code / top
    if count < _REPEATED:
        beyond = gap >= max(5, reach**2) and not is_unbounded(name)
    else:
        beyond = gap >= max(2, reach**0.5) and (gap >= 5 or not is_unbounded(name) or count >= 5)
    # 98 and 99 are real percentages, unless all other values have one digit.
    percent = code <= 99 and (top >= 10 or is_percentage(name))
    if beyond and len(others) >= _FEWEST_OTHERS and not percent:
        return True
    return None if count >= _REPEATED or gap >= max(2, reach) else False


def _with_heaps(x: Floats, codes: list[float], doubtful: list[float]) -> FarValues:
    """Return the codes with the heaps, or with the second unit, of these sorted values."""
    x = x[~np.isin(x, codes)]
    if _has_second_unit(x[(x > 0) & ~np.isin(x, [code for code in doubtful if code > 99])]):
        return FarValues(codes, [], second_unit=True)
    heaps = []
    for sign in (1, -1):
        x = x if sign > 0 else -x[::-1]
        coded = int(np.isin(x, [sign * code for code in doubtful if sign * code > 0]).sum())
        while size := max(_heap_size(x), coded * (coded >= MIN_PATIENTS)):
            ends = np.sort(sign * x[[-size, -1]]) + 0.0
            # The ends of a range are shown, so they must not be one patient's exact values.
            low, high = ends if ends[0] == ends[1] else _widened(*ends)
            heaps.append((float(low), float(high)))
            x, coded = x[:-size], 0
    return FarValues(codes, doubtful, tuple(sorted(heaps)))


def _widened(low: float, high: float) -> tuple[float, float]:
    step = min(10.0 ** np.ceil(np.log10(high - low)), 1.0)
    return round(np.floor(low / step) * step, 9), round(np.ceil(high / step) * step, 9)


def _heap_size(x: Floats) -> int:
    """Return how many of the highest of these sorted values form a heap far above the others."""
    fewest = max(MIN_PATIENTS, int(_LEAST_SHARE * len(x)))
    if len(x) < fewest + _FEWEST_OTHERS:
        return 0
    start = int(np.diff(x[_FEWEST_OTHERS - 1 : len(x) - fewest + 1]).argmax()) + _FEWEST_OTHERS
    body, heap = np.unique(x[:start]), np.unique(x[start:])
    gap, span = heap[0] - body[-1], np.ptp(np.quantile(x[:start], [0.005, 0.995]))
    # Doses and distances have few values and wide steps, so a short scale's heap needs a code.
    if np.isin(np.abs(heap[np.abs(heap) > 9]), [*_CODES]).any():
        far = len(body) > 3 and gap >= span / 2
    else:
        far = len(body) > _FEWEST_OTHERS and gap >= (0.8 if len(heap) == 1 else 2) * span
    tight = np.ptp(heap) <= gap / (4 if len(heap) <= _FEWEST_OTHERS else 10) or len(heap) <= 3
    lesser = 2 * len(heap) < len(body) or (np.ptp(heap) < span and 2 * start > len(x))
    return len(x) - start if far and tight and lesser else 0


def _has_second_unit(x: Floats) -> bool:
    """Tell whether these sorted positive values are two clusters of one shape, far apart.

    A change of unit multiplies the values, so it moves their logarithms and keeps their spread.
    """
    lag, edge = _lag(len(x)), max(MIN_PATIENTS, int(_LEAST_UNIT_SHARE * len(x))) - 1
    if len(x) < 4 * MIN_PATIENTS:
        return False
    logs = np.log(x)
    inner = logs[edge:-edge]
    split = edge + int((inner[lag:] - inner[:-lag]).argmax())
    lower, upper = logs[: split + 1], logs[split + lag :]
    distinct, most = sorted(len(np.unique(cluster)) for cluster in (lower, upper))
    if distinct < 4 or most < _FEWEST_OTHERS + MIN_PATIENTS:
        return False
    narrow, wide = sorted(map(_spread, (lower, upper)))
    shift, gap = np.median(upper) - np.median(lower), upper[0] - lower[-1]
    # Pounds to kilograms is the least of the usual factors. An offset, as from °C to °F, changes
    # the spread by about 1.5, and the spread of a few values is itself uncertain.
    apart = shift >= max(np.log(2.1), 7 * wide) and gap > max(0.3 * shift, 0.2 * np.ptp(inner))
    return bool(apart and wide <= 1.7 * np.exp(2.4 / distinct**0.5) * narrow)


def _spread(x: Floats) -> float:
    """Return a standard deviation that stray values and ties each move only by half."""
    return float(x.std() + np.ptp(np.quantile(x, [0.25, 0.75])) / 1.35) / 2
