"""Converts one column of text by its recipe, and says what that did to it."""

import re
from collections import Counter
from copy import copy
from functools import cached_property

import numpy as np
import polars as pl

from clinrank.core.arrays import Floats
from clinrank.core.vocabulary import MISSING_CODES, clean, number_label
from clinrank.core.warnings import Remarks, Topic, counted
from clinrank.ingest.codes import count_codes, encode_numbers, recode
from clinrank.ingest.dates import days_of
from clinrank.ingest.inference import Numbers
from clinrank.ingest.labels import find_levels
from clinrank.ingest.numbers import PlainNumbers
from clinrank.ingest.reading.cells import Cells
from clinrank.ingest.recipe import ColumnRecipe

_SAMPLE = 120
_MANY = 100_000
_TYPICAL = 12
_PADDED = re.compile(r"\n\s*0\d")

CENSORED = Topic(
    "censored_values",
    "Values written with < or > were read at their limit",
    "Ranks use that limit.",
)
UNREADABLE = Topic(
    "unreadable_values",
    "Cells that cannot be read like the rest of their column were taken as missing",
    "Mend them, name them in `missing_values`, or list the column under `categorical`.",
)
MERGED = Topic("merged_labels", "Labels that differ only in case, blanks or spelling were merged")
_WORDS = Topic("missing_words", "Words for an absent number were read as missing", warning=False)
_COMMA = Topic("decimal_comma", "Commas were read as decimal marks", warning=False)
_THOUSANDS = Topic("thousands_marks", "Marks between thousands were ignored", warning=False)
_UNITS = Topic("units", "The unit after each number was ignored", warning=False)


