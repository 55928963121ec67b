"""Features from events, against a plain loop over the rows."""

import io
import zipfile
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from clinrank.core.errors import InputError
from clinrank.core.limits import Limits
from clinrank.ingest.event_spec import Events
from clinrank.ingest.events import aggregate
from clinrank.ingest.events.features import add_features, add_stored_features
from clinrank.io.options import ReadOptions
from clinrank.io.source import read

NOON = datetime(2024, 3, 10, 12)
WINDOWS = {"2d": timedelta(days=2), "all": timedelta.max}


def cells_of(stays):
    return read(stays, ReadOptions(), Limits(), verbatim=["subject_id", "prediction_time"])


def spec(source, windows=("all",), **table):
    return Events.parse({"windows": windows, "tables": [{"name": "e", "source": source, **table}]})


def columns_of(cells):
    dense = {
        name: cells.frame[name].to_numpy() for name in cells.frame.columns if name in cells.made
    }
    flags = (
        zip(cells.flags.names, cells.flags.matrix.toarray().T, strict=True) if cells.flags else ()
    )
    return dense | dict(flags)


def made(stays, source, windows=("all",), limits=None, **table):
    events = spec(source, windows, **table)
    cells, recipes, (counts,) = add_features(cells_of(stays), events, limits or Limits())
    return columns_of(cells), recipes, counts, cells


def refusal(stays, source, **table):
    with pytest.raises(InputError) as caught:
        made(stays, source, **table)
    return caught.value


def stays_at(moment, patients=range(6)):
    return pl.DataFrame({"subject_id": list(patients)}).with_columns(prediction_time=moment)


def for_everyone(**columns):
    """The same events for each of six patients."""
    return pl.DataFrame({"subject_id": range(6)}).join(pl.DataFrame(columns), how="cross")


def warehouse(seed=0):
    rng = np.random.default_rng(seed)

    def times(count):
        return [
            NOON + timedelta(hours=int(hours), minutes=1) for hours in rng.integers(0, 200, count)
        ]

    stays = pl.DataFrame({"subject_id": rng.integers(0, 30, 50), "prediction_time": times(50)})
    codes = rng.choice(["urea", "NA", "I50.9", "I50.1", "C09AA05"], 1500)
    values = np.where(np.isin(codes, ["urea", "NA"]), rng.normal(9, 3, 1500).round(1), np.nan)
    columns = {"subject_id": rng.integers(0, 33, 1500), "time": times(1500), "code": codes}
    return stays, pl.DataFrame(columns | {"numeric_value": values}).fill_nan(None)


def by_hand(stays, events, feature):
    for patient, as_of in stays.rows():
        found = sorted(
            (time, value or 0)
            for key, time, code, value in events.rows()
            if key == patient and feature.code in (code, code[:3] if code[1].isdigit() else None)
            if time < as_of and as_of - time <= WINDOWS[feature.window]
        )
        values = [value for _, value in found] or [np.nan]
        yield {
            "any": bool(found),
            "count": len(found),
            "last": values[-1],
            "min": min(values),
            "max": max(values),
            "mean": np.mean(values),
        }[feature.statistic]


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name in found:
        np.testing.assert_array_equal(found[name], expected[name], name)


@pytest.mark.parametrize("counts", [False, True])
def test_every_feature_equals_a_plain_loop_however_the_work_is_split(counts, monkeypatch):
    stays, events = warehouse()
    whole, recipes, *_ = made(stays, events, [*WINDOWS], counts=counts)
    assert len(recipes) == 2 * (7 + 2 * 4)
    assert {"e.urea.last_2d", f"e.I50.{'count' if counts else 'any'}_all"} < whole.keys()
    for name, feature in recipes.items():
        np.testing.assert_allclose(whole[name], list(by_hand(stays, events, feature)), 1e-9)
    monkeypatch.setattr(aggregate, "PAIRS_PER_PASS", 700)
    monkeypatch.setattr(aggregate, "PAIRS_PER_GROUPING", 200)
    shuffled = events.sample(fraction=1, shuffle=True, seed=1)
    assert_same(made(stays, shuffled, [*WINDOWS], counts=counts)[0], whole)


def parts(events):
    for (code,), part in events.partition_by("code", as_dict=True, include_key=False).items():
        part.write_parquet(file := io.BytesIO())
        yield f"labs/code={code}/part-0000.snappy.parquet", file.getvalue()
    yield from {"labs/_SUCCESS": b"", "labs/._SUCCESS.crc": b"crc"}.items()


