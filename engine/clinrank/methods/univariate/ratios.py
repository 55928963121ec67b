"""The two ratios of "Filter Variable Selection Algorithm Using Risk Ratios for Dimensionality
Reduction of Healthcare Data for Classification": the one it defines, and the one it prints."""

from typing import Literal

import numpy as np
from scipy import special

from clinrank.core import threads
from clinrank.core.arrays import Bools, Floats, Ints, kernel, summing_kernel
from clinrank.core.errors import InputError, unknown
from clinrank.core.outcome import Outcome, Target
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code, rounded_cut
from clinrank.core.schema import Notice, Spec
from clinrank.core.table import Table
from clinrank.methods.registry import per_cell, ranker
from clinrank.methods.scores import Scores, score_in_blocks
from clinrank.methods.summaries import level_counts_by_class
from clinrank.stats.significance import Z_95
from clinrank.stats.two_by_two import ratios

_FEWEST_ON_A_SIDE = 5
_SMALLEST_SHARE_ON_A_SIDE = 0.01
_TRANSPOSED = [0, 2, 1, 3]
_WITHHELD = f"not scored: under {MIN_PATIENTS} patients are on one side"


class RatioOptions(Spec):
    cut: Literal["midrange", "median"] | dict[str, float] | None = None
    """Where a number becomes "high". By default the midrange, or the median if that leaves
    under 5 rows or 1% on one side. Columns that a map leaves out get the default."""
    order: Literal["strength", "value"] = "strength"
    """By attested strength in either direction, or by the plain ratio as in the paper."""


@ranker(
    name="risk_ratio",
    targets={Target.BINARY},
    cost=per_cell(2),
    flags="stored",
    ignores_balance=True,
)
def risk_ratio(table: Table, outcome: Outcome, options: RatioOptions) -> Scores:
    """The risk of the event where a feature is high over the risk where it is low."""
    return _score(table, outcome, options, [0, 1, 2, 3])


@ranker(
    name="likelihood_ratio",
    targets={Target.BINARY},
    cost=per_cell(2),
    flags="stored",
    ignores_balance=True,
)
def likelihood_ratio(table: Table, outcome: Outcome, options: RatioOptions) -> Scores:
    """How much more often a feature is high with the event than without it."""
    return _score(table, outcome, options, _TRANSPOSED)


def _score(table: Table, outcome: Outcome, options: RatioOptions, cells: list[int]) -> Scores:
    for name in options.cut if isinstance(options.cut, dict) else ():
        if name not in table.position:
            raise unknown("column", name, table.names)
        if table.categorical[table.position[name]]:
            raise InputError("invalid_spec", f"{name!r} holds categories, so it cannot be cut.")
    return score_in_blocks(table, lambda block: _score_block(block, outcome, options, cells))


def _score_block(table: Table, outcome: Outcome, options: RatioOptions, cells: list[int]) -> Scores:
    tables, notes, at_median = _split_numbers(table, outcome, options)
    tables = tables[:, cells]
    tries = np.ones(table.width)
    if table.categorical.any():
        _split_levels(table, outcome, cells, tables, tries, notes)
    found = ratios(tables)
    corrected = np.flatnonzero(found.corrected).tolist()
    for position in corrected:
        remarks = [notes.get(position), "zero cell corrected by adding 0.5 (Haldane)"]
        notes[position] = "; ".join(filter(None, remarks))
    remarks_by_code = {
        "median_cut": (at_median, "Cut at the median, as the midrange leaves too few on one side."),
        "zero_cell_corrected": (corrected, "A zero cell was corrected by adding 0.5 to each cell."),
    }
    attested = attested_strength(tables, -special.ndtri(0.025 / tries))
    return Scores(
        found.value,
        strength=np.maximum(found.value, 1 / found.value),
        priority=found.value if options.order == "value" else attested,
        log_p=np.minimum(found.log_p + np.log(tries), 0),
        ci_low=found.low,
        ci_high=found.high,
        notes=notes,
        warnings=[
            Notice(code=code, message=message, columns=[table.names[j] for j in positions])
            for code, (positions, message) in remarks_by_code.items()
            if positions
        ],
    )


