import csv
import gzip
import io
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinrank.core.errors import InputError
from clinrank.core.limits import Limits
from clinrank.ingest.spec import ReadOptions
from clinrank.io import delimited
from clinrank.io.source import read
from tests.ingest.helpers import (
    BASE,
    BASE_LINES,
    assert_same,
    base_frame,
    cohort,
    column,
    loaded,
    reasons,
    refusal,
    said,
    warned,
)

HEADER, *ROWS = BASE_LINES


def lines(*parts):
    return "\n".join(parts) + "\n"


def saved(**options):
    return base_frame().to_csv(**{"index": False} | options)


def zipped(text):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("export.csv", text)
        file.writestr(".DS_Store", "")
        file.writestr("__MACOSX/._export.csv", "")
    return archive.getvalue()


def edited(line, change):
    """The base file with one line, counted from 1, changed."""
    return lines(*BASE_LINES[: line - 1], change(BASE_LINES[line - 1]), *BASE_LINES[line:])


SAVED_AGAIN = {
    "windows line ends": BASE.replace("\n", "\r\n"),
    "doubled carriage returns": BASE.replace("\n", "\r\r\n"),
    "mac line ends": BASE.replace("\n", "\r"),
    "no last line end": BASE.rstrip(),
    "end-of-file mark": BASE + "\x1a",
    "utf-16 without a mark": BASE.encode("utf-16-le"),
    "utf-16 big-endian": BASE.encode("utf-16-be"),
    "utf-32": BASE.encode("utf-32"),
    "gzip": gzip.compress(BASE.encode()),
    "zip": zipped(BASE),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "quoted after spaces": saved(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "decimal commas in quotes": saved(decimal=","),
    "decimal commas and tabs": saved(sep="\t", decimal=","),
    "decimal commas and a spare": saved(sep=";", decimal=",").replace("\n", ";\n"),
    "spaces": saved(sep=" ", na_rep="NA"),
    "pandas index": saved(index=True),
    "r row names without a header": lines(HEADER, *(f"{n + 1},{r}" for n, r in enumerate(ROWS))),
    "separator line": "sep=;\n" + saved(sep=";"),
    "comments": lines("# Extract, first quarter", "# age, sex, bmi, and so on", *BASE_LINES),
    "export details": lines("Report:,Readmissions", "Rows:,240", "", *BASE_LINES),
    "a title as wide as the header": lines(",".join("abcdefghijkl"), *BASE_LINES),
    "subtotals": lines(HEADER, *ROWS[:9], "Subtotal,,250,11,,700,1200,,,,,4", *ROWS[9:]),
    "group names": lines("Patient,,,Labs,,,,History,,,Stay,Outcome", *BASE_LINES),
    "filled group names": lines("A,A,A,B,B,B,B,C,C,C,D,D", *BASE_LINES),
    "units row": lines(HEADER, "years,,kg/m2,mg/dL,ng/mL,mL/min,mmol/L,,,,,", *ROWS),
    "units row of symbols": lines(HEADER, "-,,-,-,%,-,-,-,,,,", *ROWS),
    "page headers": lines(HEADER, *ROWS[:100], "", HEADER, *ROWS[100:]),
    "empty rows between": lines(HEADER, *ROWS[:5], "," * 11, "   ", *ROWS[5:]),
    "footer with commas": lines(*BASE_LINES, "", "Printed on 5 May, 2024"),
    "padded footer": lines(*BASE_LINES, "Source: the warehouse" + "," * 11),
    "labelled totals": lines(*BASE_LINES, "Total,,6000,250,,,,300,,,,75"),
    "mean and sd rows": lines(*BASE_LINES, "Mean,,27,1,,,,1,,,,", "SD,,4,1,,,,1,,,,"),
    "spare in header only": lines(HEADER + ",", *ROWS),
    "spare in one row": edited(9, lambda line: line + ","),
    "markdown": lines(
        *(f"| {line.replace(',', ' | ')} |" for line in (HEADER, ",".join(["---"] * 12), *ROWS))
    ),
    "psql": lines(
        HEADER.replace(",", " | "), "---+---", *(r.replace(",", " | ") for r in ROWS), "(240 rows)"
    ),
    "a summary below": lines(
        *BASE_LINES, *(row + "," * 10 for row in (",", "Summary,", "Patients,240", "Mean age,61.5"))
    ),
    "tildes": saved(sep="~"),
    "hive": saved(sep="\x01"),
    "pandas index without a header": saved(index=True, index_label=False),
    "two rows of labels": lines(HEADER, "Question?," * 11 + "Question?", "QID," * 11 + "ID", *ROWS),
    "names merged over two rows": lines(
        "age,sex,Labs,,,,,History,,,,readmit_30d", f",,{HEADER[8:-11]}", *ROWS
    ),
    "form feeds": lines(HEADER, *ROWS[:50], "\f", *ROWS[50:100], "\f" + HEADER, *ROWS[100:]),
    "two quoted exports with byte order marks": "".join(
        "\ufeff" + part.to_csv(index=False, quoting=csv.QUOTE_ALL)
        for part in (base_frame()[:100], base_frame()[100:])
    ),
    "end of a postgresql copy": saved(sep="\t", na_rep="\\N") + "\\.\n",
    "trailer record": lines("HDR|20240505", saved(sep="|") + "TRL|240"),
    "padded with zero bytes": BASE + "\0" * 500,
    "spaces and a row count": saved(sep=" ", na_rep="NULL") + "\n(240 rows affected)\n",
    "a column twice": lines(*(f"{line},{line.split(',')[0]}" for line in BASE_LINES)),
}


@pytest.fixture(scope="module")
def base():
    return loaded(BASE)


@pytest.fixture(params=["one block", "many blocks"])
def as_file(request, tmp_path, monkeypatch):
    """Writes a file, which is then read whole or as a large one would be."""
    if request.param == "many blocks":
        monkeypatch.setattr(delimited, "BLOCK_BYTES", 1_000)
        monkeypatch.setattr(delimited, "BLOCK_BYTES_PER_COLUMN", 0)

    def write(text):
        path = tmp_path / "upload"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write


@pytest.mark.parametrize("form", SAVED_AGAIN)
def test_a_file_saved_again_gives_the_same_table(form, base, as_file):
    dataset = loaded(as_file(SAVED_AGAIN[form]))
    assert_same(dataset, base)
    assert dataset.report.rows == 240


def test_skipped_lines_are_reported():
    dataset = loaded(lines("Extract", "", HEADER, *ROWS, "(240 rows affected)"))
    assert "lines 1 to 2 above the table and 1 line below" in dataset.report.warnings[0].message
    assert dataset.report.reading.header_row == 3


def test_totals_without_a_label_are_not_a_patient():
    frame = cohort(60, visits=lambda rng, y: rng.poisson(3, len(y)))
    total = ",".join(map(str, frame.sum()))
    assert loaded(frame.to_csv(index=False) + total, "y").report.rows == 60


def test_last_patients_with_few_values_stay():
    assert loaded(lines(*BASE_LINES, *[",F" + "," * 10 + "No"] * 3)).report.rows == 243


def test_a_last_patient_with_a_total_gastrectomy_stays():
    frame = cohort(60, resection=["Partial", "Total"] * 30)[["resection", "marker", "y"]]
    assert loaded(frame.to_csv(index=False), "y").report.rows == 60


@pytest.mark.parametrize(
    ("line", "change", "words"),
    [
        (200, lambda row: row.rsplit(",", 2)[0], "'ward'"),
        (200, lambda row: row.replace(",", ",SECRET,", 1), "'readmit_30d'"),
        (2, lambda row: row + ",SECRET", "'readmit_30d'"),
        (241, lambda row: row[:4], "'bmi'"),
        (77, lambda row: "SECRET", "'sex'"),
    ],
)
def test_a_ragged_row_is_named_by_line_and_column(line, change, words, as_file):
    error = refusal(as_file(edited(line, change)))
    assert error.code == "ragged_row"
    assert f"Line {line} " in error.detail
    assert words in error.detail
    assert "SECRET" not in error.detail


def test_a_short_and_a_long_row_do_not_cancel_out(as_file):
    rows = [*ROWS[:150], ROWS[150] + ",1", ROWS[151].rsplit(",", 1)[0], *ROWS[152:]]
    assert "Line 152 " in refusal(as_file(lines(HEADER, *rows))).detail


def test_a_value_pushed_into_the_spare_field_is_refused(as_file):
    rows = [row + "," for row in ROWS]
    rows[180] = ROWS[180].replace(",", ",x,", 1)
    assert "Line 182 " in refusal(as_file(lines(HEADER, *rows))).detail


def test_an_extra_empty_field_is_refused_where_it_could_be_a_pushed_gap():
    text = lines("y,ward,bmi", *["1,A,20", "0,B,"] * 10, "1,Smith, J,")
    assert refusal(text, "y").code == "ragged_row"


def test_unquoted_decimal_commas_are_not_taken_for_row_names():
    text = lines("dose,y", *(f"{n},5,{n % 2}" for n in range(20, 60)))
    assert refusal(text, "y").code == "ragged_row"


def test_an_open_quote_does_not_swallow_rows(as_file):
    text = edited(100, lambda row: row.replace(",", ',"', 1))
    error = refusal(as_file(text))
    assert (error.code, "line 100 " in error.detail) == ("unclosed_quote", True)


def test_two_stray_quotes_in_one_column_do_not_swallow_the_rows_between(as_file):
    rows = [*ROWS[:5], '"' + ROWS[5], ROWS[6], ROWS[7].replace(",", '",', 1), *ROWS[8:]]
    assert refusal(as_file(lines(HEADER, *rows))).code == "unclosed_quote"


def test_a_note_with_as_many_commas_as_a_row_is_one_cell(as_file):
    note = '"' + "pain, " * 12 + '\nleft",'
    text = lines("note," + HEADER, note + ROWS[0], *("," + row for row in ROWS[1:]))
    assert loaded(as_file(text)).report.rows == 240


def test_quoted_line_breaks_and_stray_quotes_stay_in_their_cells(as_file):
    notes = ['said "no",\nthen left', "5 ft 10", "a;b"] * 80
    text = cohort(240, note=notes).to_csv(index=False)
    assert column(loaded(as_file(text), "y"), "note") == [" ".join(n.split()) for n in notes]
    heights = lines(
        "y,height,ward", *(f"{n % 2},5'{n % 3}\",{'AB'[n % 5 > 2]}" for n in range(400))
    )
    assert loaded(as_file(heights), "y").report.rows == 400


@pytest.mark.parametrize(("late", "kind"), [("<0.5", "numeric"), ("007", "categorical")])
def test_the_last_row_has_as_much_say_in_a_type_as_the_first(late, kind, as_file):
    frame = cohort(400, x=[*map(str, [7, 8, 9] * 133), late], key=[f"0{n % 9}" for n in range(400)])
    dataset = loaded(as_file(frame.to_csv(index=False)), "y")
    assert dataset.recipes["x"].kind == kind
    assert column(dataset)[-2:] == ([9, 0.5] if kind == "numeric" else ["9", "007"])


def test_a_late_point_after_semicolons_is_not_assumed_to_mark_decimals(as_file):
    text = lines("y;cost", *(f"{n % 2};{500 + n}" for n in range(400)), "1;1.234")
    assert refusal(as_file(text), "y").code == "ambiguous_number"


def test_a_late_point_among_decimal_commas_marks_thousands(as_file):
    text = lines("y;cost", *(f"{n % 2};{500 + n},5" for n in range(400)), "1;1.234")
    assert column(loaded(as_file(text), "y"), "cost")[-2:] == [899.5, 1234]


@pytest.mark.parametrize(
    "text",
    [
        BASE.replace("\n", "\r\r\n"),
        base_frame().assign(note='Smith, J said "no",\nthen left').to_csv(index=False),
    ],
    ids=["blank lines", "notes"],
)
def test_ordinary_exports_are_never_mended_row_by_row(text, base, as_file, monkeypatch):
    monkeypatch.delattr(delimited, "mended_row")
    assert_same(loaded(as_file(text)), base)


def test_lines_are_counted_past_blank_ones_and_quoted_breaks(as_file):
    rows = [f'{n % 2},{n % 23},"a\nb"\n' for n in range(200)]
    rows[150] = '1,word,"a\nb"\n'
    assert "the first on line 452" in said(loaded(as_file(lines("y,x,note", *rows)), "y"))


def test_exports_pasted_together_must_have_one_order_of_columns(as_file):
    frame = base_frame()
    swapped = frame[100:][["sodium", *frame.columns[1:6], "age", *frame.columns[7:]]]
    error = refusal(as_file(frame[:100].to_csv(index=False) + swapped.to_csv(index=False)))
    assert (error.code, "line 102 " in error.detail) == ("reordered_header", True)


def test_one_late_accent_decides_the_encoding(as_file):
    frame = cohort(5_000, unit=["mg"] * 4_995 + ["µg °"] * 5)
    dataset = loaded(as_file(frame.to_csv(index=False).encode("cp1252")), "y")
    assert column(dataset, "unit")[-1] == "µg °"


def test_read_overrides_each_choice(base):
    text = lines("a!b", *(line.replace(",", "!") for line in BASE_LINES)).encode("cp850")
    assert_same(loaded(text, read={"separator": "!", "header_row": 2, "encoding": "cp850"}), base)
    assert refusal(text, read={"encoding": "utf-8"}).code == "wrong_encoding"
    assert refusal(text, read={"encoding": "rot13"}).code == "invalid_spec"


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [f"MRN{4000 + n},Zzname {chr(97 + n % 26)},{'AB'[n % 2]},Yes" for n in range(30)],
        ["Zzname,1950-02-01,140"],
        ["Zzname,Zztown,140"],
        [f"Zzname {letter},Zztown {letter}" for letter in "abcdefgh"],
    ],
)
@pytest.mark.parametrize("target", ["outcome", "Yes"])
def test_a_data_row_is_neither_taken_for_a_header_nor_echoed(rows, target):
    error = refusal(lines(*rows), target)
    assert error.code == "no_header"
    assert not any(cell in error.detail for cell in rows[0].split(",") if len(cell) > 3)