def zipped(events, path):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts(events):
            archive.writestr(name, content)


def folder(events, path):
    for name, content in parts(events):
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)


SAVED = {
    "pandas": lambda events, path: events.to_pandas(),
    "float keys": lambda events, path: events.cast({"subject_id": pl.Float64}),
    "parquet": lambda events, path: events.write_parquet(path),
    "parquet of text": lambda events, path: events.cast(pl.String).write_parquet(path),
    "csv": lambda events, path: events.write_csv(path),
    "german csv": lambda events, path: events.write_csv(
        path, separator=";", decimal_comma=True, datetime_format="%d.%m.%Y %H:%M"
    ),
    "json lines": lambda events, path: events.write_ndjson(path),
    "zip of parts": zipped,
    "folder of parts": folder,
}


@pytest.mark.parametrize("form", SAVED)
def test_every_format_gives_the_same_features(form, tmp_path):
    stays, events = warehouse()
    source = SAVED[form](events, path := tmp_path / "events")
    found = made(stays.write_csv().encode(), path if source is None else source, ["2d"])[0]
    assert_same(found, made(stays, events, ["2d"])[0])


def test_only_events_strictly_before_count_and_the_rest_are_counted():
    second = timedelta(seconds=1)
    times = [NOON - 3 * timedelta(days=1), NOON - second, NOON, NOON + second, None]
    events = for_everyone(time=times, code=["old", "before", "at", "after", "untimed"])
    columns, _, counts, _ = made(stays_at(NOON, range(1, 7)), events, ["2d"])
    assert {name: flags.tolist() for name, flags in columns.items()} == {
        "e.before.any_2d": [1, 1, 1, 1, 1, 0]
    }
    fates = counts.used, counts.later, counts.earlier, counts.incomplete, counts.unmatched
    assert (counts.events, fates) == (30, (5, 10, 5, 5, 5))
    assert "e.untimed.any_2d" in made(stays_at(NOON), events, ["2d"], static=True)[0]


@pytest.mark.parametrize(
    "days",
    [
        [date(2024, 3, 9), date(2024, 3, 10)],
        ["2024-03-09", "2024-03-10"],
        ["9 Mar 2024", "10 Mar 2024"],
        [20240309, 20240310],
        [datetime(2024, 3, 9), datetime(2024, 3, 10)],
        [datetime(2024, 3, 9, 8), datetime(2024, 3, 10)],
        ["2024-03-09 00:00:00", "2024-03-10 00:00:00"],
    ],
)
@pytest.mark.parametrize("moment", [NOON, NOON.date()])
def test_a_date_counts_from_the_end_of_its_day(days, moment):
    columns, _, counts, _ = made(stays_at(moment), for_everyone(time=days, code=["before", "same"]))
    assert (list(columns), counts.later) == (["e.before.any_all"], 6)


def test_zones_are_respected_and_never_mixed_with_their_absence():
    zoned = stays_at(pl.lit(NOON).dt.replace_time_zone("America/New_York"))
    times = ["2024-03-10T15:59:00Z", "2024-03-10 21:31:00+05:30"]
    events = for_everyone(time=times, code=["before", "after"])
    assert list(made(zoned, events)[0]) == ["e.before.any_all"]
    assert refusal(stays_at(NOON), events).code == "mixed_time_zones"
    assert refusal(zoned, for_everyone(time=[NOON], code=["a"])).code == "mixed_time_zones"
    mixed = for_everyone(time=[times[0], "2024-03-01 10:00:00"], code=["a", "b"])
    assert refusal(zoned, mixed).code == "mixed_time_zones"


def test_keys_match_as_exact_text():
    events = for_everyone(time=[date(2024, 1, 1)], code=["a"])
    assert (
        refusal(stays_at(NOON, [f"00{n}" for n in range(6)]), events).code == "no_matching_patients"
    )
    columns = made(stays_at(NOON, [*"01234", "05"]), events)[0]
    assert columns["e.a.any_all"].tolist() == [1, 1, 1, 1, 1, 0]


