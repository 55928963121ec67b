"""Chooses the comparison that shows a feature's association, and names its direction.

The bins' residuals suggest comparisons in order of preference. The first whose interval excludes
no effect is reported, so the direction, the effect and the feature's test agree.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.selection.effects.bins import MISSING, Bins
from clinrank.selection.effects.regression import Regression
from clinrank.selection.effects.result import Direction, Effect
from clinrank.stats.significance import Z_95

# A feature has a direction up to this q-value.
_ASSOCIATED_Q = 0.05
# Evidence at this level is strong. It is asked of a comparison that was picked from several.
_STRONG_P = 0.01
_STRONG_Z = float(-special.ndtri(_STRONG_P / 2))
# A shape is bent if its ends differ from its middle by so many standard errors, together and each.
_BENT_TOGETHER = 3.0
_BENT_EACH = 1.3
# A shape rises or falls if a trend or a step accounts for this share of its chi-square.
_MOSTLY_MONOTONE = 0.6

# From each bin's side (1, -1, or 0 to leave it out) and the contrast in words, to its effect.
Compare = Callable[[Ints, str], Effect | None]


class Residuals(NamedTuple):
    """Each bin's observed less expected outcome, given the covariates, and its variance."""

    sums: Floats
    variances: Floats

    def z(self, scores: Floats | Ints, among: Floats | Ints) -> float:
        """Return the rough z of a trend in `scores`, over the bins in which `among` is not 0."""
        variances = self.variances * (among != 0)
        centred = (scores - scores @ variances / max(variances.sum(), 1e-300)) * (among != 0)
        variance = centred**2 @ variances
        return round(float(centred @ self.sums / np.sqrt(variance)), 9) if variance > 1e-12 else 0.0

    def chi_square(self, bins: int) -> float:
        """Return the rough statistic for any difference between the first `bins` bins."""
        sums, variances = self.sums[:bins], np.maximum(self.variances[:bins], 1e-12)
        return float(sums**2 @ (1 / variances) - sums.sum() ** 2 / max(variances.sum(), 1e-12))


class Finding(NamedTuple):
    direction: Direction
    effect: Effect | None
    missing_effect: Effect | None = None


class _Comparison(NamedTuple):
    direction: Direction
    z: float
    estimate: Callable[[], Effect | None]


def finding(
    bins: Bins, residuals: Residuals, regression: Regression, compare: Compare, q: float | None
) -> Finding:
    """Return a feature's direction and effects. `q` is that of the default method, if it ran."""
    of_values = list(_of_values(bins, residuals, regression, compare, lenient=q is not None))
    apart = sorted(_of_bins_apart(bins, residuals, compare), key=lambda one: -abs(one[1].z))
    strong = [(label, one) for label, one in apart if abs(one.z) > _STRONG_Z]
    if q is not None and q > _ASSOCIATED_Q:
        usual = [*of_values, *(one for _, one in apart)]
        return Finding("unclear", usual[0].estimate() if usual else None)

    missing = next((one.estimate() for label, one in strong if label == MISSING), None)
    missing = missing if missing and _sign(missing) else None
    # Beside a strong effect of being missing, that of the values must be strong too.
    comparisons = [one for one in of_values if not strong or abs(one.z) > _STRONG_Z]
    comparisons += [one for _, one in (strong if q is None else apart)]
    withheld: Direction | None = None
    effects = []
    for one in comparisons:
        effects.append(effect := one.estimate())
        if effect and _sign(effect) and _sign(effect) * one.z > 0:
            return Finding(one.direction, effect, missing)
        if effect is None and abs(one.z) > Z_95:
            withheld = withheld or one.direction
    if withheld or not comparisons or (q is not None and q < _STRONG_P):
        return Finding(withheld or ("unclear" if q is None else "varies"), None, missing)
    return Finding("unclear", effects[0], missing)


def _of_values(
    bins: Bins, residuals: Residuals, regression: Regression, compare: Compare, lenient: bool
) -> Iterator[_Comparison]:
    """Yield comparisons among the ordinary values. Unless `lenient`, picked ones must be strong."""
    count, labels, places = bins.ordinary, bins.labels, np.arange(len(bins.labels))
    ordinary = (places < count).astype(np.int64)

    def between(these: Bools, words: str, up: Direction, down: Direction) -> _Comparison:
        sides = np.where(these, 1, -1) * ordinary
        z = residuals.z(sides, sides)
        return _Comparison(up if z > 0 else down, z, partial(compare, sides, words))

    if count < 2:
        return
    if count == 2 and bins.measurement is None:
        yield between(places == 1, f"{labels[1]} against {labels[0]}", "higher", "lower")
        return
    total = residuals.chi_square(count)
    uneven = special.chdtrc(count - 1, total) < _STRONG_P
    rest = "the rest" if count == len(labels) else "the other values"
    singles = [
        between(places == code, f"{labels[code]} against {rest}", "varies", "varies")
        for code in range(count)
    ]
    singles.sort(key=lambda one: -abs(one.z))
    if (measurement := bins.measurement) is None:
        yield from singles if uneven or lenient else [singles[0]._replace(z=0.0)]
        return

    bend = []
    if count > 2:
        ends = (places == 0) | (places == count - 1)
        words = f"{labels[0]}, and {labels[count - 1]}, against the values between"
        bend = [between(ends, words, "u_shaped", "inverted_u")]
        middle = ordinary * ~ends
        each = [residuals.z(places == end, middle | (places == end)) for end in (0, count - 1)]
        if (
            abs(bend[0].z) > _BENT_TOGETHER
            and min(np.sign(bend[0].z) * np.array(each)) > _BENT_EACH
        ):
            yield bend[0]
    steps = [
        between(places >= first, _step_words(labels[:count], first), "higher", "lower")
        for first in range(1, count)
    ]
    step, z = max(steps, key=lambda one: abs(one.z)), residuals.z(places, ordinary)
    straight = count == 2 or special.chdtrc(count - 2, max(total - z**2, 0)) > _STRONG_P
    if uneven and not straight and max(z**2, step.z**2) < _MOSTLY_MONOTONE * total:
        yield singles[0]
    words = f"per {measurement.step:g} higher"
    words += ", leaving out far values" * measurement.has_far_values
    term = measurement.values / measurement.step
    estimate = partial(regression.effect, term, words, measurement.step)
    yield _Comparison("higher" if z > 0 else "lower", z, estimate)
    if uneven or lenient:
        yield from sorted([step, singles[0]], key=lambda one: -abs(one.z))


def _step_words(labels: list[str], first: int) -> str:
    if first == len(labels) - 1:
        return f"{labels[first]} against {labels[0] if first == 1 else 'the lower values'}"
    if first == 1:
        return f"the higher values against {labels[0]}"
    start = labels[first].split(" to ")[0]
    upper = start if start.startswith("over") else f"{start} or more"
    return f"{upper} against the lower values"


def _of_bins_apart(
    bins: Bins, residuals: Residuals, compare: Compare
) -> Iterator[tuple[str, _Comparison]]:
    """Yield each heap, and the missing values, against the rest."""
    places = np.arange(len(bins.labels))
    for code, label in enumerate(bins.labels[bins.ordinary :], bins.ordinary):
        sides = np.where(places == code, 1, -1)
        estimate = partial(compare, sides, f"{label} against the rest")
        yield label, _Comparison("varies", residuals.z(sides, sides), estimate)


def _sign(effect: Effect) -> int:
    """Return 1 or -1 if the interval lies wholly above or below no effect, and otherwise 0."""
    none = 0 if effect.measure == "mean_difference" else 1
    return (effect.ci_low > none) - (effect.ci_high < none)
