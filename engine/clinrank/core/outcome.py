"""What the features are ranked against."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clinrank.core.arrays import Floats, Ints
from clinrank.core.table import Table


class Task(StrEnum):
    CLASSIFICATION = "classification"
    REGRESSION = "regression"
    SURVIVAL = "survival"


class Target(StrEnum):
    """The kinds of outcome that a method can declare."""

    BINARY = "binary"
    MULTICLASS = "multiclass"
    CONTINUOUS = "continuous"
    SURVIVAL = "survival"


CLASSES = frozenset({Target.BINARY, Target.MULTICLASS})
CLASSES_OR_CONTINUOUS = CLASSES | {Target.CONTINUOUS}


@dataclass(frozen=True, eq=False)
class Outcome:
    """One entry for each row of the table, with no missing value."""

    name: str
    task: Task
    # int32 indices into `labels`, or float64 for regression. With two classes, and for survival,
    # 1 is the event. A rare class may be absent from a subset of the rows.
    y: NDArray[Any]
    labels: tuple[str, ...] = ()
    # Each row's patient, numbered from 0 whatever the row order. None if no patient repeats.
    groups: Ints | None = None
    time: Floats | None = None
    # The `adjust_for` columns, which are not among the features.
    covariates: Table | None = None
    # Each row's site or matched set, numbered from 0. Patients are compared only within one.
    # A stratum may be absent from a subset of the rows.
    strata: Ints | None = None
    # With `time`: when each row comes under observation. It is at risk after that moment.
    entry: Floats | None = None
    # Whether three or more classes have an order, which their codes then follow.
    ordered: bool = False

    @property
    def target(self) -> Target:
        if self.task is Task.CLASSIFICATION:
            return Target.BINARY if len(self.labels) == 2 else Target.MULTICLASS
        return Target.CONTINUOUS if self.task is Task.REGRESSION else Target.SURVIVAL

    @property
    def classes(self) -> int:
        return len(self.labels)

    @cached_property
    def class_sizes(self) -> Ints:
        if self.classes == 2:  # many times quicker
            events = np.count_nonzero(self.y)
            return np.array([len(self.y) - events, events])
        return np.bincount(self.y, minlength=self.classes)

    def take(self, rows: Ints) -> "Outcome":
        """These rows, in this order."""
        groups = None
        if self.groups is not None:
            patients, renumbered = np.unique(self.groups[rows], return_inverse=True)
            groups = renumbered if len(patients) < len(rows) else None
        return replace(
            self,
            y=self.y[rows],
            groups=groups,
            time=None if self.time is None else self.time[rows],
            covariates=None if self.covariates is None else self.covariates.take(rows),
            strata=None if self.strata is None else self.strata[rows],
            entry=None if self.entry is None else self.entry[rows],
        )
