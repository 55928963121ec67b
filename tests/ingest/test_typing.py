import numpy as np
import pyreadstat
import pytest

from clinrank.core.errors import InputError
from tests.ingest.helpers import cohort, column, loaded, reasons, said, warned, with_column

SCALE = [f"{20 + n * 0.7:.1f}" for n in range(40)]


def read(cells, repeats=10, **options):
    return column(with_column(cells * repeats, **options), options.get("name", "x"))[: len(cells)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "987", "12,345,678"], [1234, 987, 12345678]),
        (["1,234.5", "1,000", "3"], [1234.5, 1000, 3]),
        (["1.234,5", "1.000", "0,5"], [1234.5, 1000, 0.5]),
        (["1 234", "1\xa0000,5", "1'200"], [1234, 1000.5, 1200]),
        (["<0.01", "0.5", "> 90", "≥ 90", "<=0.01"], [0.01, 0.5, 90, 90, 0.01]),
        (["0", "1", "2", "3+", "1"], [0, 1, 2, 3, 1]),
        (["\N{MINUS SIGN}3", "+2", "1e-3", ".5", "ca. 4"], [-3, 2, 0.001, 0.5, 4]),
        (["(2.5)", "2.5-", "$(1,200.50)", "4.25"], [-2.5, -2.5, -1200.5, 4.25]),
        (["age: 66", "age: 7", "age: NA", "age: unknown"], [66, 7, None, None]),
        (["85+ years", "60 years", "1 year", "85 years and over"], [85, 60, 1, 85]),
        (["1", "2", "[Awaiting review]", "<Pending>", "NI", "MSK"], [1, 2, *[None] * 4]),
        (["12 %", "7.5%", "9"], [12, 7.5, 9]),
        (["$1,200.50", "$15", "$7"], [1200.5, 15, 7]),
        (["5.1 mmol/L", "4.2 mmol/l", "3 mmol/L"], [5.1, 4.2, 3]),
        (["7.2 H", "4.1", "2.9 L", "4.4", "8*"], [7.2, 4.1, 2.9, 4.4, 8]),
        (["1", "2", "unknown", "-", "not done", "#N/A", "."], [1, 2, *[None] * 5]),
        (["1", "2", "[Not Available]", "'--", "Blank(s)", "Not performed"], [1, 2, *[None] * 4]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    assert read(cells) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["001", "01", "1"],
        ["<65", ">=65", "<65"],
        ["<30", "30-60", ">60"],
        ["0", "1+", "2+", "3+", "trace"],
        ["1", "2", "3a", "3b", "4"],
        ["None", "1", "2"],
        ["AA", "Aa", "aa"],
        ["+", "-", "+/-"],
        ["3", "4-", "4", "5"],
        ["MSK", "ENT", "NP"],
        ["Na", "K", "Unknown"],
        ["1:20", "1:40", "1:160"],
        ["4 West", "5 West", "6 West"],
        [*map(str, range(400, 430)), "V45", "V58", "E878"],
    ],
)
def test_labels_that_only_look_like_numbers_gaps_or_each_other_stay(cells):
    assert read(cells) == cells


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Yes", "Yes", " YES", "yes.", "Y", "No"], ["Yes"] * 5 + ["No"]),
        (["Male", "Male", "m", "Female", "Female", "F"], ["Male"] * 3 + ["Female"] * 3),
        (
            ["Ge\u0301n", "Gén\u200b", "not seen", "not seen", "Not  Seen"],
            ["Gén"] * 2 + ["not seen"] * 3,
        ),
    ],
)
def test_spellings_of_one_label_are_merged_and_reported(cells, expected):
    assert read(cells) == expected
    assert warned(with_column(cells * 10), "merged_labels") == ["x"]


