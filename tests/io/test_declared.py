"""What a file declares wins over a guess, and each format is read as its makers read it."""

import io
import json
import zipfile
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from scipy import sparse

import clinrank
from clinrank.core.errors import InputError
from clinrank.core.limits import Limits
from clinrank.io import json_records
from clinrank.io.options import ReadOptions
from clinrank.io.source import read
from tests.support import CASES

FORMATS = CASES / "formats"


def cells_of(source, required=(), **options):
    source = source.encode() if isinstance(source, str) else source
    return read(source, ReadOptions(**options), Limits(), required=required)


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        cells_of(source, **options)
    return caught.value


def ranked(file, target="y", **spec):
    return clinrank.rank(file, target, methods=["anova_f"], **spec)


def kinds(file, **spec):
    return {column.name: column.kind for column in clinrank.profile(file, **spec).columns}


def test_several_data_sets_in_a_transport_file_are_refused_by_name():
    error = refusal(FORMATS / "two_members.xpt")
    assert (error.code, "'ADSL'" in error.detail) == ("ambiguous_sheet", True)
    first, second = error.detail.split("'")[1::2]
    assert [cells_of(FORMATS / "two_members.xpt", sheet=s).rows for s in (first, second)] == [
        300,
        200,
    ]


def test_a_transport_file_in_windows_1252_names_the_option_that_reads_it():
    assert "`read.encoding`" in refusal(FORMATS / "latin1.xpt").detail
    assert "µ" in cells_of(FORMATS / "latin1.xpt", encoding="cp1252").frame.write_csv()


@pytest.mark.parametrize(
    ("file", "name"),
    [("sas_month_format.xpt", "LSTCONT"), ("stata_date_format.dta", "last_contact")],
)
def test_a_declared_date_is_set_aside(file, name):
    assert [(a.name, a.reason) for a in ranked(FORMATS / file).set_aside] == [(name, "date")]


@pytest.mark.parametrize(
    ("writer", "format", "stored", "value"),
    [
        *(("xport", f, 366, date(1961, 1, 1)) for f in ("YYQ6.", "WORDDATE18.", "DDMMYYP10.")),
        *(("xport", f, 90, datetime(1960, 1, 1, 0, 1, 30)) for f in ("DTDATE9.", "E8601DT19.")),
        ("xport", "HHMM8.", 100 * 3600, timedelta(hours=100)),
        ("xport", "DAYSFMT.", 366, 366),
        ("xport", "BEST12.", 366, 366),
        ("dta", "%tm", 14, date(1961, 3, 1)),
        ("dta", "%tq", -1, date(1959, 10, 1)),
        ("dta", "%tw", 53, date(1961, 1, 8)),
        ("dta", "%ty", 2020, date(2020, 1, 1)),
        ("dta", "%dM_d,_CY", 366, date(1961, 1, 1)),
        ("dta", "%tCHH:MM", 90_000, datetime(1960, 1, 1, 0, 1, 30)),
        ("sav", "MOYR8", 86_400, date(1582, 10, 15)),
        ("sav", "DTIME11", 3 * 86_400, timedelta(days=3)),
        ("sav", "F8.2", 3, 3),
    ],
)
def test_display_formats_make_dates_and_durations(writer, format, stored, value, tmp_path):
    write = getattr(pyreadstat, f"write_{writer}")
    frame = pd.DataFrame({"x": [float(stored), np.nan], "y": [1, 2]})
    write(frame, str(tmp_path / "file"), variable_format={"x": format})
    assert cells_of(tmp_path / "file").frame["x"].to_list() == [value, None]


def test_the_codes_under_labels_say_which_is_the_event():
    result = ranked(FORMATS / "labelled_outcome.sav")
    assert result.target.positive == ["Relapse"]
    assert {feature.name: feature.direction for feature in result.features}["age"] == "higher"


def test_a_duration_is_a_measurement_that_does_not_wrap():
    assert (
        91 < cells_of(FORMATS / "spss_duration.sav").frame["vent"].max() / timedelta(hours=1) < 93
    )
    assert kinds(FORMATS / "spss_duration.sav")["vent"] == "numeric"


