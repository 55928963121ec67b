"""Summarises a column coarsely, and tells when a new table no longer fits the summary.

A change counts only if it is both large and far beyond chance. Patients differ between months and
hospitals by up to a standard deviation or so; a changed unit or code moves a column much further.
"""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy.special import betaln

from clinrank.core.arrays import Floats
from clinrank.core.privacy import MIN_PATIENTS, Grouped, patients_by_code, rounded_cut
from clinrank.core.schema import Result
from clinrank.core.table import Column, Kind, Table

_FEW_VALUES = 10
_MOST_LEVELS = 100
_QUANTILES = np.array([0.05, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.95])
# benchmarks/drift.py measures the false alarms and the misses that these give.
_CHANCE = 1e-6
_MOST_PATIENTS_TRUSTED = 1_000
# Kolmogorov distances. Two normal curves 1.5 standard deviations apart are at 0.55.
_CHANGED, _SHIFTED, _SWAPPED = 0.55, 0.25, 0.15
_MISSING_CODE = re.compile(r"-?9{2,}[5-9]?|-[789]|-?(7{3,}|8{3,})")


class ColumnSummary(Result):
    """A coarse description of one column. No value in it rests on fewer than 5 patients."""

    kind: Kind
    rows: int
    patients: int
    missing: float
    """The share of rows with no value."""
    levels: dict[str, float] = Field(default_factory=dict)
    """For a category, or a number with at most 10 values: each one's share of the values."""
    zeros: float = 0
    """For any other number: the share of its values that are 0. The fields below leave them out."""
    median: float | None = None
    cuts: list[float] = Field(default_factory=list)
    """Rounded quantiles."""
    below: list[float] = Field(default_factory=list)
    """The share of values at or below each cut."""
    floor: float | None = None
    ceiling: float | None = None
    """With `floor`, a wide range that held every value."""


class Change(NamedTuple):
    column: str
    # Completes a sentence that starts with the column's name, and shows no patient's value.
    detail: str
    # False if other patients could explain it, and True if it points to a changed extract.
    grave: bool = True


def summarise(column: Column, values: Floats, outcome: Grouped) -> ColumnSummary:
    """Describe a column without showing any one patient's value."""
    present = ~np.isnan(values)
    patients = len(values) if outcome.groups is None else int(outcome.groups.max()) + 1
    summary = ColumnSummary(
        kind=column.kind, rows=len(values), patients=patients, missing=_coarse(1 - present.mean())
    )
    distinct, counts = np.unique(values[present], return_counts=True)
    if column.levels or len(distinct) <= _FEW_VALUES:
        codes = np.where(present, np.searchsorted(distinct, values), np.nan)
        shared = np.flatnonzero(patients_by_code(codes, len(distinct), outcome) >= MIN_PATIENTS)
        shown = shared[np.argsort(-counts[shared], kind="stable")[:_MOST_LEVELS]]
        summary.levels = {
            _label(column, distinct[at]): _coarse(counts[at] / counts.sum()) for at in shown
        }
    nonzero = present & (values != 0)
    ordered = np.sort(values[nonzero])
    sharing = len(ordered) if outcome.groups is None else len(np.unique(outcome.groups[nonzero]))
    quantiles = _QUANTILES[np.minimum(_QUANTILES, 1 - _QUANTILES) * sharing >= MIN_PATIENTS]
    if column.levels or not len(quantiles):
        return summary
    cuts = np.quantile(ordered, quantiles)
    median, width = float(np.median(ordered)), float(np.ptp(cuts) or abs(cuts[0]) or 1)
    summary.median = rounded_cut(median, min(width, abs(median) or width))
    summary.floor = summary.median - _power_of_two(max(median - ordered[0], width) * 1.5)
    summary.ceiling = summary.median + _power_of_two(max(ordered[-1] - median, width) * 1.5)
    if ordered[0] > 0:
        summary.floor = max(summary.floor, _power_of_two(ordered[0]) / 4)
    if len(distinct) > _FEW_VALUES:
        summary.zeros = _coarse(1 - len(ordered) / counts.sum())
        summary.cuts = sorted({rounded_cut(cut, min(width, abs(cut) or width)) for cut in cuts})
        summary.below = [round(float(share), 2) for share in _share_below(ordered, summary.cuts)]
    return summary


