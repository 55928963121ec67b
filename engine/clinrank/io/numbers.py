"""Tells which columns of text hold nothing but plain numbers, and which decimal mark they use.

Whatever needs a judgement, such as `<0.01`, `007` or `1,234`, stays text for type inference.
"""

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import islice

import numpy as np
import polars as pl

from clinrank.core.arrays import Floats, Ints
from clinrank.core.vocabulary import MISSING_CODES

# Past this, a float cannot tell whole numbers apart, so such record numbers are held as text.
EXACT_INTEGERS = 2**53

_DECIMAL_COMMA = re.compile(r"[-+]?(\d+,(\d\d?|\d{4,})|0,\d+|\d{1,3}(\.\d{3})+,\d+)")
_DECIMAL_POINT = re.compile(r"[-+]?(\d*\.(\d\d?|\d{4,})|(0|\d{4,})?\.\d+)([eE][-+]?\d+)?")
_PAIR = re.compile(r"([1-9]\d?),([1-9]\d?)")
# Of a wide table, this many columns are enough to show the decimal mark.
_COLUMNS_SEARCHED = 300


class Storage(IntEnum):
    """How a column is held. Each can hold all that the earlier ones can."""

    DIGIT = 0
    NUMBER = 1
    TEXT = 2


def decimal_mark(rows: Sequence[Sequence[str]], separator: str) -> str | None:
    """Return the decimal mark that these first rows prove, if any."""
    columns = list(islice(zip(*rows, strict=True), _COLUMNS_SEARCHED))
    with_points = sum(
        any(_DECIMAL_POINT.fullmatch(x.strip()) for x in cells if "." in x) for cells in columns
    )
    with_commas = sum(any(_proves_comma(x.strip()) for x in cells if "," in x) for cells in columns)
    # In a comma-separated file, one column with commas is more likely a list.
    with_commas *= with_commas > 1 or separator != ","
    return "," if with_commas > with_points else "." if with_points > with_commas else None


def _proves_comma(cell: str) -> bool:
    # A survey lists ticked options in rising order, as in `1,3`, and measurements do not.
    is_list = (pair := _PAIR.fullmatch(cell)) and int(pair[1]) < int(pair[2])
    return not is_list and bool(_DECIMAL_COMMA.fullmatch(cell))


def plain_numbers(cells: pl.Series, width: int, mark: str | None) -> tuple[Floats, Ints]:
    """Return the numbers in `width` columns of text laid end to end, and each one's `Storage`.

    With no decimal `mark`, only whole numbers are plain.
    """
    cells = cells.str.strip_chars().fill_null("")
    spelt = cells
    if mark != ".":
        spelt = cells.str.replace_many([".", ","], ["?", "." if mark else "?"])
    values = spelt.cast(pl.Float64, strict=False).to_numpy().reshape(width, -1)
    absent = cells.is_in(["", *MISSING_CODES]).to_numpy().reshape(width, -1)
    padded = cells.str.contains(r"^0[0-9]").to_numpy().reshape(width, -1)
    short = (cells.str.len_bytes() == 1).to_numpy().reshape(width, -1)
    text = (np.isnan(values) & ~absent) | padded | (np.abs(values) >= EXACT_INTEGERS)
    storage = np.where((short | absent).all(axis=1), Storage.DIGIT, Storage.NUMBER)
    return values, np.where(text.any(axis=1), Storage.TEXT, storage)
