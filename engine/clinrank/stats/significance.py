"""P-values as natural logs, which keep their order where the p-value underflows to 0."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from clinrank.core.arrays import Floats, Ints

Z_95 = 1.959963984540054
_UNDERFLOW = 1e-280


def log_p_normal(z: ArrayLike) -> Floats:
    """Return the log of the two-sided normal p-value."""
    return np.log(2) + special.log_ndtr(-np.abs(z))


def log_p_chi2(statistic: ArrayLike, df: ArrayLike) -> Floats:
    """Return the log of the chi-square upper tail."""

    def far_tail(statistic: Floats, df: Floats) -> Floats:
        a, x = df / 2, statistic / 2
        # Two steps of Legendre's continued fraction for the upper incomplete gamma function.
        fraction = x + 1 - a + (a - 1) / (x + 3 - a + 2 * (a - 2) / (x + 5 - a))
        return a * np.log(x) - x - special.gammaln(a) - np.log(fraction)

    return _log_tail(special.chdtrc(df, statistic), far_tail, statistic, df)


def log_p_f(statistic: ArrayLike, df1: ArrayLike, df2: ArrayLike) -> Floats:
    """Return the log of the F distribution's upper tail."""

    def far_tail(statistic: Floats, df1: Floats, df2: Floats) -> Floats:
        a, b, odds = df2 / 2, df1 / 2, df1 * statistic / df2
        # The incomplete beta function's series in -1/odds, whose terms fall fast this far out.
        step = (b - 1) / ((a + 1) * odds)
        series = 1 / (1 - step / (1 + step - (b - 2) / ((a + 2) * odds)))
        leading = -a * np.log1p(odds) - (b - 1) * np.log1p(1 / odds)
        return leading - np.log(a) - special.betaln(a, b) + np.log(series)

    return _log_tail(special.fdtrc(df1, df2, statistic), far_tail, statistic, df1, df2)


def z_of(statistic: Floats, df: Ints, log_p: Floats) -> Floats:
    """Return the root of a chi-square, or with several degrees of freedom the z of its p-value."""
    return np.where(df == 1, np.sqrt(statistic), np.abs(special.ndtri_exp(log_p - np.log(2))))


def _log_tail(p: Floats, far_tail: Callable[..., Floats], *arguments: ArrayLike) -> Floats:
    p, statistic, *degrees = np.broadcast_arrays(np.atleast_1d(p), *arguments)
    with np.errstate(divide="ignore"):
        log_p = np.log(p)
    far = (p < _UNDERFLOW) & np.isfinite(statistic)
    if far.any():
        log_p[far] = far_tail(statistic[far], *(df[far] for df in degrees))
    return log_p


def false_discovery_rates(p: Floats) -> Floats:
    """Return Benjamini and Hochberg's q-values, over the p-values that are not NaN."""
    tested = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[tested] * len(tested) / np.arange(1, len(tested) + 1)
    q = np.full(len(p), np.nan)
    q[tested] = np.minimum.accumulate(np.minimum(scaled, 1)[::-1])[::-1]
    return q
