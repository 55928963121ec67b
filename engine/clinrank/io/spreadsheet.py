"""CSV whose text stays text when a spreadsheet opens it."""

from pathlib import Path
from typing import IO

import polars as pl

_FORMULA = r"^(?:[\t\r]|\s*[=+\-@])"
# A signed number and a dipstick's "++" or "+/-" start like formulas, but can call nothing.
_HARMLESS = r"^(?:[+\-/]+|[+\-]?[\d.,]+(?:[eE][+\-]?\d+)?)$"
# Where the list separator is a semicolon, a spreadsheet starts a new cell inside the text.
_FORMULA_INSIDE = r"([;\t\r\n])( *[=+\-@])"


def write_csv(frame: pl.DataFrame, destination: Path | IO[bytes]) -> None:
    """Put an apostrophe before each name and cell that would be taken for a formula."""
    names = pl.DataFrame({"name": frame.columns}).select(_as_text(pl.first())).to_series()
    cells = [
        (_as_text(pl.nth(index)) if dtype == pl.String else pl.nth(index)).alias(name)
        for index, (name, dtype) in enumerate(zip(names, frame.dtypes, strict=True))
    ]
    frame.select(cells).write_csv(destination)


def _as_text(text: pl.Expr) -> pl.Expr:
    text = text.str.replace_all(_FORMULA_INSIDE, "${1}'${2}")
    formula = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    return pl.when(formula).then("'" + text).otherwise(text)