def attested_strength(tables: Floats, z: Floats | float = Z_95) -> Floats:
    """Return the confidence limit of the log ratio's size, or -1 to 0 if the ratio may be 1.

    Each proportion is first given half an event's worth of rows at the overall rate. Without that,
    a few carriers of a rare outcome would outrank a well-attested doubling of the risk.
    """
    a, b, c, d = np.moveaxis(tables, -1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        prior_rows = 0.5 * (a + b + c + d) / (a + c)
        n1, n0 = a + b + prior_rows, c + d + prior_rows
        size = np.abs(np.log((a + 0.5) / n1) - np.log((c + 0.5) / n0))
        margin = z * np.sqrt(1 / (a + 0.5) - 1 / n1 + 1 / (c + 0.5) - 1 / n0)
        strength = np.where(size > margin, size - margin, size / margin - 1)
    return np.where((a + b) * (c + d) * (a + c) * (b + d) > 0, strength, np.nan)


@summing_kernel
def _count_high(column: Floats, y: Ints, low: float, span: float, cut: float, out: Floats) -> bool:
    """Tabulate `(x - low) / span >= cut`, and say whether any value lies inside the span."""
    high = high_events = rows = events = inside = 0
    for i in range(len(column)):
        scaled = (column[i] - low) / span
        event = y[i] != 0
        high += scaled >= cut
        high_events += (scaled >= cut) & event
        rows += scaled == scaled
        events += (scaled == scaled) & event
        inside += (scaled > 0) & (scaled < 1)
    out[0], out[1], out[2] = high_events, high - high_events, events - high_events
    out[3] = rows - high - out[2]
    return inside > 0


@kernel
def _split_at_midrange(
    values: Floats, y: Ints, low: Floats, span: Floats, tables: Floats, measured: Floats
) -> None:
    for j in range(len(values)):
        measured[j] = _count_high(values[j], y, low[j], span[j], 0.5, tables[j])


def _split_numbers(
    table: Table, outcome: Outcome, options: RatioOptions
) -> tuple[Floats, dict[int, str], list[int]]:
    """Return each column's table, a note on each cut, and the columns cut at the median instead."""
    low, span = np.empty(table.width), np.empty(table.width)
    tables, measured = np.empty((table.width, 4)), np.empty(table.width, np.bool_)

    def split(start: int, stop: int) -> None:
        part = slice(start, stop)
        values = table.values[part]
        low[part] = np.fmin.reduce(values, axis=1)
        span[part] = np.fmax.reduce(values, axis=1) - low[part]
        _split_at_midrange(values, outcome.y, low[part], span[part], tables[part], measured[part])

    threads.blocks(split, table.width, work=table.values.size)
    measured &= ~table.categorical
    named = options.cut if isinstance(options.cut, dict) else {}
    given = {table.position[name]: cut for name, cut in named.items() if name in table.position}
    fewest = np.maximum(_FEWEST_ON_A_SIDE, _SMALLEST_SHARE_ON_A_SIDE * tables.sum(axis=1))
    lopsided = measured & (_smaller_side(tables) < fewest) & (options.cut != "midrange")
    lopsided[list(given)] = False
    by_median = np.flatnonzero(measured if options.cut == "median" else lopsided).tolist()

    cuts = low + span / 2
    cuts[by_median] = threads.each(
        lambda j: _split_at_median(table.values[j], outcome, tables[j]), by_median
    )
    rules = dict.fromkeys(by_median, "median")
    for position, cut in given.items():
        _count_high(table.values[position], outcome.y, 0.0, 1.0, cut, tables[position])
        cuts[position] = cut
    few = _few_on_a_side(table, outcome, tables, cuts)
    # A cut with few patients beyond it would give their values away.
    shown = np.flatnonzero(measured & ~few).tolist()
    precision = np.where(lopsided, np.minimum(span, np.abs(cuts)), span)
    notes = {
        j: f"cut at the {rules.get(j, 'midrange')}, about {rounded_cut(cuts[j], precision[j]):g}"
        for j in shown
    }
    notes |= {position: f"cut at {cut:g}" for position, cut in given.items()}
    # Their ratio would give their outcomes away, unless nobody can tell who they are: a
    # measurement's midrange, when it is asked for, is not shown.
    few &= ~(measured & (options.cut == "midrange")) & ~table.categorical
    tables[few] = 0
    notes |= dict.fromkeys(np.flatnonzero(few).tolist(), _WITHHELD)
    return tables, notes, [] if options.cut == "median" else by_median


def _few_on_a_side(table: Table, outcome: Outcome, tables: Floats, cuts: Floats) -> Bools:
    """Find the columns whose cut leaves some patients on one side, but too few to describe."""
    rows = _smaller_side(tables)
    few = (rows > 0) & (rows < MIN_PATIENTS)
    if outcome.groups is not None:
        most_rows = np.sort(np.bincount(outcome.groups))[1 - MIN_PATIENTS :].sum()
        for j in np.flatnonzero((rows >= MIN_PATIENTS) & (rows <= most_rows)):
            values = table.values[j]
            ties_are_high = np.count_nonzero(values >= cuts[j]) == tables[j, :2].sum()
            high = values >= cuts[j] if ties_are_high else values > cuts[j]
            sides = np.where(np.isnan(values), np.nan, high)
            few[j] = patients_by_code(sides, 2, outcome).min() < MIN_PATIENTS
    return few


def _smaller_side(tables: Floats) -> Floats:
    return np.minimum(tables[..., 0] + tables[..., 1], tables[..., 2] + tables[..., 3])


def _split_at_median(column: Floats, outcome: Outcome, out: Floats) -> float:
    """Tabulate a cut at the median, whose rows join the side that makes the halves more equal."""
    median = float(np.median(column[~np.isnan(column)]))
    either = np.empty((2, 4))
    _count_high(column, outcome.y, median, 1.0, 0.0, either[0])
    _count_high(column, outcome.y, median, 1.0, np.finfo(float).tiny, either[1])
    out[:] = either[_smaller_side(either).argmax()]
    return median


def _split_levels(
    table: Table,
    outcome: Outcome,
    cells: list[int],
    tables: Floats,
    tries: Floats,
    notes: dict[int, str],
) -> None:
    """Fill in each category's best-attested level against the rest, or of two levels the later."""
    counts = level_counts_by_class(table, outcome)
    rest = counts.sum(axis=1, keepdims=True) - counts
    candidates = np.concatenate([counts[..., ::-1], rest[..., ::-1]], axis=-1)[..., cells]
    attested = np.nan_to_num(attested_strength(candidates), nan=-np.inf)
    for index, position in enumerate(np.flatnonzero(table.categorical).tolist()):
        seen = np.flatnonzero(counts[index].sum(axis=1))
        if len(seen) < 2:
            tables[position] = 0
            continue
        patients = patients_by_code(table.values[position], counts.shape[1], outcome)
        common = np.flatnonzero(np.minimum(patients, patients.sum() - patients) >= MIN_PATIENTS)
        if not len(common):
            tables[position], notes[position] = 0, _WITHHELD
            continue
        level = seen[1] if len(seen) == 2 else common[attested[index, common].argmax()]
        tables[position] = candidates[index, level]
        tries[position] = 1 if len(seen) == 2 else len(seen)
        notes[position] = f"{table.columns[position].levels[level]!r} against the rest"
