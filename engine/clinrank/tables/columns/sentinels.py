"""Finds numbers such as 999 and -9 that stand for a missing value.

A value is erased only if it is a customary code, lies at one end of its column, and the column's
other values make it all but impossible. Where they only make it unlikely, it stays.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from clinrank.arrays import Bools, Floats, Ints, kernel
from clinrank.tables.columns.naming import is_unbounded
from clinrank.tables.columns.summary import Summary

_NINES = [10.0**digits - 1 for digits in range(2, 10)]
_FAMILY = [
    *(nines - less for nines in _NINES for less in (0, 1, 2, 3)),
    *(nines // 9 * digit for nines in _NINES for digit in (7, 8)),
    *(99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 888.8),
]
_HIGH = np.array([9, *_FAMILY])
_LOW = -np.array([1, 7, 8, 9, 9.9, 9.99, *_FAMILY])
_CUSTOMARY = {1, 9, *_NINES, 999.9, 999.99, 9999.9, 9999.99}
_FEWEST_OTHERS = 10
_REPEATED = 3


class Sentinels(NamedTuple):
    certain: list[float]
    possible: list[float]


@kernel
def _any_between(values: Floats, columns: Ints, low: Floats, high: Floats, found: Bools) -> None:
    for place in range(len(columns)):
        for value in values[columns[place]]:
            if low[place] < value < high[place]:
                found[place] = True
                break


def _stand_apart(values: Floats, columns: Ints, ends: Floats) -> Ints:
    """The columns with no value a little short of their end, where one with a code has none."""
    cases = [ends == 9, ends > 0, ends == -1]
    low = np.select(cases, [2, 0.67 * ends, -1], -6.5)
    high = np.select(cases, [9, 0.77 * ends, 1e-9], -1)
    crowded = np.zeros(len(columns), np.bool_)
    _any_between(values, columns, low, high, crowded)
    # A signed measurement may still have -999 far below it.
    return columns[~crowded | (ends <= -99)]


def find_sentinels(
    names: list[str], values: Floats, summary: Summary, candidates: Bools
) -> dict[int, Sentinels]:
    found: dict[int, Sentinels] = {}
    graded = summary.whole & (summary.high <= _FEWEST_OTHERS)
    for ends, codes in ((summary.low, _LOW), (summary.high, _HIGH)):
        columns = np.flatnonzero(candidates & np.isin(ends, codes) & ~(graded & (ends == -1)))
        for position in _stand_apart(values, columns, ends[columns]).tolist():
            judged = _judge(names[position], values[position], codes)
            known = found.setdefault(position, Sentinels([], []))
            known.certain.extend(judged.certain)
            known.possible.extend(judged.possible)
    # A code that is unmistakable in two columns is the table's habit.
    uses = Counter(code for sentinels in found.values() for code in sentinels.certain)
    for sentinels in found.values():
        for code in [code for code in sentinels.possible if uses[code] >= 2]:
            sentinels.possible.remove(code)
            sentinels.certain.append(code)
    return found


def _judge(name: str, column: Floats, codes: Floats) -> Sentinels:
    """The codes at one end of the column. The nearest may be a real value, as 99 is an age."""
    sign = np.sign(codes[0])
    values, counts = np.unique(sign * column[~np.isnan(column)], return_counts=True)
    is_code = np.isin(values, sign * codes)
    # The other end's codes are no guide to the column's spread.
    real = ~np.isin(-values, -sign * (_LOW if sign > 0 else _HIGH)) | (np.abs(values) < 99)
    first = len(values) - int(np.argmin(np.append(is_code[::-1], False)))
    judge = _judge_high if sign > 0 else _judge_low
    possible: list[float] = []
    for start in range(first, len(values)):
        others = np.repeat(values[:start][real[:start]], counts[:start][real[:start]])
        suspects = (sign * values[start:]).tolist()
        verdict = judge(name, values[start], int(counts[start:].sum()), others)
        # A lone 88 or -7 is too easily real.
        customary = values[-1] in _CUSTOMARY or counts[start:].sum() >= _REPEATED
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
    if code == 9:  # as in 0 = no, 1 = yes, 9 = unknown
        coded = top <= 2 and not np.any(others % 1) and others[0] < top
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
        return bool(apart and len(np.unique(others)) > _FEWEST_OTHERS)
    if code >= 99:
        return True
    # Zero and below may be the usual values of a signed measurement that is mostly absent.
    if others[0] == 0:
        return None
    apart = nearest < 0 or code > spread / 2
    return True if len(others) >= _FEWEST_OTHERS and (count >= _REPEATED or apart) else None