@pytest.mark.parametrize(
    "absent", [["[Not Available]", "'--", "not reported"], ["NI", "UNK", "MSK"], ["NASK", "INV"]]
)
def test_a_registrys_words_for_no_value_are_missing_in_a_category(absent):
    assert read(["left", "right", *absent]) == ["left", "right", *[None] * len(absent)]


def test_value_labels_can_be_named_by_their_codes(tmp_path):
    frame = cohort(90, grade=[1, 2, 9] * 30)
    labels = {"y": {0: "stayed", 1: "went"}, "grade": {1: "low", 2: "high", 9: "no answer"}}
    pyreadstat.write_sav(frame, path := tmp_path / "t.sav", variable_value_labels=labels)
    dataset = loaded(path, "y", positive=0, missing_values=[9])
    assert dataset.report.target.positive == ["stayed"]
    assert column(dataset, "grade")[:3] == ["low", "high", None]
    assert column(loaded(path, "y", numeric="grade"), "grade")[:2] == [1, 2]


def test_an_ambiguous_comma_is_settled_by_the_file_or_refused():
    with pytest.raises(InputError, match=r"read\.decimal"):
        read(["1,234", "2", "987"], separator=";")
    with pytest.raises(InputError, match=r"read\.decimal"):
        read(["1.234", "2.500", "987"], separator=";")
    assert read(["1.020", "1.015", "1"], separator=";") == [1.02, 1.015, 1]
    assert read(["1,234", "2", "7"], separator=";", read={"decimal": ","}) == [1.234, 2, 7]
    assert read(["1,234", "2", "7"], separator=";", read={"decimal": "."}) == [1234, 2, 7]
    german = "y;x;z\n" + "1;1.200;0,5\n0;987;1,25\n0;5.000;2\n" * 10
    assert column(loaded(german, "y", include=["x"]))[:3] == [1200, 987, 5000]


@pytest.mark.parametrize(
    ("words", "value"),
    [("<LOD", 20), ("Target Not Detected", 20), ("90 or older", 90), ("under 5", 5)],
)
def test_a_limit_in_words_is_not_a_gap(words, value):
    dataset = with_column(SCALE + [words] * 30)
    assert (column(dataset)[-1], warned(dataset, "censored_values")) == (value, ["x"])


@pytest.mark.parametrize(("digits", "mark"), [(0, "."), (2, "."), (3, "."), (1, ","), (3, ",")])
def test_every_number_beside_a_limit_is_read(digits, mark):
    values = np.random.default_rng(digits).lognormal(4, 1, 400).round(digits).tolist()
    cells = [f"{value:.{digits}f}".replace(".", mark) for value in values]
    dataset = with_column([*cells, f"<0{mark}5", "<LOD", "pending"], separator=";")
    assert column(dataset) == [*values, 0.5, 0.5, None]


def test_many_numbers_beside_a_limit_may_have_thousands_marks():
    values = list(range(900, 9_000, 37))
    cells = [f"{value:,}" for value in values]
    assert column(with_column([*cells, ">1,000,000"])) == [*values, 1e6]


def test_columns_that_share_their_spellings_keep_their_own_cells():
    cells = {"a": "x y z NA", "b": "NA z x y", "c": "yes yes Yes no", "d": "Yes Yes yes no"}
    dataset = loaded(cohort(40, **{name: row.split() * 10 for name, row in cells.items()}), "y")
    assert [column(dataset, name)[:4] for name in cells] == [
        ["x", "y", "z", None],
        [None, "z", "x", "y"],
        ["yes", "yes", "yes", "no"],
        ["Yes", "Yes", "Yes", "no"],
    ]


@pytest.mark.parametrize("word", ["SECRET", "6 months"])
def test_a_stray_word_in_a_measurement_is_a_gap_with_its_line(word):
    dataset = with_column([*SCALE, word])
    assert column(dataset)[-2:] == [47.3, None]
    assert "line 42" in said(dataset)
    assert word not in said(dataset)


