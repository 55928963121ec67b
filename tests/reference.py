"""Runs clinrank under the preprocessing of an entry in ../shared/reference."""

import numpy as np
import pandas as pd

import clinrank
from tests.support import reference, shared

DATASETS = [
    "arrhythmia",
    "biopsy",
    "cleveland",
    "cleveland_unprocessed",
    "framingham",
    "kidney_disease",
    "melanoma",
    "pima_te",
    "spam7",
    "statlog_heart",
    "stroke",
]


def entries(dataset, tool):
    """The dataset's entries of a tool such as `weka.info_gain`, under each choice of columns."""
    found = reference(dataset).items()
    return [entry for key, entry in found if key == tool or key.startswith(f"{tool}.")]


def entry_frame(entry):
    """The entry's table, cleaned here and not by clinrank, and its spec."""
    how = entry["preprocessing"]
    gaps = ["-9"] if "'-9'" in how.get("missing", "") else ["", "NA", "?"]
    frame = pd.read_csv(shared(f"data/{how['file']}"), dtype=str, keep_default_na=False)
    frame = frame.rename(columns={"Unnamed: 0": ""}).drop(columns=how["exclude"])
    frame = frame.apply(lambda column: column.str.strip())
    frame = frame.mask(frame.isin(gaps))
    if how["rows"].startswith("complete"):
        frame = frame.dropna()
    target = how["target"]
    if recode := how.get("target_recode"):
        frame[target] = np.where(frame[target] == recode.split()[0], "0", "1")
    for name, codes in how.get("text_coded_as_numbers", {}).items():
        frame[name] = frame[name].map(codes)
    features = [name for name in frame if name != target]
    numeric = [name for name in features if name not in how["categorical"]]
    spec = {
        "target": target,
        "task": "classification",
        "include": features,
        "numeric": numeric,
        "categorical": how["categorical"],
        "missing_values": {name: [] for name in features},
        "bootstraps": 0,
        "describe": 0,
    }
    if how["positive"] is not None:
        spec["positive"] = [how["positive"]]
    return frame.astype(dict.fromkeys(numeric, float)).reset_index(drop=True), spec


def rank_entry(entry, **spec):
    frame, own = entry_frame(entry)
    return clinrank.rank(frame, **own | spec)


def values_of(result, method, field="value"):
    return {feature.name: getattr(feature.scores[method], field) for feature in result.features}
