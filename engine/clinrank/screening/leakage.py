"""Finds columns that give the outcome away, and tells them from those that may only be strong."""

import math
import re

import numpy as np
import polars as pl

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.outcome import Outcome, Task
from clinrank.ingest.naming import Hint, is_death, named_after
from clinrank.ingest.typed import Typed
from clinrank.screening.finding import Finding, leak
from clinrank.screening.follow_up import follow_up, own_events
from clinrank.screening.suspects import (
    FEW_VALUES,
    ClassSample,
    cross_counts,
    error_share,
    quantity_suspects,
)

# A number with more values than this is a measurement, not a code.
_CODE_VALUES = 10
_DEATH = re.compile(r"death|dead(?!.?space)|(?<!stu)died|dth|deceas|expire|mortal|alive", re.I)
_EARLIER = re.compile(r"prior|prev|hist|hx|fam|risk|score|pred|donor|father|mother|parent", re.I)
_RESTATES = leak("It restates the outcome.")


class LeakSearch:
    """`valued` marks the columns whose values mean something; the others only have gaps."""

    def __init__(self, typed: Typed, outcome: Outcome, valued: Bools) -> None:
        self.typed, self.outcome, self.valued = typed, outcome, valued
        # In nats: what one of this many columns would not reach by chance.
        self.bar = math.log(max(len(typed.names), 1)) + 4
        self.sample = None
        if outcome.task is not Task.REGRESSION:
            self.sample = ClassSample(typed, outcome.y, outcome.class_sizes)

    def single(self) -> dict[int, Finding]:
        findings: list[tuple[int, Finding | None]] = []
        quantity = self.outcome.y if self.sample is None else self.outcome.time
        if quantity is not None:
            suspects = np.flatnonzero(quantity_suspects(self.typed, quantity) & self.valued)
            findings += [(p, self._against_quantity(p, quantity)) for p in suspects.tolist()]
        if self.sample:
            suspects = np.flatnonzero(self.sample.by_values() & self.valued)
            findings += [(p, self._against_classes(p)) for p in suspects.tolist()]
            findings += [(p, self._gaps(p)) for p in np.flatnonzero(self.sample.by_gaps()).tolist()]
        if self.outcome.classes == 2:
            named = map(
                self.typed.position.__getitem__, named_after(self.outcome.name, self.typed.names)
            )
            findings += [(position, self._named_after_outcome(position)) for position in named]
        for name, hint in self.typed.hints.items():
            if hint in (Hint.FOLLOW_UP, Hint.TIME) and self.valued[at := self.typed.position[name]]:
                findings.append((at, follow_up(self.typed, at, self.outcome)))
        if self.sample:
            findings += [(p, self._second_death(p)) for p in self.sample.few.tolist()]
        found = [(position, finding) for position, finding in findings if finding]
        found += own_events(self.typed, self.outcome, dict(found)).items()
        return dict(sorted(found, key=lambda item: item[1].certain))

    def joint(self, candidates: Bools) -> dict[int, Finding]:
        """Few-valued columns whose one-class values together mark every row of that class."""
        if self.sample is None or self.outcome.classes != 2:
            return {}
        sample, y, sizes = self.sample, self.outcome.y, self.outcome.class_sizes
        for label in (1, 0):
            pure = (sample.counts[:, :-1, 1 - label] == 0) & candidates[sample.few, None]
            if (sample.counts[:, :-1, label] * pure).sum() < 0.8 * sizes[label]:
                continue
            columns = sample.few[pure.any(axis=1)]
            counts = cross_counts(self.typed, self.typed.values, columns, y, 2)[:, :-1]
            # A value seen in a few rows is seen in one class by chance.
            fewest = math.log(20 * len(sample.few)) / -math.log(sizes[label] / len(y))
            marks = (counts[:, :, 1 - label] == 0) & (counts[:, :, label] >= fewest)
            low, rows = self.typed.summary.low, np.flatnonzero(y == label)
            marked = {
                column: np.isin(self.typed.values[column][rows], np.flatnonzero(mark) + low[column])
                for column, mark in zip(columns.tolist(), marks, strict=True)
                if mark.any()
            }
            if len(cover := _cover(marked, len(rows))) > 1:
                # Others like them are suspect too, though they happen to add no row here.
                values = dict(zip(columns.tolist(), counts.any(axis=2).sum(axis=1), strict=True))
                most = max(values[column] for column in cover)
                alike = [column for column in marked if values[column] <= most]
                # Each part of a definition has rows of its own. The signs of a disease overlap.
                alone = np.sum([marked[column] for column in alike], axis=0) == 1
                needed = sum(bool(np.any(marked[column] & alone)) for column in alike)
                if 2 * needed > len(alike):
                    finding = leak("With other columns, it gives the outcome exactly.")
                else:
                    finding = leak("with others like it, it gives the outcome exactly", False)
                return dict.fromkeys(alike, finding)
        return {}

    def _beyond_chance(self, counts: Floats) -> bool:
        counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
        gain = _entropy(counts.sum(axis=0)) + _entropy(counts.sum(axis=1)) - _entropy(counts)
        return gain - 1.5 * (len(counts) - 1) * (counts.shape[1] - 1) ** 0.5 > self.bar

    def _gaps(self, position: int) -> Finding | None:
        sizes = self.outcome.class_sizes
        gaps = np.bincount(
            self.outcome.y[np.isnan(self.typed.values[position])], minlength=len(sizes)
        )
        contrast = 0.0
        for size, gap in zip(sizes.tolist(), gaps.tolist(), strict=True):
            rest, other_gaps = sizes.sum() - size, gaps.sum() - gap
            counts = np.array([[gap, other_gaps], [size - gap, rest - other_gaps]], np.float64)
            weighty = len(sizes) == 2 or size >= 0.05 * sizes.sum()
            if size and weighty and self._beyond_chance(counts):
                contrast = max(contrast, abs(gap / size - other_gaps / rest))
        if contrast >= 0.9:
            return leak("Whether it is empty all but gives the outcome.")
        # Values that only one class has are mostly recorded because of the outcome.
        one_sided = np.count_nonzero(gaps < sizes) == 1
        if contrast >= (0.5 if one_sided else 0.7):
            return leak("whether it is empty says much of the outcome", False)
        return None

    def _counts(self, position: int) -> tuple[Floats, Floats]:
        """A column's values, with NaN last, and how many rows of each class have each."""
        values, codes = np.unique(self.typed.values[position], return_inverse=True)
        classes = self.outcome.classes
        cells = np.bincount(codes * classes + self.outcome.y, minlength=len(values) * classes)
        return values, cells.reshape(-1, classes).astype(np.float64)

    def _second_death(self, position: int) -> Finding | None:
        """Find a column that records a death, and has a value that fixes the outcome."""
        name, levels = self.typed.names[position], self.typed.recipes[position].levels
        if not any(map(_DEATH.search, (name, *levels))) or _EARLIER.search(name):
            return None
        told = (self.outcome.name, *self.outcome.labels)
        fatal = is_death(self.outcome.name) or any(map(_DEATH.search, told))
        counts, sizes = self._counts(position)[1], self.outcome.class_sizes
        sides = np.vstack([counts, sizes - counts])
        rows = sides.sum(axis=1, keepdims=True)
        # Two records of one death disagree now and then.
        fixed = rows - sides <= 0.05 * rows * (1 - sizes / sizes.sum())
        evidence = sides * np.log(sizes.sum() / np.maximum(sizes, 1))
        telling = (fixed & (evidence > (4 if fatal else self.bar + 4))).any(axis=0)
        if telling[1:].any() or (telling.any() and (fatal or _DEATH.search(name))):
            return leak("It records a death, and one of its values fixes the outcome.")
        return None

    def _named_after_outcome(self, position: int) -> Finding | None:
        """Under such a name, it is telling that a value, or any but one, has only one class."""
        values, counts = self._counts(position)
        sizes = self.outcome.class_sizes
        sides = np.vstack([counts, sizes - counts])
        evidence = sides @ np.log(sizes.sum() / sizes)
        pure = (sides.min(axis=1) == 0) & (evidence > self.bar + 4)
        if not pure.any():
            return None
        if is_death(self.outcome.name) or (np.isnan(values[-1]) and pure[-1]):
            return leak("It is named after the outcome, and gives it in part.")
        return leak("it is named after the outcome, and gives it in part", False)

    def _against_classes(self, position: int) -> Finding | None:
        values, counts = self._counts(position)
        present = counts[~np.isnan(values)]
        representative = 2 * present.sum() >= counts.sum()
        if position not in self.typed.distinct and len(present) > _CODE_VALUES:
            finding = self._measurement(values[: len(present)], present) if representative else None
            if finding or len(present) > FEW_VALUES:
                return finding
        tables = [t for t in (counts, present)[: 1 + representative] if self._beyond_chance(t)]
        if not tables:
            return None
        for table in tables:
            wrong = 1 - table.max(axis=1).sum() / table.sum()
            # The second is a coarser outcome, such as any disease for its grade.
            if (error_share(table) <= 0.1 and wrong <= 0.02) or error_share(table.T) <= 0.02:
                return _RESTATES
        if min(map(error_share, tables)) <= 0.2:
            return leak("it alone nearly gives the outcome", False)
        return None

    def _measurement(self, values: Floats, counts: Floats) -> Finding | None:
        counts = counts[:, counts.any(axis=0)]
        if counts.shape[1] < 2 or _entropy(counts.sum(axis=0)) < self.bar + 4:
            return None
        if counts.shape[1] > 2:
            bands = np.count_nonzero(np.diff(counts.argmax(axis=1))) + 1
            banded = bands == counts.shape[1] and error_share(counts) <= 0.01
            if banded:
                return leak("The outcome's classes are bands of it.")
            # A few rows of a third class, such as `invalid`, must not hide a leak of the two.
            two = counts[:, np.argsort(-counts.sum(axis=0), kind="stable")[:2]]
            kept = two.any(axis=1)
            return (
                self._measurement(values[kept], two[kept])
                if two.sum() > 0.95 * counts.sum()
                else None
            )
        below = np.cumsum(counts, axis=0)
        sizes = below[-1]
        auc = counts[:, 1] @ (below[:, 0] - counts[:, 0] / 2) / sizes.prod()
        low = int(auc < 0.5)
        errors = below[:, 1 - low] + sizes[low] - below[:, low]
        # Rounding leaves both classes at the value where they were cut.
        cut, mixed = int(errors.argmin()), counts.min(axis=1)
        rounded = errors[cut] == mixed.sum() == mixed[1:-1].max(initial=0)
        if errors[cut] <= (0.25 if rounded else 0.01) * sizes.min() and _is_made(
            values, counts, cut
        ):
            return _RESTATES
        if max(auc, 1 - auc) >= 0.95:
            return leak(f"it alone has an AUC of {max(auc, 1 - auc):.2f}", False)
        return None

    def _against_quantity(self, position: int, y: Floats) -> Finding | None:
        present = ~np.isnan(self.typed.values[position])
        x, y = self.typed.values[position][present], y[present]
        values, codes, counts = np.unique(x, return_inverse=True, return_counts=True)
        if len(values) < 2 or 2 * len(x) < len(present) or _entropy(counts) < self.bar + 4:
            return None
        if len(values) <= FEW_VALUES and len(values) <= len(x) / 5:
            order = np.lexsort((codes, y))
            changes = np.flatnonzero(np.diff(codes[order]))
            if len(changes) == len(values) - 1 and np.diff(y[order])[changes].all():
                return leak("Its values are bands of the outcome.")
        if position in self.typed.distinct or not np.ptp(y):
            return None
        # By ranks, since one outlier can bring Pearson's r near 1.
        rho = abs(np.corrcoef(pl.Series(x).rank(), pl.Series(y).rank())[0, 1])
        if rho < 0.95:
            return None
        # A rounded copy never steps back.
        steady = any(np.all(np.diff(way[np.lexsort((way, y))]) >= 0) for way in (x, -x))
        if (steady or max(rho, abs(np.corrcoef(x, y)[0, 1])) >= 0.999) and len(x) >= 20:
            return _RESTATES
        return leak(f"it has a rank correlation of {rho:.2f} with the outcome", False)