@pytest.mark.parametrize(
    "cells",
    [
        [f"{100 + n}/{60 + n % 30}" for n in range(40)] * 3,
        [f"{30 + n // 7}+{n % 7}" for n in range(40)] * 3,
        [f"{50 + n} {'kg' if n % 2 else 'lb'}" for n in range(40)] * 3,
    ],
)
def test_a_measurement_that_cannot_be_read_is_set_aside_with_a_warning(cells):
    assert warned(with_column(cells), "unusable_column") == ["x"]


def test_overrides_are_exact():
    assert read(["1.0", "2", "10"], categorical=["x"]) == ["1", "2", "10"]
    assert read(["01", "02", "ten"], numeric=["x"]) == [1, 2, None]
    assert read(["NA", "K", ""], missing_values={"x": []}) == ["NA", "K", None]
    assert read(["NA", "K", "CL", "nil"], missing_values=["NIL"]) == [None, "K", "CL", None]
    assert read(["0.0", "5", "6"], missing_values={"x": [0]}) == [None, 5, 6]
    assert read(["999", "5", "6"], missing_values={"x": []}) == [999, 5, 6]
    with pytest.raises(InputError, match="holds no number"):
        read(["a", "b", "c"], numeric=["x"])


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((name, "categorical") for name in ("source_code", "admission_type_id", "DRG", "zip")),
        *((name, "categorical") for name in ("race", "marital_status", "site", "wardid", "cpt")),
        *((name, "numeric") for name in ("lipid", "number_of_sites", "hospital")),
        *((name, "numeric") for name in ("cd4", "log_cd4", "icd_shocks", "visit_number", "child")),
        *((name, "numeric") for name in ("ID1", "ID2_expr", "statin", "caseload")),
    ],
)
def test_a_name_can_mark_numbers_as_codes(name, kind):
    assert with_column([1, 2, 5, 7, 9, 3, 4] * 9, name).recipes[name].kind == kind


def sample(kind, rows=400):
    rng = np.random.default_rng(1)
    return {
        "bmi": rng.normal(27, 4, rows).round(1),
        "age": rng.integers(18, 92, rows),
        "child_age": rng.integers(0, 12, rows),
        "grade": rng.integers(1, 6, rows),
        "flag": rng.integers(0, 2, rows),
        "count": rng.poisson(1, rows),
        "enzyme": np.minimum(rng.lognormal(3.5, 1, rows), 450).round(),
        "glucose": rng.normal(110, 20, rows).round(),
        "change": rng.integers(-8, 9, rows),
        "axis": rng.normal(30, 40, rows).round().clip(-80),
        "saturation": rng.integers(85, 99, rows),
        "volume": rng.normal(1700, 1000, rows).round().clip(0),
    }[kind].astype(float)


def planted(kind, codes):
    cells = sample(kind)
    cells[: len(codes)] = codes
    return loaded(cohort(len(cells), **{kind: cells}), "y")


@pytest.mark.parametrize(
    ("kind", "codes"),
    [
        ("bmi", [999]),
        ("bmi", [99.9] * 5),
        ("bmi", [-1] * 5),
        ("bmi", [888, 999, 999, -9, -9]),
        ("age", [999] * 3),
        ("age", [-9]),
        ("grade", [99] * 4),
        ("grade", [-1] * 4),
        ("volume", [-1] * 90),
        ("flag", [-9] * 3),
        ("count", [-7, -8, -9, -9]),
        ("enzyme", [99999] * 6),
        ("glucose", [999] * 20),
        ("change", [-999] * 2),
    ],
)
def test_an_unmistakable_sentinel_is_missing(kind, codes):
    dataset = planted(kind, codes)
    assert [cell is None for cell in column(dataset, kind)] == [n < len(codes) for n in range(400)]
    assert warned(dataset, "sentinel_values") == [kind]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("age", [99] * 3),
        ("bmi", [780]),
        ("enzyme", [999]),
        ("enzyme", [9999]),
        ("glucose", [999]),
        ("count", [9]),
        ("child_age", [88]),
        ("change", [-9] * 3),
        ("volume", [-1] * 2),
        ("flag", [-1] * 30),
        ("count", [-1] * 5),
        ("axis", [-99]),
        ("saturation", [99] * 50),
    ],
)
def test_a_value_that_could_be_real_is_never_erased(kind, values):
    assert column(planted(kind, values), kind)[: len(values)] == values


