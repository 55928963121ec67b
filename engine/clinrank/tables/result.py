"""What every result says about the table that it came from."""

from clinrank.schema import Notice, Result
from clinrank.tables.outcome import Task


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


class Provenance(Result):
    sha256: str | None
    """Of the uploaded bytes; null for a data frame."""
    versions: dict[str, str]


class TableReport(Result):
    rows: int
    rows_used: int
    target: TargetSummary
    set_aside: list[SetAside]
    warnings: list[Notice]
    provenance: Provenance
