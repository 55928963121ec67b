"""The risk ratio and the likelihood ratio of each column, split into high and low.

"Filter Variable Selection Algorithm Using Risk Ratios for Dimensionality Reduction of Healthcare
Data for Classification" defines the first and prints the second.
"""

from typing import Literal

import numpy as np
from scipy import special

from clinrank.core.arrays import Bools, Floats
from clinrank.core.errors import InputError, unknown
from clinrank.core.outcome import Outcome, Target
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code, rounded_cut
from clinrank.core.schema import Notice, Spec
from clinrank.core.table import Table
from clinrank.methods.registry import per_cell, ranker
from clinrank.methods.scores import Scores, score_in_blocks
from clinrank.methods.summaries import level_counts_by_class
from clinrank.stats.blocks import over_columns
from clinrank.stats.significance import Z_95
from clinrank.stats.two_by_two import ratios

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
    cost=per_cell(4),
    flags="stored",
    ignores_balance=True,
)
def risk_ratio(table: Table, outcome: Outcome, options: RatioOptions) -> Scores:
    """The risk of the event where a feature is high over the risk where it is low."""
    return _score(table, outcome, options, [0, 1, 2, 3])


@ranker(
    name="likelihood_ratio",
    targets={Target.BINARY},
    cost=per_cell(4),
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


def _tabulate(high: Bools, present: Bools, event: Bools) -> Floats:
    """Return (columns, 4) counts of events and non-events where high, and then where low."""
    both, rows, events, total = (
        np.bitwise_count(np.packbits(mask, axis=-1)).sum(axis=-1, dtype=np.int64)
        for mask in (high & event, high, present & event, present)
    )
    return np.stack([both, rows - both, events - both, total - rows - events + both], -1) * 1.0


def _smaller_side(tables: Floats) -> Floats:
    return np.minimum(tables[..., 0] + tables[..., 1], tables[..., 2] + tables[..., 3])


def _split_numbers(
    table: Table, outcome: Outcome, options: RatioOptions
) -> tuple[Floats, dict[int, str], list[int]]:
    """Return each column's table, a note on each cut, and the columns cut at the median instead."""
    named = options.cut if isinstance(options.cut, dict) else {}
    tables, notes, at_median, event = np.zeros((table.width, 4)), {}, [], outcome.y != 0

    def split(part: slice) -> None:
        values = table.values[part]
        low, top = (ufunc.reduce(values, axis=1, keepdims=True) for ufunc in (np.fmin, np.fmax))
        with np.errstate(invalid="ignore"):
            high, present = (values - low) / (top - low) >= 0.5, values == values
        measured = np.logical_or.reduce((values > low) & (values < top), axis=1)
        tables[part] = _tabulate(high, present, event)
        fewest = np.maximum(MIN_PATIENTS, _SMALLEST_SHARE_ON_A_SIDE * tables[part].sum(axis=1))
        lopsided = (_smaller_side(tables[part]) < fewest) & (options.cut != "midrange")
        for i in np.flatnonzero(~table.categorical[part]).tolist():
            j, span = part.start + i, top[i, 0] - low[i, 0]
            rule, cut = "midrange", low[i, 0] + span / 2
            if table.names[j] in named:
                rule, high[i] = "given", values[i] >= named[table.names[j]]
            elif measured[i] and (lopsided[i] or options.cut == "median"):
                rule, (cut, high[i]) = "median", _split_at_median(values[i])
                span = min(span, abs(cut)) if lopsided[i] else span
                at_median.extend([] if options.cut == "median" else [j])
            if rule != "midrange":
                tables[j] = _tabulate(high[i], present[i], event)
            if _few_on_a_side(tables[j], high[i], present[i], outcome):
                # The cut would give their values away, and the ratio their outcomes. Nobody can
                # tell who lies beyond a measurement's midrange if that is not shown.
                if not (measured[i] and options.cut == "midrange"):
                    tables[j], notes[j] = 0, _WITHHELD
            elif rule == "given":
                notes[j] = f"cut at {named[table.names[j]]:g}"
            elif measured[i]:
                notes[j] = f"cut at the {rule}, about {rounded_cut(cut, span):g}"

    over_columns(split, table.width, table.rows, cost=3)
    return tables, notes, sorted(at_median)


def _split_at_median(column: Floats) -> tuple[float, Bools]:
    """Return the median and the high rows. Ties join the side that makes the halves more equal."""
    present = column[~np.isnan(column)]
    median = float(np.median(present))
    either = column >= median, column > median
    return median, min(either, key=lambda high: abs(2 * int(high.sum()) - len(present)))


def _few_on_a_side(counts: Floats, high: Bools, present: Bools, outcome: Outcome) -> bool:
    """Say whether one side of a cut has some patients, but too few to describe."""
    sides = counts[0] + counts[1], counts[2] + counts[3]
    if outcome.groups is not None:
        sides = tuple(patients_by_code(np.where(present, high, np.nan), 2, outcome))
    return bool(0 < min(sides) < MIN_PATIENTS)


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
        # The ratio of a level in which few patients have the event, or lack it, tells how few.
        ample = common[candidates[index, common].min(axis=1) >= MIN_PATIENTS]
        common = ample if len(ample) else common
        level = seen[1] if len(seen) == 2 else common[attested[index, common].argmax()]
        tables[position] = candidates[index, level]
        tries[position] = 1 if len(seen) == 2 else len(seen)
        notes[position] = f"{table.columns[position].levels[level]!r} against the rest"
