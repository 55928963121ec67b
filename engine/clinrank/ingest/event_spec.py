"""The `events` field of a spec, and the recipe of a made feature."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from clinrank.core.errors import InputError
from clinrank.core.schema import Spec
from clinrank.io.options import ReadOptions

Window = Annotated[str, Field(pattern=r"^([1-9]\d{0,3}[hdw]|[1-9]\d?y|all)$")]
Statistic = Literal["any", "count", "last", "min", "max", "mean"]


class EventTable(Spec):
    """A long table with one row for each event. Its column names default to those of MEDS."""

    name: Annotated[str, Field(pattern=r"^[\w\-]{1,40}$")]
    """The start of its features' names, as in `labs.creatinine.last_2d`."""
    dataset_id: str | None = None
    """The stored dataset that holds the table."""
    source: SkipJsonSchema[Any] = Field(default=None, exclude=True, repr=False)
    """In Python and on the command line, a data frame or a path takes the place of `dataset_id`."""
    patient: str | None = None
    """The patient column, if it is not named as in the job's own table."""
    time: str | None = None
    """The column that says when the event became known; by default `time`."""
    code: str | None = None
    """The column that says what happened; by default `code`."""
    value: str | None = None
    """The column of measured values; by default `numeric_value`, if there is one."""
    unit: str | None = None
    """The column of their units; by default `unit`, if there is one."""
    windows: Annotated[list[Window], Field(min_length=1, max_length=8)] | None = None
    """Windows for this table alone."""
    counts: bool = False
    """True to count each code's events, and not only flag whether there was one."""
    static: bool = False
    """True if events without a time were always known, as sex is in MEDS. Else they are skipped."""
    read: ReadOptions = ReadOptions()

    @model_validator(mode="after")
    def _has_a_table(self) -> Self:
        # JSON can only give text here. Refusing it keeps every request away from local files.
        if isinstance(self.source, str | dict | list | int | float):
            detail = f"The event table {self.name!r} needs a `dataset_id` in place of `source`."
            raise InputError("invalid_spec", detail)
        if self.source is None and self.dataset_id is None:
            detail = f"The event table {self.name!r} needs a `dataset_id`, or a `source` in Python."
            raise InputError("missing_field", detail)
        return self


class Events(Spec):
    """Event tables from which to make features. Only events strictly before `as_of` count."""

    patient: str | None = None
    """The patient column of the job's own table; by default `subject_id`."""
    as_of: str | None = None
    """Its column with the moment of each prediction; by default `prediction_time`."""
    windows: Annotated[list[Window], Field(min_length=1, max_length=8)] = ["all"]
    """How far to look back, in hours, days, weeks or years: `6h`, `2d`, `4w`, `1y`, or `all`."""
    tables: Annotated[list[EventTable], Field(min_length=1, max_length=20)]

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({table.name for table in self.tables}) < len(self.tables):
            raise InputError("invalid_spec", "Each event table needs a name of its own.")
        return self

    @property
    def key_columns(self) -> list[str]:
        """The patient and `as_of` columns of the job's own table."""
        return [self.patient or "subject_id", self.as_of or "prediction_time"]

    @property
    def dataset_ids(self) -> list[str]:
        return list(dict.fromkeys(t.dataset_id for t in self.tables if t.dataset_id is not None))

    def makes(self, name: str) -> bool:
        """Return whether a column of this name would come from one of the tables."""
        return name.startswith(tuple(f"{table.name}." for table in self.tables))


def with_sources(
    fields: Mapping[str, Any], datasets: Mapping[str, Path] | None = None
) -> dict[str, Any]:
    """Return a spec's unparsed fields with a `source` that the engine accepts for each table.

    A worker gives the file of each `dataset_id`. The library and the command line give none, and
    a `source` that is text then becomes a path.
    """
    events = fields.get("events")
    if not isinstance(events, Mapping) or not isinstance(events.get("tables"), list | tuple):
        return dict(fields)

    def located(table: Any) -> Any:
        if isinstance(table, Mapping) and datasets is not None:
            return {**table, "source": datasets.get(table.get("dataset_id", ""))}
        if isinstance(table, Mapping) and isinstance(table.get("source"), str):
            return {**table, "source": Path(table["source"])}
        return table

    return {**fields, "events": {**events, "tables": list(map(located, events["tables"]))}}


class EventColumns(Spec):
    """Where a feature's events were found, so that next month's tables need not say it again."""

    row_patient: str
    as_of: str
    patient: str
    time: str
    code: str
    value: str | None = None
    unit: str | None = None
    static: bool = False


class EventFeature(Spec):
    """The recipe of one made feature."""

    table: str
    code: str
    unit: str | None = None
    statistic: Statistic
    window: Window
    columns: EventColumns
