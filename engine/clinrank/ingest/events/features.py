"""Adds features made from event tables to the cells of the job's own table."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from clinrank.core import progress
from clinrank.core.arrays import Ints
from clinrank.core.errors import InputError
from clinrank.core.facts import EventCounts
from clinrank.core.limits import Limits
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.warnings import counted, listed
from clinrank.ingest.event_spec import EventColumns, EventFeature, Events, EventTable, Statistic
from clinrank.ingest.events.aggregate import VALUE_STATISTICS, Survey, compute, survey
from clinrank.ingest.events.tables import Opened, as_keys, open_table
from clinrank.ingest.events.times import is_zoned, mixed_zones, times_of_text, window_length
from clinrank.io.cells import Cells, Flags
from clinrank.io.options import ReadOptions
from clinrank.io.request import Request, unreadable

Features = dict[str, EventFeature]


class _Predictions(NamedTuple):
    # `row`, `patient` as text, and `as_of` in microseconds.
    frame: pl.DataFrame
    zoned: bool


def add_features(
    cells: Cells, events: Events, limits: Limits, day_first: bool | None = None
) -> tuple[Cells, Features, list[EventCounts]]:
    """Return the cells with every feature that enough patients have, its recipe, and the counts.

    `day_first` is for the `as_of` column.
    """
    row_patient, as_of = events.key_columns
    predictions = _predictions(cells, row_patient, as_of, day_first)
    patients = predictions.frame["patient"].rank("dense").to_numpy()
    made: Features = {}
    report = []
    # Values and counts are held in full, and loading copies them once.
    room = limits.max_unpacked_bytes // (2 * 8 * cells.rows)
    for place, table in enumerate(events.tables):
        columns = EventColumns(
            row_patient=row_patient,
            as_of=as_of,
            patient=table.patient or row_patient,
            time=table.time or "time",
            code=table.code or "code",
            value=table.value,
            unit=table.unit,
            static=table.static,
        )
        windows = list(dict.fromkeys(table.windows or events.windows))
        with _working_on(table, place, len(events.tables)):
            opened = open_table(table, columns, limits, fitting=True)
            found = _survey(predictions, opened, windows)
            if found.fates["unmatched"] == sum(found.fates.values()):
                detail = (
                    f"No patient in {opened.columns.patient!r} is in the job's {row_patient!r}. "
                    "Keys match as exact text, so `007` is not `7`."
                )
                raise InputError("no_matching_patients", detail)
            features, crowded_out = _candidates(table, opened.columns, found.codes, windows, room)
            flags, dense = _computed(predictions, opened, found, features, patients)
            features = {name: features[name] for name in [*flags.names, *dense.columns]}
            cells = _with_columns(cells, flags, dense, limits)
        if crowded_out:
            message = (
                f"In the event table {table.name!r}, the {counted(crowded_out, 'rarest code')} "
                "got flags only, as their values or counts would not fit in half of "
                "CLINRANK_MAX_UNPACKED_BYTES. Use fewer windows, or send fewer codes."
            )
            cells = cells.warned("events_flagged_only", message)
        cells, counts = _reported(cells, table.name, opened, found, features)
        made, room = made | features, room - dense.width
        report.append(counts)
    return cells, made, report


def stored_key_columns(features: Mapping[str, EventFeature], events: Events | None) -> list[str]:
    """Return the patient and `as_of` columns that a new table needs for these features."""
    if not features:
        return []
    columns = next(iter(features.values())).columns
    given = (events.patient, events.as_of) if events else (None, None)
    return [given[0] or columns.row_patient, given[1] or columns.as_of]


def add_stored_features(
    cells: Cells,
    features: Mapping[str, EventFeature],
    events: Events | None,
    limits: Limits,
    day_first: bool | None = None,
) -> tuple[Cells, list[EventCounts]]:
    """Return new cells with exactly these features, made as they were for the fitted table."""
    needed = list(dict.fromkeys(feature.table for feature in features.values()))
    given = {table.name: table for table in events.tables} if events else {}
    if missing := [repr(name) for name in needed if name not in given]:
        detail = f"The selection has features from {listed(missing)}. Give each under `events`."
        raise InputError("missing_events", detail)
    if not needed:
        return cells, []
    row_patient, as_of = stored_key_columns(features, events)
    predictions, report = _predictions(cells, row_patient, as_of, day_first), []
    for place, table in enumerate(map(given.__getitem__, needed)):
        own = {
            name: f for name, f in sorted(features.items(), key=_by_window) if f.table == table.name
        }
        renamed = table.model_dump(include={"patient", "time", "code", "value", "unit"})
        columns = next(iter(own.values())).columns
        columns = columns.model_copy(update={k: name for k, name in renamed.items() if name})
        with _working_on(table, place, len(needed)):
            opened = open_table(table, columns, limits, fitting=False)
            found = _survey(predictions, opened, [feature.window for feature in own.values()])
            flags, dense = _computed(predictions, opened, found, own, None)
            cells = _with_columns(cells, flags, dense, limits)
        cells, counts = _reported(cells, table.name, opened, found, own)
        report.append(counts)
    return cells, report


def _by_window(item: tuple[str, EventFeature]) -> str:
    return item[1].window


@contextmanager
def _working_on(table: EventTable, place: int, tables: int) -> Iterator[None]:
    """Report progress, and name the event table in any error."""
    try:
        try:
            with progress.stage(
                "making features from events", place / tables, (place + 1) / tables
            ):
                yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            raise unreadable("a table") from None  # The library's own error may quote cells.
    except InputError as error:
        detail = f"The event table {table.name!r} cannot be used. {error.detail}"
        raise type(error)(error.code, detail) from None


def _predictions(cells: Cells, patient: str, as_of: str, day_first: bool | None) -> _Predictions:
    column = cells.frame[as_of]
    if isinstance(column.dtype, pl.Date | pl.Datetime):
        moments, zoned = column.dt.epoch("us"), is_zoned(column.dtype)
    else:
        times = times_of_text(column, day_first)
        moments, zoned = times.microseconds, bool(times.zoned)
    keys = as_keys(cells.frame[patient])
    for name, values in ((patient, keys), (as_of, moments)):
        if len(absent := values.is_null().arg_true()):
            detail = (
                f"{name!r} is missing or unreadable in {counted(len(absent), 'row')}, the first on "
                f"{cells.where(absent[0])}. With `events`, every row needs a patient and a moment."
            )
            raise InputError("invalid_events", detail)
    rows = np.arange(cells.rows, dtype=np.int32)
    return _Predictions(pl.DataFrame({"row": rows, "patient": keys, "as_of": moments}), zoned)


def _survey(predictions: _Predictions, table: Opened, windows: Sequence[str]) -> Survey:
    if table.zoned not in (None, predictions.zoned):
        zoned, unzoned = table.columns.time, table.columns.as_of
        zoned, unzoned = (zoned, unzoned) if table.zoned else (unzoned, zoned)
        raise mixed_zones(
            f"The times in {zoned!r} have a zone, but those in {unzoned!r} have none."
        )
    return survey(predictions.frame, table, max(map(window_length, windows)))


def _candidates(
    table: EventTable, columns: EventColumns, codes: pl.DataFrame, windows: list[str], room: int
) -> tuple[Features, int]:
    """Return the features worth computing, and for how many codes there was room only for flags.

    `room` is how many columns of values and counts fit. The commonest codes come first.
    """

    def common(frame: pl.DataFrame, keys: list[str], count: str) -> pl.DataFrame:
        totals = frame.group_by(keys).agg(pl.col(count).sum(), pl.col("raw_unit").min())
        totals = totals.filter(pl.col(count) >= MIN_PATIENTS)
        return totals.sort(-pl.col(count), *keys)

    features: Features = {}

    def add(label: str, code: str, unit: str | None, statistic: Statistic, window: str) -> None:
        features[f"{table.name}.{label}.{statistic}_{window}"] = EventFeature.model_construct(
            table=table.name,
            code=code,
            unit=unit,
            statistic=statistic,
            window=window,
            columns=columns,
        )

    measures = common(codes, ["code", "unit"], "values")
    measures = measures.select("code", "unit", "raw_unit", several=pl.len().over("code") > 1)
    fitting = measures.head(max(room, 0) // (len(VALUE_STATISTICS) * len(windows)))
    for code, unit, written, several in fitting.rows():
        label = f"{code}[{written.strip() or 'no unit'}]" if several else code
        for window, statistic in product(windows, VALUE_STATISTICS):
            add(label, code, unit, statistic, window)
    parents = codes.with_columns(code="parent").drop_nulls("code")
    names = common(pl.concat([codes, parents]), ["code"], "events")["code"].to_list()
    counts = min(len(names), max(room - len(features), 0) // len(windows)) * table.counts
    for window, (place, code) in product(windows, enumerate(names)):
        add(code, code, None, "count" if place < counts else "any", window)
    return features, measures.height - fitting.height + (len(names) - counts) * table.counts


def _computed(
    predictions: _Predictions,
    table: Opened,
    found: Survey,
    features: Features,
    patients: Ints | None,
) -> tuple[Flags, pl.DataFrame]:
    """Return the features' columns. Given each row's patient, leave out those that few have."""
    from scipy.sparse import csc_array

    if not features:
        return Flags([], csc_array((predictions.frame.height, 0), dtype=np.uint8)), pl.DataFrame()
    matrix, columns = compute(predictions.frame, table, found.codes, list(features.values()))

    def shared(rows: np.ndarray) -> bool:
        # The first few rows usually settle it.
        return patients is None or any(
            len(np.unique(patients[some])) >= MIN_PATIENTS for some in (rows[:50], rows)
        )

    names = [name for name, feature in features.items() if feature.statistic == "any"]
    kept = [
        j for j, rows in enumerate(np.split(matrix.indices, matrix.indptr[1:])[:-1]) if shared(rows)
    ]
    flags = Flags([names[j] for j in kept], matrix if len(kept) == len(names) else matrix[:, kept])
    others = [(name, f.statistic) for name, f in features.items() if f.statistic != "any"]
    dense = [
        pl.Series(name, values)
        for (name, statistic), values in zip(others, columns, strict=True)
        if shared(np.flatnonzero(values if statistic == "count" else ~np.isnan(values)))
    ]
    return flags, pl.DataFrame(dense)


def _with_columns(cells: Cells, flags: Flags, dense: pl.DataFrame, limits: Limits) -> Cells:
    from scipy.sparse import hstack

    names = [*flags.names, *dense.columns]
    if taken := set(names).intersection(cells.names):
        detail = f"The job's own table already has a column {min(taken)!r}. Change the `name`."
        raise InputError("duplicate_column", detail)
    Request(ReadOptions(), limits).limit_shape(columns=len(cells.names) + len(names))
    if cells.flags:
        matrix = hstack([cells.flags.matrix, flags.matrix], format="csc")
        flags = Flags(cells.flags.names + flags.names, matrix)
    return cells.but(
        frame=cells.frame.hstack(dense.get_columns()),
        flags=flags if flags.names else None,
        made=cells.made.union(names),
    )


def _reported(
    cells: Cells, name: str, table: Opened, found: Survey, features: Features
) -> tuple[Cells, EventCounts]:
    """Return the cells with what should be said of one event table, and its counts."""
    fates, total = found.fates, sum(found.fates.values())
    message = (
        f"Of the {counted(total, 'event')} in {name!r}, {fates['used']:,} were used, and "
        f"{fates['later']:,} were left out as they were not before {table.columns.as_of!r}."
    )
    cells = cells.noted("events", message)
    units = {(f.code, f.unit) for f in features.values() if f.statistic in VALUE_STATISTICS}
    measured = {code for code, _ in units}
    values = found.codes.select("code", "unit", "values").rows()
    apart = sum(
        count for code, unit, count in values if code in measured and (code, unit) not in units
    )
    problems = {
        ("event", " without a readable time or a code"): fates["incomplete"],
        ("value", " in words"): table.unreadable_values,
        ("value", " in a unit that no feature has"): apart,
    }
    if parts := [counted(count, noun) + what for (noun, what), count in problems.items() if count]:
        message = f"The event table {name!r} has {listed(parts)}, which were not used."
        cells = cells.warned("events_left_out", message)
    if total and not fates["used"]:
        message = (
            f"No event in {name!r} is within a window of any row. Check the keys and the times."
        )
        cells = cells.warned("no_events_used", message)
    return cells, EventCounts(
        name=name, events=total, features=len(features), sha256=table.sha256, **fates
    )
