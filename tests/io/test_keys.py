"""Keys that name patients are never shown, and key columns are copied exactly."""

import json
import uuid
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import clinrank
from clinrank import jobs
from clinrank.core.errors import InputError
from tests.support import CASES

NAMES = [f"Zz{a}{b} Smith" for a in "abcdef" for b in "abcdef"]
VISIT = {"age": 61, "y": 1}
KEYED_BY_NAME = {
    "lists": json.dumps({name: [61, 140, 1] for name in NAMES}),
    "long lists": json.dumps({name: list(range(100)) for name in NAMES[:3]}),
    "values": json.dumps(dict.fromkeys(NAMES, 1)),
    "objects": json.dumps(dict.fromkeys(NAMES, VISIT)),
    "numbered visits": json.dumps({name: {str(n): n for n in range(9)} for name in NAMES}),
    "wrapped": json.dumps({"n": 36, "patients": dict.fromkeys(NAMES, VISIT)}),
    "a list of them": json.dumps([{name: VISIT} for name in NAMES]),
    "lines of visits": "\n".join(json.dumps({name: VISIT}) for name in NAMES * 6),
    "beside columns": json.dumps([{"y": n % 2, "x": n, name: 1} for n, name in enumerate(NAMES)]),
    "nested": json.dumps(
        [
            {"y": n % 2, "x": n, "kin": dict.fromkeys(NAMES[n::35] if n else NAMES, 1)}
            for n in range(36)
        ]
    ),
}


@pytest.mark.parametrize("target", [None, "y", "smith"])
@pytest.mark.parametrize("form", KEYED_BY_NAME)
def test_json_keyed_by_patient_never_shows_the_names(form, target):
    try:
        shown = clinrank.profile(KEYED_BY_NAME[form].encode(), target=target).model_dump_json()
    except InputError as error:
        shown = error.detail
    assert "Zz" not in shown


def test_json_of_columns_is_still_read():
    columns = {"Blood Pressure": list(range(40)), "Died": [0, 1] * 20}
    assert clinrank.profile(json.dumps(columns).encode(), target="Died").rows == 40


@pytest.mark.parametrize("zone", ["America/New_York", "+05:30"])
def test_passthrough_copies_keys_exactly(zone, tmp_path):
    base = pd.read_csv(CASES / "base.csv")[:3]
    keys = {
        "seen": pa.array(pd.date_range("2024-01-31 23:30", periods=3, freq="min", tz=zone)),
        "uuid": pa.array([uuid.UUID(int=2**127 + n) for n in range(3)]),
        "long": pa.array([Decimal(10**45 + n) for n in range(3)], pa.decimal256(50, 0)),
        "short": pa.array([Decimal(10**18 + n) for n in range(3)], pa.decimal128(20, 0)),
    }
    pq.write_table(pa.table({name: pa.array(base[name]) for name in base} | keys), tmp_path / "new")
    spec = {"target": "readmit_30d", "methods": ["anova_f"]}
    selection = jobs.run("rank", CASES / "base.csv", spec).selection.model_dump(mode="json")
    output = tmp_path / "output"
    jobs.run(
        "transform", tmp_path / "new", {"passthrough": [*keys]}, selection=selection, output=output
    )
    copied = pd.read_csv(output, dtype=str)
    assert copied["seen"][0].replace("T", " ").startswith("2024-01-31 23:30")
    assert pd.Timestamp(copied["seen"][0]) == keys["seen"][0].as_py()
    for name in ("uuid", "long", "short"):
        assert copied[name].tolist() == list(map(str, keys[name].to_pylist()))
