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
from clinrank.core.vocabulary import fold, number_label, words
from clinrank.core.warnings import Topic, counted, listed
from clinrank.ingest import dates, flags
from clinrank.ingest.far_values import find_far_values
from clinrank.ingest.finding import Finding
from clinrank.ingest.labels import BLANK, NO, infer_levels, to_opaque
from clinrank.ingest.matrix import Matrix, columns_of
from clinrank.ingest.measurements import Numbers, file_mark, shared_prefix
from clinrank.ingest.names import KEY_HINTS, Hint, hints_of, never_zero
from clinrank.ingest.numbers import parse_number
from clinrank.ingest.recipe import ColumnRecipe, ListedCode, Mark
from clinrank.ingest.spec import ReadingSpec
from clinrank.ingest.text import Conversion, Text, texts_of
from clinrank.ingest.typed import Typed
from clinrank.io.cells import Cells, Flags

# Text with more labels than this that is mostly unique, or is named as a key, gets no levels.
_MANY_LABELS = 2_000
_FEW_LABELS, _SAMPLE = 20, 120
_TICKS = words("labels.yes", "labels.ticked")

_CODED = Topic(
    "coded_categories",
    "Numbers were read as categories, as the column's name calls them codes",
    "List the column under `numeric` to undo that.",
    warning=False,
)
_LISTS = Topic("listed_codes", "Lists were read as a flag for each common code", warning=False)
_TICKED = Topic("ticks", "One value and blanks were read as a flag", warning=False)
_SENTINEL = Topic(
    "sentinel_values",
    "Codes far outside a column's other values were read as missing",
    "If they are real, give that column its own list in `missing_values`.",
)
_POSSIBLE = Topic(
    "possible_sentinel",
    "Values that may be codes for missing were kept, and a heap of them is a level of its own",
    "If they are codes, name them in `missing_values`.",
)
_HEAPED = Topic(
    "heaped_values", "A heap of values far from the others is a level of its own", warning=False
)
_ZEROS = Topic(
    "possible_zero_code",
    "Zeros that this measurement cannot take were kept",
    "If they mean missing, name 0 for the column in `missing_values`.",
)
MIXED_UNITS = Finding(
    "mixed_units",
    "Its values form two like clusters far apart, as two units would. Convert them to one unit.",
)
_NO_COMMON_CODE = Finding("rare_levels", "It holds lists, but no code that 5 patients share.")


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
        # The columns of which the spec says how to read them.
        own_codes = spec.missing_values if isinstance(spec.missing_values, dict) else {}
        self.settled = {*spec.numeric, *spec.categorical, *own_codes, *cells.made}
        self.usual = ColumnRecipe.with_codes([] if own_codes else [*spec.missing_values], False)
        self.made_up = cells.unnamed | cells.made
        self.hints = hints_of([name for name in names if name not in self.made_up])
        if spec.read.header and (first := cells.names[0]) in cells.unnamed and first in names:
            self.hints[first] = Hint.ROW
        self.texts: dict[str, Text] = {}

    def typed(self) -> Typed:
        columns, sparse = self._dense_and_sparse()
        lists = {name: column for name, column in columns.items() if self._is_list(name, column)}
        textual = [
            column if self.rows is None else column.gather(self.rows)
            for name, column in columns.items()
            if name not in lists and self._is_text(name, column)
        ]
        self.texts = {x.name: x for x in texts_of(textual, self._blank_recipe, self._where)}
        converted, separators = self._convert_texts()
        listing = [self._split(name, lists[name], None) for name in lists]
        listing += [self._split(name, self.texts[name], sep) for name, sep in separators.items()]

        # The likely features come first, so that the table of them needs no copy.
        last = self.reserved | {name for name, hint in self.hints.items() if hint in KEY_HINTS}
        last |= {name for name, conversion in converted.items() if conversion.opaque}
        last |= (temporal := {name for name, column in columns.items() if _is_date(column)})
        names = sorted(columns.keys() - lists.keys() - separators.keys())
        names.sort(key=last.__contains__)
        sources = [
            (converted[name].lookup, self.texts[name].codes) if name in converted else columns[name]
            for name in names
        ]
        matrix = Matrix(sources, self.size, self.rows)
        recipes = [converted[x].recipe if x in converted else self._blank_recipe(x) for x in names]
        self._find_dates(matrix, names, recipes, temporal - converted.keys())
        self._find_ticks(matrix, names, recipes)
        unusable = self._judge_far_values(matrix, names, recipes)

        notes = {name: dict(conversion.notes) for name, conversion in converted.items()}
        for position, more in matrix.notes.items():
            notes[names[position]] = notes.get(names[position], {}) | more
        for name in converted:
            if columns[name].dtype.is_numeric() and name not in self.as_labels:
                notes[name][_CODED] = ""
        flag_recipes = dict.fromkeys(sparse.names if sparse else [], self.usual)
        for name, (found, own) in zip([*lists, *separators], listing, strict=True):
            flag_recipes |= own
            notes[name] = {_LISTS: counted(len(found.names), "flag")}
            unusable |= {} if found.names else {name: _NO_COMMON_CODE}
        place = {name: position for position, name in enumerate(names)}
        labelled = [x for x in converted if recipes[place[x]].kind is Kind.CATEGORICAL]
        labelled += [
            x for x, recipe in zip(names, recipes, strict=True) if recipe.tick and recipe.levels
        ]
        opaque = {name: x.lookup for name, x in converted.items() if x.opaque}
        return Typed(
            names,
            matrix.values,
            recipes,
            matrix.summary,
            flags=flags.joined([sparse, *(found for found, _ in listing)]),
            flag_recipes=flag_recipes,
            notes=notes,
            unusable=unusable,
            hints={name: hint for name, hint in self.hints.items() if name in place},
            made_up=self.made_up,
            distinct={
                place[x]: len(recipes[place[x]].levels) or int(np.isfinite(opaque[x]).sum())
                for x in labelled
            },
            samples={place[x]: self._sample(x, recipes[place[x]]) for x in labelled},
            spellings={place[name]: self.texts[name].spellings for name in opaque},
            unnamed=frozenset(
                place[x] for x in self.cells.unnamed if x in place and self.spec.read.header
            ),
            declared=frozenset(
                place[x] for x in (*self.as_numbers, *self.spec.categorical) if x in place
            ),
        )

    def _dense_and_sparse(self) -> tuple[dict[str, pl.Series], Flags | None]:
        """Return the columns that are to be dense, and the flags."""
        special = self.reserved | self.needed | self.as_labels | self.hints.keys()
        given, wanted = self.cells.flags, set(self.names)
        if given:
            kept = [at for at, x in enumerate(given.names) if x in wanted and x not in special]
            if len(kept) < len(given.names):
                given = Flags([given.names[at] for at in kept], given.matrix[:, kept])
            wanted -= set(given.names)
        columns = columns_of(self.cells, [name for name in self.names if name in wanted])
        special |= self.settled - self.cells.made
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

    def _is_list(self, name: str, column: pl.Series) -> bool:
        return column.dtype == pl.List and name not in self.reserved | self.as_labels

    def _is_text(self, name: str, column: pl.Series) -> bool:
        """Tell whether a column is text, or numbers whose size means nothing, as a code's does."""
        if name in self.as_labels or isinstance(column.dtype, pl.String | pl.Boolean | pl.List):
            return name not in self.as_numbers or column.dtype != pl.Boolean
        hint = self.hints.get(name)
        if hint not in (Hint.CODE, Hint.OTHER_ID) or name in self.as_numbers or _is_date(column):
            return False
        values = column.cast(pl.Float64).drop_nans().drop_nulls().to_numpy()
        return (
            len(values) > 0 and np.ptp(values) > 1 and (hint is Hint.CODE or not np.any(values % 1))
        )

    def _convert_texts(self) -> tuple[dict[str, Conversion], dict[str, str]]:
        """Return each column's conversion, or else the separator of the lists that it holds."""
        converted, separators = {}, {}
        # The thousands of genotypes or ticks of a wide table share a few sets of spellings.
        shared: dict[tuple[str, ...], Conversion] = {}
        special = self.reserved | self.needed | self.settled | self.hints.keys()
        for name, text in self.texts.items():
            plain = len(text.sizes) <= _FEW_LABELS and name not in special
            key = tuple(text.spellings.to_list()) if plain and text.recipe is self.usual else None
            if key in shared:
                converted[name] = shared[key]
            elif separator := self._separator(text):
                separators[name] = separator
            else:
                converted[name] = conversion = self._convert(text)
                # Merged spellings, and numbers among words, are settled by a column's own counts.
                if key and not conversion.notes and not any(map(parse_number, text.counts)):
                    shared[key] = conversion
        return converted, separators

    def _separator(self, text: Text) -> str | None:
        name = text.name
        given = name in self.reserved or name in self.as_labels or name in self.as_numbers
        if given or self.hints.get(name) in KEY_HINTS:
            return None
        if dates.are_dates(sorted(text.sample(_SAMPLE).counts)):
            return None
        return flags.find_separator(text, lambda: self._file_mark)

    def _convert(self, text: Text) -> Conversion:
        name, hint = text.name, self.hints.get(text.name)
        sample = text.sample(_SAMPLE)
        if name not in self.as_labels and dates.are_dates(sorted(sample.counts)):
            text = replace(
                text, recipe=text.recipe.but(date=True, day_first=self.spec.read.day_first)
            )
            return dates.to_days(text) if name in self.needed else to_opaque(text)
        labelled = name in self.as_labels or hint in (*KEY_HINTS, Hint.OTHER_ID, Hint.CODE)
        labelled &= name not in self.as_numbers and hint is not Hint.ROW
        if not labelled and sample.counts and (numbers := self._convert_numbers(text, sample)):
            return numbers
        key = hint in KEY_HINTS or name in self.spec.group_columns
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
            source, rows = source.spellings, source.codes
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

    def _sample(self, name: str, recipe: ColumnRecipe) -> list[str]:
        if 0 < len(recipe.levels) <= _SAMPLE:
            return list(recipe.levels)
        return sorted(self.texts[name].sample(_SAMPLE).counts)

    def _find_dates(
        self, matrix: Matrix, names: list[str], recipes: list[ColumnRecipe], declared: set[str]
    ) -> None:
        """Mark declared dates, ones like 20240131, and serial numbers under a date's name."""
        _, low, high, whole = matrix.summary
        compact = whole & (low >= 18500101) & (high <= 22001231)
        for position, name in enumerate(names):
            dated = name in declared
            if (compact[position] or name in self.hints) and name not in self.as_numbers:
                if recipes[position].kind is Kind.CATEGORICAL or recipes[position].date:
                    continue
                if compact[position] and dates.are_compact_dates(matrix.values[position]):
                    matrix.replace(position, dates.days_of_compact(matrix.values[position]))
                    dated = True
                dated |= self.hints.get(name) is Hint.DATE and high[position] > 5_000
            if dated:
                recipes[position] = recipes[position].but(date=True)

    def _find_ticks(self, matrix: Matrix, names: list[str], recipes: list[ColumnRecipe]) -> None:
        """Make a flag of each column that has one value and blanks."""
        present, low, high, _ = matrix.summary
        spared = self.settled | (self.reserved - {*self.spec.adjust_for})
        for at in np.flatnonzero((low == high) & (present <= self.size - MIN_PATIENTS)).tolist():
            name, recipe = names[at], recipes[at]
            label = recipe.levels[0] if recipe.levels else number_label(float(low[at]))
            # A measurement that was taken just once, and a code such as -9, are no ticks.
            repeated = fold(label) in _TICKS or present[at] >= MIN_PATIENTS
            missing = not recipe.levels and (low[at] < 0 or recipe.is_missing(label))
            if (
                name in spared
                or self.hints.get(name) in KEY_HINTS
                or recipe.date
                or missing
                or not repeated
            ):
                continue
            ticked = ~np.isnan(matrix.values[at])
            if fold(label) in NO:
                # A flag would say that the blanks mean yes, which nothing shows.
                match = recipe.match if recipe.levels else "number"
                recipe = recipe.but(kind=Kind.CATEGORICAL, levels=(BLANK, label), match=match)
            else:
                recipe = recipe.but(kind=Kind.NUMERIC, levels=())
            matrix.replace(at, ticked.astype(np.float64))
            recipes[at] = recipe.but(tick=True)
            matrix.note(at, _TICKED)

    def _judge_far_values(
        self, matrix: Matrix, names: list[str], recipes: list[ColumnRecipe]
    ) -> dict[str, Finding]:
        """Erase missing-value codes and record heaps. Return the columns that mix two units."""
        numeric = np.array(
            [x.kind is Kind.NUMERIC and not x.date and not x.tick for x in recipes], bool
        )
        for position in np.flatnonzero(numeric).tolist() if self.spec.missing_values else ():
            matrix.erase(position, recipes[position].missing_numbers)
        spared = {name for name, hint in self.hints.items() if hint in KEY_HINTS} | self.cells.made
        spared |= (
            {*self.spec.missing_values} if isinstance(self.spec.missing_values, dict) else set()
        )
        numeric &= np.array([name not in spared for name in names], bool)
        unusable = {}
        for at, far in find_far_values(names, matrix.values, matrix.summary, numeric).items():
            if far.codes:
                rows = counted(matrix.erase(at, far.codes), "row")
                matrix.note(
                    at, _SENTINEL, f"{listed(map(number_label, sorted(far.codes)))} in {rows}"
                )
            if far.heaps or far.doubtful:
                # The values may be one patient's, which no result may show.
                highest = max([*far.doubtful, *np.ravel(far.heaps)]) >= matrix.summary.high[at]
                matrix.note(
                    at,
                    _POSSIBLE if far.may_be_codes else _HEAPED,
                    "its highest" if highest else "its lowest",
                )
            if far.second_unit:
                unusable[names[at]] = MIXED_UNITS
            codes = (*recipes[at].missing_numbers, *far.codes)
            recipes[at] = recipes[at].but(missing_numbers=codes, heaps=far.heaps)
        zeros = np.flatnonzero(numeric & (matrix.summary.low == 0) & (matrix.summary.high > 10))
        for name in never_zero([names[position] for position in zeros.tolist()]):
            column = matrix.values[at := names.index(name)]
            if column[column > 0].min() > np.median(column[column > 0]) / 4:
                matrix.note(at, _ZEROS, counted(np.count_nonzero(column == 0), "row"))
        return unusable


def _is_date(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.Date | pl.Datetime | pl.Time)
