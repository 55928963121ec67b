"""The `read` field of a spec."""

from typing import Annotated, Literal

from pydantic import Field

from clinrank.core.schema import Spec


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
