"""Numbers as people and laboratories write them."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.ingest.recipe import Mark

_PLAIN = {
    mark: re.compile(
        rf"-?(?:[1-9]\d{{0,2}}([{mark}]\d{{3}})|(?:0|[1-9]\d{{0,14}})([{mark}]\d+)?)", re.ASCII
    )
    for mark in ".,"
}
_DRESSED = re.compile(
    r"(?P<limit>[<>]=?|=[<>]|[≤≥]|(?:less|greater|more) than|under|below|over|above)?\s*"
    r"(?:[~≈=']|ca?\.|ca\b|approx\.?|about|circa)?\s*"
    r"(?P<sign>[-+]?)\s*[$€£]?\s*"
    r"(?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|[\d.,]*\d\.?)"
    r"(?P<exponent>e[-+]?\d{1,3})?"
    r"\s*(?P<rest>.*)",
    re.IGNORECASE,
)
_WITH_POINT = re.compile(r"\d*\.?\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?")
_WITH_COMMA = re.compile(r"\d*,?\d+|[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
_UNIT = re.compile(
    r"[%€$£]|°\s?[cf]?|[kmμunp]?(g|l|mol|eq|iu|m|s)|[ck]m|dl|fl|u|lbs?|oz|in|ft|bpm|mm\s?hg|kpa|kcal"
    r"|y|yo|(yr|year|month|week|day|hour|hr|min|minute|sec)s?|eur|usd|gbp"
    r"|(x?\s?10\S*|[a-zμ]*)\s?/\s?[a-zμ][\w./ ]*",
)
# A laboratory's mark on a value outside its reference range.
_FLAG = re.compile(r"\(?(h|hh|ll|high|low)\)?|\(l\)|[*!↑↓]+")
_BELOW = re.compile("[<≤]|less|under|below", re.IGNORECASE)
_LOOKALIKES = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
)


class Number(NamedTuple):
    # Its value if the decimal mark is a point, and if it is a comma; None where it cannot be.
    with_point: float | None
    with_comma: float | None
    # `<` or `>` for a value beyond what can be measured.
    limit: str = ""
    unit: str = ""
    padded: bool = False

    @property
    def mark(self) -> Mark | None:
        """The decimal mark that this number proves."""
        return "," if self.with_point is None else "." if self.with_comma is None else None

    @property
    def ambiguous(self) -> bool:
        return self.mark is None and self.with_point != self.with_comma

    def value(self, decimal: Mark | None) -> float:
        chosen = self.with_comma if (self.mark or decimal) == "," else self.with_point
        assert chosen is not None
        return chosen


class PlainNumbers(NamedTuple):
    """The spellings that are only digits and one mark, which can be read all at once."""

    places: Ints
    values: Floats
    # 0 for whole numbers, 1 for those like `1.234`, and 2 for those that prove the mark.
    forms: Ints
    mark: Mark

    @classmethod
    def among(cls, spellings: list[str]) -> "PlainNumbers":
        mark: Mark = "," if sum("," in text for text in spellings[:20]) > 10 else "."
        matches = map(_PLAIN[mark].fullmatch, spellings)
        forms = np.array([match.lastindex or 0 if match else -1 for match in matches])
        places = np.flatnonzero(forms >= 0)
        values = [float(spellings[place].replace(",", ".")) for place in places.tolist()]
        return cls(places, np.array(values), forms[places], mark)

    def typical(self, count: int) -> Ints:
        """The places of so many different values, and of each form's lowest and highest."""
        firsts = np.unique(self.values, return_index=True)[1]
        chosen = set(firsts[:: max(len(firsts) // count, 1)].tolist())
        order = np.lexsort((self.values, self.forms))
        ends = np.flatnonzero(np.diff(self.forms[order]))
        return self.places[[*chosen, *order[[0, *ends, *ends + 1, -1]]]]

    def read(self, decimal: Mark | None) -> Floats:
        grouped = (self.forms == 1) & ((decimal or ".") != self.mark)
        return np.where(grouped, (1000 * self.values).round(), self.values)


def parse_number(label: str) -> Number | None:
    if (plain := _PLAIN["."].fullmatch(label)) and not plain[1]:
        value = float(label)
        return Number(value, None if plain[2] else value)
    if not label.isascii():
        label = unicodedata.normalize("NFKC", label).translate(_LOOKALIKES)
    if len(label) > 60 or not (found := _DRESSED.fullmatch(label)):
        return None
    digits, unit = found["digits"].replace(" ", "").replace("'", ""), found["rest"].casefold()
    limit = found["limit"] or ""
    if unit in ("+", "or older", "or more", "and over", "or over"):
        limit, unit = ">", ""
    elif (
        unit and not label[found.start("rest") - 1].isdigit() and _FLAG.fullmatch(unit)
    ) or unit.strip("*") == "":
        unit = ""
    elif not _UNIT.fullmatch(unit) or (
        len(unit) == 1 and label[-2:].isupper() and " " not in label
    ):
        return None  # the second is a ward or a stage, as in `4M`

    def read(pattern: re.Pattern[str], thousands: str) -> float | None:
        if not pattern.fullmatch(digits):
            return None
        plain = digits.replace(thousands, "").replace(",", ".")
        return float(found["sign"] + plain + (found["exponent"] or ""))

    with_point, with_comma = read(_WITH_POINT, ","), read(_WITH_COMMA, ".")
    if with_point is None and with_comma is None:
        return None
    side = "" if not limit else "<" if _BELOW.search(limit) else ">"
    padded = digits[0] == "0" and digits[1:2].isdigit()
    return Number(
        with_point, with_comma, side, unit.replace(" ", "").removesuffix("s") or unit, padded
    )
