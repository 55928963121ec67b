"""Reads the times of events and predictions as microseconds since 1970."""

from typing import NamedTuple

import numpy as np
import polars as pl

from clinrank.core.errors import InputError
from clinrank.core.vocabulary import MISSING_CODES
from clinrank.ingest.dates import days_of

HOUR = 3_600_000_000
DAY = 24 * HOUR
# Added to a date, this gives its last moment.
END_OF_DAY = DAY - 1

_UNITS = {"h": HOUR, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}
_ZONE = r"(?i)\d:\d\d(:[\d.]+)?\s*([ap]m)?\s*(z|utc|gmt|(utc|gmt)?[-+]\d\d(:?\d\d)?)$"
# The usual spellings, which polars reads many times faster than the general rules do.
_ISO = ("%F %T%.f", "%FT%T%.f", "%F", "%F %R", "%Y%m%d")
_ISO_ZONED = ("%F %T%.f%#z", "%FT%T%.f%#z")


class Times(NamedTuple):
    # In UTC if they are zoned, and null where there is none or it cannot be read.
    microseconds: pl.Series
    # Whether each is a date without a time. Its `microseconds` are the start of that day.
    is_date: pl.Series
    # None if there is no time at all.
    zoned: bool | None


def window_length(window: str) -> int:
    """Return a window such as `2d` in microseconds."""
    return 2**62 if window == "all" else int(window[:-1]) * _UNITS[window[-1]]


def times_of_text(column: pl.Series, day_first: bool | None) -> Times:
    name, text = column.name, column.cast(pl.String).str.strip_chars()
    text = text.set(text.is_in(["", *MISSING_CODES]).fill_null(False), None)
    has_zone = text.str.contains(_ZONE)
    zoned = bool(has_zone.any()) if text.null_count() < len(text) else None
    found = pl.Series(dtype=pl.Int64).clear(len(text))
    # `%Y` would also take the 1 of 1-2-24 for a year.
    left = text.set(~text.str.contains(r"^\d{4}(-|\d{4}$)").fill_null(False), None)
    for format in _ISO_ZONED if zoned else _ISO:
        if left.null_count() < len(left):
            parsed = left.str.to_datetime(format, time_unit="us", strict=False, cache=False)
            found = found.fill_null(parsed.to_physical())
            left = left.set(found.is_not_null(), None)
    if len(others := text.filter(found.is_null()).drop_nulls().unique()):
        days = days_of(name, others.to_list(), day_first)[0]
        # A time of day without a date comes back as the first day of 1970.
        days = np.where((days >= 0) & (days < 1), np.nan, days)
        moments = pl.Series(np.round(days * DAY / 1000) * 1000).cast(pl.Int64, strict=False)
        found = found.fill_null(text.replace_strict(others, moments, default=None))
    if zoned and not has_zone.filter(found.is_not_null()).all():
        raise mixed_zones(f"Some times in {name!r} have a zone, and others have none.")
    unreadable = found.null_count() - text.null_count()
    if 2 * unreadable > len(text) - text.null_count():
        detail = f"The column {name!r} must hold dates or times, such as 2024-01-31 14:30."
        raise InputError("not_a_time", detail)
    return Times(found, ~text.str.contains(":", literal=True).fill_null(True), zoned)


def is_zoned(kind: pl.DataType) -> bool:
    return isinstance(kind, pl.Datetime) and kind.time_zone is not None


def mixed_zones(problem: str) -> InputError:
    advice = "Give every time a zone, or none. A date without a time has no zone."
    return InputError("mixed_time_zones", f"{problem} {advice}")
