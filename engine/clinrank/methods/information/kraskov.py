"""Mutual information of two numbers: the first estimator in Kraskov, Stögbauer and Grassberger,
"Estimating mutual information", extended to tied values.

The plane is cut into strips along x, each sorted by y, so that no tree is needed.
"""

from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats, Ints, kernel
from clinrank.methods.information.ross import ROUNDING


class _Strips(NamedTuple):
    # The distinct points, strip by strip and by rising y, and how many rows each stands for.
    x: Floats
    y: Floats
    copies: Ints
    # For each strip: where its points start and stop, and its least and greatest x.
    starts: Ints
    stops: Ints
    lowest: Floats
    highest: Floats


@kernel
def _below(ordered: Floats, value: float) -> int:
    """Count the values below `value`, by a binary search without branches."""
    low, span = 0, len(ordered)
    while span > 1:
        half = span >> 1
        low += half if ordered[np.uint32(low + half - 1)] < value else 0
        span -= half
    return low + (ordered[np.uint32(low)] < value)


@kernel
def _standardise(ordered: Floats) -> None:
    mean = squares = 0.0
    span = ordered[-1] - ordered[0]
    for value in ordered:
        mean += (value - ordered[0]) / span / len(ordered)
    for value in ordered:
        squares += ((value - ordered[0]) / span - mean) ** 2
    deviation = span * np.sqrt(squares / len(ordered))
    for i in range(len(ordered)):
        ordered[i] /= deviation


@kernel
def _strips(xs: Floats, ys: Floats, by_y: Ints, k: int) -> _Strips:
    """Cut the points into strips. `xs` and `ys` both rise, and `ys[i]` goes with `xs[by_y[i]]`."""
    rows = len(xs)
    size = int(np.sqrt(rows * k)) + 1
    strip_of, starts = np.empty(rows, np.int64), np.empty(rows, np.int64)
    lowest, highest = np.empty(rows), np.empty(rows)
    count = 0
    for i in range(rows):
        # Tied values stay together, and a long run of them has a strip to itself.
        new_value = i == 0 or xs[i] > xs[i - 1]
        long_run = i + size < rows and xs[i + size] == xs[i]
        if new_value and (i == 0 or long_run or i - starts[count - 1] >= size):
            starts[count], lowest[count] = i, xs[i]
            count += 1
        strip_of[i], highest[count - 1] = count - 1, xs[i]
    x, y, copies, stops = (
        np.empty(rows),
        np.empty(rows),
        np.empty(rows, np.int64),
        starts[:count].copy(),
    )
    for i in range(rows):
        strip = strip_of[by_y[i]]
        at = stops[strip]
        if at > starts[strip] and x[at - 1] == xs[by_y[i]] and y[at - 1] == ys[i]:
            copies[at - 1] += 1
        else:
            x[at], y[at], copies[at] = xs[by_y[i]], ys[i], 1
            stops[strip] += 1
    return _Strips(x, y, copies, starts[:count], stops, lowest[:count], highest[:count])


@kernel
def _search(plane: _Strips, home: int, point: int, slack: float, least: Floats, met: Floats) -> int:
    """Fill `least` with the distances to the nearest other rows.

    List in `met` the distance and copies of each point that may be as near; return how many.
    """
    xs, ys, k = plane.x, plane.y, len(least)
    x, y, count = xs[point], ys[point], 0
    for place in range(k):
        least[place] = 0.0 if place < plane.copies[point] - 1 else np.inf
    for side in (-1, 1):
        strip = home if side < 0 else home + 1
        while 0 <= strip < len(plane.stops):
            if max(plane.lowest[strip] - x, x - plane.highest[strip]) > least[k - 1] + slack:
                break
            start, stop = plane.starts[strip], plane.stops[strip]
            up = point + 1 if strip == home else start + _below(ys[start:stop], y)
            down = point - 1 if strip == home else up - 1
            while True:
                above = ys[up] - y if up < stop else np.inf
                below = y - ys[down] if down >= start else np.inf
                if min(above, below) > min(least[k - 1] + slack, 1e300):
                    break
                other = up if above < below else down
                up, down = up + (above < below), down - (above >= below)
                distance = max(min(above, below), abs(xs[other] - x))
                if distance <= least[k - 1] + slack:
                    met[count, 0], met[count, 1] = distance, plane.copies[other]
                    count += 1
                    for _ in range(min(plane.copies[other], k)):
                        carried = distance
                        for place in range(k):
                            least[place], carried = (
                                min(least[place], carried),
                                max(least[place], carried),
                            )
            strip += side
    return count


