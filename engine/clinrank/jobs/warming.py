"""Compiles the kernels, or loads them from the cache, before the first job needs them."""

import numpy as np
import polars as pl

from clinrank.core.outcome import Target
from clinrank.jobs.registry import run
from clinrank.methods import RANKERS
from clinrank.selection.spec import DEFAULT_METHODS

_ROWS = 120
_OUTCOMES = {
    Target.BINARY: {"target": "event"},
    Target.MULTICLASS: {"target": "grade"},
    Target.CONTINUOUS: {"target": "stay"},
    Target.SURVIVAL: {"target": "event", "task": "survival", "time": "stay"},
}


def warm_up(everything: bool = False) -> None:
    """Run the default job on a made-up table, or every method on every kind of outcome."""
    names = RANKERS if everything else [*DEFAULT_METHODS, "anova_f"]
    for target in _OUTCOMES if everything else [Target.BINARY]:
        spec = _OUTCOMES[target]
        unused = {"event", "grade", "stay"} - set(spec.values())
        file = _made_up().drop(unused).write_csv().encode()
        for name in names:
            if target in RANKERS[name].targets:
                run("rank", file, {"methods": [name], "bootstraps": 2, **spec})
        if everything and target is Target.BINARY:
            run("evaluate", file, {"validation": {"folds": 2}, **spec})


def _made_up() -> pl.DataFrame:
    rng = np.random.default_rng(0)
    risk = rng.normal(size=_ROWS)
    columns = {f"lab_{index}": (risk + 2 * rng.normal(size=_ROWS)).round(2) for index in range(4)}
    columns["lab_0"][::9] = np.nan
    columns |= {
        "ward": rng.choice(["east", "north", "west"], _ROWS),
        "flag": rng.integers(0, 2, _ROWS),
        "event": (risk > 0.3).astype(int),
        "grade": np.digitize(risk, [-0.5, 0.5]),
        "stay": np.exp(rng.normal(size=_ROWS) - risk / 2).round(2) + 0.1,
    }
    return pl.DataFrame(columns, nan_to_null=True)
