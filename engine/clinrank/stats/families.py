"""Chooses the likelihood that suits an outcome and a study's design."""

from numpy.typing import NDArray

from clinrank.core.arrays import Floats, Ints
from clinrank.stats.conditional import ConditionalLogistic
from clinrank.stats.cox import Cox
from clinrank.stats.glm import Family, Linear, Logistic, Multinomial


def family_for(
    y: NDArray,
    classes: int = 0,
    *,
    time: Floats | None = None,
    entry: Floats | None = None,
    strata: Ints | None = None,
    weights: Floats | None = None,
) -> Family:
    """Return the family for a time to event, a quantity (`classes` is 0), or classes."""
    if time is not None:
        return Cox(time, y, weights, strata, entry)
    if not classes:
        return Linear(y, weights, strata)
    if strata is None:
        return Logistic(y, weights) if classes == 2 else Multinomial(y, classes, weights)
    if classes > 2 or weights is not None:
        raise ValueError("The conditional likelihood takes two classes and no sample weights.")
    return ConditionalLogistic(y, strata)
