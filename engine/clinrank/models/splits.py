"""Splits into training and test rows, which follow the rows' content and not the file's order."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from clinrank.core.arrays import Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.outcome import Outcome
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.sampling import content_order
from clinrank.core.schema import Spec
from clinrank.core.table import Table
from clinrank.models.tasks import PredictionTask, task_of

_FIELDS_USED = {
    "kfold": {"folds", "repeats"},
    "holdout": {"test_size"},
    "temporal": {"test_size", "column"},
    "leave_out": {"column"},
}


class Validation(Spec):
    scheme: Literal["kfold", "holdout", "temporal", "leave_out"] = "kfold"
    """Stratified folds, one stratified split, one split that tests on the latest rows, or each
    site in turn as the test set."""
    folds: Annotated[int, Field(ge=2, le=50)] = 10
    """For `kfold`."""
    repeats: Annotated[int, Field(ge=1, le=20)] = 1
    """For `kfold`: how often the folds are drawn."""
    test_size: Annotated[float, Field(gt=0, lt=1)] = 0.2
    """For `holdout` and `temporal`: the share that is tested on."""
    column: str | None = None
    """For `temporal`, the date or number that orders the rows; for `leave_out`, the site. It is
    not a feature."""

    @model_validator(mode="after")
    def _suits_the_scheme(self) -> Self:
        used = _FIELDS_USED[self.scheme]
        if "column" in used and self.column is None:
            raise InputError("missing_field", f"A {self.scheme} validation needs its 'column'.")
        for name, field in Validation.model_fields.items():
            if name not in {"scheme", *used} and getattr(self, name) != field.default:
                detail = f"The validation scheme {self.scheme!r} has no use for {name!r}."
                raise InputError("invalid_spec", detail)
        return self


class Fold(NamedTuple):
    """Row positions, in the order in which the models see them."""

    train: Ints
    test: Ints


def stratified_folds(
    table: Table, outcome: Outcome, folds: int, seed: int, repeats: int = 1
) -> list[Fold]:
    """Return folds with like shares of each class, which never part a patient's rows."""
    task, found = task_of(outcome), []
    for rows in _shuffles(table, outcome, seed, repeats):
        fold = _queue(task, rows, 1 / folds) % folds
        found += [Fold(rows[fold != number], rows[fold == number]) for number in range(folds)]
    return found


def make_folds(
    table: Table, outcome: Outcome, validation: Validation, seed: int, column: Floats | None = None
) -> list[Fold]:
    """Return the folds of a scheme, one repeat after another, or refuse if patients are too few.

    `column` is each row's date for `temporal`, or its site's number for `leave_out`.
    """
    task = task_of(outcome)
    if validation.scheme == "kfold":
        _require_enough_for_folds(task, validation.folds)
        folds = stratified_folds(table, outcome, validation.folds, seed, validation.repeats)
    elif column is None:
        [rows], share = _shuffles(table, outcome, seed), validation.test_size
        place = _queue(task, rows, min(share, 1 - share))
        tested = np.floor((place + 1) * share + 0.5) > np.floor(place * share + 0.5)
        folds = [Fold(rows[~tested], rows[tested])]
    else:
        # The column is part of a row's content, as it decides on which side the row falls.
        [rows] = _shuffles(table, replace(outcome, entry=column), seed)
        if validation.scheme == "temporal":
            folds = [_by_date(rows, column, validation.test_size)]
        else:
            folds = _by_site(task, rows, column)
    needed = MIN_PATIENTS if len(folds) == 1 else 1
    for fold in folds:
        _require_enough_on_side(task, fold.train, "training", needed)
        if validation.scheme != "leave_out":
            _require_enough_on_side(task, fold.test, "test", needed)
    return folds


def _shuffles(table: Table, outcome: Outcome, seed: int, repeats: int = 1) -> Iterator[Ints]:
    rng, by_content = np.random.default_rng(seed), content_order(table, outcome)
    return (rng.permutation(by_content) for _ in range(repeats))


def _queue(task: PredictionTask, rows: Ints, share: float) -> Ints:
    """Return the place of each row's patient in a queue that is sorted by class.

    Dealing from that queue gives every fold its share of each class. Matched sets and other small
    strata queue as one, because a model trained on a part of one is biased against the rest.
    """
    _, first, unit = np.unique(task.patients[rows], return_index=True, return_inverse=True)
    strata = task.outcome.strata
    if strata is not None and np.bincount(strata).max() <= share * len(rows) / 2:
        _, first, unit = np.unique(
            strata[rows[first]][unit], return_index=True, return_inverse=True
        )
    # A unit counts under its rarest class, so that every fold gets some of that class.
    groups = task.split_groups()[rows]
    group = np.full(len(first), groups.max())
    np.minimum.at(group, unit, groups)
    place = np.empty(len(first), np.int64)
    place[np.lexsort((first, group))] = np.arange(len(first))
    return place[unit]


def _by_date(rows: Ints, dates: Floats, test_size: float) -> Fold:
    """Return a split that tests on the latest rows, with each date on one side only."""
    rows = rows[~np.isnan(dates[rows])]
    days, counts = np.unique(dates[rows], return_counts=True)
    if len(days) < 2:
        raise InputError("too_few_dates", "A temporal split needs at least two different dates.")
    earlier = np.cumsum(counts[:-1]) / len(rows)
    late = dates[rows] > days[np.abs(earlier - (1 - test_size)).argmin()]
    return Fold(rows[~late], rows[late])


def _by_site(task: PredictionTask, rows: Ints, sites: Floats) -> list[Fold]:
    """Return a fold for each site, which trains on no patient who was ever seen there."""
    patients, folds = task.patients[rows], []
    for site in np.unique(sites[~np.isnan(sites)]):
        tested = sites[rows] == site
        folds.append(Fold(rows[~np.isin(patients, patients[tested])], rows[tested]))
    if len(folds) < 2:
        raise InputError(
            "too_few_sites",
            f"`leave_out` needs at least two sites, each with {MIN_PATIENTS} patients who have the "
            f"outcome and {MIN_PATIENTS} who do not.",
        )
    return folds


def _too_few(task: PredictionTask, detail: str) -> InputError:
    if task.outcome.classes > 2:
        detail += " `positive` or `negative` makes the outcome binary."
    return InputError("too_few_events" if task.outcome.classes else "too_few_rows", detail)


def _require_enough_for_folds(task: PredictionTask, folds: int) -> None:
    each = task.fewest_tested
    needed, (count, words) = max(MIN_PATIENTS, each * folds), task.scarcest()
    if count < needed:
        possible = count >= max(MIN_PATIENTS, 2 * each)
        advice = f" Use at most {count // each} folds." if possible else ""
        detail = f"The table has only {words}, and {folds} folds need at least {needed}."
        raise _too_few(task, detail + advice)


def _require_enough_on_side(task: PredictionTask, rows: Ints, side: str, needed: int) -> None:
    count, words = task.take(rows).scarcest()
    if count < needed:
        raise _too_few(
            task,
            f"The table has {task.scarcest()[1]}. That leaves {words} on the {side} side of a "
            f"split, which needs at least {needed}.",
        )
