"""What a method gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.schema import Notice
from clinrank.methods.details import Details
from clinrank.stats.design import Projection
from clinrank.stats.significance import false_discovery_rates

# Scores this close are a tie: row order can move the last bits of a sum.
_TIE = 1e-11


@dataclass(frozen=True, eq=False)
class Scores:
    """Each array has one entry for each column of the table."""

    # The method's own statistic. NaN if the column cannot be scored, and `notes` says why.
    value: Floats
    # What cut-offs act on, if that is not `value`: the size of a signed statistic.
    strength: Floats | None = None
    # The sort key, highest first, if that is neither the evidence of `log_p` nor the strength.
    priority: Floats | None = None
    # The natural log of the p-value, which does not underflow.
    log_p: Floats | None = None
    # If not Benjamini and Hochberg's adjustment of `log_p`.
    q: Floats | None = None
    ci_low: Floats | None = None
    ci_high: Floats | None = None
    # The method's own choice of columns.
    subset: Bools | None = None
    # The positions of the best subset of a size, if that is not the head of the order.
    subset_of_size: Callable[[int], Ints] | None = None
    # The new columns that a selection, given as positions, turns into.
    derive: Callable[[Ints], Projection] | None = None
    # A short remark on a column's score, by position.
    notes: dict[int, str] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)
    # Called only for a result, so folds and resamples do not pay for it. It gets the selection.
    details: Callable[[Ints], Details] | None = None

    @property
    def strengths(self) -> Floats:
        return self.value if self.strength is None else self.strength

    @cached_property
    def q_values(self) -> Floats | None:
        if self.q is not None or self.log_p is None:
            return self.q
        return false_discovery_rates(np.exp(self.log_p))

    @property
    def sort_key(self) -> Floats:
        if self.priority is not None:
            return self.priority
        return self.strengths if self.log_p is None else -self.log_p

    @cached_property
    def tiers(self) -> Ints:
        """0 for the best columns, 1 for the next, and so on. Unscored columns come last."""
        return tiers_of(self.sort_key)

    @cached_property
    def order(self) -> Ints:
        """Positions, best first. Ties go by position, which is by name."""
        return order_of_tiers(self.tiers)


def tiers_of(key: Floats, tie: float = _TIE) -> Ints:
    by_key = np.argsort(-key)
    higher, lower = key[by_key[:-1]], key[by_key[1:]]
    with np.errstate(invalid="ignore"):
        near = higher - lower <= tie * np.maximum(np.minimum(abs(higher), abs(lower)), 1e-3)
    tied = near | (higher == lower) | np.isnan(higher)
    tiers = np.zeros(len(key), np.int64)
    tiers[by_key[1:]] = np.cumsum(~tied)
    return tiers


def order_of_tiers(tiers: Ints) -> Ints:
    """A stable `argsort`, several times faster."""
    return np.sort(tiers * len(tiers) + np.arange(len(tiers))) % len(tiers)


def ranks_of(order: Ints) -> Ints:
    """Each position's place in `order`, from 1."""
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(1, len(order) + 1)
    return ranks