def test_long_decimal_keys_stay_exact():
    assert cells_of(FORMATS / "decimal_ids.parquet").frame[:, -1].n_unique() == 600
    assert ranked(FORMATS / "decimal_ids.parquet").row_flow.patients == 600
    keys = [Decimal(10**17 + n) for n in range(3)]
    assert cells_of(pd.DataFrame({"key": keys})).frame["key"].to_list() == list(map(str, keys))


def test_a_category_of_numbers_stays_a_category():
    assert kinds(FORMATS / "int_category.parquet")["asa"] == "categorical"


@pytest.mark.parametrize("levels", [["mild", "moderate", "grave"], [5, 10, 20]])
def test_a_declared_order_is_kept(levels):
    frame = pd.DataFrame({"grade": pd.Categorical(levels[::-1], levels, ordered=True)})
    for source in (frame, frame.to_parquet()):
        cells = cells_of(source)
        assert (cells.ordered, list(cells.codes["grade"])) == ({"grade"}, list(map(str, levels)))


def test_arff_is_read_as_weka_reads_it():
    assert len(ranked(FORMATS / "trailing_comment.arff").target.classes) == 2
    assert cells_of(FORMATS / "tabs.arff").frame.equals(
        cells_of(FORMATS / "trailing_comment.arff").frame
    )
    assert "Crohn's disease" in cells_of(FORMATS / "escaped_name.arff").names
    head = "@relation r\n@attribute 'a b' real % note\n@attribute c{no,'50% \\'x\\''}\n@data\n"
    rows = "1 '50% \\'x\\''\n{0 2}\n{1 ?}, {3}\n?,no,{2}\n"
    assert cells_of(head + rows).frame.rows() == [
        (1, "50% 'x'"),
        (2, "no"),
        (0, None),
        (None, "no"),
    ]
    assert refusal(head + rows + "1,no,3\n").detail.startswith("Line 9 ")


def workbook_with(value, place, sheet="Sheet"):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [("x", "y"), *((n, n % 2) for n in range(20))]:
        book.active.append(row)
    (book[sheet] if sheet in book else book.create_sheet(sheet))[place] = value
    book.save(file)
    return file.getvalue()


def test_a_coloured_empty_cell_changes_nothing():
    assert cells_of(FORMATS / "styled_far_cell.xlsx").rows == 300


@pytest.mark.parametrize("place", ["BZ1048576", "XFD9000"])
def test_a_value_far_from_the_table_is_refused_before_the_sheet_is_loaded(place):
    error = refusal(workbook_with("SECRET", place))
    assert (error.code, "SECRET" in error.detail) == ("stray_cell", False)
    assert cells_of(workbook_with(1, place, "Notes"), sheet="Sheet").rows == 20


def test_a_sheets_cells_keep_their_types():
    book, file = openpyxl.Workbook(), io.BytesIO()
    rows = [(f"00{n}", datetime(2024, 1, 1, n), timedelta(hours=30 + n), n / 8) for n in range(9)]
    for row in [("key", "seen", "stay", "dose"), *rows]:
        book.active.append(row)
    book.save(file)
    assert cells_of(file.getvalue()).frame.rows() == rows


def test_lists_of_codes_stay_lists():
    lists = [["I50", "E11"], [], None, ["I50"]] * 2
    frame = pd.DataFrame({"dx": lists, "y": range(8)})
    for source in (
        frame,
        pl.from_pandas(frame),
        frame.to_parquet(),
        frame.to_json(orient="records"),
    ):
        assert cells_of(source).frame["dx"].to_list() == lists


def test_sparse_flags_stay_sparse():
    matrix = sparse.random(50, 4, density=0.2, rng=0, format="csc") != 0
    for kind in (np.uint8, np.float64, np.bool_):
        frame = pd.DataFrame.sparse.from_spmatrix(matrix.astype(kind), columns=list("abcd"))
        cells = cells_of(frame.assign(y=range(50)))
        assert (cells.flags.names, (cells.flags.matrix != matrix).nnz) == (list("abcd"), 0)


