"""Joins events to predictions and sums them up, with the streaming engine of polars.

A first pass counts each code's events. Later passes each take a share of the patients, so that
memory follows the size of the features and not the number of events.
"""

import math
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from clinrank.core import progress
from clinrank.core.arrays import Floats
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.ingest.event_spec import EventFeature, Statistic
from clinrank.ingest.events.tables import Opened
from clinrank.ingest.events.times import END_OF_DAY, window_length

if TYPE_CHECKING:
    from scipy.sparse import csc_array

# A pair of a prediction and one of its events takes 24 bytes, and several times that in a group.
PAIRS_PER_PASS = 32_000_000
PAIRS_PER_GROUPING = 2_000_000
VALUE_STATISTICS: tuple[Statistic, ...] = ("last", "min", "max", "mean")
FATES = ("used", "later", "earlier", "unmatched", "incomplete")

# After any prefix such as MEDS's `ICD10CM//`: ICD-10 or ATC, and ICD-9 with its point.
_CHILD = r"^((?:.*[/:])?(?:[A-Z]\d[\dAB]|\d{3}\.))\.?[\dA-Z]{1,4}$"
# Without its point, ICD-9 looks like any number, so the column or the prefix must say ICD.
_BARE_ICD9 = r"^((?:.*[/:])?\d{3})\d{1,2}$"


class Survey(NamedTuple):
    # For each `raw_code` and `raw_unit` of the events used: the tidy `code`, its `parent`, the
    # `unit`, whether its times are `dates`, and counts of `events`, `values` and `pairs`.
    codes: pl.DataFrame
    # How many events met each of `FATES`.
    fates: dict[str, int]


def survey(predictions: pl.DataFrame, table: Opened, longest: int) -> Survey:
    """Count the events by code and fate. `predictions` has `row`, `patient` and `as_of`."""
    patients = _keyed_like(table, predictions).group_by("patient").agg(
        first=pl.col("as_of").min(), last=pl.col("as_of").max(), rows=pl.len()
    )  # fmt: skip

    def fate(time: pl.Expr) -> pl.Expr:
        tests = {
            "unmatched": pl.col("rows").is_null(),
            "incomplete": time.is_null() & (not table.columns.static),
            "later": time >= pl.col("last"),
            "earlier": pl.col("first") - time > longest,
        }
        codes = (pl.when(test).then(pl.lit(FATES.index(k), pl.UInt8)) for k, test in tests.items())
        return pl.coalesce(*codes, pl.lit(0, pl.UInt8))

    time = pl.col("time")
    groups = (
        table.events.join(patients, on="patient", how="left")
        .with_columns(fate=fate(time), fate_if_date=fate(time + END_OF_DAY))
        .group_by("code", "unit", "midnight", "fate", "fate_if_date")
        .agg(
            events=pl.len().cast(pl.Int64),
            values=pl.col("value").count().cast(pl.Int64),
            pairs=pl.col("rows").cast(pl.Int64).sum(),
        )
        .collect(engine="streaming")
        .rename({"code": "raw_code", "unit": "raw_unit"})
        .with_columns(code=pl.col("raw_code").str.strip_chars())
    )
    # A warehouse stores a date as midnight. A code that is never at another time has only dates.
    midnight, code = pl.col("midnight").all(), pl.col("code")
    often = pl.col("events").sum().over("code") >= MIN_PATIENTS
    groups = groups.with_columns(dates=midnight | (midnight.over("code") & often)).with_columns(
        fate=pl.when(code == "")
        .then(FATES.index("incomplete"))
        .when("dates")
        .then("fate_if_date")
        .otherwise("fate")
    )
    says_icd = code.str.contains("(?i)icd") | ("icd" in table.columns.code.lower())
    codes = (
        groups.filter(fate=0)
        .group_by("raw_code", "raw_unit", "code", "dates")
        .agg(pl.col("events", "values", "pairs").sum())
        .with_columns(
            unit=pl.col("raw_unit")
            .str.to_lowercase()
            .str.replace_many([" ", "µ", "μ"], ["", "u", "u"]),
            parent=pl.coalesce(
                code.str.extract(_CHILD).str.strip_chars_end("."),
                pl.when(says_icd).then(code.str.extract(_BARE_ICD9)),
            ),
        )
    )
    counts = dict(groups.group_by("fate").agg(pl.col("events").sum()).rows())
    return Survey(codes, {name: counts.get(place, 0) for place, name in enumerate(FATES)})


