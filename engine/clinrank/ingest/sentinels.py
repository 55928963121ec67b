"""Finds numbers such as 999 and -9 that stand for a missing value.

A value is erased only if it is a customary code, lies at one end of its column, and the column's
other values make it all but impossible. Where they only make it unlikely, it stays.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Bools, Floats, kernel
from clinrank.ingest.naming import is_unbounded
from clinrank.ingest.summary import Summary

_NINES = [10.0**digits - 1 for digits in range(2, 10)]
_FAMILY = [
    *(nines - less for nines in _NINES for less in (0, 1, 2, 3)),
    *(nines // 9 * digit for nines in _NINES for digit in (7, 8)),
    *(99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 888.8),
]
_HIGH = {7, 8, 9, *_FAMILY}
# Without their sign.
_LOW = {1, 7, 8, 9, 9.9, 9.99, *_FAMILY}
_CUSTOMARY = {1, 9, *_NINES, 999.9, 999.99, 9999.9, 9999.99}
_FEWEST_OTHERS = 10
_REPEATED = 3
_FULL_LEVEL = 20


class Sentinels(NamedTuple):
    certain: list[float]
    possible: list[float]


@kernel
def _ending_apart(values: Floats, ends: Floats, codes: Floats, candidates: Bools) -> Bools:
    """The columns that end in a code, and have no value a little short of it."""
    apart = np.zeros(len(values), np.bool_)
    for column, end in enumerate(ends):
        if candidates[column] and (end >= 9 or end <= -1) and end in codes:
            low, high = (0.67 * end, 0.77 * end) if end > 0 else (-6.5, -1.0)
            if end in (9.0, -1.0):
                low, high = (5.0, 7.0) if end > 0 else (-1.0, 0.0)
            apart[column] = True
            # A signed measurement may still have -999 far below it.
            for value in values[column]:
                if low < value < high and end > -99:
                    apart[column] = False
                    break
    return apart


def find_sentinels(
    names: list[str], values: Floats, summary: Summary, candidates: Bools
) -> dict[int, Sentinels]:
    found: dict[int, Sentinels] = {}
    graded = summary.whole & (summary.high <= 2)
    for sign, ends, sizes in ((-1, summary.low, _LOW), (1, summary.high, _HIGH)):
        codes = sign * np.array([*sizes])
        apart = _ending_apart(values, ends, codes, candidates & ~(graded & (ends == -1)))
        for position in np.flatnonzero(apart).tolist():
            judged = _judge(names[position], values[position], sign)
            known = found.setdefault(position, Sentinels([], []))
            known.certain.extend(judged.certain)
            known.possible.extend(judged.possible)
    # A code that is unmistakable in two columns is the table's habit.
    uses = Counter(code for sentinels in found.values() for code in sentinels.certain)
    # So is a 9 that stands apart in most of the columns that end in it.
    nines = sum(9 in sentinels.possible for sentinels in found.values())
    if nines >= max(_REPEATED, np.count_nonzero(summary.high == 9) / 2):
        uses.update([7.0, 8.0, 9.0] * 2)
    for sentinels in found.values():
        for code in [code for code in sentinels.possible if uses[code] >= 2]:
            sentinels.possible.remove(code)
            sentinels.certain.append(code)
    return found


def _judge(name: str, column: Floats, sign: int) -> Sentinels:
    """The codes at one end of the column. The nearest may be a real value, as 99 is an age."""
    values = np.sort(sign * column[~np.isnan(column)])
    near, far = (_HIGH, _LOW) if sign > 0 else (_LOW, _HIGH)
    # The other end's codes are no guide to the column's spread.
    while values[0] <= -99 and -values[0] in far:
        values = values[values > values[0]]
    starts = [len(values)]
    while starts[0] and values[starts[0] - 1] in near:
        starts.insert(0, int(values.searchsorted(values[starts[0] - 1])))
    judge = _judge_high if sign > 0 else _judge_low
    possible: list[float] = []
    for place, start in enumerate(starts[:-1]):
        suspects, count = (sign * values[starts[place:-1]]).tolist(), len(values) - start
        verdict = judge(name, values[start], count, values[:start])
        # A lone 88 or -7 is too easily real.
        customary = values[-1] in _CUSTOMARY or count >= _REPEATED
        if verdict and customary:
            return Sentinels(suspects, [])
        if verdict is not False and not possible:
            possible = suspects
    return Sentinels([], possible)


def _judge_high(name: str, code: float, count: int, others: Floats) -> bool | None:
    """True for a sentinel, False for a real value, None if it could be either."""
    if not len(others):
        return None if code > 9 else False
    top = others[-1]
    if code <= 9:  # as in 1 = yes, 2 = no, 7 = refused, 9 = unknown
        # A count thins out before its highest values, and a scale does not.
        full = np.count_nonzero(others == top) >= _FULL_LEVEL and top - 1 in others
        coded = full and top <= code - 2 and not np.any(others % 1)
        return None if coded and count >= _REPEATED else False
    if top <= 0 or code < 1.5 * top:
        return None if top <= 0 and code >= 999 else False
    positive = others[others > 0]
    # How far the column's own tail reaches: about 2 for a BMI, and 50 for an enzyme.
    reach, gap = top / positive[len(positive) // 2], code / top
    if count < _REPEATED:
        beyond = gap >= max(5, reach**2) and not is_unbounded(name)
    else:
        beyond = gap >= max(2, reach**0.5) and (gap >= 5 or not is_unbounded(name) or count >= 5)
    if beyond and len(others) >= _FEWEST_OTHERS:
        return True
    return None if count >= _REPEATED or gap >= max(2, reach) else False


def _judge_low(name: str, code: float, count: int, others: Floats) -> bool | None:
    """With every sign reversed, so that `code` is above the `others`."""
    if not len(others):
        return None if code > 1 else False
    nearest, spread = others[-1], others[-1] - others[0]
    if nearest > 0:  # a signed measurement
        if code < 99 or code < 2 * nearest:
            return False
        return True if code - nearest > 3 * spread else None
    if code == 1:
        # -1 is also a grade, and a small change.
        quartiles = np.quantile(others, [0.25, 0.75])
        apart = nearest < 0 and 1 - nearest >= (quartiles[1] - quartiles[0]) / 2
        heaped = count >= 5 and count >= 2 * np.count_nonzero(others >= -2)
        distinct = len(np.unique(others))
        if distinct > _FEWEST_OTHERS:
            return bool(apart or heaped)
        return bool(apart and distinct > 2 and len(others) >= 3 * _FULL_LEVEL)
    if code >= 99:
        return True
    # Zero and below may be the usual values of a signed measurement that is mostly absent.
    if others[0] == 0:
        return None
    apart = nearest < 0 or code > spread / 2
    return True if len(others) >= _FEWEST_OTHERS and (count >= _REPEATED or apart) else None
