"""Gives each top feature its direction, effect and shape, and says what it repeats."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from clinrank.core import threads
from clinrank.core.arrays import Floats
from clinrank.core.outcome import Outcome, Target, Task
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code
from clinrank.core.table import Table
from clinrank.methods.auto.baseline import (
    Baseline,
    adjustment_for,
    fit_baselines,
    is_quantity,
)
from clinrank.selection.effects import shape
from clinrank.selection.effects.bins import Bins, bins_of
from clinrank.selection.effects.contrasts import contrast_effect
from clinrank.selection.effects.direction import ASSOCIATED_Q, Finding, Residuals, finding
from clinrank.selection.effects.redundancy import redundancy
from clinrank.selection.effects.regression import Regression
from clinrank.selection.effects.result import CorrelationMap
from clinrank.selection.effects.small_cells import Counts, protected_counts
from clinrank.stats.glm import group_sums

_CAPPED = 0.1


class _Response(NamedTuple):
    """What an effect is on: the outcome, or one of its unordered classes against the rest."""

    regression: Regression
    baseline: Baseline
    # The class's code, if there are more than two.
    label: int | None = None
    # For a quantity, the same model once its extreme values are capped.
    capped: Regression | None = None


def describe(
    top: Table, outcome: Outcome, q_values: Floats | None = None
) -> tuple[list[dict[str, Any]], CorrelationMap]:
    """Return the fields of a `Feature` for each column of `top`, and the map of their correlations.

    The columns are in rank order. `q_values` are theirs under the default method, if it ran.
    """
    targets = _responses(outcome)

    def fields_of(position: int) -> dict[str, Any]:
        bins = bins_of(top.columns[position], top.column(position), outcome) if targets else None
        q = None if q_values is None else float(np.nan_to_num(q_values[position], nan=1.0))
        return {} if bins is None else _fields(bins, outcome, targets, q)

    described = threads.each(fields_of, range(top.width), work=30 * top.rows)
    repeats, correlations = redundancy(top, outcome)
    for position, repeated in repeats.items():
        described[position]["repeats"] = repeated
    return described, correlations


def cost_of_a_feature(outcome: Outcome) -> float:
    """Return about how many nanoseconds it takes to describe one feature."""
    per_row = 100.0 if outcome.time is None else 600.0
    if outcome.covariates is not None or outcome.strata is not None or outcome.groups is not None:
        adjusting = adjustment_for(outcome)
        terms = len(adjusting.terms)
        per_row += 300 + 20 * terms + terms**2 / 10
        per_row += 0 if adjusting.strata is None else 2000 + 300 * terms
    return 1e6 + per_row * len(outcome.y)


def _responses(outcome: Outcome) -> list[_Response]:
    adjusting = adjustment_for(outcome)
    baselines = fit_baselines(outcome, adjusting)
    if is_quantity(outcome):
        numbers = _as_numbers(outcome)
        regression = Regression(numbers, adjusting)
        return [
            _Response(regression, one, capped=Regression(_capped(numbers), adjusting))
            for one in baselines
        ]
    if outcome.target is not Target.MULTICLASS:
        return [_Response(Regression(outcome, adjusting), one) for one in baselines]
    patients = patients_by_code(outcome.y, outcome.classes, outcome)
    # The last classes have the baselines, since two that are present need only one.
    labels = np.flatnonzero(patients).tolist()[::-1]
    return [
        _Response(Regression(_against_rest(outcome, label), adjusting), baseline, label)
        for label, baseline in zip(labels, baselines[::-1], strict=False)
        if patients[label] >= MIN_PATIENTS
    ][::-1]


def _against_rest(outcome: Outcome, label: int) -> Outcome:
    y = (outcome.y == label).astype(np.int32)
    return replace(outcome, y=y, labels=("rest", outcome.labels[label]))


def _as_numbers(outcome: Outcome) -> Outcome:
    """Return ordered classes as the rising numbers that name them, or else as steps from 0."""
    if not outcome.classes:
        return outcome
    try:
        numbers = np.array(outcome.labels, np.float64)
    except ValueError:
        numbers = np.zeros(outcome.classes)
    if not (np.diff(numbers) > 0).all():
        numbers = np.arange(outcome.classes, dtype=np.float64)
    return replace(outcome, task=Task.REGRESSION, y=numbers[outcome.y], labels=(), ordered=False)


def _capped(outcome: Outcome) -> Outcome:
    """Return a quantity winsorised by a tenth at each end, not counting a heap at the other."""
    y = outcome.y
    low, high = np.quantile(y[y < y.max()], _CAPPED), np.quantile(y[y > y.min()], 1 - _CAPPED)
    return replace(outcome, y=y.clip(low, high))


def _finding(
    bins: Bins, residuals: Residuals, target: _Response, counts: Counts | None, q: float | None
) -> Finding:
    """Return the direction and effects, on the capped outcome if only that shows them.

    A quantity is tested by its ranks, so a few huge costs can hide from the mean what the test saw.
    """

    def by(regression: Regression) -> Finding:
        compare = partial(contrast_effect, bins, regression=regression, counts=counts)
        return finding(bins, residuals, regression, compare, q)

    found = by(target.regression)
    if target.capped is None or q is None or q > ASSOCIATED_Q or _clarity(found) == 2:
        return found
    capped = by(target.capped)
    if _clarity(capped) <= _clarity(found):
        return found
    for effect in filter(None, (capped.effect, capped.missing_effect)):
        effect.contrast += ", with extreme outcomes capped"
    return capped


def _clarity(found: Finding) -> int:
    """Return 0 if no effect is shown to exist, 1 if it has no one direction, and otherwise 2."""
    if found.effect is None or found.direction == "unclear":
        return 0
    return 1 if found.direction == "varies" else 2


def _fields(
    bins: Bins, outcome: Outcome, targets: list[_Response], q: float | None
) -> dict[str, Any]:
    size, (codes, _) = len(bins.labels), bins.shown
    by_target = [_residuals(bins, target.baseline) for target in targets]
    clearest = int(np.round([residuals.chi_square(size) for residuals in by_target], 6).argmax())
    regression, label = targets[clearest].regression, targets[clearest].label

    counts = of_event = None
    if outcome.classes:
        counts = of_event = protected_counts(codes, size, outcome.y, outcome.classes, outcome)
    if label is not None:
        of_event = protected_counts(codes, size, regression.outcome.y, 2, outcome)
    if counts is None or of_event is None or is_quantity(outcome):
        shown = shape.means(bins, regression.outcome.y)
    elif outcome.time is not None:
        shown = shape.event_rates(bins, counts, outcome)
    else:
        shown = shape.risks(bins, of_event)

    return _finding(bins, by_target[clearest], targets[clearest], of_event, q)._asdict() | {
        "shape": shown,
        "outcome_class": None if label is None else outcome.labels[label],
        "by_outcome": shape.by_outcome(bins, counts, outcome),
    }


def _residuals(bins: Bins, baseline: Baseline) -> Residuals:
    sums, weights = group_sums(np.array([baseline.residual, baseline.weight]), bins.codes + 1)
    return Residuals(sums[1:].tolist(), (baseline.dispersion * weights[1:]).tolist())
