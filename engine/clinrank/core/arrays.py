"""Array types, and the decorator of compiled loops."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a serial loop that frees the GIL, so that `threads` can spread it over cores."""
    return _compile(function, fastmath=False)


def summing_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel whose sums may be reordered, so that they vectorise. NaN keeps its meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def _compile(function: Callable[..., Any], fastmath: Any) -> Callable[..., Any]:
    options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # a read-only install with no writable home has nowhere to cache
        return numba.njit(**options)(function)
