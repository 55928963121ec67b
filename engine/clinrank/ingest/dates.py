"""Dates and times, in their usual spellings."""

import re

import numpy as np
import polars as pl

from clinrank.core.arrays import Floats
from clinrank.core.errors import InputError

_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th|\.)?", r"(?:1[89]|2[0-2]|99)\d\d"
_CLOCK = (
    r"(?P<hour>[0-2]?\d):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:\.\d+)?))?\s*(?P<half>[ap]m)?"
    r"\s*(?:z|utc|gmt|[a-z]{1,2}[sde]t)?(?:(?P<sign>[-+])(?P<zone>\d\d):?(?P<zone_minute>\d\d)?)?"
)
_DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?:{_YEAR}[-/.][01]?\d[-/.][0-3]?\d|{_YEAR}年[01]?\d月[0-3]?\d日"
    rf"|[0-3]?\d([-/.]) ?[0-3]?\d\1 ?(?:{_YEAR}|\d\d)"
    rf"|{_DAY}[-/ ]?{_MONTH}[-/, ]*(?:{_YEAR}|\d\d)|{_MONTH} ?{_DAY},? {_YEAR}"
    rf"|{_YEAR}[-/ ]{_MONTH}[-/ ]{_DAY}"
    rf"|{_YEAR}[-/](?:0\d|1[0-2])|[01]?\d/{_YEAR}|{_MONTH}[- ](?:{_YEAR}|\d\d))"
    rf"(?:[t:, ]+{_CLOCK})?",
    re.IGNORECASE,
)
_TIME_OF_DAY = re.compile(_CLOCK, re.IGNORECASE)
# Of dates whose parts are joined by dashes. `%y` comes first, or `%Y` would read 24 as the year 24.
_NAMED_MONTH = ("%d-%b-%y", "%d-%b-%Y", "%b-%d-%Y")
_DAY_FIRST, _MONTH_FIRST = ("%d-%m-%y", "%d-%m-%Y"), ("%m-%d-%y", "%m-%d-%Y")
_SECONDS_A_DAY = 86_400


def are_dates(labels: list[str]) -> bool:
    """Tell whether nearly all of these distinct labels are dates or times."""
    if not labels or not any(map(_is_date_or_time, labels[:5])):
        return False
    dates = sum(1 for label in labels if _DATE.fullmatch(label))
    # A few values such as 1:20 and 1:40 are titres.
    if len(labels) > 10:
        dates += sum(1 for label in labels if _TIME_OF_DAY.fullmatch(label))
    words = sum(1 for label in labels if not any(map(str.isdigit, label)))
    return dates > 0 and dates >= 0.9 * (len(labels) - min(words, 3, dates - 1))


def _is_date_or_time(label: str) -> bool:
    return bool(_DATE.fullmatch(label) or _TIME_OF_DAY.fullmatch(label))


def are_compact_dates(values: Floats) -> bool:
    """Tell whether the numbers are all dates written like 20240131."""
    month, day = values // 100 % 100, values % 100
    return not np.any((month < 1) | (month > 12) | (day < 1) | (day > 31))


def days_of_compact(values: Floats) -> Floats:
    text = pl.Series(values, nan_to_null=True).cast(pl.Int64, strict=False).cast(pl.String)
    return text.str.to_date("%Y%m%d", strict=False).to_physical().cast(pl.Float64).to_numpy()


def days_of(name: str, labels: list[str], day_first: bool | None) -> tuple[Floats, bool | None]:
    """Return days since 1970, with NaN for what is no date, and whether the day comes first."""
    text = pl.Series(labels, dtype=pl.String).str.to_lowercase()
    clock = text.str.extract_groups(rf"(?:^|\d[t:]|[, ]){_CLOCK}$").struct.unnest()
    date = (
        text.str.replace(rf"(^|[t:, ]+){_CLOCK}$", "")
        .str.replace(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "")
        .str.replace(r"(\d)(st|nd|rd|th)\b", "${1}")
        .str.replace(r"([a-z]{3})[a-z]*", "-${1}-")
        .str.replace_all(r"[^a-z0-9]+", "-")
        .str.strip_chars("-")
        .str.replace(r"^(\d{4}-\d\d)$", "${1}-01")
        .str.replace(r"^([a-z]{3}-\d+|\d\d?-\d{4})$", "01-${1}")
    )
    year_first = date.str.contains(r"^\d{4}-").to_numpy()
    days = np.where(
        year_first, _parsed(date, ("%Y-%m-%d", "%Y-%b-%d")), _parsed(date, _NAMED_MONTH)
    )
    if (undecided := np.isnan(days) & ~year_first).any():
        by_day, by_month = _parsed(date, _DAY_FIRST), _parsed(date, _MONTH_FIRST)
        if day_first is None:
            day_first = _day_comes_first(name, by_day[undecided], by_month[undecided])
        days = np.where(undecided, by_day if day_first else by_month, days)
    timed_only = ((date == "") & clock["hour"].is_not_null()).to_numpy()
    return np.where(timed_only, 0, days) + _seconds(clock) / _SECONDS_A_DAY, day_first


def _parsed(date: pl.Series, formats: tuple[str, ...]) -> Floats:
    tries = [pl.first().str.to_date(format, strict=False) for format in formats]
    return (
        date.to_frame().select(pl.coalesce(tries).to_physical().cast(pl.Float64))[:, 0].to_numpy()
    )


def _day_comes_first(name: str, by_day: Floats, by_month: Floats) -> bool | None:
    if np.array_equal(by_day, by_month, equal_nan=True):
        return None
    only_day = np.any(np.isnan(by_month) & ~np.isnan(by_day))
    if only_day != np.any(np.isnan(by_day) & ~np.isnan(by_month)):
        return bool(only_day)
    detail = f"The dates in {name!r} may have the day or the month first. Set `read.day_first`."
    raise InputError("ambiguous_date", detail)


def _seconds(clock: pl.DataFrame) -> Floats:
    def part(name: str) -> Floats:
        return clock[name].cast(pl.Float64).fill_null(0).to_numpy()

    half = clock["half"].fill_null("").to_numpy()
    hour = np.where(half == "", part("hour"), part("hour") % 12 + 12 * (half == "pm"))
    east = np.where(clock["sign"].fill_null("+").to_numpy() == "+", 1, -1)
    offset = east * (part("zone") * 60 + part("zone_minute"))
    return (hour * 60 + part("minute") - offset) * 60 + part("second")
