"""One feature's direction and effect, in the contrast that suits its shape."""

import math

import numpy as np
from scipy import special

from clinrank.core.arrays import Floats
from clinrank.core.outcome import Target
from clinrank.selection.description.regression import coefficient
from clinrank.selection.description.shape import Shape
from clinrank.selection.result import Direction, Effect, Measure
from clinrank.stats.significance import Z_95
from clinrank.stats.two_by_two import ratios

# A shape is bent if its ends differ from its middle by so many standard errors, together and each.
_BENT_TOGETHER = 3.0
_BENT_EACH = 1.3
_UNEVEN_P = 0.01
_MEASURES: dict[Target, Measure] = {
    Target.BINARY: "odds_ratio",
    Target.CONTINUOUS: "mean_difference",
    Target.SURVIVAL: "hazard_ratio",
}


def direction_and_effect(values: Floats, shape: Shape) -> tuple[Direction, Effect | None]:
    count = len(shape.labels)
    rates = np.array([part.value for part in shape.bins])
    if _gaps_say_most(rates, shape.variances, count):
        return "varies", _between(shape, [count], list(range(count)), "missing against the rest")
    if shape.spread and (bend := _bend(rates[:count], shape.variances[:count])):
        contrast = f"{shape.labels[0]}, and {shape.labels[-1]}, against the values between"
        return bend, _between(shape, [0, count - 1], list(range(1, count - 1)), contrast)
    trend = None
    if shape.spread:
        # A feature that separates the outcomes has no odds ratio, but it has a risk ratio.
        contrast = f"the higher values against {shape.labels[0]}"
        trend = _per_step(values, shape) or _between(shape, list(range(1, count)), [0], contrast)
    elif count == 2:
        trend = _between(shape, [1], [0], f"{shape.labels[1]} against {shape.labels[0]}")
    if trend and _direction(trend) != "unclear":
        return _direction(trend), trend

    weights = _weights(shape.variances)
    departures = _departures(rates, weights)
    uneven = special.chdtrc(len(rates) - 1, departures.sum()) < _UNEVEN_P
    if trend and (not uneven or len(rates) == 2):
        return "unclear", trend
    standardised = departures / np.maximum(1 - weights / weights.sum(), 1e-300)
    odd = len(rates) - 1 - int(standardised.round(9)[::-1].argmax())
    rest = [code for code in range(len(rates)) if code != odd]
    name = [*shape.labels, "missing"][odd]
    return "varies" if uneven else "unclear", _between(
        shape, [odd], rest, f"{name} against the rest"
    )


def _weights(variances: Floats) -> Floats:
    return 1 / np.maximum(variances, 1e-300)


def _departures(rates: Floats, weights: Floats) -> Floats:
    """Each bin's share of the chi-square for equal rates."""
    return (rates - np.average(rates, weights=weights)) ** 2 * weights


def _gaps_say_most(rates: Floats, variances: Floats, count: int) -> bool:
    """Then they are why the feature ranks, and a trend in its values is beside the point."""
    if len(rates) == count:
        return False
    weights = _weights(variances)
    of_values = _departures(rates[:count], weights[:count]).sum()
    of_gaps = _departures(rates, weights).sum() - of_values
    return bool(of_gaps > of_values and special.chdtrc(1, of_gaps) < _UNEVEN_P)


def _bend(rates: Floats, variances: Floats) -> Direction | None:
    if len(rates) < 3:
        return None
    weights = _weights(variances[1:-1])
    middle = np.average(rates[1:-1], weights=weights)
    rises, of_ends, of_middle = rates[[0, -1]] - middle, variances[[0, -1]], 1 / weights.sum()
    together = rises.mean() / np.sqrt(of_ends.sum() / 4 + of_middle)
    each = np.sign(together) * rises / np.sqrt(of_ends + of_middle)
    if abs(together) < _BENT_TOGETHER or each.min() < _BENT_EACH:
        return None
    return "u_shaped" if together > 0 else "inverted_u"


def _direction(effect: Effect) -> Direction:
    none = 0 if effect.measure == "mean_difference" else 1
    return "higher" if effect.ci_low > none else "lower" if effect.ci_high < none else "unclear"


def _per_step(values: Floats, shape: Shape) -> Effect | None:
    """For the round step, 1, 2 or 5 times a power of ten, that is nearest below the spread."""
    spread = shape.spread * (1 + 1e-6)
    power = 10.0 ** math.floor(math.log10(spread))
    step = float(f"{max(size for size in (1, 2, 5) if size * power <= spread) * power:.1g}")
    if step < 1 and not np.nansum(values % 1):
        step = 1.0
    return _fitted((values - np.nanmin(values)) / step, shape, f"per {step:g} higher", step)


def _between(shape: Shape, these: list[int], those: list[int], contrast: str) -> Effect | None:
    side = np.full(len(shape.bins) + 1, np.nan)
    side[these], side[those] = 1, 0
    term, outcome = side[shape.codes], shape.outcome
    plain = outcome.groups is None and outcome.covariates is None
    if outcome.target is not Target.BINARY or not plain:
        return _fitted(term, shape, contrast)
    known = ~np.isnan(term)
    cells = np.bincount(2 * term[known].astype(np.int64) + outcome.y[known], minlength=4)
    found = ratios(cells[None, ::-1].astype(np.float64))
    if np.isnan(found.value[0]):
        return None
    return Effect(
        measure="risk_ratio",
        value=found.value[0],
        ci_low=found.low[0],
        ci_high=found.high[0],
        contrast=contrast + (", with a zero cell corrected" if found.corrected[0] else ""),
    )


def _fitted(term: Floats, shape: Shape, contrast: str, step: float | None = None) -> Effect | None:
    estimate, error = coefficient(term, shape.outcome)
    measure = _MEASURES[shape.outcome.target]
    numbers = estimate + np.array([0, -Z_95, Z_95]) * error
    if measure != "mean_difference":
        # Beyond this the estimate does not exist: the feature separates the outcomes.
        numbers = np.exp(np.where(np.abs(numbers) < 30, numbers, np.nan))
    if not np.isfinite(numbers).all():
        return None
    value, low, high = numbers.tolist()
    return Effect(
        measure=measure, value=value, ci_low=low, ci_high=high, contrast=contrast, step=step
    )
