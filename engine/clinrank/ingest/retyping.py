"""Types a new table's columns as those of a fitted one were, however few its rows."""

import numpy as np

from clinrank.core.errors import InputError
from clinrank.core.table import Columns, Kind, Table
from clinrank.core.warnings import Topic, counted
from clinrank.ingest.dates import days_of_compact
from clinrank.ingest.erasing import erase_known
from clinrank.ingest.inference import file_mark, sort_out, with_decimal
from clinrank.ingest.reading.cells import Cells
from clinrank.ingest.reading.request import Request
from clinrank.ingest.recipe import ColumnRecipe
from clinrank.ingest.summary import summarise
from clinrank.ingest.text import TextColumn
from clinrank.ingest.typed import Typed

_UNSEEN = Topic("unseen_levels", "Levels that were rare or absent in the fitted table were kept")


def retype(cells: Cells, recipes: dict[str, ColumnRecipe], request: Request) -> Table:
    names = sorted(recipes)
    converted = [_convert(cells, name, recipes[name], request) for name in names]
    typed = Typed(names, cells.values[[cells.position[name] for name in names]], {}, converted)
    typed.summary = summarise(typed.values)
    numeric = [position for position, r in enumerate(converted) if r.kind is Kind.NUMERIC]
    erase_known(typed, numeric, request.remarks)
    return Table(Columns(names, [recipe.levels for recipe in converted]), typed.values)


def _convert(cells: Cells, name: str, recipe: ColumnRecipe, request: Request) -> ColumnRecipe:
    remarks = request.remarks
    if recipe.kind is Kind.CATEGORICAL:
        levels = TextColumn(cells, name, recipe).to_levels(recipe, remarks)
        if unseen := len(levels) - len(recipe.levels):
            remarks.about(name, _UNSEEN, counted(unseen, "level"))
        return recipe.but(levels=levels)
    if name not in cells.spellings:
        values = cells.column(name)
        if recipe.date and np.all(np.isnan(values) | ((values > 18e6) & (values < 23e6))):
            values[:] = days_of_compact(values)
        return recipe
    column = TextColumn(cells, name, recipe)
    if recipe.date:
        given = request.read.day_first
        return column.to_days(recipe if given is None else recipe.but(day_first=given), remarks)
    column = column.thinned()
    numbers = sort_out(column.counts, recipe, recipe.unit)
    if not column.plain and len(numbers.words) > max(len(numbers.parsed), 1):
        detail = f"The column {name!r} held numbers when it was fitted, and here mostly does not."
        raise InputError("not_numeric", detail)
    marked = with_decimal(name, recipe, numbers, lambda: file_mark(cells, request, recipe.decimal))
    column.to_numbers(marked, numbers, remarks)
    return recipe