class TextColumn:
    """Its `codes` index `spellings` until one of the `to_` methods rewrites them in place."""

    def __init__(self, cells: Cells, name: str, recipe: ColumnRecipe) -> None:
        self.cells, self.name, self.gaps = cells, name, recipe
        self.codes = cells.column(name)
        self.spellings = cells.spellings[name] if name in cells.spellings else self._spell_numbers()
        self.sizes = count_codes(self.codes, len(self.spellings))
        self.lookup = np.full(len(self.sizes), np.nan)
        self.plain: PlainNumbers | None = None

    def thinned(self) -> "TextColumn":
        """If it is mostly plain numbers, a copy in which a few stand for them all.

        One `<0.01` makes a laboratory's column text, and its other values need no close look.
        """
        first = self.spellings[: 4 * _TYPICAL].to_list()
        if len(PlainNumbers.among(first).places) <= 2 * _TYPICAL:
            return self
        used = zip(self.written, self.sizes.tolist(), strict=True)
        codes = self.gaps.missing_codes
        texts = [
            text if size and not (codes and self.gaps.is_gap(text)) else "" for text, size in used
        ]
        plain = PlainNumbers.among(texts)
        # Leading zeros are judged by whether the same number is also written without them.
        if 2 * len(plain.places) <= len(texts) or _PADDED.search("\n".join(["", *texts])):
            return self
        thin, typical = copy(self), plain.typical(_TYPICAL)
        thin.plain, thin.sizes = plain, self.sizes.copy()
        thin.sizes[plain.places] = 0
        thin.sizes[typical] = 1
        thin.sizes[typical[0]] += self.sizes.sum() - thin.sizes.sum()
        return thin

    def _spell_numbers(self) -> pl.Series:
        codes, firsts = encode_numbers(self.codes)
        spellings = [number_label(x) if x == x else "" for x in self.codes[firsts].tolist()]
        self.codes[:] = codes
        return pl.Series(spellings, dtype=pl.String)

    @cached_property
    def written(self) -> list[str]:
        return self.spellings.to_list()

    @cached_property
    def labels(self) -> dict[int, str]:
        """The clean text of each code that occurs and is not a gap."""
        used = np.flatnonzero(self.sizes).tolist()
        spellings, is_gap = self.written, self.gaps.is_gap
        return {code: label for code in used if not is_gap(label := clean(spellings[code]))}

    @cached_property
    def counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        sizes = self.sizes.tolist()
        for code, label in self.labels.items():
            counts[label] += sizes[code]
        return counts

    @cached_property
    def sample(self) -> Counter[str]:
        """Some of `counts`, the same whatever the rows' order, and cheap however many there are."""
        if np.count_nonzero(self.sizes) <= _SAMPLE:
            return Counter(dict(sorted(self.counts.items())))
        hashes = self.spellings.hash().to_numpy()
        bar = 2**64 // max(int(np.count_nonzero(self.sizes)), _SAMPLE) * _SAMPLE - 1
        drawn = np.flatnonzero(hashes <= np.uint64(bar))
        drawn = drawn[self.sizes[drawn] > 0]
        labels = zip(
            map(clean, self.spellings.gather(drawn)), self.sizes[drawn].tolist(), strict=True
        )
        return Counter(
            {label: size for label, size in sorted(labels) if not self.gaps.is_gap(label)}
        )

    def to_numbers(self, recipe: ColumnRecipe, numbers: Numbers, remarks: Remarks) -> None:
        parsed, counts = numbers.parsed, self.counts
        self._report_unreadable(set(numbers.words), remarks)
        if censored := sum(counts[label] for label, number in parsed.items() if number.limit):
            remarks.about(self.name, CENSORED, counted(censored, "cell"))
        if absent := counts.total() - sum(counts[label] for label in (*parsed, *numbers.words)):
            remarks.about(self.name, _WORDS, counted(absent, "cell"))
        used = {_COMMA: recipe.decimal == ",", _THOUSANDS: recipe.thousands, _UNITS: recipe.unit}
        for topic in filter(used.get, used):
            remarks.about(self.name, topic)
        if self.plain:
            self.lookup[self.plain.places] = self.plain.read(recipe.decimal)
        self._rewrite(
            [
                parsed[label].value(recipe.decimal) if label in parsed else np.nan
                for label in self.labels.values()
            ]
        )

    def to_days(self, recipe: ColumnRecipe, remarks: Remarks) -> ColumnRecipe:
        labels = list(self.labels.values())
        days, day_first = days_of(self.name, labels, recipe.day_first)
        self._report_unreadable({labels[at] for at in np.flatnonzero(np.isnan(days))}, remarks)
        self._rewrite(days)
        return recipe.but(day_first=day_first)

    def to_levels(self, recipe: ColumnRecipe, remarks: Remarks) -> tuple[str, ...]:
        levels, places = find_levels(recipe, list(self.labels.values()))
        found = len(set(places))
        if len(places) > found and recipe.match != "number":
            detail = f"{len(places)} spellings of {counted(found, 'label')}"
            remarks.about(self.name, MERGED, detail)
        self._rewrite(places)
        return levels

    def to_presence(self) -> int:
        """Only mark the gaps, in a column that will not be ranked. Gives the distinct values."""
        if np.count_nonzero(self.sizes) <= _SAMPLE:
            self._rewrite(list(self.labels))
            return len(self.counts)
        # Among very many values, a missing code that occurs just once is not worth the search.
        tried = np.flatnonzero(self.sizes > (np.count_nonzero(self.sizes) > _MANY))
        text = self.spellings.gather(tried)
        codes = ["", *MISSING_CODES] if self.gaps.default_missing else [""]
        if self.gaps.missing_codes:
            codes += [label for label in map(str.strip, text) if self.gaps.is_gap(clean(label))]
        gaps = tried[text.str.strip_chars().is_in(codes).to_numpy()]
        if len(gaps):
            lookup = np.arange(len(self.spellings), dtype=np.float64)
            lookup[gaps] = np.nan
            recode(self.codes, lookup)
        return int(np.count_nonzero(self.sizes)) - len(gaps)

    def _rewrite(self, values: list[float] | list[int] | Floats) -> None:
        """`values` has one entry for each of `labels`."""
        self.lookup[list(self.labels)] = values
        recode(self.codes, self.lookup)

    def _report_unreadable(self, words: set[str], remarks: Remarks) -> None:
        if words:
            codes = [code for code, label in self.labels.items() if label in words]
            rows = np.flatnonzero(np.isin(self.codes, codes))
            detail = f"{counted(len(rows), 'cell')}, the first on {self.cells.where(rows[0])}"
            remarks.about(self.name, UNREADABLE, detail)
