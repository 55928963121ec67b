"""Each core column's effect in the panel's model, and whether it reverses the crude one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.selection.effects.result import Effect, Measure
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


def adjusted_effects(regression: Regression, names: list[str]) -> dict[str, Adjusted]:
    """Return the effect of each of these columns, for the contrast that shows it best."""
    columns = {f.column.name: f.column for term in regression.terms for f in term.factors}
    wanted = set(names)
    fixed = [k for k, term in enumerate(regression.terms) if term.is_covariate]
    design, likelihood = regression.design, regression.likelihood
    baseline = glm.fit(
        likelihood.family,
        likelihood.within(design[fixed]),
        ridge=regression.ridge[fixed],
        tolerance=1e-3,
    )
    found = (
        (name, _adjusted(regression, column, baseline.derivatives))
        for name, column in columns.items()
        if name in wanted
    )
    return {name: adjusted for name, adjusted in found if adjusted is not None}


def _adjusted(
    regression: Regression, column: ColumnFunctions, baseline: glm.Derivatives
) -> Adjusted | None:
    terms, coefficients = regression.terms, regression.fit.coefficients.ravel()
    own = [k for k, term in enumerate(terms) if any(f.column is column for f in term.factors)]
    alone = [k for k in own if len(terms[k].factors) == 1]
    # A partner is held at its mean, where the product is 0, unless the product is all there is.
    used, where, scale = alone or own[:1], "", 1.0
    factors = [next(f for f in terms[k].factors if f.column is column) for k in used]
    if not alone:
        partner = next(f for f in terms[used[0]].factors if f.column is not column)
        places = _places(partner.column)
        heights = partner.at(places)
        place = int(np.abs(heights).round(9)[::-1].argmax())
        scale = heights[::-1][place]
        where = f", where {partner.column.name} is {partner.column.in_words(places[::-1][place])}"

    best = None
    for contrast in _contrasts(column, factors, coefficients.reshape(len(terms), -1)[used]):
        change = np.zeros(len(terms))
        change[used] = [scale * np.subtract(*f.at(np.array(contrast.values))) for f in factors]
        for of_class, mixture in _classes(regression):
            weights = np.kron(change, mixture)
            error = np.sqrt(max(weights @ regression.covariance @ weights, 0))
            size = abs(weights @ coefficients) / error if error > 0 else 0.0
            margin = 1 + 1e-9 if column.labels or (best and best[1] is contrast) else _CLEARER
            if size > 0 and (best is None or size > best[0] * margin):
                best = size, contrast, of_class, change, mixture, error
    if best is None:
        return None
    _, contrast, of_class, change, mixture, error = best
    estimate = np.kron(change, mixture) @ coefficients
    words, measure = contrast.words + where + of_class, _measure(regression)
    numbers = estimate + np.array([0, -Z_95, Z_95]) * error
    if measure != "mean_difference":
        numbers = np.exp(numbers.clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO))
    value, low, high = numbers.tolist()
    effect = Effect(
        measure=measure, value=value, ci_low=low, ci_high=high, contrast=words, step=contrast.step
    )
    if not alone:
        return Adjusted(effect, None)

    # One Newton step from the model without the panel gives the sign of the crude effect.
    values = regression.likelihood.within(glm.dense(regression.design[alone]))
    values = values - values.mean(axis=1, keepdims=True)
    information = baseline.information(values) + np.diag(
        regression.ridge[alone].repeat(len(mixture))
    )
    crude = glm.solve(information, (values @ baseline.gradient.T).ravel())
    if np.kron(change[alone], mixture) @ crude * estimate >= 0:
        return Adjusted(effect, None)
    what = "values" if measure == "mean_difference" else "risk"
    before, after = ("lower", "higher") if estimate > 0 else ("higher", "lower")
    return Adjusted(
        effect,
        f"The effect of {column.name!r} ({words}) is reversed by the other columns: alone it goes "
        f"with {before} {what}, but among patients who are otherwise alike with {after} {what}.",
    )


def _places(column: ColumnFunctions) -> Floats:
    """Return the column's values that may be named."""
    if column.labels:
        return np.flatnonzero(column.patients >= MIN_PATIENTS).astype(np.float64)
    return np.array([column.low, column.high]) if column.is_flag else column.landmarks[[2, 4]]


def _contrasts(
    column: ColumnFunctions, factors: list[Factor], slopes: Floats
) -> Iterator[_Contrast]:
    """Yield the contrasts that could show the column's effect, the plainest first."""

    def between(first: float, second: float) -> _Contrast:
        words = f"{column.in_words(first)} against {column.in_words(second)}"
        return _Contrast(words, (first, second))

    shaped = [f.function for f in factors if np.ptp(f.function.y) > 0]
    if column.labels or column.is_flag:
        yield from (between(x, column.reference) for x in _places(column) if x != column.reference)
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
        yield between(*pairs[sizes.argmax()])
    for low, high in column.heaps:
        yield between(low, column.reference)._replace(
            words=f"{low:g} to {high:g} against {column.in_words(column.reference)}"
        )
    if any(not f.function.y.any() and f.function.apart[-1] for f in factors):
        yield between(np.nan, column.reference)


def _classes(regression: Regression) -> list[tuple[str, Floats]]:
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
        if size >= MIN_PATIENTS
    ]


def _measure(regression: Regression) -> Measure:
    if regression.outcome.time is not None:
        return "hazard_ratio"
    return "odds_ratio" if regression.outcome.classes else "mean_difference"