def _cover(marked: dict[int, Bools], rows: int) -> list[int]:
    """The columns that mark any row which those with more marks do not; none if a row is left."""
    cover, left = [], np.ones(rows, np.bool_)
    for column in sorted(marked, key=lambda column: -np.count_nonzero(marked[column])):
        if np.any(left & marked[column]):
            cover.append(column)
            left &= ~marked[column]
    return [] if left.any() else cover


def _is_made(values: Floats, counts: Floats, cut: int) -> bool:
    """Whether a measurement that parts two classes after `values[cut]` cannot be an honest one.

    Two populations thin out towards the gap between them. A threshold leaves no such valley; and
    a column computed from the outcome has next to no spread within a class.
    """
    sizes = counts.sum(axis=0)
    if sizes.min() < 10:
        return False
    ordered = np.repeat(values, counts.sum(axis=1).astype(np.int64))
    edge = int(counts[: cut + 1].sum())
    low, high = ordered[:edge], ordered[edge:]
    if min(np.ptp(low), np.ptp(high)) == 0 or high.mean() - low.mean() > 10 * max(
        low.std(), high.std()
    ):
        return True
    if sizes.min() < 20:
        return False
    # The rows nearest the cut, against as many further out on the denser side and the thinner.
    reach = min(len(low), len(high)) // 4
    across = high[reach // 2] - low[-1 - reach // 2]
    beside = (low[-1 - reach] - low[-1 - 2 * reach]) + (high[2 * reach] - high[reach])
    return bool(across <= beside + np.diff(values).min())


def _entropy(counts: Floats | Ints) -> float:
    """In nats, summed over the rows."""
    counts = counts[counts > 0]
    return float(-counts @ np.log(counts / counts.sum()))
