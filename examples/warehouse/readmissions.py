"""Ranks features from a warehouse's labs and diagnoses, and applies the result to new stays."""

import tempfile
from pathlib import Path

import clinrank

HERE = Path(__file__).parent
LABS = {"time": "taken", "code": "test", "value": "result", "unit": "unit"}
events = {
    "patient": "patient_id",
    "as_of": "discharged",
    "tables": [
        {"name": "labs", "source": HERE / "labs.csv", "windows": ["2d"], **LABS},
        {"name": "dx", "source": HERE / "diagnoses.csv", "time": "recorded", "code": "icd10"},
    ],
    "windows": ["365d"],
}

with tempfile.TemporaryDirectory() as folder:
    model = Path(folder) / "model.json"
    result = clinrank.rank(HERE / "stays.csv", "readmit_30d", events=events, save=model)
    print("Selected:", ", ".join(result.selected))
    for table in result.events:
        print(f"{table.name}: {table.used:,} events used, {table.later:,} later ones left out")

    # Next month's tables need only their names. The saved model knows their columns.
    tables = [{"name": table["name"], "source": table["source"]} for table in events["tables"]]
    new = clinrank.predict(
        HERE / "stays.csv", model, events={"tables": tables}, passthrough="patient_id"
    )
    print(new.table.head())
