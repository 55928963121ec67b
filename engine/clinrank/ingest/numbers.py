"""Reads one number as people and laboratories write it."""

import math
import re
import unicodedata
from typing import NamedTuple

from clinrank.core.vocabulary import words

_WRITTEN = re.compile(
    r"(?P<limit>[<>]=?|=[<>]|[≤≥]|(?:less|greater|more) than|under|below|over|above)?\s*"
    r"(?:[~≈=']|ca?\.|ca\b|approx\.?|about|circa)?\s*"
    r"(?P<sign>[-+]?)\s*[$€£]?\s*"
    r"(?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|[\d.,]*\d\.?)"
    r"(?P<exponent>e[-+]?\d{1,3})?"
    r"\s*(?P<rest>.*)",
    re.IGNORECASE,
)
# Accounts write a negative number as `(2.5)`, and mainframes as `2.5-`.
_ACCOUNTING = re.compile(r"[$€£]? ?\(([$€£]?[\d., ]+%?)\)|([$€£]?[\d., ]+)-")
_OPEN_ENDED = re.compile(r"\+|\b(or|and) (older|more|over|above|greater)\b")
_WITH_POINT = re.compile(r"\d*\.?\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?")
_WITH_COMMA = re.compile(r"\d*,?\d+|[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
_PLAIN, _METRIC = ("|".join(map(re.escape, words(x))) for x in ("units.plain", "units.metric"))
_UNIT = re.compile(rf"({_PLAIN})s?|[kmμunp]?({_METRIC})|(x?10.*|[a-zμ]*)/[a-zμ][\w./]*")
# A laboratory's mark on a value outside its reference range.
_ABNORMAL = re.compile(r"\(?(h|hh|ll|high|low)\)?|\(l\)|[*!↑↓]+")
_BELOW = re.compile("[<≤]|less|under|below", re.IGNORECASE)
_LOOKALIKES = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
)


class Number(NamedTuple):
    # Its value if the decimal mark is a point, and if it is a comma; NaN where it cannot be.
    with_point: float
    with_comma: float
    # `<` or `>` for a value beyond what was measured or reported.
    limit: str = ""
    unit: str = ""
    # Whether it has a leading zero, and whether it is negative in the way of accounts.
    padded: bool = False
    accounting: bool = False


def parse_number(label: str) -> Number | None:
    """Return the number in a clean label, or None if the label is something else."""
    if not label.isascii():
        label = unicodedata.normalize("NFKC", label).translate(_LOOKALIKES)
    if accounting := _ACCOUNTING.fullmatch(label):
        label = f"-{(accounting[1] or accounting[2]).strip()}"
    if len(label) > 60 or not (found := _WRITTEN.fullmatch(label)):
        return None
    digits = found["digits"].replace(" ", "").replace("'", "")
    unit, open_ends = _OPEN_ENDED.subn("", found["rest"].casefold())
    unit, limit = unit.strip(), ">" if open_ends else found["limit"]
    apart = not label[found.start("rest") - 1].isdigit()
    if not unit.strip("*") or (apart and _ABNORMAL.fullmatch(unit)):
        unit = ""
    elif not _UNIT.fullmatch(unit.replace(" ", "")):
        return None
    elif len(unit) == 1 and label[-2:].isupper() and " " not in label:
        return None  # It is a ward or a stage, such as `4M`.

    def read(pattern: re.Pattern[str], thousands: str) -> float:
        if not pattern.fullmatch(digits):
            return math.nan
        plain = digits.replace(thousands, "").replace(",", ".")
        return float(found["sign"] + plain + (found["exponent"] or ""))

    with_point, with_comma = read(_WITH_POINT, ","), read(_WITH_COMMA, ".")
    if (math.isnan(with_point) and math.isnan(with_comma)) or open_ends > 1:
        return None
    return Number(
        with_point,
        with_comma,
        limit="" if not limit else "<" if _BELOW.search(limit) else ">",
        unit=unit.replace(" ", "").removesuffix("s") or unit,
        padded=digits[0] == "0" and digits[1:2].isdigit(),
        accounting=bool(accounting),
    )
