"""Reads SAS, SPSS and Stata files, with the formats and value labels that they declare."""

import io
import re
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

import polars as pl

from clinrank.core.errors import InputError, unknown
from clinrank.core.vocabulary import is_missing, means_no_number, number_label
from clinrank.core.warnings import listed
from clinrank.io.cells import Cells
from clinrank.io.frames import Codes, read_frame, whole_numbers
from clinrank.io.request import Request, unreadable

# For each pattern of display formats, what turns the stored numbers into times.
Clocks = dict[str, Callable[[pl.Series], pl.Series]]

_DAY = 86_400
_SAS_EPOCH, _SPSS_EPOCH = datetime(1960, 1, 1), datetime(1582, 10, 14)
# A transport file is made of cards of this many bytes. The first three describe the library.
_CARD = 80


def _duration(seconds: pl.Series) -> pl.Series:
    return (seconds * 1000).round().cast(pl.Int64, strict=False).cast(pl.Duration("ms"))


def _moment(epoch: datetime, seconds: float, count: pl.Series) -> pl.Series:
    start = (epoch - datetime(1970, 1, 1)).total_seconds()
    return _duration(count * seconds + start).cast(pl.Int64).cast(pl.Datetime("ms"))


def _date(epoch: datetime, seconds: float, count: pl.Series) -> pl.Series:
    return _moment(epoch, seconds, count).cast(pl.Date)


def _period(per_year: int, count: pl.Series, first_year: int = 1960) -> pl.Series:
    """Return the first day of each of Stata's weeks, months, quarters or half-years."""
    year, part = pl.lit(count) // per_year + first_year, pl.lit(count) % per_year
    month = 1 if per_year == 52 else 1 + part * (12 // per_year)
    start = pl.date(pl.when(year.is_between(1, 9999)).then(year), month, 1)
    return pl.select(start + pl.duration(weeks=part * (per_year == 52))).to_series()


def _time_of_day(seconds: pl.Series) -> pl.Series:
    return _moment(_SAS_EPOCH, 1, seconds).cast(pl.Time)


_SAS: Clocks = {
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC|WEEKV)|NLDATM\w*|\w{3}DFDT"
    r"|(B|E|IS)8601(D[NTXZ]|LX)": partial(_moment, _SAS_EPOCH, 1),
    r"(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|DATE|DAY|DOWNAME|JULDAY|JULIAN|PDJUL[GI]"
    r"|MON(NAME|TH|YY)|QTRR?|(YY)?WEEK[UVW]|WEEKDA(TE|TX|Y)|WORDDAT[EX]|YEAR|YYMON|NLDATE\w*"
    r"|\w{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)|(B|E|IS)8601DA|MINGUO|NENGO|H(EB)?DATE": partial(
        _date, _SAS_EPOCH, _DAY
    ),
    r"TOD|TIMEAMPM|NLTIM\w*|(B|E|IS)8601(T[MXZ]|LZ)": _time_of_day,
    r"TIME|HHMM|HOUR|MMSS": _duration,
}
_SPSS: Clocks = {
    r"DATETIME|YMDHMS": partial(_moment, _SPSS_EPOCH, 1),
    r"[AEJS]?DATE|QYR|MOYR|WKYR": partial(_date, _SPSS_EPOCH, 1),
    r"[DM]?TIME": _duration,
}
_STATA: Clocks = {
    r"%-?tc.*": partial(_moment, _SAS_EPOCH, 0.001),
    r"%-?t?d.*": partial(_date, _SAS_EPOCH, _DAY),
    # A business calendar is a file of its own, so its dates are known only to be dates.
    r"%-?tb.*": partial(_date, _SAS_EPOCH, _DAY),
    r"%-?tw.*": partial(_period, 52),
    r"%-?tm.*": partial(_period, 12),
    r"%-?tq.*": partial(_period, 4),
    r"%-?th.*": partial(_period, 2),
    r"%-?ty.*": partial(_period, 1, first_year=0),
}


def read_sas(content: bytes, request: Request) -> Cells:
    return _read(content, request, "read_sas7bdat", "a SAS data set", _SAS)


