"""Types a new table's columns as those of a fitted one were, however few its rows."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby

import numpy as np
import polars as pl

from clinrank.core.arrays import Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.outcome import Outcome, Task
from clinrank.core.table import Kind
from clinrank.core.vocabulary import fold
from clinrank.core.warnings import Remarks, Topic, counted
from clinrank.ingest import dates, flags
from clinrank.ingest.event_labels import non_answers
from clinrank.ingest.labels import BLANK, NO, level_key, to_levels
from clinrank.ingest.matrix import Matrix, columns_of
from clinrank.ingest.measurements import Numbers, file_mark, to_days
from clinrank.ingest.recipe import ColumnRecipe
from clinrank.ingest.target import OutcomeRecipe, classes_of, rows_with_outcome
from clinrank.ingest.text import Conversion, Text, as_strings, texts_of
from clinrank.ingest.typed import Typed
from clinrank.io.cells import Cells, Flags
from clinrank.io.options import ReadOptions

_UNSEEN = Topic("unseen_levels", "Levels that were rare or absent in the fitted table were kept")


def retype(cells: Cells, recipes: Mapping[str, ColumnRecipe], options: ReadOptions) -> Typed:
    """Return the columns that these recipes make, on every row."""
    plain = {x for x, recipe in recipes.items() if recipe.kind is Kind.NUMERIC and not recipe.tick}
    listed = {x: recipe for x, recipe in recipes.items() if recipe.listed}
    given = cells.without(set(cells.names) - plain).flags
    columns = columns_of(
        cells, sorted(recipes.keys() - listed.keys() - {*(given.names if given else ())})
    )
    rare = flags.rare_flags([column for name, column in columns.items() if name in plain])
    names = sorted(columns.keys() - {*(rare.names if rare else ())})
    textual = [
        columns[x] for x in names if x not in plain or columns[x].dtype in (pl.String, pl.List)
    ]
    texts = texts_of(textual, recipes.__getitem__, cells.where)
    converted = {text.name: (text, _convert(text, cells, options)) for text in texts}
    matrix = Matrix({x: columns[x] for x in names}, converted, recipes.__getitem__, cells.rows)
    for position, name in enumerate(names):
        if name in plain:
            matrix.erase(position, recipes[name].missing_numbers)
        if recipes[name].date and 18e6 < matrix.summary.low[position] < 23e6:
            matrix.replace(position, dates.days_of_compact(matrix.values[position]))
    sparse = flags.joined([given, rare, *_listed_flags(cells, listed)])
    return Typed(names, matrix.values, matrix.recipes, matrix.summary, sparse, notes=matrix.notes)


def _convert(text: Text, cells: Cells, options: ReadOptions) -> Conversion:
    recipe = text.recipe
    if recipe.tick and recipe.kind is Kind.NUMERIC:
        return Conversion(
            recipe, np.array([x != "" and fold(x) not in NO for x in text.labels], float), {}
        )
    if recipe.kind is Kind.CATEGORICAL:
        levels = (*recipe.levels, *[BLANK] * recipe.tick)
        found = to_levels(text, levels, recipe.match, recipe.kind)
        if unseen := len(found.recipe.levels) - len(set(levels)):
            found.notes[_UNSEEN] = counted(unseen, "level")
        if recipe.tick:
            found.lookup[np.isnan(found.lookup)] = found.recipe.levels.index(BLANK)
        return found
    if recipe.date:
        day_first = recipe.day_first if options.day_first is None else options.day_first
        return to_days(replace(text, recipe=recipe.but(day_first=day_first)))
    numbers = Numbers(text, recipe.unit)
    if len(numbers.words) > max(numbers.count, 1):
        detail = (
            f"The column {text.name!r} held numbers when it was fitted, and here mostly does not."
        )
        raise InputError("not_numeric", detail)
    return numbers.convert(lambda: file_mark(cells, options.decimal, recipe.decimal))


def _listed_flags(cells: Cells, recipes: Mapping[str, ColumnRecipe]) -> list[Flags]:
    """Return the flags of these listed codes, with one pass over each column of lists."""
    found = []
    sources = sorted((x.listed.column, name, x.listed) for name, x in recipes.items() if x.listed)
    for source, members in groupby(sources, key=lambda entry: entry[0]):
        wanted = {name: listed for _, name, listed in members}
        name, column = min(wanted), columns_of(cells, [source])[source]
        column = column if column.dtype == pl.List else as_strings(column)
        codes, matrix = flags.split_lists(column, wanted[name].separator, recipes[name])
        ones = dict(
            zip(map(fold, codes), np.split(matrix.indices, matrix.indptr[1:-1]), strict=False)
        )
        none = np.empty(0, np.int32)
        found.append(
            flags.flags_at({x: ones.get(fold(wanted[x].code), none) for x in wanted}, cells.rows)
        )
    return found


def retype_outcome(
    cells: Cells, recipe: OutcomeRecipe, options: ReadOptions
) -> tuple[Outcome, Ints, Remarks]:
    """Return a new table's outcome in the fitted classes, the rows that have one, and warnings."""
    typed, remarks = retype(cells, recipe.columns, options), Remarks()

    def column(name: str | None) -> Floats | None:
        return None if name is None else typed.values[typed.position[name]]

    y, time, entry = (
        typed.values[typed.position[recipe.name]],
        column(recipe.time),
        column(recipe.entry),
    )
    if recipe.task is not Task.REGRESSION:
        labels = list(typed.recipes[typed.position[recipe.name]].levels)
        if recipe.classes and recipe.classes.keys() <= {"0", "1"}:
            # Another system may write the same outcome as No and Yes, or as False and True.
            digits, answer = {"no": "0", "yes": "1"}, level_key("yes_no")
            labels = [digits.get(answer(label), label) for label in labels]
        rest = dict.fromkeys(set(labels) - set(non_answers(labels)), recipe.rest)
        y = classes_of(y, [recipe.classes.get(label, rest.get(label)) for label in labels])
    names = [name for name in (recipe.name, recipe.time, recipe.entry) if name is not None]
    rows = np.flatnonzero(rows_with_outcome(y, time, entry, names, remarks))
    outcome = Outcome(recipe.name, recipe.task, y, recipe.labels, time=time, entry=entry).take(rows)
    if recipe.task is not Task.REGRESSION:
        outcome = replace(outcome, y=outcome.y.astype(np.int32), ordered=recipe.ordered)
    return outcome, rows, remarks
