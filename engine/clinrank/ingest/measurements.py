"""Decides whether a column of text holds numbers, and converts numbers and dates."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from clinrank.core.arrays import Floats
from clinrank.core.errors import InputError
from clinrank.core.vocabulary import fold, means_no_number, words
from clinrank.core.warnings import Topic, counted
from clinrank.ingest.dates import days_of
from clinrank.ingest.flags import find_separator
from clinrank.ingest.names import is_measure
from clinrank.ingest.numbers import Number, parse_number
from clinrank.ingest.recipe import ColumnRecipe, Mark
from clinrank.ingest.text import Conversion, Text, texts_of
from clinrank.io.cells import Cells

# With more distinct numbers than this a column is a measurement, whatever else is in it.
_SCALE = 10
_MOST_WORDS_IN_A_MEASUREMENT = 0.2
_MOST_WORDS_IN_A_SCALE = 0.02
_TOO_LOW = words("labels.too_low")
_CODE = re.compile(r"[a-z]{1,3}-?\d[\w.\-]*|\d+[a-z]\w*|\d+([,;|]\s?\d+){2,}", re.IGNORECASE)
_PREFIX = re.compile(r"[^\W\d][^:=]{0,60}[:=]")

_CENSORED = Topic(
    "censored_values",
    "Values written with < or > were read at their limit",
    "Ranks use that limit.",
)
_WORDS = Topic("missing_words", "Words for an absent number were read as missing", warning=False)
_COMMA = Topic("decimal_comma", "Commas were read as decimal marks", warning=False)
_THOUSANDS = Topic("thousands_marks", "Marks between thousands were ignored", warning=False)
_UNITS = Topic("units", "The unit or label beside each number was ignored", warning=False)


def shared_prefix(labels: Iterable[str]) -> str:
    """Return what stands before every value, as `age:` does in `age: 66`, or else ""."""
    prefixes = {found[0] if (found := _PREFIX.match(label)) else "" for label in labels}
    return prefixes.pop() if len(prefixes) == 1 else ""


class Numbers:
    """A column's spellings, sorted into numbers, missing values and other words.

    A number in another unit than the column's is a word. By default that is the commonest unit.
    """

    def __init__(self, text: Text, unit: str | None = None) -> None:
        if prefix := text.recipe.prefix:
            text = replace(
                text, spellings=text.spellings.str.strip_chars().str.strip_prefix(prefix)
            )
        self.text, recipe = text, text.recipe
        # One `<0.01` makes a laboratory's column text. Its plain numbers are read all at once.
        self.with_point, self.with_comma = _read_plain(text.spellings, recipe.missing_codes)
        plain = self._numeric
        rest = np.flatnonzero(~plain)
        labels = {at: x for at, x in zip(rest.tolist(), text.only(rest).labels, strict=True) if x}
        found = {at: number for at, label in labels.items() if (number := parse_number(label))}
        if unit is None:
            units = Counter({"": text.sizes[plain].sum()})
            for at, number in found.items():
                units[number.unit] += text.sizes[at]
            unit = min(units, key=lambda name: (-units[name], name))
        # Among bare numbers, `L` marks a low value.
        self.parsed = {at: n for at, n in found.items() if n.unit in ("", unit or "l")}
        self._store(self.parsed)
        self.unit, self.floor, self.labels = unit, recipe.floor, labels
        if too_low := [at for at, x in labels.items() if fold(x).strip("[]") in _TOO_LOW]:
            values = self.values(recipe.decimal)[self._numeric]
            if self.floor is None and len(values) > _SCALE and values.min() >= 0:
                self.floor = float(values.min())
            if self.floor is not None:
                self.parsed |= dict.fromkeys(too_low, Number(self.floor, self.floor, "<"))
                self._store(self.parsed)
        others = {at: label for at, label in labels.items() if at not in self.parsed}
        self.absent = [
            at for at, x in others.items() if recipe.default_missing and means_no_number(x)
        ]
        self.words = {at: others[at] for at in others.keys() - set(self.absent)}
        self.count = int(np.count_nonzero(self._numeric))

    def _store(self, numbers: dict[int, Number]) -> None:
        self.with_point[list(numbers)] = [number.with_point for number in numbers.values()]
        self.with_comma[list(numbers)] = [number.with_comma for number in numbers.values()]

    @property
    def _numeric(self) -> np.ndarray:
        return ~np.isnan(np.fmax(self.with_point, self.with_comma))

    def values(self, decimal: Mark | None = None) -> Floats:
        """Return each spelling's number, by this decimal mark where either could be meant."""
        first, second = (self.with_point, self.with_comma)[:: -1 if decimal == "," else 1]
        return np.where(np.isnan(first), second, first)

    @property
    def proven_mark(self) -> Mark | None:
        """The decimal mark, if some numbers can be read only with it and none only without."""
        comma = np.any(np.isnan(self.with_point) & self._numeric)
        point = np.any(np.isnan(self.with_comma) & self._numeric)
        return None if comma == point else "," if comma else "."

    def are_codes(self) -> bool:
        """Tell codes by leading zeros, by a `V45` among `428` and `250.01`, or by sheer length."""
        if sum(1 for x in self.words.values() if _CODE.fullmatch(x) and not parse_number(x)) > 2:
            return True
        digits = [self.labels[at] for at in self.parsed if self.labels[at].isdigit()]
        if any(len(label) > 15 for label in digits):
            return not is_measure(self.text.name)
        if not any(label[0] == "0" and label[1:] for label in digits):
            return False
        distinct = len(np.unique(self.values()[self._numeric]))
        if distinct < self.count:
            return sum(n.padded for n in self.parsed.values()) > 1 or distinct <= 2 * _SCALE
        return not is_measure(self.text.name)

    def are_a_quantity(self) -> bool:
        """Tell whether the column is a measurement or a scale, and not a set of labels."""
        if not self.count or self.are_codes():
            return False
        values, sizes, exact = self.values(), self.text.sizes, self._numeric
        exact[[at for at, number in self.parsed.items() if number.limit]] = False
        distinct = len(np.unique(values[exact]))
        below, above = ({values[at] for at, n in self.parsed.items() if n.limit == x} for x in "<>")
        # These are bands such as `<65` and `>=65`, or grades such as `1+`, `2+` and `4-`.
        grades = max(len(below), len(above)) > 1
        grades |= any(
            n.accounting and self.labels[at][:-1].lstrip("(").isdigit()
            for at, n in self.parsed.items()
        )
        if not distinct or below & above or (distinct <= _SCALE and grades):
            return False
        in_words = sizes[list(self.words)].sum()
        total = in_words + sizes[self._numeric].sum()
        # Python writes a missing value as `None`, but on a short scale that is an answer.
        nones = [at for at, word in self.words.items() if fold(word) == "none"]
        if distinct > _SCALE or not in_words:
            return bool(in_words - sizes[nones].sum() <= _MOST_WORDS_IN_A_MEASUREMENT * total)
        stray = in_words <= _MOST_WORDS_IN_A_SCALE * total and distinct > 1
        return bool(stray and not nones and not any(map(_CODE.fullmatch, self.words.values())))

    def convert(self, file_mark: Callable[[], Mark | None]) -> Conversion:
        """Return the numbers. `1,234` is settled by the column's others, or else by the file's."""
        ambiguous = np.abs(self.with_point - self.with_comma) > 0
        mark, sizes = self.proven_mark, self.text.sizes
        if ambiguous.any() and not mark:
            mark = file_mark() or self.text.recipe.decimal or self._harmless_mark(ambiguous)
        values = self.values(mark)
        recipe = self.text.recipe.but(
            decimal=mark,
            thousands=bool(np.any(np.abs(values[ambiguous]) >= 1000)),
            unit=self.unit,
            floor=self.floor,
        )
        notes = self.text.unreadable(np.isin(np.arange(len(sizes)), list(self.words)))
        limits = [at for at, number in self.parsed.items() if number.limit]
        for topic, chosen in ((_CENSORED, limits), (_WORDS, self.absent)):
            if chosen:
                notes[topic] = counted(sizes[chosen].sum(), "cell")
        used = {
            _COMMA: mark == ",",
            _THOUSANDS: recipe.thousands,
            _UNITS: self.unit + recipe.prefix,
        }
        return Conversion(recipe, values, notes | dict.fromkeys(filter(used.get, used), ""))

    def _harmless_mark(self, ambiguous: np.ndarray) -> Mark:
        """Return the mark to assume where nothing shows it, or refuse if the choice matters."""
        commas = np.any(np.abs(self.with_point[ambiguous]) > np.abs(self.with_comma[ambiguous]))
        bare = self.values()[self._numeric & ~ambiguous]
        # If every value has the mark, either reading scales them alike and changes no rank.
        if not len(bare) or (not commas and bare.max() < 100):
            return "," if commas else "."
        detail = (
            f"The {',' if commas else '.'!r} in the numbers of {self.text.name!r} may mark "
            "decimals or thousands. Set `read.decimal` to the file's decimal mark."
        )
        raise InputError("ambiguous_number", detail)


