"""Removes rows as wide as the table that are not data: empty ones, rules, headers and totals."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np
import polars as pl

from clinrank.core.arrays import Bools, Ints
from clinrank.core.errors import InputError
from clinrank.core.warnings import counted, listed
from clinrank.io.cells import Cells
from clinrank.io.frames import numbered
from clinrank.io.names import name_key
from clinrank.io.request import Request

_BLANK_OR_RULE = r"^(\s*|[\s:+]*[-=_]{2,}[\s:+]*|\s*-\s*)$"
_TOTAL = re.compile(
    r"\W*((grand|sub|column)\W*)?(totals?|sum|summe|gesamt|totale|totaal|mean|average|avg|median"
    r"|count|min|max|sd|std|overall)\W*(\(.*\))?",
    re.IGNORECASE,
)
_MOST_SUMMARY_ROWS = 8


def without_non_data(cells: Cells, above: Sequence[str], below: int, request: Request) -> Cells:
    """Return the data rows, with a warning that also names the lines skipped above and below."""
    text = cells.text_columns
    named = {column.name for column in text}
    others = [name for name in cells.frame.columns if name not in named]
    data = np.ones(cells.rows, np.bool_)
    # A rule or a header among the rows makes text of every column.
    all_text = not others
    if all_text or not request.keep_empty_rows:
        pattern = "--|==|__" if request.keep_empty_rows else _BLANK_OR_RULE
        # Numbers go first, as one column of them usually rules out every row.
        columns = chain(map(cells.frame.get_column, others), text)
        data[_rows_where_all(cells.rows, columns, lambda column: column.str.contains(pattern))] = (
            False
        )
    empty = cells.rows - int(data.sum())
    headers = _repeated_headers(cells) if all_text else np.empty(0, np.int64)
    subtotals = _subtotals(cells)
    data[headers] = data[subtotals] = False
    totals = len(subtotals)
    for row in np.flatnonzero(data)[: -_MOST_SUMMARY_ROWS - 1 : -1].tolist():
        data[row] = False
        if not (
            _is_labelled_total(text, row) or _is_sum(map(cells.frame.get_column, others), row, data)
        ):
            data[row] = True
            break
        totals += 1
    found = {"empty or ruled line": empty, "repeated header": len(headers), "totals row": totals}
    skipped = [*above, *[f"{counted(below, 'line')} below the table"] * (below > 0)]
    skipped += [counted(number, what) for what, number in found.items() if number]
    if skipped:
        cells = cells.warned("skipped_lines", f"Skipped as not being data: {listed(skipped)}.")
    return cells if data.all() else cells.take(np.flatnonzero(data))


def _rows_where_all(
    count: int, columns: Iterable[pl.Series], test: Callable[[pl.Series], pl.Series]
) -> Ints:
    """Return the rows that have no number, and in which every text passes the test."""
    rows = np.arange(count)
    for column in columns:
        if not len(rows):
            break
        left = column if len(rows) == len(column) else column.gather(rows)
        passes = test(left.fill_null("")) if left.dtype == pl.String else left.is_null()
        rows = rows[passes.to_numpy()]
    return rows


def _repeated_headers(cells: Cells) -> Ints:
    """Return the headers of later pages or pasted exports, which must keep the columns' order."""
    named = [column for column in cells.frame if column.name not in cells.unnamed]
    if not named:
        return np.empty(0, np.int64)
    keys = [name_key(column.name) for column in named]

    def bare(column: pl.Series) -> pl.Series:
        return column.str.strip_chars(' \f\ufeff"').str.to_lowercase()

    rows = _rows_where_all(cells.rows, named, lambda column: bare(column).is_in(keys))
    same = _rows_where_all(cells.rows, named, lambda column: bare(column) == name_key(column.name))
    mixed = np.setdiff1d(rows, same)
    for row in mixed[:_MOST_SUMMARY_ROWS].tolist():
        written = [name_key(column[row]) for column in named]
        if sorted(written) == sorted(keys) and len(mixed) < cells.rows / 10:
            detail = (
                f"The header is repeated on {cells.where(row)} with its columns in another order. "
                "Give every part of the file one order."
            )
            raise InputError("reordered_header", detail)
    return same


def _subtotals(cells: Cells) -> Ints:
    """Return the rows that start with a word for a total, if their numbers dwarf all others."""
    none = np.empty(0, np.int64)
    if not cells.frame.width or (first := cells.frame.to_series(0)).dtype != pl.String:
        return none
    labelled = first.str.contains(r"(?i)\b(sub)?totals?\b").fill_null(False)
    if not labelled.any():
        return none
    numbers = numbered([column for column in cells.frame if column.dtype.is_numeric()])
    if not numbers.width:
        return none
    numbers = numbers.cast(pl.Float64)
    least, others = (
        numbers.filter(labelled).min().to_numpy(),
        numbers.filter(~labelled).max().to_numpy(),
    )
    filled = np.isfinite(least) & (others > 0)
    dwarfing = np.count_nonzero(least[filled] > 2 * others[filled])
    return np.flatnonzero(labelled) if dwarfing > np.count_nonzero(filled) / 2 else none


def _is_labelled_total(text: list[pl.Series], row: int) -> bool:
    """Return whether the row's only word is one for a total, which no other row has.

    Both must hold, since `Total` is also a kind of gastrectomy.
    """
    worded = (column for column in text if any(map(str.isalpha, column[row] or "")))
    column = next(worded, None)
    if column is None or not _TOTAL.fullmatch(column[row]) or next(worded, None) is not None:
        return False
    return (column == column[row]).sum() == 1


def _is_sum(columns: Iterable[pl.Series], row: int, above: Bools) -> bool:
    """Return whether the row holds the sums of the rows above, and not by chance."""
    summed = 0
    for column in columns:
        if column.dtype.is_numeric() and (total := column[row]) is not None:
            values = column.filter(above).cast(pl.Float64)
            if not abs(values.sum() - total) <= 1e-4 * abs(total):
                return False
            summed += (values != 0).sum() >= 5
    return summed >= 2
