"""Gives each column of the cells its type."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from clinrank.core.arrays import Ints
from clinrank.core.errors import InputError
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.table import Kind
from clinrank.core.vocabulary import number_label
from clinrank.core.warnings import Topic, counted
from clinrank.ingest import corrections, dates, flags
from clinrank.ingest.finding import Finding
from clinrank.ingest.labels import infer_levels, to_opaque
from clinrank.ingest.matrix import Matrix, columns_of
from clinrank.ingest.measurements import Numbers, file_mark, shared_prefix, to_days
from clinrank.ingest.names import KEY_HINTS, Hint, hints_of
from clinrank.ingest.numbers import parse_number
from clinrank.ingest.recipe import ColumnRecipe, ListedCode, Mark
from clinrank.ingest.spec import ReadingSpec
from clinrank.ingest.text import Conversion, Text, texts_of
from clinrank.ingest.typed import Typed
from clinrank.io.cells import Cells, Flags

# Text with more labels than this that is mostly unique, or is named as a key, gets no levels.
_MANY_LABELS = 2_000
_FEW_LABELS, _SAMPLE = 20, 120
_TEXT_TYPES, _DATE_TYPES = {pl.String, pl.Boolean, pl.List}, {pl.Date, pl.Datetime, pl.Time}

_CODED = Topic(
    "coded_categories",
    "Numbers were read as categories, as the column's name calls them codes",
    "List the column under `numeric` to undo that.",
    warning=False,
)
_LISTS = Topic("listed_codes", "Lists were read as a flag for each common code", warning=False)
_NO_COMMON_CODE = Finding("rare_levels", "It holds lists, but no code that 5 patients share.")


Converted = dict[str, tuple[Text, Conversion]]
# For each column of lists: the lists or their text, and the separator within that text.
Lists = dict[str, tuple[pl.Series | Text, str | None]]


def infer_types(
    cells: Cells,
    spec: ReadingSpec,
    names: Sequence[str],
    rows: Ints | None = None,
    needed: Collection[str] = (),
) -> Typed:
    """Return these columns typed, on these rows or on all.

    The `needed` ones are converted in full, even if they look like dates or identifiers.
    """
    return _Inference(cells, spec, names, rows, needed).typed()


class _Inference:
    """The state of one call to `infer_types`."""

    def __init__(
        self,
        cells: Cells,
        spec: ReadingSpec,
        names: Sequence[str],
        rows: Ints | None,
        needed: Collection[str],
    ) -> None:
        self.cells, self.spec, self.names, self.rows = cells, spec, names, rows
        self.size = cells.rows if rows is None else len(rows)
        self.needed, self.reserved = {*needed, *spec.numeric}, set(spec.reserved_columns())
        self.as_numbers = set(spec.numeric)
        labels = {*spec.categorical, *cells.categorical, *spec.group_columns, spec.strata or ""}
        self.as_labels = labels - self.as_numbers
        self.own_codes = spec.missing_values if isinstance(spec.missing_values, dict) else {}
        self.usual = ColumnRecipe.with_codes(
            [] if self.own_codes else [*spec.missing_values], False
        )
        self.made_up = cells.unnamed | cells.made
        self.hints = hints_of([name for name in names if name not in self.made_up])
        if spec.read.header and (first := cells.names[0]) in cells.unnamed and first in names:
            self.hints[first] = Hint.ROW
        self.keys = {name for name, hint in self.hints.items() if hint in KEY_HINTS}
        # The columns of which the spec or the file says something take no short cut.
        self.special = {*self.reserved, *self.needed, *self.as_labels, *self.own_codes}

    def typed(self) -> Typed:
        columns, sparse = self._dense_and_sparse()
        converted, lists = self._convert_texts(columns)
        matrix = self._matrix({x: columns[x] for x in columns.keys() - lists.keys()}, converted)
        unusable = self._correct(matrix, columns)
        notes, parts = matrix.notes, [sparse]
        flag_recipes = dict.fromkeys(sparse.names if sparse else [], self.usual)
        for name, (source, separator) in lists.items():
            found, recipes = self._split(name, source, separator)
            parts.append(found)
            flag_recipes |= recipes
            notes[name] = {_LISTS: counted(len(recipes), "flag")}
            if not recipes:
                unusable[name] = _NO_COMMON_CODE

        distinct, samples, spellings = {}, {}, {}
        for position, (name, recipe) in enumerate(zip(matrix.names, matrix.recipes, strict=True)):
            if recipe.levels:
                distinct[position], samples[position] = len(recipe.levels), list(recipe.levels)
            if name in converted and not 0 < len(recipe.levels) <= _SAMPLE:
                text, conversion = converted[name]
                if conversion.opaque:
                    spellings[position] = text.spellings
                if recipe.kind is Kind.CATEGORICAL:
                    distinct.setdefault(position, int(np.isfinite(conversion.lookup).sum()))
                    samples[position] = sorted(text.sample(_SAMPLE).counts)

        dense = set(matrix.names)

        def positions(names: Collection[str]) -> frozenset[int]:
            return frozenset(at for at, name in enumerate(matrix.names) if name in names)

        return Typed(
            matrix.names,
            matrix.values,
            matrix.recipes,
            matrix.summary,
            flags=flags.joined(parts),
            flag_recipes=flag_recipes,
            notes=notes,
            unusable=unusable,
            hints={name: hint for name, hint in self.hints.items() if name in dense},
            made_up=self.made_up,
            distinct=distinct,
            samples=samples,
            spellings=spellings,
            unnamed=positions(self.cells.unnamed if self.spec.read.header else ()),
            declared=positions({*self.spec.numeric, *self.spec.categorical}),
        )

    def _matrix(self, columns: dict[str, pl.Series], converted: Converted) -> Matrix:
        """Return the matrix with the likely features first, so that their table needs no copy."""
        last = (
            self.reserved | self.keys | {x for x, (_, found) in converted.items() if found.opaque}
        )
        last |= (temporal := {name for name, column in columns.items() if _is_date(column)})
        ordered = {x: columns[x] for x in sorted(sorted(columns), key=last.__contains__)}
        matrix = Matrix(ordered, converted, self._blank_recipe, self.size, self.rows)
        for name in temporal - converted.keys():
            matrix.amend(matrix.names.index(name), date=True)
        return matrix

    def _correct(self, matrix: Matrix, columns: dict[str, pl.Series]) -> dict[str, Finding]:
        """Apply the rules that go by a column's numbers, and return the unusable columns."""
        for position, (name, recipe) in enumerate(zip(matrix.names, matrix.recipes, strict=True)):
            if recipe.kind is Kind.NUMERIC and recipe.missing_numbers:
                matrix.erase(position, recipe.missing_numbers)
            elif recipe.levels and name not in self.as_labels and columns[name].dtype.is_numeric():
                matrix.note(position, _CODED)
        # A made column is exactly what it seems, and the spec's own codes replace the search.
        exact = self.cells.made | self.keys | set(self.own_codes)
        corrections.mark_dates(matrix, self.hints, self.cells.made | self.as_numbers)
        given = {
            *self.spec.numeric,
            *self.spec.categorical,
            *self.reserved - {*self.spec.adjust_for},
        }
        corrections.flag_ticks(matrix, exact | given)
        return corrections.judge_far_values(matrix, exact)

    def _dense_and_sparse(self) -> tuple[dict[str, pl.Series], Flags | None]:
        """Return the columns that are to be dense, and the flags."""
        special = self.special
        given, wanted = self.cells.flags, set(self.names)
        if given:
            kept = [at for at, x in enumerate(given.names) if x in wanted and x not in special]
            if len(kept) < len(given.names):
                given = Flags([given.names[at] for at in kept], given.matrix[:, kept])
            wanted -= set(given.names)
        columns = columns_of(self.cells, [name for name in self.names if name in wanted])
        found = flags.rare_flags([column for x, column in columns.items() if x not in special])
        for name in found.names if found else ():
            del columns[name]
        for name in self.as_numbers & self.cells.codes.keys() & columns.keys():
            codes = dict(self.cells.codes[name])
            columns[name] = columns[name].replace_strict(
                codes, default=None, return_dtype=pl.Float64
            )
        if (sparse := flags.joined([given, found])) and self.rows is not None:
            sparse = Flags(sparse.names, sparse.matrix[self.rows])
        return columns, sparse

    def _where(self, row: int) -> str:
        return self.cells.where(row if self.rows is None else self.rows[row])

    def _blank_recipe(self, name: str) -> ColumnRecipe:
        """Return a recipe that knows only the spec's missing codes for the column."""
        given = self.spec.missing_values
        own = isinstance(given, dict) and name in given
        if not own and name not in self.cells.codes:
            return self.usual
        codes = given.get(name, []) if isinstance(given, dict) else given
        # A missing code also stands for the label that the file gives it.
        labels = self.cells.codes.get(name, {}).items()
        codes = [*codes, *(label for label, code in labels if number_label(float(code)) in codes)]
        return ColumnRecipe.with_codes(codes, replace=own)

    def _is_text(self, name: str, column: pl.Series) -> bool:
        """Tell whether a column is text, or numbers whose size means nothing, as a code's does."""
        if name in self.as_labels or type(column.dtype) in _TEXT_TYPES:
            return name not in self.as_numbers or column.dtype != pl.Boolean
        hint = self.hints.get(name)
        if hint not in (Hint.CODE, Hint.OTHER_ID) or name in self.as_numbers or _is_date(column):
            return False
        values = column.cast(pl.Float64).drop_nans().drop_nulls().to_numpy()
        return (
            len(values) > 0 and np.ptp(values) > 1 and (hint is Hint.CODE or not np.any(values % 1))
        )

    def _convert_texts(self, columns: dict[str, pl.Series]) -> tuple[Converted, Lists]:
        """Return the conversion of each column of text, apart from those that hold lists."""
        converted: Converted = {}
        lists: Lists = {}
        textual = []
        for name, column in columns.items():
            if not self._is_text(name, column):
                continue
            if column.dtype == pl.List and name not in self.reserved and name not in self.as_labels:
                lists[name] = column, None
            else:
                textual.append(column if self.rows is None else column.gather(self.rows))
        # The thousands of genotypes or ticks of a wide table share a few sets of spellings.
        shared: dict[tuple[str, ...], Conversion] = {}
        for text in texts_of(textual, self._blank_recipe, self._where):
            plain = len(text.sizes) <= _FEW_LABELS and text.name not in self.special
            plain &= text.name not in self.hints
            key = tuple(text.spellings.to_list()) if plain else ()
            if key in shared:
                converted[text.name] = text, shared[key]
            elif separator := self._separator(text):
                lists[text.name] = text, separator
            else:
                converted[text.name] = text, (conversion := self._convert(text))
                # Merged spellings, and numbers among words, are settled by a column's own counts.
                if key and not conversion.notes and not any(map(parse_number, text.counts)):
                    shared[key] = conversion
        return converted, lists

    def _separator(self, text: Text) -> str | None:
        name = text.name
        given = name in self.reserved or name in self.as_labels or name in self.as_numbers
        if given or name in self.keys or dates.are_dates(sorted(text.sample(_SAMPLE).counts)):
            return None
        return flags.find_separator(text, lambda: self._file_mark)

    def _convert(self, text: Text) -> Conversion:
        name, hint = text.name, self.hints.get(text.name)
        sample = text.sample(_SAMPLE)
        if name not in self.as_labels and dates.are_dates(sorted(sample.counts)):
            text = replace(
                text, recipe=text.recipe.but(date=True, day_first=self.spec.read.day_first)
            )
            return to_days(text) if name in self.needed else to_opaque(text)
        labelled = name in self.as_labels or hint in (*KEY_HINTS, Hint.OTHER_ID, Hint.CODE)
        labelled &= name not in self.as_numbers and hint is not Hint.ROW
        if not labelled and sample.counts and (numbers := self._convert_numbers(text, sample)):
            return numbers
        key = name in self.keys or name in self.spec.group_columns
        mostly = hint is not Hint.CODE and len(text.sizes) > self.size / 2
        if len(text.sizes) > _MANY_LABELS and (key or mostly) and name not in self.needed:
            return to_opaque(text, kind=Kind.CATEGORICAL)
        return infer_levels(text)

    def _convert_numbers(self, text: Text, sample: Text) -> Conversion | None:
        name, forced = text.name, text.name in self.as_numbers
        prefix = shared_prefix(sample.counts)
        if not forced and not any(
            parse_number(x.removeprefix(prefix).strip()) for x in sample.counts
        ):
            return None
        # No message about a column that nobody uses should stop the job.
        unused = name in self.spec.exclude or not (name in self.reserved or self.spec.allows(name))
        recipe = text.recipe.but(prefix=prefix, decimal="." if unused else None)
        if not forced and len(text.sizes) > _MANY_LABELS:
            # This spares a million record numbers the full look.
            first = Numbers(replace(sample, recipe=recipe))
            if 4 * first.count < len(sample.sizes) or first.are_codes():
                return None
        numbers = Numbers(replace(text, recipe=recipe))
        if forced and not numbers.count:
            detail = f"The column {name!r} is listed under `numeric`, but holds no number."
            raise InputError("not_numeric", detail)
        quantity = forced or numbers.are_a_quantity()
        return numbers.convert(lambda: self._file_mark) if quantity else None

    @cached_property
    def _file_mark(self) -> Mark | None:
        return file_mark(self.cells, self.spec.read.decimal)

    def _split(
        self, name: str, source: pl.Series | Text, separator: str | None
    ) -> tuple[Flags, dict[str, ColumnRecipe]]:
        """Return a flag for each code that enough rows list, and the flags' recipes."""
        blank, rows = self._blank_recipe(name), self.rows
        if isinstance(source, Text):
            rows, source = source.codes, source.spellings
        codes, matrix = flags.split_lists(source, separator, blank, rows)
        sizes, taken = np.diff(matrix.indptr), set(self.cells.names)
        kept = [
            at
            for at, code in enumerate(codes)
            if sizes[at] >= MIN_PATIENTS and f"{name}={code}" not in taken
        ]
        recipes = {
            f"{name}={codes[at]}": blank.but(
                listed=ListedCode(column=name, code=codes[at], separator=separator)
            )
            for at in kept
        }
        return Flags(list(recipes), matrix[:, kept]), recipes


def _is_date(column: pl.Series) -> bool:
    return type(column.dtype) in _DATE_TYPES