def test_a_file_without_a_header_has_numbered_columns():
    dataset = loaded(lines(*ROWS), "column_12", read={"header": False})
    assert (dataset.report.rows, column(dataset, "column_1")[0]) == (240, 68)


@pytest.mark.parametrize(
    "names", [("0", "1", "2"), ("2019", "2020", "2021"), ("7157", "19", "672")]
)
def test_numbers_may_name_columns(names):
    frame = cohort(40, **{name: lambda rng, y: rng.normal(size=len(y)) for name in names})
    text = frame.drop(columns="marker").to_csv(index=False)
    assert set(loaded(text, "y").table.names) == set(names)


def test_the_specs_spelling_of_a_name_is_kept():
    dataset = loaded(lines(HEADER.upper(), *ROWS), exclude=["age"], include=["bmi"])
    assert {"bmi", "SEX"} < set(dataset.table.names)
    assert "nearest valid name is 'readmit_30d'" in refusal(BASE, "readmit30").detail


def test_long_record_numbers_are_not_rounded_into_one_patient():
    frame = cohort(100, patient_id=10**18 + np.arange(100))
    for source in (frame, frame.to_csv(index=False)):
        dataset = loaded(source, "y")
        assert (reasons(dataset), dataset.outcome.groups) == ({"patient_id": "identifier"}, None)