def read_spss(content: bytes, request: Request) -> Cells:
    return _read(content, request, "read_sav", "an SPSS file", _SPSS)


def read_stata(content: bytes, request: Request) -> Cells:
    return _read(content, request, "read_dta", "a Stata file", _STATA)


def read_sas_transport(content: bytes, request: Request) -> Cells:
    """Read the file's one data set, or the one that `read.sheet` names."""
    kind = "a SAS transport file"
    marks = re.finditer(rb"HEADER RECORD\*{7}MEMB(ER|V8)", content)
    starts = {mark.start(): 8 if mark[1] == b"ER" else 32 for mark in marks}
    # The file states no number of rows, so only a broken card shows that it was cut short.
    if len(content) % _CARD or not starts:
        raise unreadable(kind)
    members = {
        content[start + 2 * _CARD + 8 :][:length].decode("latin-1").strip(): slice(start, stop)
        for (start, length), stop in zip(starts.items(), [*list(starts)[1:], None], strict=True)
    }
    name = request.options.sheet
    if len(starts) > 1 and name is None:
        names = listed(map(repr, members))
        detail = f"The file holds several data sets: {names}. Choose one with `read.sheet`."
        raise InputError("ambiguous_sheet", detail)
    if len(starts) > 1 and name is not None:
        if name not in members:
            raise unknown("sheet", name, members)
        content = content[: 3 * _CARD] + content[members[name]]
    return _read(content, request, "read_xport", kind, _SAS).described(sheet=name)


def _read(content: bytes, request: Request, reader: str, kind: str, clocks: Clocks) -> Cells:
    import pyreadstat

    read = partial(
        getattr(pyreadstat, reader),
        output_format="polars",
        encoding=request.options.encoding,
        disable_datetime_conversion=True,
    )
    try:
        _, about = read(io.BytesIO(content), metadataonly=True)
        request.limit_shape(about.number_rows or 0, about.number_columns)
        request.limit_unpacked(8 * (about.number_rows or 0) * about.number_columns)
        frame, about = read(io.BytesIO(content))
    except UnicodeError:
        detail = "The file's text is not UTF-8. Set `read.encoding`, for example to `cp1252`."
        raise InputError("wrong_encoding", detail) from None
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError):
        raise unreadable(kind) from None
    columns, originals = [], {}
    categories: dict[str, Codes] = {}
    for column in frame:
        name = column.name
        if column.dtype.is_numeric():
            column = _as_displayed(column, about.original_variable_types[name] or "", clocks)
        if request.copied:
            originals[name] = whole_numbers(column)
        if column.dtype.is_numeric() and (labels := about.variable_value_labels.get(name)):
            column, codes = _labelled(column, labels)
            categories |= {name: codes} if codes else {}
        columns.append(column)
    return read_frame(pl.DataFrame(columns), request, None, categories, originals)


def _as_displayed(column: pl.Series, format: str, clocks: Clocks) -> pl.Series:
    """Return numbers as dates, times or durations if their display format says so."""
    for pattern, convert in clocks.items():
        if re.fullmatch(rf"({pattern})[\d.]*", format, re.IGNORECASE):
            return convert(column.cast(pl.Float64).fill_nan(None)).alias(column.name)
    return column


def _labelled(column: pl.Series, labels: dict[Any, str]) -> tuple[pl.Series, Codes]:
    """Return the labels and their codes if every value has one, or else the numbers.

    Among numbers, a label such as `Refused` marks a missing-value code.
    """
    column = column.cast(pl.Float64)
    labels = {float(code): text for code, text in labels.items() if not isinstance(code, str)}
    missing = [code for code, text in labels.items() if is_missing(text) or means_no_number(text)]
    codes = set(column.drop_nulls().unique())
    if codes - set(missing) and codes <= labels.keys():
        named = {code: labels[code] or number_label(code) for code in sorted(codes)}
        text = column.replace_strict(named, default=None, return_dtype=pl.String)
        return text, {label: code for code, label in named.items()}
    return column.set(column.is_in(missing).fill_null(False), None) if missing else column, {}
