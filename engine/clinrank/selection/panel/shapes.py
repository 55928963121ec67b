"""The shapes that a number's effect may take. Each is a value for each of the number's bins."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from clinrank.core.arrays import Floats

_PATIENTS_IN_A_BIN = 12
_MOST_BINS = 28
_MOST_BINS_OF_A_LARGE_TABLE = 56
_LARGE_TABLE_PATIENTS = 5_000
# The prior probability of each family of shapes, which its members share. With the straight
# lines in candidates.py they add up to 1. They were set on the tuning suite of benchmarks/panel.py.
_MONOTONE, _HINGES, _VALLEYS, _PEAKS, _WAVES, _STEPS = 0.1, 0.08, 0.08, 0.04, 0.03, 0.09
CURVES = _MONOTONE + _HINGES + _VALLEYS + _PEAKS + _WAVES + _STEPS


class Bins(NamedTuple):
    """Some numeric columns, cut by rank. Ties can leave a bin empty."""

    # Each cell's bin, as (columns, rows). One further bin, the last, holds the missing values.
    codes: NDArray[np.uint8]
    # The rows in each bin, and their mean value, as (columns, bins) without the missing values.
    sizes: Floats
    means: Floats


def bin_count(patients: int) -> int:
    """Return how many bins a number gets in a table of so many patients."""
    if patients >= _LARGE_TABLE_PATIENTS:
        return _MOST_BINS_OF_A_LARGE_TABLE
    return min(max(patients // _PATIENTS_IN_A_BIN, 3), _MOST_BINS)


def binned(values: Floats, ordered: Floats, count: int) -> Bins:
    """Cut each row of `values`, which `ordered` holds sorted, into `count` bins."""
    missing = np.isnan(values)
    present = values.shape[1] - missing.sum(axis=1)
    shares = np.arange(1, count) / count
    if count == _MOST_BINS_OF_A_LARGE_TABLE:  # A curve changes most in the tails.
        shares = ndtr(1.35 * ndtri(shares))
    cuts = np.take_along_axis(ordered, (shares * present[:, None]).astype(np.int64), axis=1)
    codes = missing * np.uint8(count)
    for cut in cuts.T:
        codes += (values > cut[:, None]).view(np.uint8)
    cells = (codes + (count + 1) * np.arange(len(values))[:, None]).ravel()
    sizes, sums = (
        np.bincount(cells, weights, len(values) * (count + 1)).reshape(-1, count + 1)[:, :-1]
        for weights in (None, values.ravel())
    )
    return Bins(codes, sizes.astype(np.float64), sums / np.maximum(sizes, 1))


def shapes_of(bins: Bins) -> tuple[NDArray[np.float32], Floats]:
    """Return the shapes as (columns, shapes, bins), and each shape's prior probability.

    The steps come last: one after each bin but the last.
    """
    shares = bins.sizes / bins.sizes.sum(axis=1, keepdims=True)
    centred = bins.means - (shares * bins.means).sum(axis=1, keepdims=True)
    spread = np.sqrt((shares * centred**2).sum(axis=1, keepdims=True))
    standard = (centred * (shares > 0) / np.maximum(spread, 1e-300)).astype(np.float32)[:, None]
    rank = (shares.cumsum(axis=1) - shares / 2).clip(1e-4, 1 - 1e-4).astype(np.float32)[:, None]
    normal = ndtri(rank)

    def each(*numbers: float) -> NDArray[np.float32]:
        return np.array(numbers, np.float32)[:, None]

    middles, knots = each(-0.5, 0, 0.5), each(-0.5, 0, 0.6, 1.2)
    count = shares.shape[1]
    steps = np.triu(np.ones((count - 1, count), np.float32), 1)
    families = [
        (_MONOTONE, [normal, rank]),
        (_HINGES, [np.maximum(normal - knots, 0), np.maximum(-normal - knots, 0)]),
        (_VALLEYS, [(normal - middles) ** 2, abs(normal - middles), standard**2, abs(standard)]),
        (_PEAKS, [np.exp(-2 * (normal - each(-0.8, -0.4, 0, 0.4, 0.8)) ** 2)]),
        (_WAVES, [np.cos(np.pi * (each(2, 2, 3, 4) * rank + each(0, 0.5, 0, 0)))]),
        (_STEPS, [np.broadcast_to(steps, (len(shares), *steps.shape))]),
    ]
    members = [sum(part.shape[1] for part in parts) for _, parts in families]
    priors = np.repeat([prior for prior, _ in families], members) / np.repeat(members, members)
    return np.concatenate([part for _, parts in families for part in parts], axis=1), priors
