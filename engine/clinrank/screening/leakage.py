"""Finds columns that give the outcome away, and tells them from those that may only be strong.

A quick look at a sample of rows picks the suspects. Its bars are far below those of the full tests
that follow, so the sample changes no verdict.
"""

import math
from collections.abc import Iterator

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.outcome import Outcome, Task
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.ingest.finding import Finding
from clinrank.ingest.typed import Typed
from clinrank.screening.columns import cells, sample_of, with_flags
from clinrank.screening.outcome_names import is_death, named_after, records_death
from clinrank.stats.contingency import cross_counts, entropies, entropy
from clinrank.stats.correlation import pearson
from clinrank.stats.ranks import auc, midranks

# A number with more values than the first is a measurement, unless it has at most the second and
# fails the tests of a measurement.
_CODE_VALUES, _FEW_VALUES = 10, 32
_SAMPLE_ROWS, _PAIRS = 2_000, 128


def leak(detail: str, certain: bool = True) -> Finding:
    return Finding("leakage", detail, certain)


_RESTATES = leak("It restates the outcome.")


class LeakSearch:
    """Tests each column alone. `valued` marks the dense columns whose values mean something; of
    the others, only being missing does. Positions after the dense columns are sparse flags."""

    def __init__(self, typed: Typed, outcome: Outcome, valued: Bools) -> None:
        self.typed, self.outcome, self.table = typed, outcome, with_flags(typed)
        self.valued = np.append(valued, np.ones(self.table.width - len(valued), bool))
        # The evidence, in nats, that one of this many columns would not reach by chance.
        self.bar = math.log(max(self.table.width, 1)) + 4

    def findings(self) -> Iterator[tuple[int, Finding | None]]:
        """Yield the verdict of each test on each suspect."""
        outcome, names = self.outcome, self.table.names
        quantity = outcome.y if outcome.task is Task.REGRESSION else outcome.time
        if quantity is not None:
            for at in np.flatnonzero(self._follow(quantity) & self.valued).tolist():
                yield at, self._against_quantity(at, quantity)
        if outcome.task is Task.REGRESSION:
            return
        by_values, by_missing = self._class_suspects()
        for at in np.flatnonzero(by_values & self.valued).tolist():
            yield at, self._against_classes(at)
        for at in np.flatnonzero(by_missing).tolist():
            yield at, self._by_being_missing(at)
        for name in named_after(outcome.name, names) if outcome.classes == 2 else []:
            if name not in self.typed.made_up:
                yield self.table.position[name], self._named_after(self.table.position[name])
        levels = {at: self.typed.recipes[at].levels for at in self.typed.distinct}
        for at in records_death(names, levels):
            yield at, self._second_death(at)

    def _class_suspects(self) -> tuple[Bools, Bools]:
        """Return the columns whose values, and those whose being missing, tell the class well."""
        typed, y, sizes = self.typed, self.outcome.y, self.outcome.class_sizes
        each = max(_SAMPLE_ROWS // len(sizes), 100)
        members = [sample_of(np.flatnonzero(y == label), each) for label in range(len(sizes))]
        rng = np.random.default_rng(0)
        first, second = (rng.choice(members[label], _PAIRS) for label in np.argsort(-sizes)[:2])
        rises, falls, both = _concordance(typed.values, first, second)
        suspect = np.abs(rises - falls) > 0.7 * both
        # Codes such as 1, 20 and 62 need not rise with the class, but tie only within one.
        _, low, high, whole = typed.summary
        few = whole & (high - low < _FEW_VALUES)
        coded = np.flatnonzero(whole & ~few & (both - rises - falls < 0.05 * both + 2))
        within = np.sort(cells(typed, coded, np.union1d(first, second)))
        suspect[coded[(np.diff(within) > 0).sum(axis=1) < 2 * _CODE_VALUES]] = True
        suspect[[at for at, n in typed.distinct.items() if _FEW_VALUES < n < typed.rows / 3]] = True

        rows = np.concatenate(members)
        codes = cells(typed, np.flatnonzero(few), rows) - low[few, None]
        size = int(np.max(high[few] - low[few], initial=0)) + 2
        weights = sizes / np.maximum([len(member) for member in members], 1)
        suspect[few] |= _tell_much(cross_counts(codes, y[rows], size, len(sizes)) * weights)
        if self.table.flags is not None:
            ones = np.transpose([self.table.flags @ (1.0 * (y == c)) for c in range(len(sizes))])
            suspect = np.append(suspect, _tell_much(np.stack([sizes - ones, ones, 0 * ones], 1)))

        partial = np.flatnonzero(typed.summary.present < typed.rows)
        shares = [np.isnan(cells(typed, partial, m)).mean(axis=1) for m in members if len(m)]
        return suspect, typed.mask(partial[np.ptp(shares, axis=0) > 0.4])

    def _follow(self, y: Floats) -> Bools:
        """Return the columns that rise or fall with a quantity, or that seldom change along it."""
        rows = sample_of(np.arange(len(y)), _SAMPLE_ROWS)
        rows = rows[np.argsort(y[rows])]
        lower = sample_of(np.arange(len(rows) - len(rows) // 2), 4 * _PAIRS)
        rises, falls, _ = _concordance(self.typed.values, rows[lower], rows[lower + len(rows) // 2])
        suspect = (np.abs(rises - falls) > 0.9 * (rises + falls)) & (rises + falls >= 3)
        _, low, high, whole = self.typed.summary
        few = np.flatnonzero(whole & (high - low < _FEW_VALUES))
        changes = np.count_nonzero(np.abs(np.diff(cells(self.typed, few, rows))) > 0, 1)
        suspect[few] |= (changes < min(_FEW_VALUES, len(rows) / 5)) & (
            changes <= 2 * (high - low)[few]
        )
        if (flags := self.table.flags) is None:
            return suspect
        ones, ranks = np.diff(flags.indptr), midranks(y[None])[0]
        return np.append(
            suspect, np.abs(flags @ (ranks - ranks.mean())) > 0.49 * ones * (len(y) - ones)
        )

    def _counts(self, position: int) -> tuple[Floats, Floats]:
        """Return a column's values, with NaN last, and how many rows of each class have each."""
        values, codes = np.unique(self.table.column(position), return_inverse=True)
        counts = cross_counts(codes[None], self.outcome.y, len(values), self.outcome.classes)
        return values, counts[0].astype(np.float64)

    def _beyond_chance(self, counts: Floats) -> bool:
        counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
        freedom = (len(counts) - 1) * (counts.shape[1] - 1) ** 0.5
        return bool(entropies(counts[None]).mutual[0] * counts.sum() - 1.5 * freedom > self.bar)

    def _is_varied(self, counts: Floats) -> bool:
        """Tell whether so many rows could be told apart beyond chance at all."""
        return bool(entropy(counts) * counts.sum() >= self.bar + 4)

    def _by_being_missing(self, position: int) -> Finding | None:
        sizes = self.outcome.class_sizes
        empty = np.isnan(self.table.column(position))
        missing = np.bincount(self.outcome.y[empty], minlength=len(sizes))
        contrast = 0.0
        for size, own in zip(sizes.tolist(), missing.tolist(), strict=True):
            rest, others = sizes.sum() - size, missing.sum() - own
            counts = np.array([[own, others], [size - own, rest - others]], np.float64)
            weighty = len(sizes) == 2 or size >= 0.05 * sizes.sum()
            if size and weighty and self._beyond_chance(counts):
                contrast = max(contrast, abs(own / size - others / rest))
        if contrast >= 0.9:
            return leak("Whether it is empty all but gives the outcome.")
        # Values that only one class has are mostly recorded because of the outcome.
        one_sided = np.count_nonzero(missing < sizes) == 1
        if contrast >= (0.5 if one_sided else 0.7):
            return leak("whether it is empty says much of the outcome", False)
        return None

    def _fixes_class(self, position: int, bar: float, errors: float = 0) -> tuple[Bools, bool]:
        """Return the classes that one value, or every value but one, fixes beyond chance; and
        whether having any value does."""
        (values, counts), sizes = self._counts(position), self.outcome.class_sizes
        if len(values) > _FEW_VALUES:  # Of a date or a cause, only being given can tell.
            missing = counts[-1] * np.isnan(values[-1])
            counts = np.array([sizes - missing, missing])
        sides, shares = np.vstack([counts, sizes - counts]), sizes / sizes.sum()
        rows = sides.sum(axis=1, keepdims=True)
        fixed = (rows - sides <= errors * rows * (1 - shares)) & (rows >= MIN_PATIENTS)
        fixed &= -sides * np.log(shares.clip(1e-12)) > bar
        return fixed.any(axis=0), bool(np.isnan(values[-1]) and fixed[-1].any())

    def _named_after(self, position: int) -> Finding | None:
        classes, by_presence = self._fixes_class(position, self.bar + 4)
        if by_presence:
            return leak("It is named after the outcome, and gives it in part.")
        detail = "it is named after the outcome, and gives it in part"
        return leak(detail, False) if classes.any() else None

    def _second_death(self, position: int) -> Finding | None:
        fatal = any(map(is_death, (self.outcome.name, *self.outcome.labels)))
        # Two records of one death disagree now and then.
        classes, _ = self._fixes_class(position, 5 if fatal else self.bar + 4, errors=0.05)
        if not classes.any():
            return None
        if fatal or classes[1:].any() or is_death(self.table.names[position]):
            return leak("It records a death, and one of its values fixes the outcome.")
        # So it is with the discharge destination beside a readmission.
        return leak("one of its levels is a death, and those rows may not have been at risk", False)

    def _against_classes(self, position: int) -> Finding | None:
        values, counts = self._counts(position)
        present = counts[~np.isnan(values)]
        representative = 2 * present.sum() >= counts.sum()
        if position not in self.typed.distinct and len(present) > _CODE_VALUES:
            finding = self._measurement(position, values, present) if representative else None
            if finding or len(present) > _FEW_VALUES:
                return finding
        tables = [t for t in (counts, present)[: 1 + representative] if self._beyond_chance(t)]
        for table in tables:
            wrong = 1 - table.max(axis=1).sum() / table.sum()
            # The second is a coarser outcome, such as any disease for its grade.
            if (_error_share(table) <= 0.1 and wrong <= 0.02) or _error_share(table.T) <= 0.02:
                return _RESTATES
        if any(_error_share(table) <= 0.2 for table in tables):
            return leak("it alone nearly gives the outcome", False)
        return None

    def _measurement(self, position: int, values: Floats, counts: Floats) -> Finding | None:
        sizes = counts.sum(axis=0)
        if (classes := np.count_nonzero(sizes)) < 2 or not self._is_varied(sizes):
            return None
        bands = np.count_nonzero(np.diff(counts.argmax(axis=1))) + 1
        if 2 < classes == bands and _error_share(counts) <= 0.01:
            return leak("The outcome's classes are bands of it.")
        # A few rows of a third class, such as `invalid`, must not hide a leak of the two.
        two = np.argsort(-sizes, kind="stable")[:2]
        if sizes[two].sum() <= 0.95 * sizes.sum():
            return None
        rows = np.isin(self.outcome.y, two)
        area = auc(self.table.column(position)[None, rows], self.outcome.y[rows] == two[1])[0]
        kept = counts[:, two].sum(axis=1) > 0
        values, counts = values[: len(kept)][kept], counts[kept][:, two[:: 1 if area > 0.5 else -1]]
        below = np.cumsum(counts, axis=0)
        errors = below[:, 1] + below[-1, 0] - below[:, 0]
        # Rounding leaves both classes at the value where they were cut.
        cut, mixed = int(errors.argmin()), counts.min(axis=1)
        rounded = errors[cut] == mixed.sum() == mixed[1:-1].max(initial=0)
        parted = errors[cut] <= (0.25 if rounded else 0.01) * below[-1].min()
        if parted and _is_derived(values, counts, cut):
            return _RESTATES
        area = max(area, 1 - area)
        return leak(f"it alone has an AUC of {area:.2f}", False) if area >= 0.95 else None

    def _against_quantity(self, position: int, y: Floats) -> Finding | None:
        x = self.table.column(position)
        present = ~np.isnan(x)
        x, y = x[present], y[present]
        values, codes, counts = np.unique(x, return_inverse=True, return_counts=True)
        if (
            len(values) < 2
            or 2 * len(x) < len(present)
            or not self._is_varied(counts.astype(np.float64))
        ):
            return None
        order = np.lexsort((codes, y))
        changes = np.flatnonzero(np.diff(codes[order]))
        banded = len(changes) == len(values) - 1 and np.diff(y[order])[changes].all()
        if banded and len(values) <= min(_FEW_VALUES, len(x) / 5):
            return leak("Its values are bands of the outcome.")
        if position in self.typed.distinct or not np.ptp(y):
            return None
        # Ranks are compared first, since one outlier can bring Pearson's r near 1.
        both = np.array([x, y])
        rho, r = (abs(pearson(pair[:1], pair[1:]).item()) for pair in (midranks(both), both))
        if rho < 0.95:
            return None
        # A rounded copy never steps back.
        steady = any(np.all(np.diff(way[np.lexsort((way, y))]) >= 0) for way in (x, -x))
        if (steady or max(rho, r) >= 0.999) and len(x) >= 20:
            return _RESTATES
        return leak(f"it has a rank correlation of {rho:.2f} with the outcome", False)


def _concordance(values: Floats, first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """Return in how many of these pairs of rows each column rises, falls, and has both values."""
    steps = values.take(second, axis=1) - values.take(first, axis=1)
    return (steps > 0).sum(axis=1), (steps < 0).sum(axis=1), (steps == steps).sum(axis=1)


def _error_share(counts: Floats) -> Floats:
    """Return the errors of guessing the class from the value over those of guessing it blind,
    which is one less Goodman and Kruskal's lambda."""
    rows = counts.sum(axis=(-2, -1))
    blind = rows - counts.sum(axis=-2).max(axis=-1)
    informed = rows - counts.max(axis=-1).sum(axis=-1)
    return np.where(blind > 0, informed / np.maximum(blind, 1e-9), 1.0)


def _tell_much(counts: Floats) -> Bools:
    """Return which tables of (columns, values and then missing, classes) are worth a full test."""
    views = [counts, counts[:, :-1], counts[:, :-1].swapaxes(1, 2)]
    return np.min([_error_share(view) for view in views], axis=0) < 0.4


def _is_derived(values: Floats, counts: Floats, cut: int) -> bool:
    """Tell whether a measurement that parts two classes after `values[cut]` cannot be honest.

    Two populations thin out towards the space between them. A threshold leaves no such valley;
    and a column computed from the outcome has next to no spread within a class.
    """
    fewest = counts.sum(axis=0).min()
    ordered = np.repeat(values, counts.sum(axis=1).astype(np.int64))
    low, high = np.split(ordered, [int(counts[: cut + 1].sum())])
    if fewest < 10:
        return False
    spread = max(low.std(), high.std())
    if min(np.ptp(low), np.ptp(high)) == 0 or high.mean() - low.mean() > 10 * spread:
        return True
    # The rows nearest the cut are set against as many further out on each side.
    reach = min(len(low), len(high)) // 4
    across = high[reach // 2] - low[-1 - reach // 2]
    beside = (low[-1 - reach] - low[-1 - 2 * reach]) + (high[2 * reach] - high[reach])
    return bool(fewest >= 20 and across <= beside + np.diff(values).min())
