"""Reads one sheet of an Excel or OpenDocument workbook, which may have titles and totals."""

import io
import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import polars as pl
import python_calamine as calamine

from clinrank.core.errors import InputError, unknown
from clinrank.core.vocabulary import MISSING_CODES
from clinrank.core.warnings import listed
from clinrank.io.cells import Cells
from clinrank.io.frames import as_text, series_of, whole_numbers
from clinrank.io.layout import HEAD_LINES, find_layout
from clinrank.io.lines import Row, footer_lines
from clinrank.io.names import cells_under, is_empty, name_columns, name_key
from clinrank.io.non_data import without_non_data
from clinrank.io.numbers import decimal_mark
from clinrank.io.request import Request, empty_table, unreadable

# What calamine holds for each cell of a sheet's rectangle, empty or not.
_BYTES_PER_CELL = 32
# A rectangle of more cells than this is loaded only if one in fifty is filled.
_LARGE_RECTANGLE = 2_000_000
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,7})"[^>]*+(?<!/)>(?!</)')
_UNSAVED_FORMULA = re.compile(rb'<f>(?<!t="str"><f>)[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


class _Survey(NamedTuple):
    """What an xlsx sheet's XML shows before the sheet is loaded."""

    filled: int = 0
    last_row: int = 0
    last_column: str = ""
    unsaved_formulas: int = 0


def read_workbook(content: bytes, request: Request) -> Cells:
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = _candidate_sheets(book, request)
        surveys = _surveys(content, names)
        for name, survey in surveys.items():
            _require_compact(name, survey, request)
        load = partial(
            book.get_sheet_by_name, load_merged_cells=b"opendocument" not in content[:100]
        )
        sheets = [sheet for sheet in map(load, names) if sheet.height]
        sheet = _choose_sheet(sheets, request)
        request.limit_shape(sheet.height - HEAD_LINES, sheet.width)
        cells = _cells_of(_rows(sheet), request).described(sheet=sheet.name)
    except (calamine.CalamineError, zipfile.BadZipFile, ElementTree.ParseError):
        raise unreadable("a workbook") from None
    if surveys.get(sheet.name, _Survey()).unsaved_formulas >= cells.rows > 0:
        _require_formula_results(cells)
    if len(sheets) > 1:
        return cells.noted("sheet", f"Of {len(sheets)} sheets, only {sheet.name!r} was read.")
    return cells


def _candidate_sheets(book: calamine.CalamineWorkbook, request: Request) -> list[str]:
    if (name := request.options.sheet) is None:
        shown = calamine.SheetVisibleEnum.Visible
        return [sheet.name for sheet in book.sheets_metadata if sheet.visible == shown]
    if name not in book.sheet_names:
        raise unknown("sheet", name, book.sheet_names)
    return [name]


def _surveys(content: bytes, names: list[str]) -> dict[str, _Survey]:
    """Return a survey of each of these sheets, if the workbook is an xlsx file."""
    if not content.startswith(b"PK"):
        return {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = set(archive.namelist())
        if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= members:
            return {}
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        paths = {link.get("Id"): link.get("Target", "").removeprefix("/xl/") for link in links}
        surveys = {}
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(
            ".//{*}sheet"
        ):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            if (name := sheet.get("name", "")) in names and f"xl/{paths.get(link)}" in members:
                surveys[name] = _survey(archive.read(f"xl/{paths[link]}"))
        return surveys


def _survey(xml: bytes) -> _Survey:
    filled, rows, columns, start = 0, 0, {b""}, 0
    while start < len(xml):  # In pieces, as the matches take more room than the text.
        stop = xml.find(b"</", start + 2**22) + 2
        stop = stop if stop > 1 else len(xml)
        if found := _FILLED_CELL.findall(xml, start, stop):
            letters, numbers = zip(*found, strict=True)
            filled, rows = filled + len(found), max(rows, *map(int, set(numbers)))
            columns.update(letters)
        start = stop
    last = max(columns, key=lambda column: (len(column), column)).decode()
    return _Survey(filled, rows, last, len(_UNSAVED_FORMULA.findall(xml)))


def _require_compact(name: str, survey: _Survey, request: Request) -> None:
    """Refuse a sheet in which a stray value far from the table would claim gigabytes."""
    width = sum((ord(c) - 64) * 26**place for place, c in enumerate(survey.last_column[::-1]))
    if width * survey.last_row > max(_LARGE_RECTANGLE, 50 * survey.filled):
        detail = (
            f"The sheet {name!r} is nearly empty, but has values as far out as column "
            f"{survey.last_column} and row {survey.last_row:,}. Delete the stray cells, or choose "
            "another sheet with `read.sheet`."
        )
        raise InputError("stray_cell", detail)
    request.limit_unpacked(width * survey.last_row * _BYTES_PER_CELL)


def _require_formula_results(cells: Cells) -> None:
    """Refuse columns of formulas that a library such as openpyxl saved without working them out."""
    named = (column for column in cells.frame if column.name not in cells.unnamed)
    if empty := [repr(column.name) for column in named if is_empty(column).all()]:
        detail = (
            f"The workbook has formulas without results, which leaves {listed(empty)} "
            "empty. Open it in a spreadsheet program, and save it again."
        )
        raise InputError("unsaved_formulas", detail)


def _choose_sheet(sheets: list[calamine.CalamineSheet], request: Request) -> calamine.CalamineSheet:
    """Return the sheet that is by far the largest of those that have the spec's columns."""
    if not sheets:
        raise empty_table("The workbook is empty.")
    fitting = [sheet for sheet in sheets if _has_columns(sheet, request)] or sheets
    best, *others = sorted(fitting, key=lambda sheet: -sheet.height * sheet.width)
    if rivals := [s for s in others if 5 * s.height * s.width > best.height * best.width]:
        names = listed(repr(sheet.name) for sheet in (best, *rivals))
        detail = f"The sheets {names} could each be the table. Choose one with `read.sheet`."
        raise InputError("ambiguous_sheet", detail)
    return best


def _has_columns(sheet: calamine.CalamineSheet, request: Request) -> bool:
    """Return whether a first row names the spec's columns. A dictionary lists them downwards."""
    wanted = set(map(name_key, request.required))
    rows = [{name_key(str(cell)) for cell in row} - {""} for row in sheet.to_python(nrows=30)]
    full = [row for row in rows if 2 * len(row) > max(map(len, rows))]
    return any(wanted <= row for row in full[:2])


def _rows(sheet: calamine.CalamineSheet) -> list[list[Any]]:
    """Return the sheet's rows. A value that is merged down several rows stands in each."""
    rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    with suppress(calamine.MergedCellsNotLoaded, calamine.MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _cells_of(rows: list[list[Any]], request: Request) -> Cells:
    def shown(row: list[Any]) -> list[str]:
        return [as_text(cell) or "" for cell in row]

    first = request.options.header_row or 1
    head = enumerate(rows[first - 1 : first + HEAD_LINES], first)
    layout = find_layout([Row(line, line, shown(row)) for line, row in head], request)
    header = name_columns(layout.names, request)
    body, footers = rows[layout.lines_above :], 0
    while body and (count := footer_lines(map(shown, reversed(body)), len(layout.names))):
        footers += sum(any(shown(body.pop())) for _ in range(count))
    if not body:
        raise empty_table()
    columns = zip(header.names, zip(*body, strict=True), strict=True)
    frame = pl.DataFrame([_column(name, values, request) for name, values in columns])
    cells = cells_under(header, frame, request, layout.lines_above + 1 + np.arange(len(body)))
    cells = cells.but(copies={name: whole_numbers(frame[name]) for name in request.copied})
    mark = request.options.decimal or decimal_mark(layout.sample, ",")
    cells = without_non_data(cells, layout.skipped, footers, request)
    return cells.described(decimal=mark, header_row=layout.header_line)


def _column(name: str, values: Sequence[Any], request: Request) -> pl.Series:
    """Return a column in the type of its cells, or as text if they have several."""
    words = {value for value in values if isinstance(value, str)}
    if name not in request.verbatim and words and words <= {"", *MISSING_CODES}:
        values = [None if isinstance(value, str) else value for value in values]
    types = {type(value) for value in values if value is not None}
    if types == {date, datetime}:  # calamine gives midnight as a date.
        values = [datetime.combine(v, time()) if type(v) is date else v for v in values]
    if types in ({date}, {datetime}, {date, datetime}, {time}, {timedelta}):
        return pl.Series(name, values)
    if str in types:
        # As text beside decimal commas, the number 1.234 must not pass for a thousand.
        values = [_unambiguous(value) if isinstance(value, float) else value for value in values]
    elif timedelta in types:
        values = [v / timedelta(days=1) if isinstance(v, timedelta) else v for v in values]
    return series_of(name, values)


def _unambiguous(number: float) -> str:
    text = as_text(number) or ""
    return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
