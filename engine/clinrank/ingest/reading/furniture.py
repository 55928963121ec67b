"""Removes full-width rows that are not data: empty ones, rules, page headers and totals."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from clinrank.core.arrays import Bools, Ints
from clinrank.core.errors import InputError
from clinrank.core.warnings import counted, listed
from clinrank.ingest.reading.cells import Cells, name_key
from clinrank.ingest.reading.request import Request

_BLANK_OR_RULE = r"^(\s*|[\s:+]*[-=_]{2,}[\s:+]*|\s*-\s*)$"
_TOTAL = re.compile(
    r"\W*((grand|sub|column)\W*)?(totals?|sum|summe|gesamt|totale|totaal|mean|average|avg|median"
    r"|count|min|max|sd|std|overall)\W*(\(.*\))?",
    re.IGNORECASE,
)
_MOST_SUMMARY_ROWS = 8
# Totals stand beside the names of groups, not beside record numbers.
_MOST_GROUPS = 10_000

CellTest = Callable[[str, pl.Series], pl.Series]


def drop_furniture(cells: Cells, skipped: list[str], blank: int, request: Request) -> None:
    """Also report them, with the lines that were `skipped` or `blank` before now."""
    data = np.ones(cells.rows, np.bool_)
    # A rule or a header among the rows makes text of every column.
    all_text = set(cells.names) <= {*cells.spellings, *cells.header.unnamed}
    if all_text or not request.keep_empty_rows:
        pattern = "--|==|__" if request.keep_empty_rows else _BLANK_OR_RULE
        data[_rows_where_all(cells, lambda _, text: text.str.contains(pattern))] = False
    blank += cells.rows - int(data.sum())
    headers = _repeated_headers(cells) if all_text else np.empty(0, np.int64)
    data[headers] = False
    subtotals = _subtotals(cells)
    data[subtotals] = False
    totals = len(subtotals)
    for row in np.flatnonzero(data)[: -_MOST_SUMMARY_ROWS - 1 : -1]:
        data[row] = False
        if not (_is_labelled_total(cells, row) or _is_sum(cells, row, data)):
            data[row] = True
            break
        totals += 1
    found = {"empty or ruled line": blank, "repeated header": len(headers), "totals row": totals}
    skipped = skipped + [counted(number, what) for what, number in found.items() if number]
    if skipped:
        request.remarks.warn("skipped_lines", f"Skipped as not being data: {listed(skipped)}.")
    if not data.all():
        cells.keep_rows(np.flatnonzero(data))


def _repeated_headers(cells: Cells) -> Ints:
    """Of pages, or of exports pasted together, which must have their columns in one order."""
    keys = {name: name_key(name) for name in cells.spellings if name not in cells.header.unnamed}

    def names_among(text: pl.Series, allowed: list[str]) -> pl.Series:
        return text.str.strip_chars(' \f\ufeff"').str.to_lowercase().is_in(allowed)

    every = list(keys.values())
    rows = _rows_where_all(cells, lambda name, t: names_among(t, every if name in keys else [""]))
    same = _rows_where_all(cells, lambda name, text: names_among(text, [keys.get(name, "")]))
    mixed = np.setdiff1d(rows, same)
    for row in mixed[:_MOST_SUMMARY_ROWS].tolist():
        written = [name_key(cells.text(name, slice(row, row + 1))[0]) for name in keys]
        if sorted(written) == sorted(every) and len(mixed) < cells.rows / 10:
            detail = (
                f"The header is repeated on {cells.where(row)} with its columns in another order. "
                "Give every part of the file one order."
            )
            raise InputError("reordered_header", detail)
    return same


def _rows_where_all(cells: Cells, test: CellTest) -> Ints:
    """The rows that have no number, and whose every text passes."""
    numeric = [name for name in cells.names if name not in cells.spellings]
    rows = np.flatnonzero(np.isnan(cells.column(numeric[0]))) if numeric else np.arange(cells.rows)
    for name in numeric[1:]:
        if not len(rows):
            return rows
        rows = rows[np.isnan(cells.column(name)[rows])]
    for name, spellings in sorted(cells.spellings.items(), key=lambda item: len(item[1])):
        if len(rows) > len(spellings):
            rows = rows[test(name, spellings).to_numpy()[cells.column(name)[rows].astype(np.int64)]]
        elif len(rows):
            rows = rows[test(name, cells.text(name, rows)).to_numpy()]
    return rows


def _subtotals(cells: Cells) -> Ints:
    """Rows anywhere that start with a word for a total, and whose numbers dwarf all others."""
    first, none = cells.header.names[0], np.empty(0, np.int64)
    if not 0 < len(cells.spellings.get(first, ())) < _MOST_GROUPS:
        return none
    labels = cells.spellings[first].str.contains(r"(?i)\b(sub)?totals?\b").arg_true().to_numpy()
    if not len(labels):
        return none
    labelled = np.isin(cells.column(first), labels)
    numeric = cells.values[[name not in cells.spellings for name in cells.names]]
    least = np.fmin.reduce(numeric, axis=1, where=labelled, initial=np.inf)
    others = np.fmax.reduce(numeric, axis=1, where=~labelled, initial=0)
    filled = np.isfinite(least) & (others > 0)
    dwarfing = np.count_nonzero(least[filled] > 2 * others[filled])
    return np.flatnonzero(labelled) if dwarfing > np.count_nonzero(filled) / 2 else none


def _is_labelled_total(cells: Cells, row: int) -> bool:
    """`Total` is also a kind of gastrectomy, so it must be alone in its row and column."""
    words = []
    for name, spellings in cells.spellings.items():
        text = spellings[int(cells.column(name)[row])]
        if any(map(str.isalpha, text)):
            words.append((name, text))
            if len(words) > 1 or not _TOTAL.fullmatch(text):
                return False
    return any(
        np.count_nonzero(cells.column(name) == cells.column(name)[row]) == 1 for name, _ in words
    )


def _is_sum(cells: Cells, row: int, above: Bools) -> bool:
    """A row of totals without a label. Counts that happen to add up are too small to pass."""
    summed = []
    for name, total in zip(cells.names, cells.values[:, row].tolist(), strict=True):
        if name not in cells.spellings and total == total:
            column = cells.column(name)
            if abs(np.nansum(column, where=above) - total) > 1e-4 * abs(total):
                return False
            summed.append(np.count_nonzero(np.nan_to_num(column[above])) >= 5)
    return bool(sum(summed) >= 2)