@kernel
def _margin(ordered: Floats, value: float, reach: float, slack: float) -> tuple[int, int]:
    """Count the values that are nearer than `reach`, and those that are no farther."""
    low, high = _below(ordered, value - reach + slack), _below(ordered, value + reach - slack)
    inside = high - low
    if low > 0 and ordered[low - 1] >= value - reach - slack:
        low = _below(ordered, value - reach - slack)
    if reach <= slack or (high < len(ordered) and ordered[high] < value + reach + slack):
        high = _below(ordered, value + reach + slack)
    return inside, high - low


@kernel
def kraskov(xs: Floats, y_codes: Ints, y_values: Floats, k: int, digamma: Floats) -> float:
    """Return the information in nats of the rising `xs`, which it overwrites, and y.

    Each row's y is `y_values[y_codes]`, and `y_values` rise.
    """
    rows = len(xs)
    places = np.zeros(len(y_values) + 1, np.int64)
    for code in y_codes:
        places[code + 1] += 1
    for code in range(len(y_values)):
        places[code + 1] += places[code]
    ys, by_y = np.empty(rows), np.empty(rows, np.int64)
    for i, code in enumerate(y_codes):
        ys[places[code]], by_y[places[code]] = y_values[code], i
        places[code] += 1
    if rows < 3 or xs[0] == xs[-1] or ys[0] == ys[-1]:
        return 0.0
    _standardise(xs)
    _standardise(ys)
    k = min(k, rows - 1)
    plane, least, met = _strips(xs, ys, by_y, k), np.empty(k), np.empty((rows, 2))
    total = 0.0
    for strip in range(len(plane.stops)):
        for point in range(plane.starts[strip], plane.stops[strip]):
            x, y = plane.x[point], plane.y[point]
            slack = 4 * ROUNDING * (abs(x) + abs(y) + 10)
            count = _search(plane, strip, point, slack, least, met)
            reach, inside, tied = least[k - 1], plane.copies[point], 0
            for c in range(count):
                inside += int(met[c, 1]) * (met[c, 0] < reach - slack)
                tied += int(met[c, 1]) * (abs(met[c, 0] - reach) <= slack)
            x_open, x_closed = _margin(xs, x, reach, slack)
            y_open, y_closed = _margin(ys, y, reach, slack)
            if reach <= slack:
                term = digamma[inside + tied] - digamma[x_closed] - digamma[y_closed]
            else:
                smallest = digamma[x_open] + digamma[y_open]
                largest = digamma[max(x_open, x_closed - 1)] + digamma[max(y_open, y_closed - 1)]
                term = digamma[k] - smallest
                if largest > smallest:
                    term -= _growth(largest - smallest, k + 1 - inside, tied)
            total += plane.copies[point] * term
    return digamma[rows] + total / rows


@kernel
def _growth(most: float, needed: int, tied: int) -> float:
    """Return the mean log growth of a box that takes in `needed` of the `tied` rows on its edge.

    The rows are taken to lie at random in the edge's area, all of which would add `most` to the
    log. The share that is used then has a beta distribution, and this is the mean to second order.
    """
    edge, share = np.expm1(most), needed / (tied + 1)
    variance = edge**2 * share * (1 - share) / (tied + 2)
    return np.log1p(edge * share) - variance / (2 * (1 + edge * share) ** 2)