def find_changes(table: Table, summaries: Mapping[str, ColumnSummary]) -> list[Change]:
    """Return the gravest change of each summarised column that has one."""
    batches = {
        name: _Batch(table.columns[table.position[name]], table.values[table.position[name]])
        for name in sorted(summaries)
    }
    found = {name: next(batch.changes(summaries[name]), None) for name, batch in batches.items()}
    moved = [name for name, batch in batches.items() if batch.distance(summaries[name]) > _SWAPPED]
    for one, other in itertools.combinations(moved[:_MOST_LEVELS], 2):
        if batches[one].fits(summaries[other]) and batches[other].fits(summaries[one]):
            for name, like in ((one, other), (other, one)):
                found[name] = Change(name, f"now looks as {like!r} did, so they may be swapped")
    return [change for change in found.values() if change]


class _Batch:
    """One column of the new table."""

    def __init__(self, column: Column, values: Floats) -> None:
        self.column, self.rows = column, len(values)
        self.distinct, self.counts = np.unique(values[~np.isnan(values)], return_counts=True)
        self.present = int(self.counts.sum())
        kept = self.distinct != 0
        self.nonzero = np.repeat(self.distinct[kept], self.counts[kept])

    def changes(self, before: ColumnSummary) -> Iterator[Change]:
        """Yield what changed, the gravest first."""
        name, missing = self.column.name, 1 - self.present / self.rows
        rarer = _differs(before, before.missing, missing, self.rows, present=False)
        emptied = f"is empty in {missing:.0%} of the rows, against {before.missing:.0%} before"
        if rarer and (1 - missing < (1 - before.missing) / 5 or missing - before.missing > 0.5):
            yield Change(name, emptied)
        # Dates and calendar years move on as time passes.
        calendar = before.median is not None and 1900 < before.median < 2100
        calendar = calendar and bool(np.all((self.distinct > 1900) & (self.distinct < 2100)))
        if self.present and not calendar:
            details = itertools.chain(self._range(before), self._codes(before))
            yield from (Change(name, detail) for detail in details)
            distance = self.distance(before)
            ratio = self._ratio(before)
            rescaled = ratio is not None and max(ratio, 1 / ratio) >= 4
            if distance > _SHIFTED:
                grave = rescaled or (distance > _CHANGED and not self.column.levels)
                yield Change(name, self._shift(before), grave)
        if rarer and abs(missing - before.missing) > _SHIFTED:
            yield Change(name, emptied, grave=False)

    def distance(self, before: ColumnSummary) -> float:
        """Return the largest difference of shares that is beyond chance, or 0."""
        pairs, size = self._shares(before)
        return max(
            (
                abs(now - then)
                for then, now in pairs
                if abs(now - then) > _SWAPPED and _differs(before, then, now, size)
            ),
            default=0.0,
        )

    def fits(self, other: ColumnSummary) -> bool:
        """Tell whether these values could be another column's, within two standard errors or so."""
        pairs, size = self._shares(other)
        margin = 0.02 + 1.5 * math.sqrt(1 / max(size, 1) + 1 / other.patients)
        return bool(pairs) and all(abs(now - then) < margin for then, now in pairs)

    def _shares(self, before: ColumnSummary) -> tuple[list[tuple[float, float]], int]:
        """Return the old and new share of each level or below each cut, and the new count."""
        if before.cuts and len(self.nonzero) and not self.column.levels:
            now = _share_below(self.nonzero, before.cuts).tolist()
            return list(zip(before.below, now, strict=True)), len(self.nonzero)
        if not before.levels or not self.present:
            return [], 0
        seen = self._level_counts()
        pairs = [(share, seen[level] / self.present) for level, share in before.levels.items()]
        return pairs, self.present

    def _level_counts(self) -> Counter[str]:
        common = np.argsort(-self.counts)[: 10 * _MOST_LEVELS]
        return Counter({_label(self.column, self.distinct[i]): int(self.counts[i]) for i in common})

    def _range(self, before: ColumnSummary) -> Iterator[str]:
        """Yield what is wrong with values outside the old range, of which a few are no news."""
        if before.floor is None or before.ceiling is None:
            return
        floor, ceiling, values = before.floor, before.ceiling, self.distinct
        outside = ((values < floor) | (values > ceiling)) & (values != 0)
        count = int(self.counts[outside].sum())
        reach = 10 * (ceiling - floor)
        far = (values > ceiling + reach) | (values < (floor / 10 if floor > 0 else floor - reach))
        most = 2 * count > len(self.nonzero)
        if most and len(values[outside]) > 1 and _differs(before, 0, 0.5, len(self.nonzero)):
            yield self._shift(before)
        # A column that spans thousands holds a real 999 now and then.
        for value in values[outside & (values == np.round(values))][: 10 * _MOST_LEVELS]:
            if _MISSING_CODE.fullmatch(f"{value:.0f}") and (value < 0 or not most or far.all()):
                if np.count_nonzero(outside & (np.abs(values - value) < abs(value) / 2)) <= 3:
                    yield f"now holds {value:.0f}, which looks like a code for a missing value"
        if count and far[values != 0].all():
            yield self._shift(before)
        share = count / self.present
        heaped = count and self.counts[outside].max() > max(count / 2, 4)
        if (share > 0.05 or (heaped and share > 0.005)) and _differs(
            before, 0, share, self.present
        ):
            yield f"has {share:.1%} of its values far outside their earlier range"

    def _codes(self, before: ColumnSummary) -> Iterator[str]:
        """Yield a change of codes: new values have taken the place of old ones."""
        if before.cuts:
            zeros = 1 - len(self.nonzero) / self.present
            filled = (before.zeros == 0 and zeros > 0.05) or zeros - before.zeros > _CHANGED
            if filled and _differs(before, before.zeros, zeros, self.present):
                yield f"is 0 in {zeros:.0%} of its values, against {before.zeros:.0%} before"
            return
        pairs, size = self._shares(before)
        rare, new = (max(1 - sum(shares), 0) for shares in zip((0, 0), *pairs, strict=True))
        gone = any(now == 0 and _differs(before, then, 0, size) for then, now in pairs)
        replaced = new - rare > 0.5 or (gone and new > 2 * rare + 0.01)
        if pairs and replaced and (_differs(before, rare, new, size) or (gone and rare < 0.01)):
            yield f"has new values in {new:.0%} of its rows, in place of earlier ones"

    def _ratio(self, before: ColumnSummary) -> float | None:
        """Return the new median over the old, if both are of a positive measurement."""
        positive = before.cuts and before.cuts[0] > 0 and len(self.nonzero) and self.nonzero[0] > 0
        return (
            float(np.median(self.nonzero)) / before.median if positive and before.median else None
        )

    def _shift(self, before: ColumnSummary) -> str:
        ratio = self._ratio(before)
        if ratio is not None and len(self.nonzero) >= MIN_PATIENTS:
            return f"has a median about {float(f'{ratio:.2g}'):g} times what it was"
        if before.cuts and before.median is not None:
            side = "higher" if np.median(self.nonzero) > before.median else "lower"
            return f"has much {side} values than before"
        return "has other values, or very different shares of them, than before"


