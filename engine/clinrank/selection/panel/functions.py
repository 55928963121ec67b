"""Turns the search's terms into functions that a stored model can hold, and adds them up.

Every number that they show is rounded, and stands for at least five patients.
"""

import math
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.outcome import Outcome
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code
from clinrank.core.table import Column, Table
from clinrank.ingest.preparation import POOLED
from clinrank.selection.effects.bins import bins_of
from clinrank.selection.panel.candidates import without_heaps
from clinrank.selection.panel.model import Contribution, CurvePoint, LevelValue, RangeValue
from clinrank.selection.panel.terms import Curve, Flag, Form, Heap, Levels, Line

_MOST_POINTS = 14
# The percentiles between which an effect may be stated. The middle one is the reference.
_LANDMARKS = np.array([5, 10, 25, 50, 75, 90, 95]) / 100
_MOST_COVARIATE_KNOTS = 6


class Function(NamedTuple):
    """A function of one column, in the parts that a `Contribution` has."""

    # For a number, the curve's points. For a category, `y` has a value for each level.
    x: Floats
    y: Floats
    slope: float
    # The value for each heap of a number, and last for a missing value.
    apart: Floats


class ColumnFunctions:
    """Makes the functions of one column from the rows of a table, and evaluates them on `values`,
    which may be those of more rows."""

    def __init__(self, table: Table, position: int, outcome: Outcome, values: Floats):
        self.name, self.labels = table.names[position], table.columns[position].levels
        self.heaps, self._outcome = table.heaps.get(self.name, ()), outcome
        self.values, self._searched = values, table.column(position)
        if self.labels:
            self.patients = patients_by_code(self._searched, len(self.labels), outcome)
            self.reference = float(self.patients.argmax())
            return
        self._body = without_heaps(table, np.array([position]))[0] if self.heaps else self._searched
        self._sorted = np.sort(self._body[~np.isnan(self._body)])
        if not len(self._sorted):
            self._sorted = np.zeros(1)
        inner = min(MIN_PATIENTS, (len(self._sorted) + 1) // 2)
        self.low, self.high = self._sorted[inner - 1], self._sorted[-inner]
        found = self._sorted[(_LANDMARKS * len(self._sorted)).astype(np.int64)]
        self.spread = float(found[4] - found[2] or self._sorted.std() or abs(found[3]) or 1.0)
        self.landmarks = np.array(
            [_rounded(x, self.spread) for x in found.clip(self.low, self.high)]
        )
        self.is_flag = bool(np.isin(self._sorted, [self.low, self.high]).all())
        self.reference = float(self.low if self.is_flag else self.landmarks[3])

    @property
    def step(self) -> float:
        """The round rise for which the column's crude effect is given too."""
        bins = bins_of(Column(self.name, heaps=self.heaps), self._searched, self._outcome)
        return bins.measurement.step if bins and bins.measurement else 1.0

    def of(self, form: Form) -> Function:
        """Return the function that a term of this column stands for, on any scale."""
        apart = np.zeros(len(self.heaps) + 1)
        x, y = np.array([self.reference]), np.zeros(len(self.labels) or 1)
        if isinstance(form, Line | Curve):
            line = self._line(form) if isinstance(form, Line) else self._curve(form)
            return line._replace(apart=apart + self._on_curve(line, self._sorted).mean())
        if isinstance(form, Flag):
            x = np.array(sorted(form), np.float64)
            y = 1.0 * (x == form.rare)
        elif isinstance(form, Levels):
            y[list(form.codes)] = 1
        else:
            apart[self.heaps.index(form) if isinstance(form, Heap) else -1] = 1
        return Function(x, y, 0.0, apart)

    def levels(self) -> list[Function]:
        """Return an indicator of each level that may be shown, except the reference."""
        shown = np.flatnonzero(self.patients >= MIN_PATIENTS).tolist()
        return [self.of(Levels((code,))) for code in shown if code != self.reference]

    def bends(self, count: int) -> list[Function]:
        """Return the functions that make a straight line a broken one, for a covariate."""
        shares = (1 - np.cos(np.linspace(0, np.pi, min(count, _MOST_COVARIATE_KNOTS) + 2))) / 2
        x = np.quantile(self._sorted, shares, method="nearest").clip(self.low, self.high)
        x = np.unique([_rounded(knot, self.spread) for knot in x])
        return [
            Function(x, hat, 0.0, np.zeros(len(self.heaps) + 1)) for hat in np.eye(len(x))[1:-1]
        ]

    def at(self, function: Function, values: Floats) -> Floats:
        """Return the function of these values."""
        missing = np.isnan(values)
        if self.labels:
            return np.append(function.y, function.apart)[np.where(missing, -1, values).astype(int)]
        found = self._on_curve(function, values)
        for (low, high), value in zip(self.heaps, function.apart, strict=False):
            found[(values >= low) & (values <= high)] = value
        found[missing] = function.apart[-1]
        return found

    def shifted(self, function: Function, by: float) -> Function:
        return function._replace(y=function.y + by, apart=function.apart + by)

    def total(self, functions: list[Function], coefficients: Floats) -> Function:
        """Return the functions' weighted sum."""
        apart = coefficients @ [function.apart for function in functions]
        if self.labels:
            return Function(functions[0].x, coefficients @ [f.y for f in functions], 0.0, apart)
        x = np.unique(np.concatenate([function.x for function in functions]))
        steps = np.unique(np.concatenate([f.x[1:][np.diff(f.x) == 0] for f in functions]))
        # A step has two points, and the first has the value from just before it.
        places = np.sort(np.concatenate([x, np.nextafter(steps, -np.inf)]))
        y = coefficients @ [self._on_curve(function, places) for function in functions]
        slope = float(coefficients @ [function.slope for function in functions])
        return Function(np.sort(np.concatenate([x, steps])), y, slope, apart)

    def published(self, function: Function, fill: float | str | None) -> Contribution:
        """Return the function for the stored model. A missing value counts as `fill`, if given."""
        shown = Contribution(column=self.name, missing=function.apart[-1])
        if self.labels:
            pooled = [code for code, label in enumerate(self.labels) if label == POOLED]
            rare = np.flatnonzero(self.patients < MIN_PATIENTS).tolist()
            shown.other = function.y[(pooled or rare or [int(self.reference)])[0]]
            shown.levels = [
                LevelValue(level=label, value=value)
                for label, value, count in zip(self.labels, function.y, self.patients, strict=True)
                if count >= MIN_PATIENTS
            ]
        else:
            shown.points = [CurvePoint(x=x, value=y) for x, y in zip(*function[:2], strict=True)]
            shown.slope = function.slope
            shown.ranges = [
                RangeValue(low=low, high=high, value=value)
                for (low, high), value in zip(self.heaps, function.apart, strict=False)
            ]
        if fill is not None:
            code = self.labels.index(fill) if isinstance(fill, str) else fill
            shown.missing = self.at(function, np.array([code], np.float64))[0]
        return shown

    def in_words(self, value: float) -> str:
        """Return a value of the column as a result may show it."""
        if np.isnan(value):
            return "missing"
        if self.labels:
            return self.labels[int(value)] if self.patients[int(value)] >= MIN_PATIENTS else POOLED
        return f"{value + 0.0:.12g}"

    def _line(self, form: Line) -> Function:
        ends = np.clip(form, self.low, self.high)
        x = np.array([_rounded(end, min(self.spread, np.ptp(ends) or self.spread)) for end in ends])
        return Function(x, x - self.reference, 1.0 * np.isinf(form.low), np.empty(0))

    def _curve(self, form: Curve) -> Function:
        """Return a step at a round number, or a broken line through some bins' mean values."""
        bins = len(form.values) - 1
        known = form.codes < bins
        if form.is_step:
            higher = form.values[form.codes] > 0
            below, above = self._body[known & ~higher].max(), self._body[known & higher].min()
            cut = _rounded(
                (below + above) / 2, min(self.spread, max(above - below, self.spread / 5))
            )
            x = [min(self.landmarks[0], cut), cut, cut, max(self.landmarks[-1], cut)]
            return Function(np.array(x), np.array([0.0, 0.0, 1.0, 1.0]), 0.0, np.empty(0))
        patients = patients_by_code(form.codes.astype(np.int64), bins + 1, self._outcome)[:-1]
        shown = np.flatnonzero(patients >= MIN_PATIENTS)
        if len(shown) < 2:
            return self._line(Line(self.low, self.high))
        shown = shown[np.unique(np.linspace(0, len(shown) - 1, _MOST_POINTS).round().astype(int))]
        codes = form.codes[known]
        means = np.bincount(codes, self._body[known])[shown] / np.bincount(codes)[shown]
        gaps = np.diff(means, prepend=-np.inf, append=np.inf)
        x = list(map(_rounded, means, np.minimum(gaps[:-1], gaps[1:])))
        return Function(np.array(x), form.values[shown].astype(np.float64), 0.0, np.empty(0))

    @staticmethod
    def _on_curve(function: Function, values: Floats) -> Floats:
        found = np.interp(values, function.x, function.y)
        if function.slope:
            found += function.slope * (values - values.clip(function.x[0], function.x[-1]))
        return found


def _rounded(number: float, spread: float) -> float:
    """Round to the second significant digit of `spread`."""
    return round(float(number), 1 - math.floor(math.log10(spread))) + 0.0