def _read_plain(spellings: pl.Series, missing: tuple[str, ...]) -> tuple[Floats, Floats]:
    """Return, with a decimal point and with a comma, the spellings that are digits and one mark."""
    cell = pl.first().str.strip_chars()
    plain = cell.str.contains(r"^-?(0|[1-9][0-9]{0,14})([.,][0-9]+)?$") & ~cell.is_in(missing)
    value = pl.when(plain).then(cell.str.replace(",", ".", literal=True).cast(float, strict=False))
    grouped = pl.when(cell.str.contains(r"^-?[1-9][0-9]{0,2}[.,][0-9]{3}$"))
    with_point, with_comma = spellings.to_frame().select(
        pl.when(cell.str.contains(other, literal=True))
        .then(grouped.then((1000 * value).round()))
        .otherwise(value)
        .alias(other)
        for other in ",."
    )
    return with_point.to_numpy(writable=True), with_comma.to_numpy(writable=True)


def to_days(text: Text) -> Conversion:
    """Return a column of dates as days since 1970."""
    days, day_first = days_of(text.name, text.labels, text.recipe.day_first)
    unreadable = np.isnan(days) & np.array([label != "" for label in text.labels])
    return Conversion(text.recipe.but(day_first=day_first), days, text.unreadable(unreadable))


def file_mark(cells: Cells, given: Mark | None, fitted: Mark | None = None) -> Mark | None:
    """Return the table's decimal mark. Only its plain numbers overrule that of a `fitted` table."""
    fractions = (x.dtype.is_float() and (x != x.floor()).any() for x in cells.frame)
    if mark := given or (cells.reading.decimal if any(fractions) else None) or fitted:
        return "," if mark == "," else "."
    marks = set()
    columns = [column[:10_000] for column in cells.frame if column.dtype == pl.String]
    for text in texts_of(columns, lambda _: ColumnRecipe(), cells.where):
        marked = text.spellings.str.contains(r"^\W*[\d.,]*\d[.,]\d+\s*$").to_numpy()
        # A few pairs such as `1,3` may be ticked options, and prove nothing.
        if 2 * np.count_nonzero(marked) > len(marked) and not find_separator(text, lambda: "."):
            marks.add(Numbers(text.only(np.flatnonzero(marked))).proven_mark)
    if len(marks := marks - {None}) == 1:
        return marks.pop()
    return "." if cells.reading.separator == "," else None