@pytest.mark.parametrize("text", ["", "\n \n", "\ufeff", HEADER, HEADER + "\n,,,\n"])
def test_an_empty_file_says_so(text):
    assert refusal(text).code == "empty_table"


def test_a_clean_file_has_nothing_to_warn_of(base):
    assert warned(base, "skipped_lines") is None
    assert '"warnings":[]' in said(base)


CELLS = st.text('ab1 ,;"\n\t.é', max_size=5).map(lambda text: f"k{text}k")


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_whatever_the_csv_module_writes_comes_back(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("first", "second"), *rows])
    options = ReadOptions(separator=separator, header_row=1)
    assert read(text.getvalue().encode(), options, Limits()).frame.rows() == rows


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 1500), st.binary(max_size=3), st.integers(0, 40))))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(damage):
    data = bytearray(BASE.encode()[:1500])
    for at, inserted, removed in damage:
        data[at : at + removed] = inserted
    try:
        assert loaded(bytes(data)).report.rows_used > 1
    except InputError as error:
        assert error.detail.endswith(".")


def test_a_vast_cell_in_the_first_row_is_refused_and_not_skipped():
    assert refusal(f"y,note\n1,{'x' * 140_000}\n0,short\n", "y").code == "cell_too_long"


def test_names_that_look_like_patterns_are_only_names(as_file):
    frame = cohort(60, **{"^a.*$": ["A", "B"] * 30, "*": np.arange(60) % 7, "^b$": [0.5, 2] * 30})
    text = frame.to_csv(index=False)
    for source in (frame, frame.to_parquet(), as_file(text + ",,,,\n" + text)):
        assert set(loaded(source, "y").table.names) == {"marker", "^a.*$_", "*_", "^b$_"}
