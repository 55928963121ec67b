"""What a reader is asked for, the limits that it keeps, and the errors that all readers share."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from clinrank.core.errors import InputError, LimitError
from clinrank.core.limits import Limits
from clinrank.io.options import ReadOptions


@dataclass(frozen=True, eq=False)
class Request:
    """The arguments of `source.read`, which documents them."""

    options: ReadOptions
    limits: Limits
    required: Sequence[str] = ()
    verbatim: Collection[str] = ()
    copied: Collection[str] = ()
    excluded: Collection[str] = ()
    keep_empty_rows: bool = False

    def limit_shape(self, rows: int = 0, columns: int = 0) -> None:
        if rows > (most := self.limits.max_rows):
            raise LimitError(
                "too_many_rows", _past(f"The table has more than {most:,} rows", "ROWS")
            )
        if columns > (most := self.limits.max_columns):
            problem = f"The table has more than {most:,} columns"
            raise LimitError("too_many_columns", _past(problem, "COLUMNS"))

    def limit_unpacked(self, size: int) -> None:
        if size > (most := self.limits.max_unpacked_bytes):
            problem = f"Unpacked, the table takes more than {most:,} bytes"
            raise LimitError("unpacked_too_large", _past(problem, "UNPACKED_BYTES"))

    def limit_cell(self, length: int, where: str) -> None:
        if length > (most := self.limits.max_cell_chars):
            problem = f"A cell is longer than {most:,} characters {where}"
            raise LimitError("cell_too_long", _past(problem, "CELL_CHARS"))


def _past(problem: str, setting: str) -> str:
    return f"{problem}. CLINRANK_MAX_{setting} sets that."


def unreadable(kind: str) -> InputError:
    """Return the error to raise in place of a library's own, which may quote cells."""
    detail = f"The file looks like {kind}, but is damaged, cut short or encrypted."
    return InputError("unreadable_file", f"{detail} Export it again.")


def unsupported(kind: str) -> InputError:
    formats = "delimited text, Parquet, Excel, JSON, ARFF, SAS, SPSS or Stata"
    return InputError("unsupported_format", f"The file is {kind}. Send {formats}.")


def empty_table(detail: str = "The table has no data rows.") -> InputError:
    return InputError("empty_table", detail)