def _differs(
    before: ColumnSummary, then: float, now: float, size: int, present: bool = True
) -> bool:
    """Test whether a share has changed beyond chance, by the beta-binomial distribution.

    Both samples count in patients, taking the new table to have as many rows for each as the old.
    """
    old = before.patients * ((1 - before.missing) * (1 - before.zeros) if present else 1)
    old = min(old, _MOST_PATIENTS_TRUSTED)
    new = min(math.ceil(size * before.patients / before.rows), _MOST_PATIENTS_TRUSTED)
    if now < then:
        then, now = 1 - then, 1 - now
    a, b = then * old + 1, (1 - then) * old + 1
    k = np.arange(math.floor(now * new + 1e-9), new + 1)
    log_mass = betaln(k + a, new - k + b) - betaln(a, b) - betaln(k + 1, new - k + 1)
    return bool(np.exp(log_mass).sum() / (new + 1) < _CHANCE)


def _share_below(ordered: Floats, cuts: list[float]) -> Floats:
    return np.searchsorted(ordered, cuts, side="right") / len(ordered)


def _label(column: Column, value: float) -> str:
    return column.levels[int(value)] if column.levels else f"{value + 0.0:.6g}"


def _coarse(share: float) -> float:
    """Round a share to two significant digits of its distance from 0 or 1."""
    return float(f"{share:.2g}") if share < 0.5 else round(1 - float(f"{1 - share:.2g}"), 9)


def _power_of_two(at_least: float) -> float:
    return float(2.0 ** math.ceil(math.log2(at_least)))
