"""Tells when a column no longer fits its summary.

In a new table, a change counts only if it is both large and far beyond chance. Patients differ
between months and hospitals by up to a standard deviation or so; a changed unit or code moves a
column much further. benchmarks/drift.py measures the false alarms and the misses.
"""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import betaln, stdtr

from clinrank.core.arrays import Floats
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.table import Column, Table
from clinrank.screening.summary import MOST_LEVELS, ColumnSummary, label_of, share_below

_CHANCE = 1e-6
# No two batches are samples of quite one population, however large they are.
_MOST_PATIENTS_TRUSTED = 1_000
# Kolmogorov distances. Two normal curves 1.5 standard deviations apart are at 0.55.
_CHANGED, _SHIFTED, _SWAPPED = 0.55, 0.25, 0.15
_MISSING_CODE = re.compile(r"-?9{2,}[5-9]?|-[789]|-?(7{3,}|8{3,})")

ChangeKind = Literal["schema", "scale", "levels", "missing"]


class Change(NamedTuple):
    column: str
    kind: ChangeKind
    # Completes a sentence that starts with the column's name, and shows no patient's value.
    detail: str
    # False if other patients could explain it, and True if it points to a changed extract.
    grave: bool = True


def find_changes(table: Table, summaries: Mapping[str, ColumnSummary]) -> list[Change]:
    """Return the gravest change of each summarised column of a new table that has one."""
    found: dict[str, Change | None] = {}
    moved: dict[str, _Batch] = {}
    for name, before in sorted(summaries.items()):
        position = table.position[name]
        batch = _Batch(table.columns[position], table.column(position), before)
        found[name] = next(batch.changes(), None)
        if batch.distance and len(moved) < MOST_LEVELS:
            moved[name] = batch
    for one, other in itertools.permutations(moved, 2):
        if moved[one].fits(summaries[other]) and moved[other].fits(summaries[one]):
            found[one] = Change(one, "schema", f"now looks as {other!r} did, as if swapped")
    return [change for change in found.values() if change]


def compare(old: ColumnSummary, new: ColumnSummary, name: str, alpha: float) -> list[Change]:
    """Return every difference, however small, that chance gives less often than `alpha`."""
    if old.kind is not new.kind:
        return [Change(name, "schema", f"was {old.kind.value} and is now {new.kind.value}")]

    def differ(then: float, now: float, sizes: tuple[float, float], tests: int) -> bool:
        # The shares were rounded to two digits, and may be that much nearer than they seem.
        slack = min(0.005, 0.05 * min(then + now, 2 - then - now) / 2, abs(now - then) / 2)
        step = math.copysign(slack, now - then)
        return _tail(then + step, sizes[0], now - step, sizes[1]) < alpha / 4 / tests

    changes, sizes = [], (old.measured, new.measured)
    if differ(old.missing, new.missing, (old.patients, new.patients), 1):
        changes.append(Change(name, "missing", _emptied(old.missing, new.missing), False))
    if old.levels and new.levels:
        labels = sorted(old.levels.keys() | new.levels.keys())
        for label in labels:
            then, now = old.levels.get(label), new.levels.get(label)
            # A level that is not listed is rare, but need not be absent.
            hidden = (MIN_PATIENTS - 1) / max(sizes[now is None], MIN_PATIENTS)
            hidden = min(hidden, then or now or 0)
            if differ(then or hidden, now or hidden, sizes, len(labels)):
                was, is_now = (f"{s:.1%}" if s else "next to none" for s in (then, now))
                detail = f"is {label!r} in {is_now} of its values, against {was} before"
                return [*changes, Change(name, "levels", detail, False)]
    elif old.sd and new.sd and old.mean is not None and new.mean is not None:
        error = math.sqrt(old.sd**2 / old.measured + new.sd**2 / new.measured)
        present = (old.patients * (1 - old.missing), new.patients * (1 - new.missing))
        # At each old cut, the new share lies between those of the new cuts on either side.
        bounds = np.array([0, *new.below, 1])
        after = np.searchsorted(new.cuts, old.cuts, side="right")
        nearest = np.clip(old.below, bounds[after], bounds[after + 1]).tolist()
        pairs = list(zip(old.below, nearest, strict=True))
        if stdtr(min(sizes) - 1, -abs(new.mean - old.mean) / error) < alpha / 6 or any(
            differ(then, now, sizes, len(pairs)) for then, now in pairs
        ):
            detail = (
                f"has a mean of {new.mean:g} (SD {new.sd:g}), against {old.mean:g} ({old.sd:g})"
            )
            changes.append(Change(name, "scale", detail, False))
        elif differ(old.zeros, new.zeros, present, 2):
            changes.append(Change(name, "scale", _zeroed(old.zeros, new.zeros), False))
    elif bool(old.levels) != bool(new.levels):
        few, many = (old, new) if old.levels else (new, old)
        if few.median is not None and many.cuts and not many.cuts[0] <= few.median <= many.cuts[-1]:
            detail = f"has a median of {new.median:g}, against {old.median:g} before"
            changes.append(Change(name, "scale", detail, False))
    return changes


