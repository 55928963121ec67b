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
    ordered: bool = False
    """Whether the classes are in order, from the lowest to the highest."""
    competing: list[str] | None = None
    """The labels of other events, which count as censored. The hazards are then cause-specific."""
    entry: str | None = None
    """The column that says when each row comes under observation."""
    strata: str | None = None
    """The column within whose values patients are compared."""


class SetAside(Result):
    name: str
    reason: str
    """`leakage`, `identifier`, `name`, `free_text`, `date`, `constant`, `empty`,
    `too_many_missing`, `mixed_units`, `rare_levels`, `other_rows`, `entry_time`,
    or why a method could not score the column."""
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


class EventCounts(Result):
    """Where the rows of one event table went."""

    name: str
    events: int
    """The rows read."""
    used: int
    """Events before their patient's last `as_of`, and not too old for the first."""
    later: int
    """Left out, as they were not before any `as_of` of their patient."""
    earlier: int
    """Left out, as they were older than the longest window of any of their patient's rows."""
    unmatched: int
    """Left out, as their patient is not in the job's own table."""
    incomplete: int
    """Left out, as they have no time or no code."""
    features: int
    sha256: str | None = None
    """Of the table's bytes; null for a data frame."""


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
    events: list[EventCounts] = Field(default_factory=list)
    """For each event table, where its rows went."""


class TableReport(TableFacts):
    target: TargetSummary
