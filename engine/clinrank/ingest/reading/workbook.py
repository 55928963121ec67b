"""Reads a spreadsheet as the delimited text that it would be saved as, titles and all."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotLoaded,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from clinrank.core.errors import InputError, unknown
from clinrank.core.vocabulary import number_label
from clinrank.core.warnings import listed
from clinrank.ingest.reading.cells import Cells, name_key
from clinrank.ingest.reading.delimited import HEAD_LINES, read_delimited
from clinrank.ingest.reading.request import Request, empty_table, unreadable

_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
# What calamine holds for each cell of a sheet's rectangle, empty or not.
_BYTES_PER_CELL = 32
_UNSAVED = re.compile(rb'(?<!t="str")><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_OPENDOCUMENT = b"opendocument"
_COMMA_NUMBER = re.compile(r"[\d.]+,\d+")


def read_workbook(content: bytes, request: Request) -> Cells:
    try:
        _limit_rectangles(content, request)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _choose_sheet(workbook, _OPENDOCUMENT not in content[:100], request)
        request.limit_shape(sheet.height - HEAD_LINES, sheet.width)
        rows = _rows(sheet)
    except (CalamineError, zipfile.BadZipFile):
        raise unreadable("a workbook") from None
    request.reading.sheet = sheet.name
    cells = read_delimited(_as_csv(rows), request, separator=",")
    request.reading.separator = None
    _require_formula_results(cells, content)
    return cells


def _worksheets(content: bytes, size: int = -1) -> Iterator[bytes]:
    """The XML of an xlsx file's sheets, or its start."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                if name.startswith("xl/worksheets/"):
                    with archive.open(name) as sheet:
                        yield sheet.read(size)


def _limit_rectangles(content: bytes, request: Request) -> None:
    """One stray cell in the far corner of a sheet would claim gigabytes."""
    for corner in filter(None, map(_DIMENSION.search, _worksheets(content, 4096))):
        width = sum((c - 64) * 26**place for place, c in enumerate(corner[1][::-1]))
        request.limit_unpacked(width * int(corner[2]) * _BYTES_PER_CELL)


def _require_formula_results(cells: Cells, content: bytes) -> None:
    """A library such as openpyxl saves formulas without working them out."""
    numeric = set(cells.names).difference(cells.header.unnamed, cells.spellings)
    empty = sorted(name for name in numeric if cells.trimmed(name).is_null().all())
    if empty and any(len(_UNSAVED.findall(xml)) >= cells.rows for xml in _worksheets(content)):
        detail = (
            f"The workbook has formulas without results, which leaves {listed(map(repr, empty))} "
            "empty. Open it in a spreadsheet program, and save it again."
        )
        raise InputError("unsaved_formulas", detail)


def _rows(sheet: CalamineSheet) -> list[list[Any]]:
    """A value that is merged down several rows stands in each of them."""
    rows = sheet.to_python(skip_empty_area=False)
    with suppress(MergedCellsNotLoaded, MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _choose_sheet(workbook: CalamineWorkbook, merges: bool, request: Request) -> CalamineSheet:
    """The one asked for, or else by far the largest of those that have the spec's columns."""
    sheet_named = partial(workbook.get_sheet_by_name, load_merged_cells=merges)
    if (name := request.read.sheet) is not None:
        if name not in workbook.sheet_names:
            raise unknown("sheet", name, workbook.sheet_names)
        return sheet_named(name)
    shown = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = [sheet for sheet in map(sheet_named, shown) if sheet.height]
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
