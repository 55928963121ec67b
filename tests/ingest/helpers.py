"""Small tables and short ways to look at what was made of them."""

import numpy as np
import pandas as pd
import pytest

from clinrank.core.errors import InputError
from clinrank.core.limits import Limits
from clinrank.ingest.spec import TableSpec
from clinrank.loading.dataset import load
from tests.support import CASES

BASE = (CASES / "base.csv").read_text(encoding="utf-8")
BASE_LINES = BASE.splitlines()
TARGET = "readmit_30d"


def loaded(source, target=TARGET, apart=(), **spec):
    source = source.encode() if isinstance(source, str) else source
    return load(source, TableSpec.parse({"target": target, **spec}), Limits(), apart=apart)


def refusal(source, target=TARGET, **spec):
    with pytest.raises(InputError) as caught:
        loaded(source, target, **spec)
    return caught.value


def base_frame():
    return pd.read_csv(CASES / "base.csv", keep_default_na=False, na_values=[""])


def assert_same(dataset, expected):
    assert dataset.table.columns == expected.table.columns
    np.testing.assert_array_equal(dataset.table.values, expected.table.values)
    np.testing.assert_array_equal(dataset.outcome.y, expected.outcome.y)


def cohort(rows=300, seed=0, share=0.3, **columns):
    """A binary outcome `y` and one honest measurement, with further columns or their makers."""
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < share).astype(int)
    frame = pd.DataFrame({"y": y, "marker": rng.normal(size=rows) + y})
    made = {name: make(rng, y) if callable(make) else make for name, make in columns.items()}
    return frame.assign(**made)


def with_column(cells, name="x", separator=",", **spec):
    """The dataset of a CSV file in which column `name` holds these cells."""
    frame = cohort(len(cells), share=0.5, **{name: cells})
    if separator != ",":
        frame["marker"] = np.arange(len(cells)) % 7
    return loaded(frame.to_csv(index=False, sep=separator), "y", **spec)


def column(dataset, name="x"):
    """A feature's cells: numbers with None for a gap, or labels."""
    position = dataset.table.position[name]
    levels = dataset.table.columns[position].levels
    values = dataset.table.column(position).tolist()
    return [None if v != v else levels[int(v)] if levels else v for v in values]


def reasons(dataset):
    return {aside.name: aside.reason for aside in dataset.report.set_aside}


def warned(dataset, code):
    """The columns that warnings of this code name, or None if there is no such warning."""
    found = [warning for warning in dataset.report.warnings if warning.code == code]
    return sorted(name for warning in found for name in warning.columns) if found else None


def said(dataset):
    return dataset.report.model_dump_json()
