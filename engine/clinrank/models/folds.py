"""Splits into training and test rows. A patient is never on both sides."""

from dataclasses import replace
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.outcome import Outcome, Task
from clinrank.core.privacy import MIN_PATIENTS, patients_by_code
from clinrank.core.sampling import content_order
from clinrank.core.schema import Spec
from clinrank.core.table import Table

# A continuous outcome is stratified by this many quantile groups.
_QUANTILE_STRATA = 5
_FEWEST_TEST_VALUES = 3
LEFT_OUT = "Rows with no date are left out, and so are later rows of patients who were trained on."


class Validation(Spec):
    scheme: Literal["kfold", "holdout", "temporal"] = "kfold"
    """Stratified folds, one stratified split, or one split that tests on the latest rows."""
    folds: Annotated[int, Field(ge=2, le=50)] = 10
    """For `kfold`."""
    repeats: Annotated[int, Field(ge=1, le=20)] = 1
    """For `kfold`: how often the folds are drawn."""
    test_size: Annotated[float, Field(gt=0, lt=1)] = 0.2
    """For `holdout` and `temporal`: the share that is tested on."""
    column: str | None = None
    """For `temporal`: the date or number that orders the rows. It is not a feature."""

    @model_validator(mode="after")
    def _suits_the_scheme(self) -> Self:
        if self.scheme == "temporal" and self.column is None:
            raise InputError("missing_field", "A temporal validation needs its 'column'.")
        unused = {
            "kfold": ("test_size", "column"),
            "holdout": ("folds", "repeats", "column"),
            "temporal": ("folds", "repeats"),
        }
        for name in unused[self.scheme]:
            if getattr(self, name) != Validation.model_fields[name].default:
                detail = f"The validation scheme {self.scheme!r} has no use for {name!r}."
                raise InputError("invalid_spec", detail)
        return self


class Fold(NamedTuple):
    """Row positions, in the order in which the models see them."""

    train: Ints
    test: Ints


def make_folds(
    table: Table, outcome: Outcome, validation: Validation, seed: int, order: Floats | None = None
) -> list[Fold]:
    """One repeat after another. They follow the rows' content, not their place in the file."""
    if validation.scheme == "kfold":
        _require_patients(outcome, validation.folds)
    rng = np.random.default_rng(seed)
    by_content = content_order(table, outcome if order is None else replace(outcome, time=order))
    folds = []
    for _ in range(validation.repeats):
        rows = rng.permutation(by_content)
        if order is not None:
            folds.append(_by_time(outcome, rows, order, validation.test_size))
            continue
        place = _places(outcome, rows)
        if validation.scheme == "holdout":
            share = validation.test_size
            tested = [np.floor((place + 1) * share + 0.5) > np.floor(place * share + 0.5)]
        else:
            tested = [place % validation.folds == fold for fold in range(validation.folds)]
        folds += [Fold(rows[~test], rows[test]) for test in tested]
    for fold in folds:
        _require_both_sides(outcome, fold, 1 if validation.scheme == "kfold" else MIN_PATIENTS)
    return folds


def patient_of_row(outcome: Outcome) -> Ints:
    return np.arange(len(outcome.y)) if outcome.groups is None else outcome.groups


def first_of_each_class(outcome: Outcome, rows: Ints, most: int) -> Ints:
    labels = outcome.y[rows]
    return np.concatenate([rows[labels == label][:most] for label in range(outcome.classes)])


def _places(outcome: Outcome, rows: Ints) -> Ints:
    """For each of the shuffled `rows`, its patient's place when patients queue by stratum."""
    patient = np.arange(len(rows))
    first = patient
    if outcome.groups is not None:
        _, first, patient = np.unique(outcome.groups[rows], return_index=True, return_inverse=True)
    y = outcome.y[rows]
    if outcome.task is Task.REGRESSION:
        typical = y[first]
        cuts = np.quantile(typical, np.arange(1, _QUANTILE_STRATA) / _QUANTILE_STRATA)
        stratum = np.searchsorted(cuts, typical)
    else:  # a patient's stratum is their rarest class, so that every fold gets some of it
        rarity = np.argsort(np.argsort(outcome.class_sizes, kind="stable"))
        stratum = np.full(len(first), outcome.classes)
        np.minimum.at(stratum, patient, rarity[y])
    place = np.empty(len(first), np.int64)
    place[np.lexsort((first, stratum))] = np.arange(len(first))
    return place[patient]


def _by_time(outcome: Outcome, rows: Ints, order: Floats, test_size: float) -> Fold:
    """Rows of one date stay together, and a patient seen in training is not tested on."""
    rows = rows[~np.isnan(order[rows])]
    times, counts = np.unique(order[rows], return_counts=True)
    if len(times) < 2:
        raise InputError("too_few_dates", "A temporal split needs at least two different dates.")
    earlier = np.cumsum(counts[:-1]) / len(rows)
    last_trained = times[np.abs(earlier - (1 - test_size)).argmin()]
    late: Bools = order[rows] > last_trained
    patient = patient_of_row(outcome)[rows]
    return Fold(rows[~late], rows[late & ~np.isin(patient, patient[~late])])


def _scarcest(outcome: Outcome) -> tuple[int, str]:
    """How many there are of what is scarcest, and that in words."""
    unit = "rows" if outcome.groups is None else "patients"
    if outcome.task is Task.REGRESSION:
        count = len(np.unique(patient_of_row(outcome)))
        return count, f"{count} {unit}"
    counts = patients_by_code(outcome.y, outcome.classes, outcome)
    count, rarest = int(counts.min()), int(counts.argmin())
    if outcome.classes == 2 and rarest == 1 and outcome.groups is None:
        return count, f"{count} event{'s' * (count != 1)}"
    unit = unit[:-1] if count == 1 else unit
    return count, f"{count} {unit} of the class {outcome.labels[rarest]!r}"


def _too_few(outcome: Outcome, detail: str) -> InputError:
    if outcome.classes > 2:
        detail += " `positive` or `negative` makes the outcome binary."
    return InputError("too_few_events" if outcome.classes else "too_few_rows", detail)


def _require_patients(outcome: Outcome, folds: int) -> None:
    each = _FEWEST_TEST_VALUES if outcome.task is Task.REGRESSION else 1
    needed = max(MIN_PATIENTS, each * folds)
    count, words = _scarcest(outcome)
    if count < needed:
        possible = count >= max(MIN_PATIENTS, 2 * each)
        advice = f" Use at most {count // each} folds." if possible else ""
        detail = f"The table has only {words}, and {folds} folds need at least {needed}."
        raise _too_few(outcome, detail + advice)


def _require_both_sides(outcome: Outcome, fold: Fold, needed: int) -> None:
    for side, rows in (("training", fold.train), ("test", fold.test)):
        count, words = _scarcest(outcome.take(rows))
        if count < needed:
            detail = (
                f"The table has {_scarcest(outcome)[1]}. That leaves {words} on the {side} side "
                f"of a split, which needs at least {needed}."
            )
            if len(fold.train) + len(fold.test) < len(outcome.y):
                detail += f" {LEFT_OUT}"
            raise _too_few(outcome, detail)
