"""Calls screening in the form that the pipeline expects."""
# mypy: ignore-errors

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from clinrank.core.warnings import Remarks

try:
    from clinrank.ingest.reshaping import reshape
    from clinrank.screening.stage import screen
except ModuleNotFoundError:
    from clinrank.ingest.naming import hints_of
    from clinrank.screening.linking import number_patients
    from clinrank.screening.screen import screen as screen_in_place

    def reshape(cells, spec):
        return cells, {}

    def screen(typed, outcome, spec, not_features):
        remarks, hints = Remarks(), hints_of(typed.names, spec.target or "")
        hints |= {
            n: type(next(iter(hints_of(["idx"], "").values())))[h.name]
            for n, h in typed.hints.items()
        }
        cells = SimpleNamespace(spellings={typed.names[p]: s for p, s in typed.spellings.items()})
        dense = [name for name in not_features if name in typed.position]
        found = screen_in_place(replace(typed, hints=hints), cells, outcome, spec, dense, remarks)
        aside = {typed.names[position]: why for position, why in found.set_aside.items()}
        y = np.zeros(typed.rows) if outcome is None else outcome.y.astype(np.float64)
        patients = None
        if found.linked is not None:
            patients = number_patients(found.linked, [*typed.values[found.ranked], y])
        if patients is not None:
            column = [found.patient_column] if found.patient_column else []
            remarks.warn(
                "repeated_patients",
                f"The {typed.rows} rows come from {patients.max() + 1} patients.",
                column,
            )
        more = {"remarks": remarks, "entry": None, "patients": patients, "set_aside": aside}
        return SimpleNamespace(**found._asdict() | more)
