"""Lists in a cell, ticks, and flags that are stored sparse."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from clinrank.core.limits import Limits
from clinrank.ingest import flags
from clinrank.io.options import ReadOptions
from clinrank.loading.new_table import load_as
from tests.ingest.helpers import cohort, column, loaded, reasons, said, warned, with_column

CODES = ["E11.9", "I10", "I50.9", "J44", "N18.3"]


def lists(codes=CODES, rows=200):
    rng = np.random.default_rng(0)
    return [sorted(rng.choice(codes, rng.integers(0, 4), False).tolist()) for _ in range(rows)]


def assert_flags(dataset, cells):
    codes = sorted({code for cell in cells for code in cell})
    assert dataset.table.names == ["marker", *(f"x={code}" for code in codes)]
    assert dataset.table.sparse[1:].all()
    for code in codes:
        assert column(dataset, f"x={code}") == [code in cell for cell in cells]


@pytest.mark.parametrize(
    "write", ["|".join, ";".join, ", ".join, " ".join, json.dumps, str, lambda cell: cell]
)
def test_a_list_is_a_flag_for_each_code(write):
    frame = cohort(200, x=list(map(write, lists())))
    assert_flags(loaded(frame, "y"), lists())


@pytest.mark.parametrize("codes", ["12345", "12", ["250", "401", "428", "496"]])
def test_ticked_options_are_not_decimals_or_thousands(codes):
    cells = [cell[: 2 + (len(codes) == 4)] for cell in lists([*codes, *codes])]
    cells = [sorted(set(cell)) for cell in cells]
    assert_flags(with_column(list(map(",".join, cells))), cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["0,9", "1,1", "1,2", "1", "2", "2,1"],
        ["1,234", "234", "12,500", "500", "1"],
        ["White, non-Hispanic", "Black, non-Hispanic", "White", "Hispanic"],
        ["A|A", "A|G", "G|A", "G|G"],
        ["2,600 to 5,200", "5,200 to 10,400", "Under 2,600"],
        ["very good", "good", "not very good"],
    ],
)
def test_other_cells_with_a_separator_are_no_lists(cells):
    assert with_column(cells * 20).table.names == ["marker", "x"]


def test_a_code_of_under_5_patients_gets_no_flag():
    cells = [[*cell, "Zz1"] if row < 8 else cell for row, cell in enumerate(lists())]
    dataset = loaded(cohort(200, x=cells, patient_id=np.arange(200) // 2), "y")
    assert "Zz" not in said(dataset) + str(dataset.table.names)
    assert reasons(loaded(cohort(50, x=[[f"Zz{n}"] for n in range(50)]), "y")) == {
        "x": "rare_levels"
    }


def test_the_spec_can_name_a_list_or_its_flags():
    frame = cohort(200, x=lists())
    assert loaded(frame, "y", exclude="x").table.names == ["marker"]
    assert loaded(frame, "y", features="x").table.width == len(CODES)
    assert loaded(frame, "y", features="x=I*").table.names == ["x=I10", "x=I50.9"]
    assert warned(loaded(frame, "y", exclude="x=I1O"), "unused_feature") == ["x=I1O"]
    adjusted = loaded(frame, "y", adjust_for="x=I10", exclude="x=J44")
    assert (adjusted.outcome.covariates.names, adjusted.table.width) == (["x=I10"], 4)


def test_rows_without_an_outcome_leave_the_flags_in_step():
    frame = cohort(200, x=list(map("|".join, lists())))
    frame["y"] = frame["y"].mask(frame.index % 3 == 0)
    assert_flags(loaded(frame, "y"), [cell for row, cell in enumerate(lists()) if row % 3])


@pytest.mark.parametrize("new", [["i10|Z99", None, "J44"], [["I10", "Z99"], [], ["J44"]]])
def test_a_new_table_gets_the_fitted_flags(new):
    fitted = loaded(cohort(200, x=list(map("|".join, lists()))), "y").recipes
    recipes = {name: fitted[name] for name in ("x=I10", "x=N18.3")}
    table = load_as(pl.DataFrame({"x": new}), recipes, ReadOptions(), [], Limits()).table
    assert table.values.tolist() == [[1, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize("tick", ["1", "X", "Y", "250", "Chest pain"])
def test_one_value_and_blanks_is_a_flag(tick):
    dataset = with_column([tick, "", ""] * 20)
    assert column(dataset)[:3] == [1, 0, 0]
    new = f"x,z\n,1\n{tick},1\n0,1\n".encode()
    found = load_as(new, {"x": dataset.recipes["x"]}, ReadOptions(), [], Limits())
    assert found.table.values.tolist() == [[0, 1, 0]]


@pytest.mark.parametrize("no", ["No", "0"])
def test_blanks_beside_no_are_not_taken_for_yes(no):
    assert column(with_column([no, ""] * 20))[:2] == [no, "(blank)"]


def test_a_few_blanks_or_one_measurement_make_no_flag():
    assert reasons(with_column(["7"] * 58 + [""] * 2)) == {"x": "constant"}
    assert reasons(with_column(["7.3"] + [""] * 59)) == {"x": "constant"}


def test_a_large_tables_rare_flags_are_sparse_and_equal(monkeypatch):
    ones = np.random.default_rng(0).random((300, 6)) < [0.05, 0.1, 0.1, 0.2, 0.6, 0.1]
    frame = pd.concat([cohort(300), pd.DataFrame(ones.astype(np.int8)).add_prefix("dx")], axis=1)
    frame.loc[250, "dx5"] = 2
    dense = loaded(frame, "y").table
    monkeypatch.setattr(flags, "_LARGE_CELLS", 1)
    sparse = loaded(frame, "y").table
    assert sparse.sparse.tolist() == [True] * 4 + [False] * 3
    np.testing.assert_array_equal(sparse.values, dense.values)


def test_a_sparse_frame_stays_sparse():
    frame = cohort(300, f=lambda r, y: (r.random(len(y)) < 0.1) * 1)
    dataset = loaded(frame.astype(dict.fromkeys("yf", pd.SparseDtype(int, 0))), "y")
    assert (dataset.table.sparse.tolist(), column(dataset, "f")) == ([True, False], [*frame.f])
    assert dataset.outcome.y.tolist() == [*frame.y]


def test_sparse_flags_named_as_codes_stay_sparse():
    ones = (np.random.default_rng(0).random((300, 3)) < 0.1) * 1
    codes = pd.DataFrame(ones, columns=["dx1", "icd_10", "drug_code"])
    frame = pd.concat([cohort(300), codes.astype(pd.SparseDtype(int, 0))], axis=1)
    assert loaded(frame, "y").table.sparse.tolist() == [True, True, True, False]
