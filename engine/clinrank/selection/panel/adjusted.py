"""Each core column's effect in the panel's model, and whether it reverses the crude one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.selection.effects.result import Effect, Measure
from clinrank.selection.feature import Feature
from clinrank.selection.panel.functions import ColumnFunctions
from clinrank.selection.panel.regression import Factor, Regression
from clinrank.stats import glm
from clinrank.stats.significance import Z_95

# A later contrast is preferred to an earlier, plainer one if its z is this many times as large.
_CLEARER = 1.5
# The exponential of more than this is of no use to a reader, and can overflow.
_LARGEST_LOG_RATIO = 50.0


class Adjusted(NamedTuple):
    effect: Effect
    reversal: str | None


class _Contrast(NamedTuple):
    """Two values of a column, with every other column held where it is."""

    words: str
    values: tuple[float, float]
    step: float | None = None


class _Estimate(NamedTuple):
    """A contrast's effect on the scale of the model's score."""

    value: float
    error: float
    contrast: _Contrast
    # How it weights the responses, of which only unordered classes have several.
    mixture: Floats


def adjusted_effects(regression: Regression, features: list[Feature]) -> dict[str, Adjusted]:
    """Return the effect of each of these features, for the contrast that shows it best. As far as
    it can, that compares the same levels and class as the feature's crude effect does."""
    terms, likelihood = regression.terms, regression.likelihood
    fixed = [k for k, term in enumerate(terms) if term.is_covariate]
    covariates = likelihood.within(regression.design[fixed])
    without = glm.fit(likelihood.family, covariates, ridge=regression.ridge[fixed], tolerance=1e-3)
    # A term's sum of the residuals without the panel has the sign of its crude effect.
    crude = regression.design @ likelihood.within(np.atleast_2d(without.derivatives.gradient)).T
    slopes, found = regression.fit.coefficients.reshape(crude.shape), {}
    for feature in features:
        name = feature.name
        own = [
            k for k, term in enumerate(terms) if any(f.column.name == name for f in term.factors)
        ]
        alone = [k for k in own if len(terms[k].factors) == 1]
        if (estimate := _clearest(regression, feature, alone or own[:1], slopes)) is None:
            continue
        effect, mixture = _effect(regression, estimate), estimate.mixture
        is_reversed = (slopes[alone] @ mixture) @ (crude[alone] @ mixture) < 0
        found[name] = Adjusted(effect, _reversal(name, effect, estimate) if is_reversed else None)
    return found


def _clearest(
    regression: Regression, feature: Feature, used: list[int], slopes: Floats
) -> _Estimate | None:
    """Return the clearest effect of a column through the terms `used`."""
    name = feature.name
    everything = [factor for k in used for factor in regression.terms[k].factors]
    factors = [factor for factor in everything if factor.column.name == name]
    # A product is used only if the column has no term of its own. Its partner is then held where
    # the product is largest. Otherwise a partner is at its mean, where a product is 0.
    where, scale = "", 1.0
    for partner in (factor for factor in everything if factor.column.name != name):
        places = _places(partner.column)[::-1]
        place = places[[np.abs(partner.at(places)).round(9).argmax()]]
        scale = partner.at(place)[0]
        where = f", where {partner.column.name} is {partner.column.in_words(place[0])}"

    best, best_z, column = None, 0.0, factors[0].column
    for contrast in _contrasts(feature, factors, slopes[used]):
        change = np.zeros(len(slopes))
        change[used] = [scale * np.subtract(*f.at(np.array(contrast.values))) for f in factors]
        to_beat = best_z * (1 if column.labels else _CLEARER)
        for of_class, mixture in _classes(regression, feature.outcome_class):
            weights = np.outer(change, mixture).ravel()
            value, error = float(weights @ slopes.ravel()), regression.error_of(weights)
            if error > 0 and (z := abs(value) / error) > to_beat + 1e-9:
                worded = contrast._replace(words=contrast.words + where + of_class)
                best, best_z, to_beat = _Estimate(value, error, worded, mixture), z, z
    return best


def _effect(regression: Regression, estimate: _Estimate) -> Effect:
    numbers = estimate.value + np.array([0, -Z_95, Z_95]) * estimate.error
    measure: Measure = "mean_difference"
    if regression.outcome.classes:
        measure = "odds_ratio" if regression.outcome.time is None else "hazard_ratio"
        numbers = np.exp(numbers.clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO))
    words, _, step = estimate.contrast
    if regression.likelihood.log_link:
        mean = regression.outcome.y.mean()
        numbers = mean * np.expm1(numbers.clip(max=_LARGEST_LOG_RATIO))
        words += f", from a mean of {float(f'{mean:.3g}'):g}"
    value, low, high = numbers.tolist()
    return Effect(measure=measure, value=value, ci_low=low, ci_high=high, contrast=words, step=step)


