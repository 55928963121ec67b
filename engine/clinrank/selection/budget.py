"""How much stability and description a job gets when its spec does not say.

The choice rests on the table's size and never on the clock, so a result does not depend on load.
Costs are in operations of about a nanosecond.
"""

from typing import NamedTuple

from clinrank.core.errors import LimitError
from clinrank.core.limits import Limits
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table
from clinrank.selection.cutoffs.registry import parse_cutoff
from clinrank.selection.effects.describing import cost_of_a_feature
from clinrank.selection.fitting import ranking_cost
from clinrank.selection.panel.fitting import panel_cost
from clinrank.selection.spec import DEFAULT_METHODS, RankSpec

_HALF_SAMPLES = 30
# A refit costs milliseconds however few its rows, and a tiny job should answer at once.
_HALF_SAMPLES_OF_A_TINY_TABLE = 12
_TINY_TABLE_ROWS = 350
_MOST_DESCRIBED = 200
# The default method always describes this many features, which a panel seldom exceeds.
_FEWEST_DESCRIBED_BY_DEFAULT = 20
# Whoever names a method expects that method's speed, so the extras get only a share of its time,
# unless the table is small enough for nobody to notice.
_ALLOWANCE_OF_THE_DEFAULT = 3e9
_ALLOWANCE_OF_A_SMALL_TABLE = 3e7
_SMALL_TABLE_CELLS = 150_000
_SHARE_OF_THE_FIT = 0.03


class Budget(NamedTuple):
    half_samples: int
    described: int


def plan(table: Table, outcome: Outcome, spec: RankSpec, limits: Limits) -> Budget:
    """Return what the job will get, or refuse `bootstraps` that would take far too long."""
    is_default = spec.methods == DEFAULT_METHODS
    fit = ranking_cost(table, outcome, spec.methods, spec)
    allowance = _SHARE_OF_THE_FIT * fit
    if is_default:
        allowance = max(allowance, _ALLOWANCE_OF_THE_DEFAULT)
    elif table.stored_cells <= _SMALL_TABLE_CELLS:
        allowance = max(allowance, _ALLOWANCE_OF_A_SMALL_TABLE)

    half_samples = spec.bootstraps
    if half_samples is None:
        fit -= is_default * panel_cost(table, outcome)  # The halves' panels are approximated.
        searches = parse_cutoff(spec.cutoff).rule.fits_models
        usual = _HALF_SAMPLES if table.rows > _TINY_TABLE_ROWS else _HALF_SAMPLES_OF_A_TINY_TABLE
        half_samples = usual if not searches and usual * fit / 2 <= allowance else 0
    if half_samples * fit / 2 > limits.max_operations:
        detail = f"Refitting on {half_samples} half-samples would take far too long."
        raise LimitError("too_costly", f"{detail} Use fewer `bootstraps`, or a quicker method.")

    described = spec.describe
    if described is None:
        affordable = int(allowance // cost_of_a_feature(outcome))
        described = min(_MOST_DESCRIBED, max(affordable, is_default * _FEWEST_DESCRIBED_BY_DEFAULT))
    return Budget(half_samples, min(described, table.width))