class _Batch:
    """One column of a new table, beside the summary of the fitted one."""

    def __init__(self, column: Column, values: Floats, before: ColumnSummary) -> None:
        self.column, self.rows, self.before = column, len(values), before
        self.distinct, self.counts = np.unique(values[~np.isnan(values)], return_counts=True)
        self.present = int(self.counts.sum())
        self.nonzero = np.repeat(self.distinct[self.distinct != 0], self.counts[self.distinct != 0])

    def changes(self) -> Iterator[Change]:
        """Yield what changed, the gravest first."""
        before, name = self.before, self.column.name
        missing = 1 - self.present / self.rows
        refilled = self._differs(before.missing, missing, self.rows, before.patients)
        if refilled and (1 - missing < (1 - before.missing) / 5 or missing - before.missing > 0.5):
            yield Change(name, "missing", _emptied(before.missing, missing))
        # Calendar years move on as time passes.
        years = np.append(self.distinct, before.median or 0)
        if self.present and not np.all((years > 1900) & (years < 2100)):
            yield from (Change(name, "scale", detail) for detail in self._out_of_range())
            yield from (Change(name, "levels", detail) for detail in self._recoded())
            if self.distance > _SHIFTED:
                rescaled = self._ratio is not None and max(self._ratio, 1 / self._ratio) >= 4
                grave = rescaled or (self.distance > _CHANGED and not self.column.levels)
                yield Change(name, "scale" if before.cuts else "levels", self._shift(), grave)
        if refilled and abs(missing - before.missing) > _SHIFTED:
            yield Change(name, "missing", _emptied(before.missing, missing), grave=False)

    @cached_property
    def distance(self) -> float:
        """The largest difference of shares that is sizeable and beyond chance, or 0."""
        pairs, size = self._shares(self.before)
        apart = [pair for pair in pairs if abs(pair[1] - pair[0]) > _SWAPPED]
        return max((abs(b - a) for a, b in apart if self._differs(a, b, size)), default=0.0)

    def fits(self, other: ColumnSummary) -> bool:
        """Tell whether these values could be those of another column."""
        pairs, size = self._shares(other)
        margin = 0.02 + 1.5 * math.sqrt(1 / max(size, 1) + 1 / other.patients)
        return bool(pairs) and all(abs(now - then) < margin for then, now in pairs)

    def _shares(self, summary: ColumnSummary) -> tuple[list[tuple[float, float]], int]:
        """Return the old and new share of each level or below each cut, and the new count."""
        if summary.cuts and len(self.nonzero) and not self.column.levels:
            now = share_below(self.nonzero, summary.cuts)
            return list(zip(summary.below, now, strict=True)), len(self.nonzero)
        common = np.argsort(-self.counts)[: 10 * MOST_LEVELS]
        seen = {label_of(self.column, self.distinct[i]): self.counts[i] for i in common}
        levels = summary.levels.items() if self.present else ()
        return [(share, seen.get(level, 0) / self.present) for level, share in levels], self.present

    def _out_of_range(self) -> Iterator[str]:
        """Yield what is wrong with the values outside the old range. A stray one is no news."""
        floor, ceiling, values = self.before.floor, self.before.ceiling, self.distinct
        if floor is None or ceiling is None:
            return
        outside = ((values < floor) | (values > ceiling)) & (values != 0)
        if not (count := int(self.counts[outside].sum())):
            return
        reach = 10 * (ceiling - floor)
        far = (values > ceiling + reach) | (values < (floor / 10 if floor > 0 else floor - reach))
        most, only_far = 2 * count > len(self.nonzero), far[values != 0].all()
        strays = values[outside]
        if most and len(strays) > 1 and self._differs(0, count / len(self.nonzero), count):
            yield self._shift()
        for value in strays[strays == np.round(strays)][: 10 * MOST_LEVELS]:
            # A column that reaches into the thousands holds a real 999 now and then.
            alone = np.count_nonzero(np.abs(values - value) < abs(value) / 2) <= 3
            if alone and _MISSING_CODE.fullmatch(f"{value:.0f}"):
                yield f"now holds {value:.0f}, which looks like a code for a missing value"
        if only_far and self.before.measured >= 50:
            yield self._shift()
        share, heaped = count / self.present, self.counts[outside].max() > max(count / 2, 4)
        if share > (0.005 if heaped else 0.05) and self._differs(0, share, self.present):
            yield f"has {share:.1%} of its values far outside their earlier range"

    def _recoded(self) -> Iterator[str]:
        """Yield a change of codes: zeros for missing values, or new levels in place of old ones."""
        before = self.before
        if before.cuts:
            zeros = 1 - len(self.nonzero) / self.present
            filled = (before.zeros == 0 and zeros > 0.05) or zeros - before.zeros > _CHANGED
            if filled and self._differs(before.zeros, zeros, self.present):
                yield _zeroed(before.zeros, zeros)
            return
        pairs, size = self._shares(before)
        rare, new = (max(1 - sum(shares), 0) for shares in zip((0, 0), *pairs, strict=True))
        gone = any(now == 0 and self._differs(then, 0, size) for then, now in pairs)
        replaced = new - rare > 0.5 or (gone and new > 2 * rare + 0.01)
        if pairs and replaced and (self._differs(rare, new, size) or (gone and rare < 0.01)):
            yield f"has new values in {new:.0%} of its rows, in place of earlier ones"

    @cached_property
    def _ratio(self) -> float | None:
        """The new median over the old, if both are of a positive measurement."""
        before, values = self.before, self.nonzero
        if before.median and before.cuts and len(values) and min(before.cuts[0], values[0]) > 0:
            return float(values[len(values) // 2]) / before.median
        return None

    def _shift(self) -> str:
        if self._ratio is not None and len(self.nonzero) >= MIN_PATIENTS:
            return f"has a median about {float(f'{self._ratio:.2g}'):g} times what it was"
        if self.before.cuts and self.before.median is not None:
            side = "higher" if np.median(self.nonzero) > self.before.median else "lower"
            return f"has much {side} values than before"
        return "has other values, or very different shares of them, than before"

    def _differs(self, then: float, now: float, rows: int, patients: float | None = None) -> bool:
        """Test a change of share, taking each new patient to have as many rows as an old one."""
        old = self.before.measured if patients is None else patients
        new = math.ceil(rows * self.before.patients / self.before.rows)
        sizes = min(old, _MOST_PATIENTS_TRUSTED), min(new, _MOST_PATIENTS_TRUSTED)
        return _tail(then, sizes[0], now, sizes[1]) < _CHANCE


def _tail(then: float, old: float, now: float, new: float) -> float:
    """Return the beta-binomial chance that a share of `new` patients moves this far that way."""
    if now < then:
        then, now = 1 - then, 1 - now
    a, b, size = then * old + 1, (1 - then) * old + 1, round(new)
    k = np.arange(math.floor(now * size + 1e-9), size + 1)
    log_mass = betaln(k + a, size - k + b) - betaln(a, b) - betaln(k + 1, size - k + 1)
    return float(np.exp(log_mass).sum() / (size + 1))


def _emptied(then: float, now: float) -> str:
    return f"is empty in {now:.0%} of the rows, against {then:.0%} before"


def _zeroed(then: float, now: float) -> str:
    return f"is 0 in {now:.0%} of its values, against {then:.0%} before"