def test_infinite_and_vast_values_are_missing():
    dataset = planted("bmi", [np.inf, -1.7976931348623157e308])
    assert (column(dataset, "bmi")[:2], warned(dataset, "infinite_values")) == ([None] * 2, ["bmi"])


def test_a_real_age_of_99_survives_beside_999():
    assert column(planted("age", [99, 999, 999, 999]), "age")[:2] == [99, None]


def test_a_surveys_refusals_are_missing_once_they_are_its_habit():
    answers = {f"q{n}": np.roll([1] * 60 + [2] * 35 + [7, 7, 9, 9, 9], 9 * n) for n in range(3)}
    frame = cohort(100, **answers)
    assert set(column(loaded(frame, "y"), "q0")) == {1, 2, None}
    assert warned(loaded(frame[["y", "q0"]], "y"), "possible_sentinel") == ["q0"]


def test_a_scale_of_odd_numbers_and_a_short_one_without_zero_keep_their_ends():
    frame = cohort(200, **{f"q{n}": np.roll([1, 3, 5, 7, 9] * 40, n) for n in range(3)})
    assert set(column(loaded(frame, "y"), "q0")) == {1, 3, 5, 7, 9}
    assert read(["-1", "1", "2", "3"], repeats=5) == [-1, 1, 2, 3]


def test_doubtful_codes_are_kept_with_a_warning():
    assert warned(planted("flag", [9] * 10), "possible_sentinel") == ["flag"]
    assert warned(planted("bmi", [0] * 10), "possible_zero_code") == ["bmi"]
    assert warned(planted("count", [0] * 10), "possible_zero_code") is None


@pytest.mark.parametrize(
    "dates",
    [
        ("2024-01-31", "2024-02-01"),
        ("2024/1/31", "2024/2/1"),
        ("31/01/2024", "01/02/2024"),
        ("1/31/24", "2/1/24"),
        ("31.01.2024", "1.2.2024"),
        ("31JAN2024", "01FEB2024"),
        ("31-Jan-24", "1-Feb-24"),
        ("January 31st, 2024", "Thu, Feb 1, 2024"),
        ("20240131", "20240201"),
        ("2024-01-31T00:00:00Z", "2024-02-01T02:00:00+02:00"),
        ("1/31/2024 12:00 AM", "2/1/2024 12:00:00 AM"),
        ("31JAN2024:00:00:00", "01FEB2024:00:00:00"),
    ],
)
def test_dates_are_set_aside_and_can_order_rows(dates):
    cells = [*dates, ""] * 10
    assert reasons(with_column(cells)) == {"x": "date"}
    dataset = with_column(cells, apart=["x"])
    np.testing.assert_array_equal(dataset.carried.values[0, :3], [19753, 19754, np.nan])
    assert dataset.table.names == ["marker"]


def test_day_and_month_are_not_guessed():
    cells = ["01/02/2024", "03/01/2024", "01/02/2024"] * 10
    with pytest.raises(InputError, match=r"read\.day_first"):
        with_column(cells, apart=["x"])
    assert with_column(cells, apart=["x"], read={"day_first": True}).carried.values[0, 0] == 19754


def test_serial_numbers_are_dates_only_under_a_dates_name():
    serials = [45_000 + 7 * (n % 31) for n in range(90)]
    assert reasons(with_column(serials, "admit_date")) == {"admit_date": "date"}
    assert reasons(with_column(serials, "cost_to_date")) == {}
