"""Reading another table with a fitted one's recipes."""

import json

import pandas as pd
import pytest

from clinrank.core.errors import InputError
from clinrank.core.limits import Limits
from clinrank.ingest.recipe import ColumnRecipe
from clinrank.io.options import ReadOptions
from clinrank.loading.new_table import load_as
from tests.ingest.helpers import cohort, loaded

FITTED = cohort(
    120,
    bmi=["25,5", "999", "31,25", "22", "28,1", "24"] * 20,
    cells=["1.200", "950", "12.500"] * 40,
    clinic=["01", "1", "2", "2", "01"] * 24,
    grade=[1, 2, 3, 3] * 30,
    test=["NA", "K", "K"] * 40,
    ward=["East", "West", "West", "East"] * 30,
).drop(columns="marker")
NAMES = ["bmi", "cells", "clinic", "grade", "test", "ward"]


@pytest.fixture(scope="module")
def recipes():
    spec = {"categorical": ["grade"], "missing_values": {"test": []}}
    fitted = loaded(FITTED.to_csv(index=False, sep=";"), "y", **spec).recipes
    return {n: ColumnRecipe.model_validate_json(r.model_dump_json()) for n, r in fitted.items()}


def rows_of(source, recipes):
    source = source.encode() if isinstance(source, str) else source
    table = load_as(source, recipes, ReadOptions(), [], Limits()).table
    return [
        [
            None if v != v else c.levels[int(v)] if c.levels else v
            for c, v in zip(table.columns, row, strict=True)
        ]
        for row in table.values.T
    ]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("999;1.500;1;2.0;NA; WEST", [None, 1500, "1", "2", "NA", "West"]),
        ("23,125;7;01;4;CL;North", [23.125, 7, "01", "4", "CL", "North"]),
        ("<20;NA;NA;NA;NA;NA", [20, None, None, None, "NA", None]),
    ],
)
def test_a_single_row_is_typed_as_the_fitted_table_was(row, expected, recipes):
    assert rows_of(f"{';'.join(NAMES)}\n{row}\n", recipes) == [expected]


def test_another_format_keeps_its_own_numbers(recipes):
    row = dict(zip(NAMES, [23.125, 1.5, "01", 2.0, "K", "east"], strict=True))
    expected = [[23.125, 1.5, "01", "2", "K", "East"]]
    assert rows_of(json.dumps([row]), recipes) == rows_of(pd.DataFrame([row]), recipes) == expected


def test_a_row_of_gaps_keeps_its_place(recipes):
    wanted = {name: recipes[name] for name in ("bmi", "ward")}
    rows = rows_of("bmi,ward\n20,East\n,\n30,West\nNA,NA\n", wanted)
    assert rows == [[20, "East"], [None, None], [30, "West"], [None, None]]


def test_unseen_levels_and_unreadable_cells_are_warned_of(recipes):
    wanted = {name: recipes[name] for name in ("bmi", "ward")}
    new = load_as(b"bmi,ward\n20,North\n21,East\ntall,East\n", wanted, ReadOptions(), [], Limits())
    found = {warning.code: warning.columns for warning in new.warnings}
    assert found == {"unreadable_values": ["bmi"], "unseen_levels": ["ward"]}


def test_a_missing_or_retyped_column_is_named(recipes):
    with pytest.raises(InputError, match="no column 'bmi'"):
        rows_of("ward,age\nEast,4\n", {"bmi": recipes["bmi"]})
    with pytest.raises(InputError, match="'bmi' held numbers"):
        rows_of("bmi,age\nhigh,4\nlow,5\n", {"bmi": recipes["bmi"]})


def test_passthrough_columns_are_as_written():
    copied = load_as(
        b"key,n\n007,1.50\nNA, 2\n,3\n", {}, ReadOptions(), ["key", "n"], Limits()
    ).copies
    assert copied.rows() == [("007", "1.50"), ("NA", " 2"), (None, "3")]
    frame = pd.DataFrame({"key": [2**60 + 1, 2]})
    assert load_as(frame, {}, ReadOptions(), ["key"], Limits()).copies["key"].to_list() == [
        2**60 + 1,
        2,
    ]


def test_a_recipe_of_the_first_release_keeps_its_levels_and_codes():
    stored = {
        "margin": '{"kind": "categorical", "levels": ["clear", "not reported"], "match": "folded"}',
        "bmi": '{"kind": "numeric", "missing_numbers": [999.0], "decimal": null, "unit": ""}',
    }
    recipes = {name: ColumnRecipe.model_validate_json(text) for name, text in stored.items()}
    assert rows_of("bmi,margin\n999,Not reported\n21,NA\n", recipes) == [
        [None, "not reported"],
        [21, None],
    ]
