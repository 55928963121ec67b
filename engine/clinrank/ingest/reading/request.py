"""What a reader is asked for, and the limits that it keeps."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from clinrank.core.errors import InputError, LimitError
from clinrank.core.facts import Reading
from clinrank.core.limits import Limits
from clinrank.core.warnings import Remarks
from clinrank.ingest.spec import ReadOptions

_LONG_LINE = 2**16


@dataclass(frozen=True, eq=False)
class Request:
    read: ReadOptions
    required: Sequence[str] = ()
    # Columns whose text must be kept as it was written, even if it is all numbers.
    verbatim: Collection[str] = ()
    # Columns to hand back in the types that the format gave them.
    copied: Collection[str] = ()
    # Columns to place after the others, in this order, so that the rest are one block of memory.
    last: Sequence[str] = ()
    keep_empty_rows: bool = False
    limits: Limits = field(default_factory=Limits)
    # The reader fills these two in.
    remarks: Remarks = field(default_factory=Remarks)
    reading: Reading = field(default_factory=Reading)

    def limit_shape(self, rows: int = 0, columns: int = 0) -> None:
        _limit(rows, self.limits.max_rows, "rows", "The table has more than {} rows")
        _limit(columns, self.limits.max_columns, "columns", "The table has more than {} columns")

    def limit_unpacked(self, size: int) -> None:
        most = self.limits.max_unpacked_bytes
        _limit(size, most, "unpacked_bytes", "Unpacked, the table takes more than {} bytes")

    def limit_cell(self, length: int, where: str) -> None:
        most = self.limits.max_cell_chars
        _limit(length, most, "cell_chars", "A cell is longer than {} characters", f" {where}")

    def limit_line(self, line: bytes, number: int) -> None:
        """Before it is split, and only where it is too long for any separator."""
        if len(line) > _LONG_LINE:
            fields = 1 + max(map(line.count, b",;\t|"))
            self.limit_cell(len(line) // fields // 4, f"on line {number}")
            self.limit_shape(columns=fields // 2)


_CODES = {
    "rows": "too_many_rows",
    "columns": "too_many_columns",
    "unpacked_bytes": "unpacked_too_large",
    "cell_chars": "cell_too_long",
}


def _limit(size: int, most: int, setting: str, problem: str, where: str = "") -> None:
    if size > most:
        problem = problem.format(f"{most:,}") + where
        raise LimitError(_CODES[setting], f"{problem}. CLINRANK_MAX_{setting.upper()} sets that.")


def unreadable(kind: str) -> InputError:
    """In place of a library's own error, which may quote cells."""
    detail = f"The file looks like {kind}, but is damaged, cut short or encrypted."
    return InputError("unreadable_file", f"{detail} Export it again.")


def empty_table(what: str = "The table has no data rows.") -> InputError:
    return InputError("empty_table", what)
