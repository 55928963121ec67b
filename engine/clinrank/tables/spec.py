"""The fields of a spec that say how the table is read and prepared."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from clinrank.errors import InputError
from clinrank.schema import Spec
from clinrank.tables.outcome import Task


def _as_text(label: Any) -> Any:
    return str(label) if isinstance(label, int | float) else label


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str | int | float) else given


Label = Annotated[str, BeforeValidator(_as_text)]
Labels = Annotated[list[Label], BeforeValidator(_as_list)]
Names = Annotated[list[str], BeforeValidator(_as_list)]
Missing = Literal["available", "drop_rows", "mean", "median"]


class ReadOptions(Spec):
    """Overrides of what is otherwise worked out from the file."""

    sheet: str | None = None
    """The workbook's sheet."""
    header: bool = True
    """False if the file has no header; columns are then `column_1` onwards."""
    header_row: Annotated[int, Field(ge=1)] | None = None
    """The line of the header, from 1."""
    separator: Annotated[str, Field(pattern=r"^[\t !#-/:-@\[-`{-~\x01\x1f]$")] | None = None
    """One ASCII character: a tab, a space or punctuation."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark; the other one then marks thousands."""
    encoding: str | None = None
    """Such as `cp1251` or `shift_jis`. Unicode and Windows-1252 need none."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February. Asked for only if the dates are used and do not tell."""


class ReadingSpec(Spec):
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
    missing: Missing = "available"
    """Use each column's own rows, drop incomplete rows, or fill (categories with the mode)."""
    max_missing: Annotated[float, Field(ge=0, le=1)] | None = None
    """The share missing above which a column is set aside."""
    group: str | None = None
    """The patient column."""
    adjust_for: Names = []
    """Covariates: rank by what a feature adds beyond them."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        outcome = [name for name in (self.target, self.time) if name is not None]
        clashes: dict[str, set[Any]] = {
            "`numeric` and `categorical`": set(self.numeric) & set(self.categorical),
            "`positive` and `negative`": set(self.positive) & set(self.negative),
            "`exclude` and `include`": set(self.exclude) & set(self.include),
            "`target` and `time`": {self.time} & {self.target} - {None},
            "the outcome and `group` or `adjust_for`": {self.group, *self.adjust_for} & {*outcome},
        }
        for fields, names in clashes.items():
            if names:
                raise InputError("invalid_spec", f"{min(names)!r} cannot be in both {fields}.")
        if self.task is Task.SURVIVAL and self.time is None:
            raise InputError("missing_field", "A survival task needs `time`, the follow-up column.")
        if self.time is not None and (self.task not in (None, Task.SURVIVAL) or not self.target):
            raise InputError("invalid_spec", "`time` is for a survival task, with a `target`.")
        if self.task is Task.REGRESSION and (self.positive or self.negative):
            raise InputError("invalid_spec", "A regression task has no `positive` or `negative`.")
        return self

    def named_columns(self) -> list[str]:
        single = [name for name in (self.target, self.time, self.group) if name is not None]
        by_column = self.missing_values if isinstance(self.missing_values, dict) else {}
        lists = self.exclude + self.include + self.categorical + self.numeric + self.adjust_for
        return [*single, *lists, *by_column]

    def protected_columns(self) -> list[str]:
        """The columns that screening must leave in."""
        return self.include


class TableSpec(ReadingSpec):
    target: str
    """The outcome column."""


class ProfileSpec(ReadingSpec):
    """A dry run, which needs no outcome."""
