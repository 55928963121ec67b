"""What every result says about the table that it came from."""

from pydantic import Field

from clinrank.core.outcome import Task
from clinrank.core.schema import Notice, Result


class TargetSummary(Result):
    name: str
    task: Task
    positive: list[str] | None = None
    """The labels that count as the event, if the outcome is binary."""
    classes: dict[str, int] | None = None
    """The rows used of each class."""


class SetAside(Result):
    name: str
    reason: str
    """`leakage`, `identifier`, `name`, `free_text`, `date`, `constant`, `empty`,
    `too_many_missing`, or why a method could not score the column."""
    detail: str = ""
    """The reason in words."""


class Reading(Result):
    """How the file was read."""

    format: str = "data_frame"
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    notes: list[Notice] = Field(default_factory=list)
    """What was skipped, merged or converted on the way, and needs no action."""


class RowFlow(Result):
    """Where the rows that were read went."""

    no_outcome: int = 0
    """Dropped, having no outcome or one that is neither `positive` nor `negative`."""
    incomplete: int = 0
    """Dropped for lacking a covariate, or by `missing: drop_rows`."""
    duplicates: int = 0
    """Kept, although they repeat an earlier row exactly."""
    patients: int | None = None
    """How many patients the rows used come from, if some have several."""
    patient_column: str | None = None


class Provenance(Result):
    sha256: str | None
    """Of the uploaded bytes; null for a data frame."""
    versions: dict[str, str]


class TableFacts(Result):
    rows: int
    rows_used: int
    target: TargetSummary | None
    set_aside: list[SetAside]
    warnings: list[Notice]
    provenance: Provenance
    reading: Reading = Field(default_factory=Reading)
    row_flow: RowFlow = Field(default_factory=RowFlow)


class TableReport(TableFacts):
    target: TargetSummary
