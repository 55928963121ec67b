"""The scores that a method returns, and the order that they give."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from clinrank.core import progress
from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.schema import Notice
from clinrank.core.table import Table
from clinrank.methods.details import Details
from clinrank.methods.projection import Projection
from clinrank.stats.significance import false_discovery_rates

# Scores this close are a tie: row order can move the last bits of a sum.
_TIE = 1e-11
_FEW_ROWS = "it has few rows, so it ranks lower than its value alone would put it"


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
    # The q-values, if they are not Benjamini and Hochberg's adjustment of `log_p`.
    q: Floats | None = None
    ci_low: Floats | None = None
    ci_high: Floats | None = None
    # How many rows each value rests on, for a method that declares its `noise`.
    rows: Floats | None = None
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
        """The best columns have 0, the next 1, and so on. Unscored columns come last."""
        return tiers_of(self.sort_key)

    @cached_property
    def order(self) -> Ints:
        """The positions, best first. Ties go by position, which is by name."""
        return order_of_tiers(self.tiers)


class Noise(NamedTuple):
    """The strength of an unrelated column lies above `null` by about `rows ** -power`."""

    power: float
    null: float = 0.0

    def allowed_for(self, scores: Scores) -> Scores:
        """Shrink the strength of each column that has under half the rows of the fullest one."""
        assert scores.rows is not None
        share = np.clip(2 * scores.rows / max(scores.rows.max(initial=0), 1), 0, 1)
        excess = scores.strengths - self.null
        shrunk = (share < 1) & (excess > 0)
        strength = np.where(shrunk, self.null + excess * share**self.power, scores.strengths)
        notes = dict.fromkeys(np.flatnonzero(shrunk).tolist(), _FEW_ROWS)
        return replace(scores, strength=strength, priority=strength, notes=scores.notes | notes)


def score_in_blocks(table: Table, score: Callable[[Table], Scores]) -> Scores:
    """Score a table a dense block at a time, by a method that looks at each column alone."""
    if table.flags is None:
        return score(table)
    arrays: dict[str, Any] = {}
    notes: dict[int, str] = {}
    warnings: dict[str, Notice] = {}
    done = 0
    for positions, block in table.blocks():
        with progress.listening(None):
            scores = score(block)
        for name, values in vars(scores).items():
            if isinstance(values, np.ndarray):
                arrays.setdefault(name, np.full(table.width, np.nan))[positions] = values
        notes |= {int(positions[j]): note for j, note in scores.notes.items()}
        for notice in scores.warnings:
            earlier = warnings[notice.code].columns if notice.code in warnings else []
            warnings[notice.code] = notice.model_copy(update={"columns": earlier + notice.columns})
        done += len(positions)
        progress.advance(done / table.width)
    return Scores(**arrays, notes=notes, warnings=list(warnings.values()))


def tiers_of(key: Floats, tie: float = _TIE) -> Ints:
    """Number the keys from the highest down, giving near-equal keys the same number."""
    by_key = np.argsort(-key)
    higher, lower = key[by_key[:-1]], key[by_key[1:]]
    with np.errstate(invalid="ignore"):
        near = higher - lower <= tie * np.maximum(np.minimum(abs(higher), abs(lower)), 1e-3)
    tied = near | (higher == lower) | np.isnan(higher)
    tiers = np.zeros(len(key), np.int64)
    tiers[by_key[1:]] = np.cumsum(~tied)
    return tiers


def order_of_tiers(tiers: Ints) -> Ints:
    """Return the stable `argsort` of the tiers, several times faster than NumPy's."""
    return np.sort(tiers * len(tiers) + np.arange(len(tiers))) % len(tiers)


def ranks_of(order: Ints) -> Ints:
    """Return each position's place in `order`, from 1."""
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(1, len(order) + 1)
    return ranks
