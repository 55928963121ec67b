"""The default method. docs/auto.md says how it works and what it promises."""

import numpy as np

from clinrank.core.outcome import Outcome, Target
from clinrank.core.table import Table
from clinrank.methods.auto.association import WORTH_NAMING, associations
from clinrank.methods.auto.baseline import adjustment_for, fit_baselines, is_quantity
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores
from clinrank.stats.significance import false_discovery_rates


def _cost(table: Table, outcome: Outcome, options: None) -> float:
    """Return about how many nanoseconds the method takes on one core."""
    terms = 0 if outcome.covariates is None else 10 * outcome.covariates.width
    conditional = (outcome.groups is not None) + (outcome.strata is not None or terms > 0)
    per_cell = 10 + terms + 100 * conditional
    per_response = 4e6 + 60_000 * len(table.dense) + per_cell * table.stored_cells
    per_response += table.rows * (100 + terms**2)
    several = outcome.target is Target.MULTICLASS and not is_quantity(outcome)
    return 25.0 * table.dense.size + per_response * (outcome.classes if several else 1)


@ranker(
    name="auto",
    targets=frozenset(Target),
    cost=_cost,
    gaps="modelled",
    flags="stored",
    instead="fewer rows, features or covariates",
    allows_for_groups=True,
    adjusts=True,
)
def auto(table: Table, outcome: Outcome) -> Scores:
    """The evidence, as -log10 p, that a column goes with the outcome, in whatever pattern."""
    baselines = fit_baselines(outcome, adjustment_for(outcome))
    if not baselines:
        nothing = np.full(table.width, np.nan)
        notes = dict.fromkeys(range(table.width), "not scored: the outcome is constant")
        return Scores(nothing, log_p=nothing, q=nothing, notes=notes)
    log_p, patterns = associations(table, baselines)
    q = false_discovery_rates(np.exp(log_p))
    notes = dict.fromkeys(np.flatnonzero(np.isnan(log_p)).tolist(), "not scored: it is constant")
    notes |= {column: words for column, words in patterns.items() if q[column] <= WORTH_NAMING}
    return Scores(-log_p / np.log(10), log_p=log_p, q=q, notes=notes)
