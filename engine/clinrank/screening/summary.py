"""A coarse, private description of a column, which outlives the table."""

import math
from collections.abc import Iterable

import numpy as np
from pydantic import Field

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code, rounded_cut
from clinrank.core.sampling import content_order, row_hashes
from clinrank.core.schema import Result
from clinrank.core.table import Column, Kind, Table, shared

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

    def with_missing(self, share: float) -> "ColumnSummary":
        """Return a copy in which this share of the rows has no value."""
        return self.model_copy(update={"missing": _coarse(share)})


def summarise_columns(
    table: Table, outcome: Outcome, positions: Iterable[int]
) -> dict[str, ColumnSummary]:
    """Summarise these columns, on a sample that ignores the rows' order if the table is large."""
    positions = list(map(int, positions))
    known = _summaries(table, outcome)
    if wanted := [at for at in positions if at not in known]:
        rows = _sample(table, outcome)
        flags = table.select(at for at in wanted if table.sparse[at]).take(rows)
        sampled = outcome.take(rows)
        for at in wanted:
            if table.sparse[at]:
                known[at] = _summarise(
                    table.columns[at], flags.column(flags.position[table.names[at]]), sampled
                )
            else:
                known[at] = _summarise(
                    table.columns[at], table.column(at)[rows], sampled, table.column(at)
                )
    return {table.names[at]: known[at] for at in positions}


@shared
def _sample(table: Table, outcome: Outcome) -> Ints:
    """Return all rows, or of a large table a sample that follows their content."""
    if (step := table.rows // _SAMPLE_ROWS) < 2:
        return np.arange(table.rows)
    if outcome.groups is not None:
        # Whole patients are drawn, so that the summary knows how many rows each one has.
        step = min(step, outcome.groups.max() * 10 // _SAMPLE_ROWS + 1)
        return np.flatnonzero(outcome.groups % step == 0)
    hashes = row_hashes(table.select(range(min(table.width, 4))))
    rows = np.flatnonzero(hashes < 2**64 // step)
    # Rows that tie in those few columns would be drawn together, or not at all.
    if len(np.unique(hashes[rows])) > 0.9 * table.rows / step:
        return rows
    return np.sort(content_order(table, outcome)[::step])


@shared
def _summaries(table: Table, outcome: Outcome) -> dict[int, ColumnSummary]:
    """Return the table's store of summaries, which a result and its selection both draw on."""
    return {}


def _summarise(
    column: Column, values: Floats, outcome: Outcome, whole: Floats | None = None
) -> ColumnSummary:
    """Describe a sample of the `whole` column without showing any one patient's value."""
    present = ~np.isnan(values)
    patients = len(values) if outcome.groups is None else int(outcome.groups.max()) + 1
    summary = ColumnSummary(
        kind=column.kind,
        rows=len(values),
        patients=patients,
        missing=_coarse(1 - np.count_nonzero(present) / len(values)),
    )
    known = np.sort(values)[: np.count_nonzero(present)]
    few = np.count_nonzero(known[1:] != known[:-1]) < _FEW_VALUES
    if column.levels or few:
        distinct, counts = np.unique(known, return_counts=True)
        sharing: Ints = counts
        if outcome.groups is not None:
            codes = np.where(present, np.searchsorted(distinct, values), np.nan)
            sharing = patients_by_code(codes, len(distinct), outcome)
        public = np.flatnonzero(sharing >= MIN_PATIENTS)
        shown = public[np.argsort(-counts[public], kind="stable")[:MOST_LEVELS]]
        summary.levels = {
            label_of(column, distinct[at]): _coarse(counts[at] / counts.sum()) for at in shown
        }
    ordered = known[known != 0]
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
    whole = values if whole is None else whole
    lowest, highest = float(np.fmin.reduce(whole)), float(np.fmax.reduce(whole))
    # The limits tell the extremes only to within a factor of two.
    summary.floor = summary.median - _power_of_two(
        max(median - (lowest or ordered[0]), width) * 1.5
    )
    summary.ceiling = summary.median + _power_of_two(max(highest - median, width) * 1.5)
    if lowest >= 0:
        summary.floor = max(summary.floor, _power_of_two(lowest or ordered[0]) / 4)
    if not few:
        summary.zeros = _coarse(1 - len(ordered) / len(known))
        summary.sd = float(f"{ordered.std():.2g}")
        summary.mean = rounded_cut(ordered.mean(), summary.sd / math.sqrt(measured))
        summary.cuts = sorted({rounded_cut(cut, min(width, abs(cut))) for cut in cuts.tolist()})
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
