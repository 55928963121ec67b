"""The fields of a spec that say how the table is read and prepared."""

import fnmatch
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from clinrank.core.errors import InputError
from clinrank.core.outcome import Task
from clinrank.core.schema import JobSpec
from clinrank.ingest.event_spec import Events
from clinrank.io.options import ReadOptions


def _as_text(label: Any) -> Any:
    return str(label) if isinstance(label, int | float) else label


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str | int | float) else given


Label = Annotated[str, BeforeValidator(_as_text)]
Labels = Annotated[list[Label], BeforeValidator(_as_list)]
Names = Annotated[list[str], BeforeValidator(_as_list)]
Missing = Literal["available", "drop_rows", "mean", "median"]


@lru_cache(maxsize=64)
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Return a test of whether a name matches one of these, in which only `*` is special."""
    exact, globs = set(patterns), [re.sub(r"[?\[]", r"[\g<0>]", x) for x in patterns if "*" in x]
    wild = re.compile("|".join(map(fnmatch.translate, globs)) or "(?!)")
    return lambda name: name in exact or bool(wild.match(name))


class ReadingSpec(JobSpec):
    """How a table is read and screened, with or without an outcome."""

    target: str | None = None
    """The outcome column."""
    positive: Labels = []
    """Labels that count as the event. This or `negative` makes the outcome binary."""
    negative: Labels = []
    """Labels that count as no event."""
    task: Task | None = None
    """By default, text and whole numbers with at most 20 values are classes."""
    time: str | None = None
    """The follow-up time column of a survival task."""
    entry: str | None = None
    """With `time`: the column of when each row comes under observation, on the same scale."""
    horizon: Annotated[float, Field(gt=0)] | None = None
    """With `time`: when risk is judged and predicted. By default near the median follow-up."""
    class_order: Labels = []
    """The labels of an ordered outcome, lowest first. Numbers and usual scales need none."""
    features: Names = []
    """The only columns to rank, where `*` stands for any text. By default all."""
    exclude: Names = []
    """Columns to leave out."""
    include: Names = []
    """Columns to rank although screening would set them aside."""
    categorical: Names = []
    """Columns to read as categories."""
    numeric: Names = []
    """Columns to read as numbers."""
    missing_values: Labels | dict[str, Labels] = []
    """A list adds to the default missing codes; a map by column replaces them there."""
    read: ReadOptions = ReadOptions()
    """How to read the file, where clinrank cannot work it out."""
    missing: Missing = "available"
    """Use each column's own rows, drop incomplete rows, or fill (categories with the mode)."""
    max_missing: Annotated[float, Field(ge=0, le=1)] | None = None
    """The share missing above which a column is set aside."""
    group: Annotated[Names, BeforeValidator(lambda given: given or [])] = []
    """The patient column, or several that together tell the patient, as a centre and an id do."""
    adjust_for: Names = []
    """Covariates: rank by what a feature adds beyond them."""
    strata: str | None = None
    """The column of sites or matched sets. Patients are compared only within one."""
    events: Events | None = None
    """Event tables, such as laboratory results and diagnoses, from which to make features."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        outcome = [name for name in (self.target, self.time, self.entry) if name is not None]
        design = {*self.group_columns, *self.adjust_for, self.strata}
        clashes: dict[str, set[Any]] = {
            "`numeric` and `categorical`": set(self.numeric) & set(self.categorical),
            "`positive` and `negative`": set(self.positive) & set(self.negative),
            "`exclude` and `include`": set(self.exclude) & set(self.include),
            "`target` and `time`": {self.time} & {self.target} - {None},
            "`entry` and `target` or `time`": {self.entry} & {self.target, self.time} - {None},
            "`strata` and `adjust_for`": {self.strata} & {*self.adjust_for},
            "the outcome and `group`, `strata` or `adjust_for`": design & {*outcome},
        }
        for fields, names in clashes.items():
            if names:
                raise InputError("invalid_spec", f"{min(names)!r} cannot be in both {fields}.")
        if self.task is Task.SURVIVAL and self.time is None:
            raise InputError("missing_field", "A survival task needs `time`, the follow-up column.")
        if self.time is not None and (self.task not in (None, Task.SURVIVAL) or not self.target):
            raise InputError("invalid_spec", "`time` is for a survival task, with a `target`.")
        if self.time is None and (self.entry is not None or self.horizon is not None):
            raise InputError("missing_field", "`entry` and `horizon` need `time`.")
        if self.class_order and (self.positive or self.negative or self.time):
            detail = "`class_order` does not go with `positive`, `negative` or `time`."
            raise InputError("invalid_spec", detail)
        if self.task is Task.REGRESSION and (self.positive or self.negative):
            raise InputError("invalid_spec", "A regression task has no `positive` or `negative`.")
        return self

    @property
    def group_columns(self) -> list[str]:
        return self.group

    def reserved_columns(self) -> list[str]:
        """Return the columns that the spec gives another role than that of a feature."""
        single = [self.target, self.time, self.entry, self.strata]
        named = [name for name in single if name is not None]
        keys = self.events.key_columns if self.events else []
        return [*named, *self.group_columns, *self.exclude, *self.adjust_for, *keys]

    def allows(self, name: str) -> bool:
        """Tell whether `features` lets this column be ranked."""
        return not self.features or matcher((*self.features, *self.protected_columns()))(name)

    def named_columns(self) -> list[str]:
        by_column = self.missing_values if isinstance(self.missing_values, dict) else {}
        features = [name for name in self.features if "*" not in name]
        lists = self.protected_columns() + self.categorical + self.numeric + features
        names = [*self.reserved_columns(), *lists, *by_column]
        return [name for name in names if not (self.events and self.events.makes(name))]

    def dataset_ids(self) -> list[str]:
        return self.events.dataset_ids if self.events else []

    def protected_columns(self) -> list[str]:
        """The columns that screening must leave in."""
        return self.include


class TableSpec(ReadingSpec):
    target: str
    """The outcome column."""


class ProfileSpec(ReadingSpec):
    """A dry run, which needs no outcome."""
