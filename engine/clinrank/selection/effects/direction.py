"""Chooses the comparison that shows a feature's association, and names its direction.

The bins' residuals suggest comparisons in order of preference. The first whose interval excludes
no effect is reported, so the direction, the effect and the feature's test agree.
"""

import math
from collections.abc import Callable, Container, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from clinrank.selection.effects.bins import MISSING, Bins
from clinrank.selection.effects.regression import Regression
from clinrank.selection.effects.result import Direction, Effect
from clinrank.stats.significance import Z_95

# A feature has a direction up to this q-value.
ASSOCIATED_Q = 0.05
# Evidence at this level is strong. It is asked of a comparison that was picked from several.
_STRONG_P = 0.01
_STRONG_Z = float(-special.ndtri(_STRONG_P / 2))
# A shape is bent if its ends differ from its middle by so many standard errors, together and each.
_BENT_TOGETHER = 3.0
_BENT_EACH = 1.3
# A shape rises or falls if a trend or a step accounts for this share of its chi-square.
_MOSTLY_MONOTONE = 0.6

# This takes the side, 1 or -1, of each bin that is compared, and the contrast in words.
Compare = Callable[[dict[int, int], str], Effect | None]


class Residuals(NamedTuple):
    """Each bin's observed less expected outcome, given the covariates, and its variance."""

    # These are lists, since NumPy takes many times as long over so few numbers.
    sums: list[float]
    variances: list[float]

    def z(self, scores: dict[int, int]) -> float:
        """Return the rough z of a trend in these bins' scores."""
        total = sum(self.variances[code] for code in scores)
        mean = sum(self.variances[code] * x for code, x in scores.items()) / max(total, 1e-300)
        score = sum(self.sums[code] * (x - mean) for code, x in scores.items())
        variance = sum(self.variances[code] * (x - mean) ** 2 for code, x in scores.items())
        return round(score / math.sqrt(variance), 9) if variance > 1e-12 else 0.0

    def chi_square(self, bins: int) -> float:
        """Return the rough statistic for any difference between the first `bins` bins."""
        sums, variances = self.sums[:bins], self.variances[:bins]
        each = sum(one**2 / max(other, 1e-12) for one, other in zip(sums, variances, strict=True))
        return each - sum(sums) ** 2 / max(sum(variances), 1e-12)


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
    if q is not None and q > ASSOCIATED_Q:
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
    count, labels, measurement = bins.ordinary, bins.labels, bins.measurement
    codes = range(count)

    def between(these: Container[int], words: str, up: Direction, down: Direction) -> _Comparison:
        sides = {code: 1 if code in these else -1 for code in codes}
        z = residuals.z(sides)
        return _Comparison(up if z > 0 else down, z, partial(compare, sides, words))

    if count < 2:
        return
    if count == 2 and measurement is None:
        yield between([1], f"{labels[1]} against {labels[0]}", "higher", "lower")
        return
    total = residuals.chi_square(count)
    uneven = special.chdtrc(count - 1, total) < _STRONG_P
    rest = "the rest" if count == len(labels) else "the other values"
    singles = [between([k], f"{labels[k]} against {rest}", "varies", "varies") for k in codes]
    singles.sort(key=_weakness)
    if measurement is None:
        yield from singles if uneven or lenient else [singles[0]._replace(z=0.0)]
        return

    if count > 2:
        words = f"{labels[0]}, and {labels[count - 1]}, against the values between"
        bend, middle = between([0, count - 1], words, "u_shaped", "inverted_u"), codes[1:-1]
        each = (residuals.z(dict.fromkeys(middle, 0) | {end: 1}) for end in (0, count - 1))
        if abs(bend.z) > _BENT_TOGETHER and all(z * np.sign(bend.z) > _BENT_EACH for z in each):
            yield bend
    steps = (
        between(codes[k:], _step_words(labels[:count], k), "higher", "lower") for k in codes[1:]
    )
    step, z = min(steps, key=_weakness), residuals.z({code: code for code in codes})
    straight = count == 2 or special.chdtrc(count - 2, max(total - z**2, 0)) > _STRONG_P
    if uneven and not straight and max(z**2, step.z**2) < _MOSTLY_MONOTONE * total:
        yield singles[0]
    words = f"per {measurement.step:g} higher"
    words += ", leaving out far values" * measurement.has_far_values
    term = measurement.values / measurement.step
    estimate = partial(regression.effect, term, words, measurement.step)
    yield _Comparison("higher" if z > 0 else "lower", z, estimate)
    if uneven or lenient:
        yield from sorted([step, singles[0]], key=_weakness)


def _weakness(comparison: _Comparison) -> float:
    return -abs(comparison.z)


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
    for code, label in enumerate(bins.labels[bins.ordinary :], bins.ordinary):
        sides = dict.fromkeys(range(len(bins.labels)), -1) | {code: 1}
        estimate = partial(compare, sides, f"{label} against the rest")
        yield label, _Comparison("varies", residuals.z(sides), estimate)


def _sign(effect: Effect) -> int:
    """Return 1 or -1 if the interval lies wholly above or below no effect, and otherwise 0."""
    none = 0 if effect.measure == "mean_difference" else 1
    return (effect.ci_low > none) - (effect.ci_high < none)