def _reversal(name: str, effect: Effect, estimate: _Estimate) -> str:
    what = "values" if effect.measure == "mean_difference" else "risk"
    before, after = ("lower", "higher") if estimate.value > 0 else ("higher", "lower")
    return (
        f"The effect of {name!r} ({effect.contrast}) is reversed by the other columns: alone it "
        f"goes with {before} {what}, but among otherwise similar patients with {after} {what}."
    )


def _places(column: ColumnFunctions) -> Floats:
    """Return the column's values that may be named."""
    if column.labels:
        return np.flatnonzero(column.patients >= MIN_PATIENTS).astype(np.float64)
    return np.array([column.low, column.high]) if column.is_flag else column.landmarks[[2, 4]]


def _pairs_of_levels(feature: Feature, column: ColumnFunctions) -> list[tuple[float, float]]:
    """Return the pairs of levels to compare, with first the one that the crude effect is for."""
    places, crude = _places(column).tolist(), feature.effect.contrast if feature.effect else ""
    if len(places) == 2:
        return [(places[1], places[0])]
    for level in places:
        if crude.startswith(f"{column.in_words(level)} against"):
            others = places if level == column.reference else [column.reference]
            return [(level, other) for other in others if other != level]
    return [(level, column.reference) for level in places if level != column.reference]


def _contrasts(feature: Feature, factors: list[Factor], slopes: Floats) -> Iterator[_Contrast]:
    """Yield the contrasts that could show the column's effect, the plainest first."""
    column = factors[0].column

    def between(first: float, second: float) -> _Contrast:
        words = f"{column.in_words(first)} against {column.in_words(second)}"
        return _Contrast(words, (first, second))

    shaped = [f.function for f in factors if np.ptp(f.function.y) > 0]
    if column.labels or column.is_flag:
        yield from (between(*pair) for pair in _pairs_of_levels(feature, column))
    elif len(shaped) == 1 and len(shaped[0].x) == 2:
        step, low = column.step, shaped[0].x[0]
        yield _Contrast(f"per {step:g} higher", (low + step, low), step)
    elif len(shaped) == 1 and (np.diff(shaped[0].x) == 0)[1:2].any():
        cut = shaped[0].x[1]
        words = f"{column.in_words(cut)} and above against below it"
        yield _Contrast(words, (cut, np.nextafter(cut, -np.inf)))
    elif shaped:
        low, middle, high = column.landmarks[[2, 3, 4]]
        ends = [*column.landmarks[[0, -1]], *(x for one in shaped for x in one.x[[0, -1]])]
        pairs = np.array([(high, low), *((end, middle) for end in ends)])
        changes = np.array([f.at(pairs[:, 0]) - f.at(pairs[:, 1]) for f in factors])
        # The quartiles are preferred, and then the 5th or 95th percentile against the median.
        sizes = np.linalg.norm(changes.T @ slopes, axis=1) / np.pad(
            [1, 3, 3], (0, len(ends) - 2), constant_values=15
        )
        pair = pairs[sizes.argmax()]
        yield between(*(np.sort(pair)[::-1] if feature.direction in ("higher", "lower") else pair))
    for low, high in column.heaps:
        yield between(low, column.reference)._replace(
            words=f"{low:g} to {high:g} against {column.in_words(column.reference)}"
        )
    if any(not f.function.y.any() and f.function.apart[-1] for f in factors):
        yield between(np.nan, column.reference)


def _classes(regression: Regression, wanted: str | None) -> list[tuple[str, Floats]]:
    """Return the words and the mixture of responses for each way to read a coefficient."""
    family, outcome = regression.likelihood.family, regression.outcome
    if not isinstance(family, glm.Multinomial):
        return [(", for a higher class" if outcome.classes > 2 else "", np.ones(1))]
    return [
        (
            f", for the class {label!r} against the others",
            row * outcome.classes / (outcome.classes - 1),
        )
        for label, row, size in zip(
            outcome.labels, family.contrasts, outcome.class_sizes, strict=True
        )
        if size >= MIN_PATIENTS and wanted in (None, label)
    ]
