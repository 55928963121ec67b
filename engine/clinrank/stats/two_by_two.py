"""The ratio of two proportions, `a / (a + b)` over `c / (c + d)`, for (tables, 4) counts."""

import math
from typing import NamedTuple

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Bools, Floats, kernel
from clinrank.stats.significance import Z_95


class Ratios(NamedTuple):
    value: Floats
    low: Floats
    high: Floats
    log_p: Floats
    corrected: Bools


@kernel
def _koopman_limit(a: float, b: float, c: float, d: float, side: float) -> float:
    """Find by bisection the ratio at which the score statistic reaches its critical value."""
    n1, n0 = a + b, c + d
    inside = math.log(a / n1 * n0 / c)
    outside = inside + side * 32
    for _ in range(44):
        middle = (inside + outside) / 2
        ratio = math.exp(middle)
        linear = ratio * (n1 + c) + a + n0
        root = math.sqrt(max(linear * linear - 4 * ratio * (n1 + n0) * (a + c), 0.0))
        p0 = 2 * (a + c) / (linear + root)  # the likeliest risks with that ratio
        p1 = ratio * p0
        variance = p1 * (1 - p1) / n1 + ratio * ratio * p0 * (1 - p0) / n0
        if (a / n1 - ratio * c / n0) ** 2 > Z_95 * Z_95 * variance:
            outside = middle
        else:
            inside = middle
    return math.exp(inside)


@kernel
def _fisher_log_p(a: float, b: float, c: float, d: float) -> float:
    """Return the log of twice the smaller hypergeometric tail."""
    if a * d < b * c:
        a, b, c, d = b, a, d, c
    log_first = -math.lgamma(a + b + c + d + 1)
    for margin, cell in ((a + b, a), (c + d, b), (a + c, c), (b + d, d)):
        log_first += math.lgamma(margin + 1) - math.lgamma(cell + 1)
    term = tail = 1.0
    while b > 0 and c > 0 and term > 1e-16 * tail:
        term *= b * c / ((a + 1) * (d + 1))
        tail += term
        a, b, c, d = a + 1, b - 1, c - 1, d + 1
    return min(log_first + math.log(2 * tail), 0.0)


@kernel
def _fill_ratios(tables: Floats, found: Floats) -> None:
    for j in range(len(tables)):
        a, b, c, d = tables[j, 0], tables[j, 1], tables[j, 2], tables[j, 3]
        if a + b == 0 or c + d == 0 or a + c == 0 or b + d == 0:
            continue
        found[j, 3] = _fisher_log_p(a, b, c, d)
        # A correction must not turn "no events" into a sign of harm, or the reverse.
        least, most = (1.0 if c == 0 else 0.0), (1.0 if a == 0 else np.inf)
        if a == 0 or c == 0:
            a, b, c, d = a + 0.5, b + 0.5, c + 0.5, d + 0.5
        value = min(max(a / (a + b) / (c / (c + d)), least), most)
        found[j, 0] = value
        found[j, 1] = min(_koopman_limit(a, b, c, d, -1.0), value)
        found[j, 2] = max(_koopman_limit(a, b, c, d, 1.0), value)


def ratios(tables: Floats) -> Ratios:
    """Return each ratio with Koopman's 95% interval and Fisher's exact test.

    All are NaN if a margin is empty. Half is added to each cell only where the ratio would be 0 or
    infinite.
    """
    tables, found = np.ascontiguousarray(tables), np.full((len(tables), 4), np.nan)
    threads.blocks(
        lambda a, b: _fill_ratios(tables[a:b], found[a:b]), len(tables), work=3000 * len(tables)
    )
    value, low, high, log_p = found.T
    return Ratios(value, low, high, log_p, (tables[:, 0] * tables[:, 2] == 0) & ~np.isnan(value))
