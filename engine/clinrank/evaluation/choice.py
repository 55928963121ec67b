"""Which variants cannot be told apart from the best, and which of those wins.

The clusters and the vote follow Benhar, Idri and Hosni, "Impact of Threshold Values for
Filter-based Univariate Feature Selection in Heart Disease Classification" (2020). Higher scores
are better throughout.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import chdtri

from clinrank.core.arrays import Floats, Ints

_SIGNIFICANCE = 0.05
# Means that agree to this many decimals are tied.
_DECIMALS = 10


def scott_knott(scores: Floats, replicates: float) -> Iterator[Ints]:
    """Yield the clusters of (variants, folds) `scores`, best first, with the fold as a block.

    Repeats test on the same rows again. Their folds sharpen the estimate of the noise, but
    `replicates` stays the number of folds in one repeat.
    """
    variants, folds = scores.shape
    means = scores.mean(axis=1)
    order = np.argsort(-means, kind="stable")
    if variants < 2 or replicates <= 1:
        yield order
        return
    residuals = scores - means[:, None] - scores.mean(axis=0) + means.mean()
    variance_of_mean = (residuals**2).sum() / ((variants - 1) * (folds - 1)) / replicates
    df = (variants - 1) * (replicates - 1)
    pending = [order]
    while pending:
        members = pending.pop()
        if cut := _significant_cut(means[members], variance_of_mean, df):
            pending += [members[cut:], members[:cut]]
        else:
            yield members


def _significant_cut(means: Floats, variance_of_mean: float, df: float) -> int:
    """Return how many of the falling `means` lie above their best split, or 0 if none holds."""
    count = len(means)
    if means[0] - means[-1] < 10.0**-_DECIMALS:
        return 0
    centred = means - means.mean()
    above = np.arange(1, count)
    between = np.cumsum(centred[:-1]) ** 2 * count / (above * (count - above))
    variance = (centred @ centred + df * variance_of_mean) / (count + df)
    statistic = math.pi / (2 * (math.pi - 2)) * between.max() / variance
    significant = statistic > chdtri(count / (math.pi - 2), _SIGNIFICANCE)
    return int(between.argmax()) + 1 if significant else 0


def borda_order(votes: Floats, sizes: Floats, members: Ints) -> Ints:
    """Return `members`, best first, by (voters, variants) `votes`. Ties go to the smaller."""
    points = np.zeros(len(members))
    for vote in votes[:, members].round(_DECIMALS):
        ranked = np.sort(vote)
        # Two points for each rival beaten, and one for each tie.
        points += ranked.searchsorted(vote, "left") + ranked.searchsorted(vote, "right")
    return members[np.lexsort((members, sizes[members], -points))]