def compute(
    predictions: pl.DataFrame, table: Opened, codes: pl.DataFrame, features: Sequence[EventFeature]
) -> tuple["csc_array", list[Floats]]:
    """Return the flags among `features` as one matrix, and each of the others as a column."""
    from scipy.sparse import csc_array, hstack

    rows = predictions.height
    windows = sorted({feature.window for feature in features}, key=window_length)
    lengths = list(map(window_length, windows))
    # Events are counted by code, and their values are summed up by code and unit.
    counted = _numbered(f.code for f in features if f.statistic not in VALUE_STATISTICS)
    measured = _numbered((f.code, f.unit) for f in features if f.statistic in VALUE_STATISTICS)
    found = codes.select("code", "parent", "unit").rows()
    codes = codes.with_columns(
        own=pl.Series([counted.get(code) for code, _, _ in found], dtype=pl.Int32),
        above=pl.Series([counted.get(parent) for _, parent, _ in found], dtype=pl.Int32),
        measure=pl.Series([measured.get((code, unit)) for code, _, unit in found], dtype=pl.Int32),
    ).filter(pl.any_horizontal(pl.col("own", "above", "measure").is_not_null()))

    dense = [feature for feature in features if feature.statistic != "any"]
    # A last row takes the statistics that no feature asked for.
    block = np.full((len(dense) + 1, rows), np.nan)
    block[:-1][[feature.statistic == "count" for feature in dense]] = 0
    targets: dict[str, np.ndarray] = {}
    for place, f in enumerate(dense):
        ids, key = (counted, f.code) if f.statistic == "count" else (measured, (f.code, f.unit))
        name = f"{f.statistic}_{f.window}"
        targets.setdefault(name, np.full(len(ids), len(dense)))[ids[key]] = place

    # Windows nest, so one number says which hold a code: how many do, from the longest down.
    depths = []
    age = pl.col("age")
    depth = pl.sum_horizontal((age <= length).cast(pl.UInt8) for length in lengths).cast(pl.UInt8)
    for pairs in _pairs(predictions, table, codes, lengths[-1]):
        seen, values = _counts(pairs, codes, windows, targets), _values(pairs, codes, windows)
        for summary in (seen, values):
            row, which = summary["row"].to_numpy(), summary["id"].to_numpy()
            for name in targets.keys() & summary.columns:
                block[targets[name][which], row] = summary[name].to_numpy()
        depths.append(seen.select("row", "id", depth=depth))
    none = pl.DataFrame(schema={"row": pl.Int32, "id": pl.Int32, "depth": pl.UInt8})
    row, which, data = (column.to_numpy() for column in pl.concat([none, *depths]))
    depths.clear()
    nested = csc_array((data, (row, which)), shape=(rows, len(counted)))
    del row, which, data
    flags = [feature for feature in features if feature.statistic == "any"]
    pieces = [csc_array((rows, 0), dtype=np.uint8)]
    for window, run in groupby(flags, lambda feature: feature.window):
        piece = nested[:, [counted[feature.code] for feature in run]]
        pieces.append((piece >= len(windows) - windows.index(window)).astype(np.uint8))
    return hstack(pieces, format="csc"), list(block[:-1])


def _numbered(keys: Iterable[Hashable]) -> dict[Hashable, int]:
    return {key: place for place, key in enumerate(dict.fromkeys(keys))}


def _keyed_like(table: Opened, predictions: pl.DataFrame) -> pl.LazyFrame:
    """Return the predictions with keys of the events' type, which still match as exact text."""
    key = pl.col("patient").cast(table.events.collect_schema()["patient"], strict=False)
    exact = predictions.filter(key.cast(pl.String) == pl.col("patient"))
    return exact.with_columns(key).lazy()


def _pairs(
    predictions: pl.DataFrame, table: Opened, codes: pl.DataFrame, longest: int
) -> Iterator[pl.DataFrame]:
    """Yield each prediction's earlier events, as `row`, `kind` (a row of `codes`), `age`, `value`.

    All of one prediction's events come in the same frame.
    """
    kinds = codes.with_row_index("kind").select("kind", "dates", code="raw_code", unit="raw_unit")
    time = pl.col("time") + pl.col("dates").cast(pl.Int64) * END_OF_DAY
    age = pl.col("as_of") - time
    passes = math.ceil(codes["pairs"].sum() / PAIRS_PER_PASS)
    for share in range(passes):
        some = _keyed_like(table, predictions).filter(pl.col("patient").hash() % passes == share)
        pairs = (
            table.events.join(some, on="patient")
            .join(kinds.lazy(), on=["code", "unit"])
            .select("row", "kind", "value", age=age.fill_null(1) if table.columns.static else age)
            .filter(pl.col("age").is_between(0, longest, closed="right"))
            .collect(engine="streaming")
        )
        parts = math.ceil(pairs.height / PAIRS_PER_GROUPING)
        for part in range(parts):
            yield pairs.filter(pl.col("row") % parts == part)
            progress.advance((share + (part + 1) / parts) / passes)


def _counts(
    pairs: pl.DataFrame, codes: pl.DataFrame, windows: list[str], wanted: Container[str]
) -> pl.DataFrame:
    """Return the `age` of the latest event of each `row` and code `id`, and any counts wanted."""
    age = pl.col("age")
    counts = {
        f"count_{w}": (age <= window_length(w)).sum() for w in windows if f"count_{w}" in wanted
    }
    under = [
        pairs.select("row", "age", id=codes[level].gather(pairs["kind"])).drop_nulls("id")
        for level in ("own", "above")
    ]
    return pl.concat(under).group_by("row", "id").agg(age.min(), **counts)


def _values(pairs: pl.DataFrame, codes: pl.DataFrame, windows: list[str]) -> pl.DataFrame:
    """Return every statistic of every window, for each `row` and `id` of a code and unit."""
    age, value = pl.col("age"), pl.col("value")
    valued = pairs.select("row", "age", "value", id=codes["measure"].gather(pairs["kind"]))
    statistics: dict[str, pl.Expr] = {}
    finished: dict[str, pl.Expr] = {}
    for window in windows:
        within = pl.when(age <= window_length(window)).then(value)
        statistics |= {f"{s}_{window}": getattr(within, s)() for s in ("min", "max", "mean")}
        finished[f"last_{window}"] = pl.when(age <= window_length(window)).then("last")
        # Rounding hides the order in which the values were added up.
        finished[f"mean_{window}"] = pl.col(f"mean_{window}").round_sig_figs(10)
    # Of several values with the same time, the highest counts as the last.
    latest = pl.when(age == age.min().over("row", "id")).then(value)
    return (
        valued.lazy()
        .drop_nulls()
        .with_columns(last=latest)
        .group_by("row", "id")
        .agg(age.min(), pl.col("last").max(), **statistics)
        .with_columns(**finished)
        .collect()
    )
