"""The effect of being in some of a feature's bins, against being in some others."""

from typing import Literal

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code
from clinrank.selection.effects.bins import Bins
from clinrank.selection.effects.regression import Regression
from clinrank.selection.effects.result import Effect
from clinrank.selection.effects.small_cells import Counts
from clinrank.stats.two_by_two import ratios


def contrast_effect(
    bins: Bins, compared: dict[int, int], words: str, regression: Regression, counts: Counts | None
) -> Effect | None:
    """Compare the bins whose side in `compared` is 1 with those whose side is -1.

    `counts` is the protected table of the event, if the outcome has classes. No effect is given
    that would reveal one of its small cells.
    """
    outcome = regression.outcome
    sides = np.array([compared.get(code, 0) for code in range(len(bins.labels))])
    side = np.append(sides, 0)[bins.codes]
    if regression.measure == "odds_ratio" and not regression.is_adjusted:
        assert counts is not None
        return _risk_ratio(bins, sides, side, words, outcome, counts)
    if regression.measure != "mean_difference":
        patients = patients_by_code(2 * (side + 1) + outcome.y, 6, outcome)
        if patients[[0, 1, 4, 5] if outcome.time is None else [1, 5]].min() < MIN_PATIENTS:
            return None
    return regression.effect(np.where(side == 0, np.nan, side > 0), words)


def _risk_ratio(
    bins: Bins, sides: Ints, side: Ints, words: str, outcome: Outcome, counts: Counts
) -> Effect | None:
    cells = np.bincount(2 * (bins.codes + 1) + outcome.y, minlength=2 * len(sides) + 2)
    rows, events = cells[2::2] + cells[3::2], cells[3::2]

    def table_of(events: Ints) -> Floats:
        parts = [part[sides == each].sum() for each in (1, -1) for part in (events, rows - events)]
        return np.array(parts, np.float64)

    a, b, c, d = table = table_of(events)
    higher = bool(a * d > b * c)
    bound: Literal["at_least", "at_most"] | None = None
    least = _least_favourable(events, rows, sides if higher else -sides, counts)
    if least is not None:
        table, bound = table_of(least), "at_least" if higher else "at_most"
    if table.min() < 0:
        return None
    if outcome.groups is not None:
        table /= _design_effect(side, outcome)
    found = ratios(table[None])
    value, low, high = found.value[0], found.low[0], found.high[0]
    # A bound is worth giving only if it still shows the effect.
    if np.isnan(value) or (bound and not (low > 1 if higher else high < 1)):
        return None
    return Effect(
        measure="risk_ratio", value=value, ci_low=low, ci_high=high, contrast=words, bound=bound
    )


def _least_favourable(events: Ints, rows: Ints, gain: Ints, counts: Counts) -> Ints | None:
    """Return the events that the shown counts allow and that give the weakest effect.

    `gain` is 1 or -1 for the bins in which an event strengthens or weakens the effect. Return None
    if the small cells do not bear on it.
    """
    balancing = counts.balancing_bin
    gain = gain - (0 if balancing is None else gain[balancing])
    unknown = counts.small.any(axis=1) & (gain != 0)
    if not unknown.any():
        return None
    few_events, most = counts.small[:, 1], MIN_PATIENTS - 1
    # With repeated patients, under five of them can have more rows than that.
    lowest = np.where(few_events, 0, np.minimum(rows - most, events))
    highest = np.where(few_events, np.maximum(most, events), rows)
    least = np.where(unknown, np.where(gain > 0, lowest, highest), events)
    if balancing is not None:
        least[balancing] += (events - least).sum()
    return least


def _design_effect(side: Ints, outcome: Outcome) -> float:
    """Return the log risk ratio's cluster-robust variance over that of independent rows."""
    assert outcome.groups is not None
    rows, events = np.bincount(side + 1), np.bincount(side + 1, outcome.y)
    risks = events / np.maximum(rows, 1)
    influence = side * (outcome.y - risks[side + 1]) / np.maximum(events, 1)[side + 1]
    clustered, independent = (
        (np.bincount(outcome.groups, influence) ** 2).sum(),
        influence @ influence,
    )
    return float(clustered / independent) if clustered > 1e-9 * independent else 1.0
