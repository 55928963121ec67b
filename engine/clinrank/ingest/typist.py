"""Gives every column of a table its type, converting the cells in place."""

from collections.abc import Collection
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from clinrank.core.errors import InputError
from clinrank.core.table import Kind
from clinrank.core.warnings import Topic
from clinrank.ingest import dates
from clinrank.ingest.codes import recode
from clinrank.ingest.erasing import erase_known, erase_sentinels
from clinrank.ingest.inference import (
    KEY_HINTS,
    are_codes,
    file_mark,
    hold_numbers,
    sort_out,
    with_decimal,
)
from clinrank.ingest.labels import label_recipe
from clinrank.ingest.naming import Hint, hints_of
from clinrank.ingest.numbers import parse_number
from clinrank.ingest.reading.cells import Cells
from clinrank.ingest.reading.request import Request
from clinrank.ingest.recipe import ColumnRecipe, Mark
from clinrank.ingest.spec import ReadingSpec
from clinrank.ingest.summary import summarise
from clinrank.ingest.text import TextColumn
from clinrank.ingest.typed import Typed

# Text with more distinct values than this, mostly or by name a key, is not worth gathering.
_MANY_LABELS = 2_000
_FEW_LABELS = 20
_KEYS = (Hint.PATIENT, Hint.RECORD, Hint.ROW, Hint.PERSONAL)

_CODED = Topic(
    "coded_categories",
    "Numbers were read as categories, as the column's name calls them codes",
    "List the column under `numeric` to undo that.",
    warning=False,
)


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
        self.in_spec = set(spec.named_columns())
        self.vocabularies: dict[tuple[bool, frozenset[str]], _Vocabulary] = {}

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
            self._type_shared_text(typed, typed.position[name])
        typed.summary = summarise(typed.values)
        for position in self._numeric_dates(typed):
            typed.recipes[position] = typed.recipes[position].but(date=True)
            typed.dates.add(position)
        self._type_coded(typed)
        self._erase_codes(typed)
        return typed

    def _blank_recipes(self, names: list[str]) -> list[ColumnRecipe]:
        """Which know only the spec's missing codes."""
        given = self.spec.missing_values
        if isinstance(given, list):
            return [ColumnRecipe.with_codes(given, replace=False)] * len(names)
        own = {name: ColumnRecipe.with_codes(codes, replace=True) for name, codes in given.items()}
        usual = ColumnRecipe()
        return [own.get(name, usual) for name in names]

    def _type_shared_text(self, typed: Typed, position: int) -> None:
        """The thousands of flags or genotypes of a wide table share a few sets of spellings."""
        name = typed.names[position]
        column = TextColumn(self.cells, name, typed.recipes[position])
        if name in typed.hints or name in self.in_spec or len(column.sizes) > _FEW_LABELS:
            self._type_text(typed, position, column)
            return
        key = name in self.as_labels, frozenset(compress(column.written, column.sizes.tolist()))
        if key in self.vocabularies:
            recipe, typed.samples[position], codes = self.vocabularies[key]
            typed.recipes[position], typed.distinct[position] = recipe, len(recipe.levels)
            recode(column.codes, np.array([codes.get(text, np.nan) for text in column.written]))
            return
        self._type_text(typed, position, column)
        recipe = typed.recipes[position]
        # Merged spellings, and numbers among words, are settled by a column's own counts.
        if 0 < len(recipe.levels) == len(column.labels) and not any(
            map(parse_number, column.counts)
        ):
            codes = dict(zip(column.written, column.lookup.tolist(), strict=True))
            self.vocabularies[key] = _Vocabulary(recipe, typed.samples[position], codes)

    def _type_text(self, typed: Typed, position: int, column: TextColumn) -> None:
        name, recipe, hint = column.name, column.gaps, typed.hints.get(column.name)
        thin = column if name in self.as_labels or hint in KEY_HINTS else column.thinned()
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

    def _erase_codes(self, typed: Typed) -> None:
        numeric, given = ~typed.mask([*typed.distinct, *typed.opaque]), self.spec.missing_values
        erase_known(typed, np.flatnonzero(numeric) if given else [], self.remarks)
        spared = {name for name, hint in typed.hints.items() if hint in _KEYS}
        spared |= typed.position.keys() & given if isinstance(given, dict) else set()
        numeric[[typed.position[name] for name in spared]] = False
        erase_sentinels(typed, numeric, self.remarks)
