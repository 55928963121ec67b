"""Gives every column of a table its type, converting the cells in place."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from clinrank.arrays import Bools, Floats
from clinrank.errors import InputError
from clinrank.tables.codes import recode
from clinrank.tables.columns import dates
from clinrank.tables.columns.inference import (
    KEY_HINTS,
    are_codes,
    file_mark,
    hold_numbers,
    sort_out,
    with_decimal,
)
from clinrank.tables.columns.labels import label_recipe
from clinrank.tables.columns.naming import Hint, hints_of
from clinrank.tables.columns.numbers import parse_number
from clinrank.tables.columns.recipe import ColumnRecipe, Mark
from clinrank.tables.columns.sentinels import find_sentinels
from clinrank.tables.columns.summary import Summary, summarise
from clinrank.tables.columns.text import TextColumn
from clinrank.tables.reading.cells import Cells
from clinrank.tables.reading.request import Request
from clinrank.tables.remarks import Remarks, Topic, counted, listed
from clinrank.tables.spec import ReadingSpec
from clinrank.tables.spellings import number_label
from clinrank.tables.table import Columns, Kind

# Text with more distinct values than this, mostly or by name a key, is not worth gathering.
_MANY_LABELS = 2_000
_FEW_LABELS = 20
_KEYS = (Hint.PATIENT, Hint.RECORD, Hint.ROW, Hint.PERSONAL)

_SENTINEL = Topic(
    "sentinel_values",
    "Codes far outside a column's other values were read as missing",
    "If they are real, give that column its own list in `missing_values`.",
)
_POSSIBLE = Topic(
    "possible_sentinel",
    "Values that may be codes for missing were kept",
    "If they are codes, name them in `missing_values`.",
)
_INFINITE = Topic("infinite_values", "Infinite values were read as missing")
_CODED = Topic(
    "coded_categories",
    "Numbers were read as categories, as the column's name calls them codes",
    "List the column under `numeric` to undo that.",
    warning=False,
)


@dataclass(eq=False)
class Typed:
    """Some adjacent columns of the cells, as numbers or as indices into their levels."""

    names: list[str]
    values: Floats
    hints: dict[str, Hint]
    recipes: list[ColumnRecipe]
    summary: Summary = field(init=False)
    # For each column that is neither numbers nor dates: how many different values it has, and some.
    distinct: dict[int, int] = field(default_factory=dict)
    samples: dict[int, list[str]] = field(default_factory=dict)
    # Columns that cannot be ranked, whose values only tell equal cells and gaps.
    opaque: set[int] = field(default_factory=set)
    dates: set[int] = field(default_factory=set)
    # Columns without a name in the file, and those whose type the spec gives.
    unnamed: set[int] = field(default_factory=set)
    declared: set[int] = field(default_factory=set)

    @cached_property
    def position(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @property
    def rows(self) -> int:
        return self.values.shape[1]

    def mask(self, positions: Collection[int]) -> Bools:
        chosen = np.zeros(len(self.names), np.bool_)
        chosen[list(positions)] = True
        return chosen

    def columns(self, positions: list[int]) -> Columns:
        """`positions` must rise."""
        levels: list[tuple[str, ...]] = [()] * len(self.names)
        for position in self.distinct:
            levels[position] = self.recipes[position].levels
        every = Columns(self.names, levels)
        return every if len(positions) == len(every) else every.only(positions)


class _Vocabulary(NamedTuple):
    recipe: ColumnRecipe
    sample: list[str]
    codes: dict[str, float]


class Typist:
    """`needed` names the columns whose values will be used whatever they look like."""

    def __init__(
        self, cells: Cells, spec: ReadingSpec, request: Request, needed: Collection[str]
    ) -> None:
        self.cells, self.spec, self.request, self.needed = cells, spec, request, set(needed)
        self.remarks = request.remarks
        self.as_numbers, self.as_labels = set(spec.numeric), set(spec.categorical)
        self.as_labels |= (cells.categorical | {spec.group or ""}) - self.as_numbers
        self.special = set(spec.named_columns())
        # The thousands of flags or genotypes of a wide table share a few sets of spellings.
        self.vocabularies: dict[frozenset[str], _Vocabulary] = {}

    def type(self, start: int, stop: int) -> Typed:
        names = self.cells.names[start:stop]
        hints = hints_of(names, self.spec.target or "")
        typed = Typed(names, self.cells.values[start:stop], hints, self._blank_recipes(names))
        for name in typed.position.keys() & self.cells.header.unnamed:
            typed.unnamed.add(typed.position[name])
            if name == self.cells.header.names[0]:
                hints[name] = Hint.ROW
        declared = typed.position.keys() & {*self.spec.numeric, *self.spec.categorical}
        typed.declared = {typed.position[name] for name in declared}
        for name in sorted(typed.position.keys() & {*self.cells.spellings, *self.as_labels}):
            self._type_text(typed, typed.position[name])
        typed.summary = summarise(typed.values)
        for position in self._numeric_dates(typed):
            typed.recipes[position] = typed.recipes[position].but(date=True)
            typed.dates.add(position)
        self._type_coded(typed)
        numeric = ~typed.mask([*typed.distinct, *typed.opaque])
        erase_known(
            typed, np.flatnonzero(numeric) if self.spec.missing_values else [], self.remarks
        )
        self._erase_sentinels(typed, numeric)
        return typed

    def _blank_recipes(self, names: list[str]) -> list[ColumnRecipe]:
        """Which know only the spec's missing codes."""
        given = self.spec.missing_values
        if isinstance(given, list):
            return [ColumnRecipe.with_codes(given, replace=False)] * len(names)
        own = {name: ColumnRecipe.with_codes(codes, replace=True) for name, codes in given.items()}
        usual = ColumnRecipe()
        return [own.get(name, usual) for name in names]

    def _type_text(self, typed: Typed, position: int) -> None:
        name, recipe = typed.names[position], typed.recipes[position]
        column, hint = TextColumn(self.cells, name, recipe), typed.hints.get(name)
        usual = hint is None and name not in self.special and len(column.sizes) <= _FEW_LABELS
        spellings = frozenset(compress(column.written, column.sizes.tolist()) if usual else ())
        if known := self.vocabularies.get(spellings):
            typed.recipes[position], typed.samples[position], codes = known
            typed.distinct[position] = len(known.recipe.levels)
            recode(column.codes, np.array([codes.get(text, np.nan) for text in column.written]))
            return
        thin = column if name in self.as_labels else column.thinned()
        if name not in self.as_labels and not thin.plain and dates.are_dates(list(column.sample)):
            recipe = recipe.but(date=True, day_first=self.spec.read.day_first)
            if name in self.needed:
                recipe = column.to_days(recipe, self.remarks)
            else:
                column.to_presence()
                typed.opaque.add(position)
            typed.recipes[position] = recipe
            typed.dates.add(position)
        elif name not in self.as_labels and (as_number := self._type_numbers(thin, hint)):
            typed.recipes[position] = as_number
        else:
            self._type_labels(typed, position, column)
            recipe = typed.recipes[position]
            # Where spellings were merged, the levels' names rest on this column's own counts.
            unmerged = 0 < len(recipe.levels) == len(column.labels)
            if usual and unmerged and not any(map(parse_number, column.sample)):
                codes = dict(zip(column.written, column.lookup.tolist(), strict=True))
                self.vocabularies[spellings] = _Vocabulary(recipe, typed.samples[position], codes)

    def _type_numbers(self, column: TextColumn, hint: Hint | None) -> ColumnRecipe | None:
        name, recipe, forced = column.name, column.gaps, column.name in self.as_numbers
        if not column.sample:
            column.to_presence()
            return recipe
        if not (forced or column.plain or any(map(parse_number, column.sample))):
            return None
        numbers = sort_out(column.sample, recipe)
        if not forced and np.count_nonzero(column.sizes) > _MANY_LABELS:
            # Spare a million record numbers the full look.
            few = not column.plain and 4 * len(numbers.parsed) < len(column.sample)
            if few or hint in KEY_HINTS or are_codes(name, numbers):
                return None
        if len(column.sample) < len(column.counts):
            numbers = sort_out(column.counts, recipe)
        if forced and not numbers.parsed:
            detail = f"The column {name!r} is listed under `numeric`, but holds no number."
            raise InputError("not_numeric", detail)
        if not forced and not hold_numbers(name, hint, column.counts, numbers):
            return None
        if name in self.spec.exclude or self.spec.read.decimal:
            recipe = recipe.but(decimal=self.spec.read.decimal or ".")
        recipe = with_decimal(name, recipe, numbers, lambda: self._file_mark)
        column.to_numbers(recipe, numbers, self.remarks)
        return recipe

    @cached_property
    def _file_mark(self) -> Mark | None:
        return file_mark(self.cells, self.request)

    def _type_labels(self, typed: Typed, position: int, column: TextColumn) -> None:
        name, hint = column.name, typed.hints.get(column.name)
        typed.samples[position] = list(column.sample)
        used = np.count_nonzero(column.sizes)
        key = hint in _KEYS or name == self.spec.group
        mostly = hint is not Hint.CODE and used > typed.rows / 2
        if used > _MANY_LABELS and (key or mostly) and name not in self.needed:
            typed.distinct[position] = column.to_presence()
            typed.opaque.add(position)
            typed.recipes[position] = column.gaps.but(kind=Kind.CATEGORICAL)
        elif column.counts:
            typed.recipes[position] = recipe = label_recipe(column.gaps, column.counts)
            typed.distinct[position] = len(column.to_levels(recipe, self.remarks))
        else:
            column.to_presence()

    def _numeric_dates(self, typed: Typed) -> list[int]:
        """Declared ones, ones like 20240131, and serial numbers in a column named as a date."""
        low, high, whole = typed.summary.low, typed.summary.high, typed.summary.whole
        found = {typed.position[name] for name in self.cells.dates if name in typed.position}
        found -= typed.distinct.keys()
        for position in np.flatnonzero(whole & (low >= 18500101) & (high <= 22001231)).tolist():
            column = typed.values[position]
            if typed.names[position] not in self.as_numbers and dates.are_compact_dates(column):
                column[:] = dates.days_of_compact(column)
                typed.summary.refresh(typed.values, position)
                found.add(position)
        for name, hint in typed.hints.items():
            position = typed.position[name]
            serial = high[position] > 5_000 and position not in typed.distinct
            if hint is Hint.DATE and serial and name not in self.as_numbers:
                found.add(position)
        return sorted(found)

    def _type_coded(self, typed: Typed) -> None:
        """A code's size means nothing, so a column named as one holds categories."""
        for name, hint in typed.hints.items():
            position = typed.position[name]
            plain = name not in self.cells.spellings and position not in typed.distinct
            coded = hint is Hint.CODE or (hint is Hint.OTHER_ID and typed.summary.whole[position])
            several = typed.summary.high[position] - typed.summary.low[position] > 1
            if coded and plain and several and name not in self.as_numbers:
                column = TextColumn(self.cells, name, typed.recipes[position])
                self._type_labels(typed, position, column)
                typed.summary.refresh(typed.values, position)
                self.remarks.about(name, _CODED)

    def _erase_sentinels(self, typed: Typed, numeric: Bools) -> None:
        spared = [typed.position[name] for name, hint in typed.hints.items() if hint in _KEYS]
        if isinstance(own := self.spec.missing_values, dict):
            spared += [typed.position[name] for name in own if name in typed.position]
        candidates = numeric & ~typed.mask(spared)
        found = find_sentinels(typed.names, typed.values, typed.summary, candidates)
        for position, (certain, possible) in found.items():
            name, recipe = typed.names[position], typed.recipes[position]
            if certain:
                detail = f"{_spelt(certain)} in {counted(_erase(typed, position, certain), 'row')}"
                self.remarks.about(name, _SENTINEL, detail)
                codes = (*recipe.missing_numbers, *certain)
                typed.recipes[position] = recipe.but(missing_numbers=codes)
            if possible:
                # It may be one patient's real value, which no result may show.
                self.remarks.about(
                    name, _POSSIBLE, "its lowest" if max(possible) < 0 else "its highest"
                )


def erase_known(typed: Typed, coded: Iterable[int], remarks: Remarks) -> None:
    """Make gaps of infinities and of the `coded` columns' missing numbers."""
    low, high = typed.summary.low, typed.summary.high
    for position in np.flatnonzero(np.isinf(low) | np.isinf(high)).tolist():
        erased = _erase(typed, position, [-np.inf, np.inf])
        remarks.about(typed.names[position], _INFINITE, counted(erased, "cell"))
    for position in coded:
        codes = typed.recipes[position].missing_numbers
        if within := [code for code in codes if low[position] <= code <= high[position]]:
            _erase(typed, position, within)


def _erase(typed: Typed, position: int, codes: list[float]) -> int:
    column = typed.values[position]
    erased = (column == np.array(codes)[:, None]).any(axis=0)
    column[erased] = np.nan
    typed.summary.refresh(typed.values, position)
    return int(np.count_nonzero(erased))


def _spelt(codes: list[float]) -> str:
    return listed(map(number_label, sorted(codes)))
