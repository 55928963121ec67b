import datetime
import gzip
import io
import itertools
import json
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlwt

from clinrank.core.errors import LimitError
from tests.ingest.helpers import (
    BASE,
    TARGET,
    assert_same,
    base_frame,
    cohort,
    column,
    loaded,
    reasons,
    refusal,
    said,
)


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if cell != cell else cell for cell in row])
    book.save(file)
    return file.getvalue()


def edited_workbook(frame, edit):
    book, file = openpyxl.load_workbook(io.BytesIO(workbook(data=rows_of(frame)))), io.BytesIO()
    edit(book.active)
    book.save(file)
    return file.getvalue()


def merge_equal_wards(sheet):
    for _, run in itertools.groupby(sheet["K"], lambda cell: cell.value):
        if len(cells := list(run)) > 1:
            sheet.merge_cells(f"{cells[0].coordinate}:{cells[-1].coordinate}")


def hide_a_copy(sheet):
    sheet.parent.copy_worksheet(sheet).sheet_state = "hidden"


def old_workbook(frame, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for (row, place), cell in np.ndenumerate(np.array(rows_of(frame), object)):
        if cell == cell:
            sheet.write(row, place, cell)
    book.save(path)


def opendocument(frame):
    frame.to_excel(file := io.BytesIO(), engine="odf", index=False)
    return file.getvalue()


def parquet(frame, **types):
    table = pa.Table.from_pandas(frame)
    schema = pa.schema(field.with_type(types.get(field.name, field.type)) for field in table.schema)
    pq.write_table(table.cast(schema), file := io.BytesIO())
    return file.getvalue()


def rows_of(frame):
    return [list(frame), *frame.to_numpy(object).tolist()]


def arff(frame):
    kinds = {name: "numeric" if frame[name].dtype.kind in "if" else "string" for name in frame}
    attributes = "".join(f"@ATTRIBUTE '{name}' {kind}\n" for name, kind in kinds.items())
    data = frame.to_csv(index=False, header=False, na_rep="?", quotechar="'", quoting=2)
    return f"% a comment\n@relation r\n{attributes}@data\n% another\n{data}"


WRITERS = {
    "pandas": lambda frame, path: frame,
    "pandas objects": lambda frame, path: frame.astype(object),
    "pandas nullable": lambda frame, path: frame.convert_dtypes(),
    "pandas arrow": lambda frame, path: frame.convert_dtypes(dtype_backend="pyarrow"),
    "pandas categories": lambda frame, path: frame.astype({"ward": "category"}),
    "polars": lambda frame, path: pl.from_pandas(frame),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "parquet in gzip": lambda frame, path: gzip.compress(frame.to_parquet()),
    "parquet with an index": lambda frame, path: frame.set_axis(frame.index**2 % 997).to_parquet(),
    "parquet with text as bytes": lambda frame, path: parquet(frame, ward=pa.binary()),
    "parquet with long decimals": lambda frame, path: parquet(frame, age=pa.decimal256(76, 2)),
    "json": lambda frame, path: frame.to_json(orient="records"),
    "json lines": lambda frame, path: frame.to_json(orient="records", lines=True),
    "json by column": lambda frame, path: frame.to_json(),
    "json wrapped": lambda frame, path: f'{{"n": 1, "data": {frame.to_json(orient="records")}}}',
    "json wrapped twice, with links": lambda frame, path: (
        f'{{"d": {{"results": {frame.to_json(orient="records")}, "links": [{{"rel": "self"}}]}}}}'
    ),
    "json split": lambda frame, path: frame.to_json(orient="split"),
    "json from sql server": lambda frame, path: (
        f"JSON_F52E2B61-18A1-11d1-B105-00805F49916B\n{frame.to_json(orient='records')}"
    ),
    "json in utf-16": lambda frame, path: frame.to_json(orient="records").encode("utf-16"),
    "excel": lambda frame, path: workbook(data=rows_of(frame)),
    "excel with notes": lambda frame, path: workbook(
        dictionary=[["column", "meaning"], *([name, "..."] for name in frame)],
        data=[["Readmissions"], [], *([None, *row] for row in rows_of(frame))],
    ),
    "excel with merged cells": lambda frame, path: edited_workbook(frame, merge_equal_wards),
    "excel with a hidden copy": lambda frame, path: edited_workbook(frame, hide_a_copy),
    "old excel": old_workbook,
    "opendocument": lambda frame, path: opendocument(frame),
    "arff": lambda frame, path: arff(frame),
    "spss": pyreadstat.write_sav,
    "stata": pyreadstat.write_dta,
    "old stata": lambda frame, path: frame.to_stata(path, write_index=False, version=114),
    "sas": pyreadstat.write_sas7bdat,
    "sas transport": pyreadstat.write_xport,
}


@pytest.mark.parametrize("form", WRITERS)
def test_every_format_gives_the_same_table(form, tmp_path):
    frame, path = base_frame().replace("Gériatrie", "Geriatrics"), tmp_path / "upload"
    written = WRITERS[form](frame, str(path))
    expected = loaded(BASE.replace("Gériatrie", "Geriatrics"))
    assert_same(loaded(path if written is None else written), expected)


def test_a_tall_frame_is_copied_right_from_either_memory_order():
    matrix = np.random.default_rng(0).normal(size=(12_000, 3))
    frame = pd.DataFrame(matrix, columns=["c", "a", "b"], copy=False).assign(y=[0, 1] * 6_000)
    for source in (frame, frame.copy(), pl.from_pandas(frame)):
        np.testing.assert_array_equal(loaded(source, "y").table.values, matrix.T[[1, 2, 0]])


def test_the_callers_frame_is_left_alone():
    frame = cohort(bmi=[25.0, 999, 31.5, 22, 28] * 60)
    before = frame.copy()
    loaded(frame, "y", missing="drop_rows")
    pd.testing.assert_frame_equal(frame, before)


def test_types_of_a_frame():
    frame = pl.from_pandas(cohort(4 * 10)).with_columns(
        seen=pl.Series([datetime.datetime(2024, 1, day) for day in (1, 2, 3, 4)] * 10),
        stay=pl.Series([datetime.timedelta(hours=hours) for hours in (12, 24, 36, 48)] * 10),
        dose=pl.Series([Decimal("0.25"), Decimal("1.50"), None, Decimal("2")] * 10),
        smoker=pl.Series([True, False, None, False] * 10),
        nothing=None,
    )
    dataset = loaded(frame, "y")
    assert reasons(dataset) == {"seen": "date", "nothing": "empty"}
    assert column(dataset, "stay")[:2] == [0.5, 1]
    assert column(dataset, "dose")[:3] == [0.25, 1.5, None]
    assert column(dataset, "smoker")[:3] == ["True", "False", None]


def test_time_zones_and_extension_types_are_read():
    frame = cohort(
        40,
        seen=pd.date_range("2024", periods=40, tz="+05:30"),
        month=pd.period_range("2024", periods=40, freq="M"),
    )
    for source in (frame, frame.to_parquet()):
        assert reasons(loaded(source, "y"))["seen"] == "date"


def test_nested_fields_become_columns():
    records = [{"y": n % 2, "labs": {"blood": {"urea": n % 7}} if n else None} for n in range(40)]
    frame = pl.DataFrame(records)
    frame.write_parquet(file := io.BytesIO())
    for source in (json.dumps(records), frame, file.getvalue()):
        assert column(loaded(source, "y"), "labs.blood.urea")[:3] == [None, 1, 2]


def test_keys_that_differ_from_row_to_row_are_not_shown_as_columns():
    records = [{"y": n % 2, "x": n % 7, "visits": {f"SECRET{n}": 1}} for n in range(40)]
    dataset = loaded(json.dumps(records), "y")
    assert (dataset.table.names, "SECRET" in said(dataset)) == (["x"], False)


def test_formulas_without_results_are_not_taken_for_gaps():
    error = refusal(workbook(data=rows_of(base_frame().assign(bmi="=70/1.8^2"))))
    assert (error.code, "'bmi'" in error.detail) == ("unsaved_formulas", True)
    assert reasons(loaded(workbook(data=rows_of(base_frame().assign(bmi=None))))) == {
        "bmi": "empty"
    }


@pytest.mark.parametrize("form", ["sas", "sas transport", "spss", "stata"])
def test_a_file_cut_short_does_not_lose_rows_silently(form, tmp_path):
    WRITERS[form](cohort(60), str(tmp_path / "upload"))
    assert refusal((tmp_path / "upload").read_bytes()[:-331], "y").code == "unreadable_file"


def test_value_labels_make_categories_and_point_out_missing_codes(tmp_path):
    frame = cohort(40, ward=[1, 2, 3, 1] * 10, age=[50, 61, 72, 98] * 10)
    labels = {"ward": {1: "East", 2: "West", 3: "North"}, "age": {98: "Refused"}}
    pyreadstat.write_sav(frame, str(tmp_path / "upload"), variable_value_labels=labels)
    dataset = loaded(tmp_path / "upload", "y")
    assert column(dataset, "ward")[:3] == ["East", "West", "North"]
    assert column(dataset, "age")[:4] == [50, 61, 72, None]


def test_arff_declares_its_categories():
    text = "@relation r\n@attribute x {1,2,3}\n@attribute y {a,b}\n@data\n" + "1,a\n2,b\n3,a\n" * 4
    assert column(loaded(text, "y", include=["x"]))[:3] == ["1", "2", "3"]


def test_sheets_that_could_each_be_the_table_must_be_chosen_between():
    rows = rows_of(base_frame())
    book = workbook(january=rows[:100], february=rows)
    assert refusal(book).code == "ambiguous_sheet"
    assert loaded(book, read={"sheet": "january"}).report.rows == 99
    assert refusal(book, read={"sheet": "march"}).code == "unknown_sheet"


def test_a_spreadsheets_numbers_keep_their_value_beside_text_with_decimal_commas():
    rows = [["y", "x", "typed"], *([n % 2, [1.234, 2][n % 3 > 0], "0,5"] for n in range(30))]
    assert column(loaded(workbook(data=rows), "y"))[:2] == [1.234, 2]


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"%PDF-1.7 SECRET", "unsupported_format"),
        (b"<html><table><tr><td>SECRET", "unsupported_format"),
        (np.random.default_rng(0).bytes(2_000), "unsupported_format"),
        (gzip.compress(BASE.encode())[:500], "unreadable_file"),
        (b"SECRET.csv".ljust(257, b"\0") + b"ustar\0", "unsupported_format"),
        (b"\x80\x05SECRET", "unsupported_format"),
        (b"PK\x03\x04SECRET", "unreadable_file"),
        (b"PAR1\x15\x04SECRET", "unreadable_file"),
        (b"$FL2SECRET", "unreadable_file"),
        (b"\xd0\xcf\x11\xe0SECRET", "unreadable_file"),
        (bytes(12) + bytes.fromhex("c2ea8160b31411cf") + b"SECRET", "unreadable_file"),
        (b'[{"a": SECRET}]', "invalid_json"),
        (b'[["SECRET", 1]]', "invalid_json"),
        (b'{"SECRET": {"age": 1}}', "invalid_json"),
        (b'[{"a": "SECRET", "a": 2}]', "duplicate_column"),
        (b'{"SECRET": [1, 2], "b": [1]}', "invalid_json"),
        (b'{"columns": ["a"], "data": [["SECRET", 1]]}', "invalid_json"),
        (b"[]", "empty_table"),
    ],
)
def test_what_is_no_table_is_refused_without_echo(content, code):
    error = refusal(content)
    assert (error.code, "SECRET" in error.detail) == (code, False)


