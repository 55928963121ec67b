"""One order from several methods, and how far they agree."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.schema import Result
from clinrank.methods.scores import Scores


class PairAgreement(Result):
    first: str
    second: str
    spearman: float | None


class Agreement(Result):
    kendall_w: float | None
    """From 0, no agreement on the order, to 1, the same order."""
    pairs: list[PairAgreement]


def tied_ranks(scores: Scores) -> Floats:
    """Return each column's rank. Ties share their mean rank, so that names do not matter."""
    sizes = np.bincount(scores.tiers)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[scores.tiers]


def consensus(of_methods: Iterable[Scores]) -> Scores:
    """Return scores that order the columns by their mean rank over the methods."""
    mean_rank = np.mean([tied_ranks(scores) for scores in of_methods], axis=0)
    return Scores(mean_rank, priority=-mean_rank)


def agreement(by_method: dict[str, Scores]) -> Agreement:
    """Return Kendall's W of the methods' ranks, and each pair's Spearman correlation."""
    ranks = np.array([tied_ranks(scores) for scores in by_method.values()])
    centred = ranks - ranks.mean(axis=1, keepdims=True)
    products = centred @ centred.T

    def share(part: float, whole: float) -> float | None:
        return part / whole if whole > 0 else None

    pairs = [
        PairAgreement(
            first=first,
            second=second,
            spearman=share(products[i, j], np.sqrt(products[i, i] * products[j, j])),
        )
        for (i, first), (j, second) in combinations(enumerate(by_method), 2)
    ]
    return Agreement(kendall_w=share(products.sum(), len(ranks) * products.trace()), pairs=pairs)