def test_units_are_kept_apart():
    events = for_everyone(
        time=[date(2024, 1, day) for day in (1, 2, 3)],
        code=["creatinine"] * 3,
        numeric_value=["<0.5", "1.5", "88"],
        unit=["mg/dL", "mg/dl", "µmol/L"],
    )
    columns = made(stays_at(NOON), events)[0]
    assert columns["e.creatinine[mg/dL].mean_all"][0] == 1
    assert columns["e.creatinine[µmol/L].mean_all"][0] == 88
    one_unit = made(stays_at(NOON), events.filter(unit="mg/dL"))[1]
    cells, _ = add_stored_features(
        cells_of(stays_at(NOON)), one_unit, spec(events.filter(unit="µmol/L")), Limits()
    )
    assert np.isnan(columns_of(cells)["e.creatinine.last_all"]).all()
    assert "in a unit that no feature has" in cells.warnings[0].message


@pytest.mark.parametrize(
    ("code", "column", "parent"),
    [
        ("I509", "code", "I50"),
        ("ICD10CM//E11.65", "code", "ICD10CM//E11"),
        ("428.0", "code", "428"),
        ("4280", "icd9_code", "428"),
        ("4280", "concept_id", None),
        ("O2SAT", "code", None),
        ("2160-0", "code", None),
    ],
)
def test_icd_and_atc_codes_count_under_their_parent(code, column, parent):
    events = for_everyone(time=[date(2024, 1, 1)], **{column: [code]})
    recipes = made(stays_at(NOON), events, code=column)[1]
    assert {recipe.code for recipe in recipes.values()} == {code, parent} - {None}


def test_a_code_that_few_patients_have_is_never_named():
    stays = stays_at(NOON, [0] * 9 + [1, 2, 3, 4, 5])
    events = for_everyone(
        time=[date(2024, 1, 1)] * 3, code=["a", "SECRET", "SECRET"], numeric_value=[1, 2, 3]
    )
    columns, _, _, cells = made(
        stays, events.filter((pl.col("code") == "a") | (pl.col("subject_id") < 4))
    )
    assert "e.a.last_all" in columns
    assert "SECRET" not in f"{list(columns)}{cells.warnings}{cells.reading}"


def test_names_and_codes_are_only_ever_data():
    code = "x'); DROP TABLE e; --"
    events = for_everyone(**{"'; --": [date(2024, 1, 1)], "a.*": [code]})
    assert list(made(stays_at(NOON), events, time="'; --", code="a.*")[0]) == [f"e.{code}.any_all"]


def test_stored_features_are_the_same_for_any_batch():
    stays, events = warehouse()
    whole, recipes, *_ = made(stays, events, [*WINDOWS])
    chosen = {name: recipes[name] for name in ("e.I50.any_2d", "e.NA.mean_all", "e.urea.any_all")}
    for rows in (slice(None), slice(7, 8)):
        cells, _ = add_stored_features(cells_of(stays[rows]), chosen, spec(events), Limits())
        assert_same(columns_of(cells), {name: whole[name][rows] for name in chosen})
    quiet = spec(events.clear().write_csv().encode())
    columns = columns_of(add_stored_features(cells_of(stays), chosen, quiet, Limits())[0])
    assert not columns["e.I50.any_2d"].any()
    assert np.isnan(columns["e.NA.mean_all"]).all()
    with pytest.raises(InputError, match="features from 'e'"):
        add_stored_features(cells_of(stays), chosen, None, Limits())


def test_values_that_would_not_fit_leave_flags_and_a_warning(tmp_path):
    stays, events = warehouse()
    events.write_parquet(path := tmp_path / "events")
    columns, _, _, cells = made(stays, path, limits=Limits(max_unpacked_bytes=2 * 8 * 50 * 5))
    assert sum(".last_" in name for name in columns) == 1
    assert {"e.urea.any_all", "e.NA.any_all"} < columns.keys()
    assert cells.warnings[0].code == "events_flagged_only"


def test_faults_name_the_table_and_no_cell():
    events = for_everyone(time=["SECRET"], code=["a"])
    error = refusal(stays_at(NOON), events)
    assert (error.code, "'e'" in error.detail, "SECRET" in error.detail) == (
        "not_a_time",
        True,
        False,
    )
    assert refusal(stays_at(NOON), events, code="test").code == "unknown_column"
    assert "row 6" in refusal(stays_at(pl.Series([NOON] * 5 + [None])), events).detail


def test_a_path_in_json_is_never_opened():
    with pytest.raises(InputError, match="dataset_id"):
        spec("events.csv")