def bomb_in_a_workbook():
    file = io.BytesIO(workbook(data=[["y"]]))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(2_000_000))
    return file.getvalue()


RECORDS = json.dumps([{"a": n, "b": 1, TARGET: n % 2} for n in range(200)])


@pytest.mark.parametrize(
    ("setting", "most", "source"),
    [
        ("ROWS", 239, lambda: BASE),
        ("ROWS", 199, lambda: RECORDS),
        ("ROWS", 239, lambda: base_frame().to_parquet()),
        ("ROWS", 239, base_frame),
        ("COLUMNS", 11, lambda: BASE),
        ("COLUMNS", 11, base_frame),
        ("CELL_CHARS", 20, lambda: BASE.replace("Renal", "x" * 21)),
        ("CELL_CHARS", 20, lambda: "x" * 300_000),
        ("UNPACKED_BYTES", 10**6, lambda: gzip.compress(bytes(10**5)) * 11),
        ("UNPACKED_BYTES", 10**6, bomb_in_a_workbook),
        ("UNPACKED_BYTES", 10**6, lambda: pd.DataFrame({"y": np.zeros(200_000)}).to_parquet()),
    ],
)
def test_a_limit_names_its_setting(setting, most, source, monkeypatch):
    monkeypatch.setenv(f"CLINRANK_MAX_{setting}", str(most))
    error = refusal(source())
    assert isinstance(error, LimitError)
    assert f"CLINRANK_MAX_{setting}" in error.detail


def test_a_table_at_the_limits_is_read(monkeypatch):
    monkeypatch.setenv("CLINRANK_MAX_ROWS", "240")
    monkeypatch.setenv("CLINRANK_MAX_COLUMNS", "12")
    assert loaded(BASE).report.rows == 240
