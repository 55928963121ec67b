"""A coarse, private description of a column, which outlives the table."""

import math
from collections.abc import Iterable

import numpy as np
from pydantic import Field

from clinrank.core.arrays import Floats
from clinrank.core.outcome import Outcome
from clinrank.core.privacy import MIN_PATIENTS, Grouped, patients_by_code, rounded_cut
from clinrank.core.sampling import content_order
from clinrank.core.schema import Result
from clinrank.core.table import Column, Kind, Table

MOST_LEVELS = 100
_FEW_VALUES = 10
_QUANTILES = np.array([0.05, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.95])
_SAMPLE_ROWS = 10_000


class ColumnSummary(Result):
    """A coarse description of one column. No value in it rests on fewer than 5 patients."""

    kind: Kind
    rows: int
    """How many rows were summarised, which may be a sample."""
    patients: int
    missing: float
    """The share of rows with no value."""
    levels: dict[str, float] = Field(default_factory=dict)
    """For a category, or a number with at most 10 values: each one's share of the values."""
    zeros: float = 0
    """For any other number: the share of its values that are 0. The fields below leave them out."""
    mean: float | None = None
    sd: float | None = None
    median: float | None = None
    cuts: list[float] = Field(default_factory=list)
    """Rounded quantiles."""
    below: list[float] = Field(default_factory=list)
    """The share of values at or below each cut."""
    floor: float | None = None
    ceiling: float | None = None
    """With `floor`, a wide range that held every value."""

    @property
    def measured(self) -> float:
        """About how many patients have a value that `levels` or `cuts` describes."""
        return self.patients * (1 - self.missing) * (1 - self.zeros)


def summarise_columns(
    table: Table, outcome: Outcome, positions: Iterable[int]
) -> dict[str, ColumnSummary]:
    """Summarise these columns, on a sample of rows if the table is large."""
    rows = np.arange(table.rows)
    if table.rows > _SAMPLE_ROWS:
        rows = np.sort(content_order(table, outcome)[:_SAMPLE_ROWS])
    sampled = outcome.take(rows)
    return {
        table.names[at]: summarise(table.columns[at], table.column(at)[rows], sampled)
        for at in positions
    }


def summarise(column: Column, values: Floats, outcome: Grouped) -> ColumnSummary:
    """Describe a column without showing any one patient's value."""
    present = ~np.isnan(values)
    patients = len(values) if outcome.groups is None else int(outcome.groups.max()) + 1
    summary = ColumnSummary(
        kind=column.kind, rows=len(values), patients=patients, missing=_coarse(1 - present.mean())
    )
    distinct, counts = np.unique(values[present], return_counts=True)
    if column.levels or len(distinct) <= _FEW_VALUES:
        sharing = counts
        if outcome.groups is not None:
            codes = np.where(present, np.searchsorted(distinct, values), np.nan)
            sharing = patients_by_code(codes, len(distinct), outcome)
        shared = np.flatnonzero(sharing >= MIN_PATIENTS)
        shown = shared[np.argsort(-counts[shared], kind="stable")[:MOST_LEVELS]]
        summary.levels = {
            label_of(column, distinct[at]): _coarse(counts[at] / counts.sum()) for at in shown
        }
    ordered = np.repeat(distinct[distinct != 0], counts[distinct != 0])
    measured = len(ordered)
    if outcome.groups is not None:
        measured = len(np.unique(outcome.groups[present & (values != 0)]))
    quantiles = _QUANTILES[np.minimum(_QUANTILES, 1 - _QUANTILES) * measured >= MIN_PATIENTS]
    if column.levels or not len(quantiles):
        return summary

    cuts = ordered[(quantiles * len(ordered)).astype(np.int64)]
    median = float(ordered[len(ordered) // 2])
    width = float(np.ptp(cuts) or abs(median))
    summary.median = rounded_cut(median, min(width, abs(median)))
    # The limits tell the extremes only to within a factor of two.
    summary.floor = summary.median - _power_of_two(max(median - ordered[0], width) * 1.5)
    summary.ceiling = summary.median + _power_of_two(max(ordered[-1] - median, width) * 1.5)
    if ordered[0] > 0:
        summary.floor = max(summary.floor, _power_of_two(ordered[0]) / 4)
    if len(distinct) > _FEW_VALUES:
        summary.zeros = _coarse(1 - len(ordered) / counts.sum())
        summary.sd = float(f"{ordered.std():.2g}")
        summary.mean = rounded_cut(ordered.mean(), summary.sd / math.sqrt(measured))
        summary.cuts = sorted({rounded_cut(cut, min(width, abs(cut))) for cut in cuts})
        summary.below = [round(share, 2) for share in share_below(ordered, summary.cuts)]
    return summary


def share_below(ordered: Floats, cuts: list[float]) -> list[float]:
    """Return the share of the sorted values at or below each cut."""
    return list(map(float, np.searchsorted(ordered, cuts, side="right") / len(ordered)))


def label_of(column: Column, value: float) -> str:
    """Return the key under which a summary's `levels` holds this value."""
    return column.levels[int(value)] if column.levels else f"{value + 0.0:.6g}"


def _coarse(share: float) -> float:
    """Round a share to two significant digits of its distance from 0 or 1."""
    return float(f"{share:.2g}") if share < 0.5 else round(1 - float(f"{1 - share:.2g}"), 9)


def _power_of_two(at_least: float) -> float:
    return float(2.0 ** math.ceil(math.log2(at_least)))