def test_flags_in_text_take_a_byte():
    cells = cells_of("flag,late\n" + "0,1\n1,\n" * 200 + "1,2.5\n")
    assert (cells.frame.dtypes, cells.frame.row(-1)) == ([pl.Int8, pl.Float64], (1, 2.5))


def test_json_lines_are_joined_across_batches(monkeypatch):
    monkeypatch.setattr(json_records, "_BATCH_ROWS", 5)
    monkeypatch.setattr(json_records, "_PIECE_BYTES", 50)
    records = [{"n": n if n < 10 else n / 2, "mixed": n if n else "<1"} for n in range(20)]
    records[12:] = [record | {"late": {"x": True}} for record in records[12:]]
    for indent in (None, 1):
        text = "\n".join(json.dumps(record, indent=indent) for record in records)
        rows = cells_of(text).frame.rows()
        assert (rows[0], rows[19]) == ((0, "<1", None), (9.5, "19", True))
    assert "line 21," in refusal("\n".join(map(json.dumps, records)) + "\n{oops}").detail


def test_lines_that_start_with_a_hash_describe_the_columns():
    result = ranked(CASES / "field" / "hash_header_rows.txt", "RESPONSE")
    assert (result.rows, "LDH" in result.selected) == (240, True)
    rows = "".join(f"P{n}\t{n}\t{n % 2}\n" for n in range(30))
    for above in ("", "##source=lab, 2024\n" * 300):
        cells = cells_of(f"{above}#id\tage\ty\n{rows}", ["y"])
        assert (cells.names, cells.rows) == (["#id", "age", "y"], 30)


def test_a_repeated_name_under_exclude_does_not_stop_the_job():
    file = CASES / "field" / "redcap_label_headers.csv"
    result = ranked(file, "Wound infection?", exclude=["Complete?"])
    assert {feature.name for feature in result.features} == {"sodium", "platelets", "smoker", "Age"}
    assert "`exclude`" in refusal(file).detail


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_ticked_options_are_not_decimals_in_a_file_of_points(separator):
    ticks = ["1,3", "2", "1,2", "4,5"] * 10
    frame = pd.DataFrame({"q1": ticks, "q2": ticks[::-1], "bmi": np.arange(40) / 2 + 20})
    cells = cells_of(frame.to_csv(index=False, sep=separator))
    assert (cells.reading.decimal, cells.frame["q1"].to_list()) == (".", ticks)


def test_parquet_parts_are_one_table(tmp_path):
    frame = pl.DataFrame({"site": ["a b", "a b", None], "x": [1, 2, 3]})
    frame.to_pandas().to_parquet(tmp_path / "table", partition_cols=["site"], index=False)
    (tmp_path / "table" / "_SUCCESS").touch()
    with zipfile.ZipFile(tmp_path / "zip", "w") as archive:
        for path in (tmp_path / "table").rglob("*"):
            archive.write(path, path.relative_to(tmp_path))
    for source in (tmp_path / "table", tmp_path / "zip"):
        assert cells_of(source).frame.sort("x").rows() == frame["x", "site"].rows()
    pl.DataFrame({"other": [1]}).write_parquet(tmp_path / "table" / "other.parquet")
    assert "different columns" in refusal(tmp_path / "table").detail
    (tmp_path / "table" / "_delta_log").mkdir()
    (tmp_path / "table" / "_delta_log" / "0.json").touch()
    assert "deleted rows" in refusal(tmp_path / "table").detail


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (2, 1), (2, 2), (2, 5), (5, 5), (30, 2)])
@pytest.mark.parametrize("kind", ["float64", "float16", "int8", "uint64", "bool", "Int64", "str"])
def test_a_frame_of_any_shape_keeps_its_cells_and_their_order(shape, kind):
    frame = pd.DataFrame(np.arange(np.prod(shape)).reshape(shape) % 7).astype(kind)
    frame.insert(1, "ward", "A")
    cells = cells_of(frame)
    assert cells.names == list(map(str, frame.columns))
    assert cells.frame.rows() == list(frame.itertuples(index=False))
