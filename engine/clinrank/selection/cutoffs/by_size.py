"""Cut-offs that take a number of features from the head of the order."""

import math
from fractions import Fraction

from clinrank.selection.cutoffs.registry import Candidates, Choice, cutoff


def _count(width: int, count: float) -> int:
    return min(width, int(count))


def _percent(width: int, percent: float) -> int:
    return max(1, math.floor(width * Fraction(str(percent)) / 100))


def _log2(width: int) -> int:
    return max(1, width.bit_length() - 1)


def _top(candidates: Candidates, size: int) -> Choice:
    scores = candidates.scores
    return Choice(scores.subset_of_size(size) if scores.subset_of_size else scores.order[:size])


@cutoff(name="all")
def everything(candidates: Candidates) -> Choice:
    """Every feature."""
    return Choice(candidates.scores.order)


@cutoff(name="count", pattern=r"([1-9]\d{0,8})", example="5", size=_count)
def count(candidates: Candidates, number: float) -> Choice:
    """That many features."""
    return _top(candidates, _count(candidates.table.width, number))


@cutoff(
    name="percent",
    pattern=r"(100(?:\.0{1,9})?|(?![0.]+ ?%)\d{1,2}(?:\.\d{1,9})?) ?%",
    example="40%",
    size=_percent,
)
def percent(candidates: Candidates, number: float) -> Choice:
    """That share of the features, rounded down, and at least one."""
    return _top(candidates, _percent(candidates.table.width, number))


@cutoff(name="log2", size=_log2)
def log2(candidates: Candidates) -> Choice:
    """The binary logarithm of the number of features, rounded down, and at least one."""
    return _top(candidates, _log2(candidates.table.width))
