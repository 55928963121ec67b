"""Reads a spreadsheet as the delimited text that it would be saved as, titles and all."""

import csv
import io
import re
import zipfile
from datetime import timedelta
from functools import partial
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from clinrank.errors import InputError, unknown
from clinrank.tables.reading.cells import Cells, name_key
from clinrank.tables.reading.delimited import HEAD_LINES, read_delimited
from clinrank.tables.reading.request import Request, empty_table, unreadable
from clinrank.tables.remarks import listed
from clinrank.tables.spellings import number_label

_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
# What calamine holds for each cell of a sheet's rectangle, empty or not.
_BYTES_PER_CELL = 32
_COMMA_NUMBER = re.compile(r"[\d.]+,\d+")


def read_workbook(content: bytes, request: Request) -> Cells:
    try:
        _limit_rectangles(content, request)
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(io.BytesIO(content)), request)
        request.limit_shape(sheet.height - HEAD_LINES, sheet.width)
        rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile):
        raise unreadable("a workbook") from None
    request.reading.sheet = sheet.name
    cells = read_delimited(_as_csv(rows), request, separator=",")
    request.reading.separator = None
    return cells


def _limit_rectangles(content: bytes, request: Request) -> None:
    """One stray cell in the far corner of a sheet would claim gigabytes."""
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as sheet:
                    corner = _DIMENSION.search(sheet.read(4096))
                if corner:
                    width = sum((c - 64) * 26**place for place, c in enumerate(corner[1][::-1]))
                    request.limit_unpacked(width * int(corner[2]) * _BYTES_PER_CELL)


def _choose_sheet(workbook: CalamineWorkbook, request: Request) -> CalamineSheet:
    """The one asked for, or else by far the largest of those that have the spec's columns."""
    sheet_named = partial(workbook.get_sheet_by_name, load_merged_cells=False)
    if (name := request.read.sheet) is not None:
        if name not in workbook.sheet_names:
            raise unknown("sheet", name, workbook.sheet_names)
        return sheet_named(name)
    sheets = [s for s in map(sheet_named, workbook.sheet_names) if s.height]
    if not sheets:
        raise empty_table("The workbook is empty.")
    if len(sheets) == 1:
        return sheets[0]
    fitting = [sheet for sheet in sheets if _has_columns(sheet, request)] or sheets
    best, *others = sorted(fitting, key=lambda sheet: -sheet.height * sheet.width)
    if rivals := [s for s in others if 5 * s.height * s.width > best.height * best.width]:
        names = listed(repr(sheet.name) for sheet in (best, *rivals))
        detail = f"The sheets {names} could each be the table. Choose one with `read.sheet`."
        raise InputError("ambiguous_sheet", detail)
    request.remarks.note("sheet", f"Of {len(sheets)} sheets, only {best.name!r} was read.")
    return best


def _has_columns(sheet: CalamineSheet, request: Request) -> bool:
    """As a header has them. A data dictionary lists them too, but far down its first column."""
    wanted = set(map(name_key, request.required))
    rows = [{name_key(str(cell)) for cell in row} - {""} for row in sheet.to_python(nrows=30)]
    full = [row for row in rows if 2 * len(row) > max(map(len, rows))]
    return any(wanted <= row for row in full[:2])


def _as_csv(rows: list[list[Any]]) -> bytes:
    # Beside text with decimal commas, the number 1.234 must not pass for a thousand.
    commas = any(
        isinstance(cell, str) and _COMMA_NUMBER.fullmatch(cell) for row in rows for cell in row
    )

    def spell(cell: Any) -> str:
        if isinstance(cell, float):
            text = number_label(cell)
            return text + "0" if commas and text[-4:-3] == "." and "e" not in text else text
        if isinstance(cell, timedelta):
            return repr(cell / timedelta(days=1))
        if isinstance(cell, CellError):
            return ""
        # One line for each row, so that errors give the sheet's own row numbers.
        return str(cell).replace("\n", " ").replace("\r", " ")

    text = io.StringIO()
    csv.writer(text).writerows(map(spell, row) for row in rows)
    return text.getvalue().encode()
