"""Writes the synthetic warehouse in this folder. No row describes a real person.

Readmission depends on age, on the last creatinine before discharge and on heart failure (I50).
The tables also hold what happened after discharge, which an ordinary join would leak.
"""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

HERE = Path(__file__).parent
PATIENTS = 700
OTHER_LABS = {"sodium": (139, 3, "mmol/L"), "haemoglobin": (128, 16, "g/L")}
OTHER_DIAGNOSES = ["E11.9", "E11.6", "I10", "I48.0", "J44.1", "J18.9", "K21.9", "M17.1", "F32.9"]

rng = np.random.default_rng(0)
stays, labs, diagnoses = [], [], []
for number in range(PATIENTS):
    patient, age = f"P{number:04}", int(rng.integers(40, 95))
    discharged = datetime(2024, 1, 1, 15) + timedelta(days=int(rng.integers(0, 360)))
    creatinine, heart_failure = rng.lognormal(4.5, 0.35), rng.random() < 0.25
    log_odds = -1.7 + 0.03 * (age - 67) + 2.4 * (np.log(creatinine) - 4.5) + 1.5 * heart_failure
    readmitted = rng.random() < 1 / (1 + np.exp(-log_odds))
    stays.append((patient, discharged, age, rng.choice(["F", "M"]), int(readmitted)))

    for hours, noise in ((rng.integers(24, 46), 0.4), (rng.integers(2, 20), 0.03)):
        taken = discharged - timedelta(hours=int(hours), minutes=int(rng.integers(1, 60)))
        labs.append(
            (patient, taken, "creatinine", round(creatinine * rng.lognormal(0, noise)), "umol/L")
        )
    for test, (mean, spread, unit) in OTHER_LABS.items():
        labs.append((patient, taken, test, round(rng.normal(mean, spread)), unit))
    history = [str(code) for code in rng.choice(OTHER_DIAGNOSES, rng.integers(1, 4), replace=False)]
    for code in history + [f"I50.{rng.choice([0, 1, 9])}"] * heart_failure:
        diagnoses.append((patient, discharged.date() - timedelta(int(rng.integers(3, 340))), code))
    if readmitted:
        back = discharged + timedelta(days=int(rng.integers(2, 30)), minutes=7)
        labs.append((patient, back, "creatinine", round(1.5 * creatinine), "umol/L"))
        diagnoses.append((patient, back.date(), "N17.9"))

for name, rows, columns in (
    ("stays", stays, ["patient_id", "discharged", "age", "sex", "readmit_30d"]),
    ("labs", labs, ["patient_id", "taken", "test", "result", "unit"]),
    ("diagnoses", diagnoses, ["patient_id", "recorded", "icd10"]),
):
    table = pl.DataFrame(rows, columns, orient="row")
    table.write_csv(HERE / f"{name}.csv", datetime_format="%F %R")
