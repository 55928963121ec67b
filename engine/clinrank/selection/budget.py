"""How much stability and description a job gets when its spec does not say.

The choice rests on the table's size and never on the clock, so a result does not depend on load.
"""

from typing import NamedTuple

from clinrank.core.errors import LimitError
from clinrank.core.limits import Limits
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table
from clinrank.methods import RANKERS
from clinrank.selection.cutoffs.registry import parse_cutoff
from clinrank.selection.spec import DEFAULT_METHODS, RankSpec

_HALF_SAMPLES = 30
# A refit costs two milliseconds however few its rows, and a tiny job should answer within 50.
_HALF_SAMPLES_OF_A_TINY_TABLE = 12
_TINY_TABLE_ROWS = 350
_MOST_DESCRIBED = 200
# In operations of about a nanosecond. Who names a method expects that method's speed, so the
# extras get only a share of its time, unless the table is small enough for nobody to notice.
_ALLOWANCE_OF_THE_DEFAULT = 3e9
_ALLOWANCE_OF_A_SMALL_TABLE = 3e7
_SMALL_TABLE_CELLS = 150_000
_SHARE_OF_THE_FIT = 0.03
_TO_COPY_A_CELL = 2
_TO_DESCRIBE_A_CELL = 100
_TO_DESCRIBE_A_FEATURE = 500_000


class Budget(NamedTuple):
    half_samples: int
    described: int


def plan(table: Table, outcome: Outcome, spec: RankSpec) -> Budget:
    fit = _TO_COPY_A_CELL * table.values.size + sum(
        RANKERS[name].operations(table, outcome, spec.options_for(name)) for name in spec.methods
    )
    allowance = _SHARE_OF_THE_FIT * fit
    if spec.methods == DEFAULT_METHODS:
        allowance = max(allowance, _ALLOWANCE_OF_THE_DEFAULT)
    elif table.values.size <= _SMALL_TABLE_CELLS:
        allowance = max(allowance, _ALLOWANCE_OF_A_SMALL_TABLE)

    half_samples = spec.bootstraps
    if half_samples is None:
        searches = parse_cutoff(spec.cutoff).rule.fits_models
        usual = _HALF_SAMPLES if table.rows > _TINY_TABLE_ROWS else _HALF_SAMPLES_OF_A_TINY_TABLE
        half_samples = usual if not searches and usual * fit / 2 <= allowance else 0
    if half_samples * fit / 2 > Limits().max_operations:
        detail = f"Refitting on {half_samples} half-samples would take far too long."
        raise LimitError("too_costly", f"{detail} Use fewer `bootstraps`, or a quicker method.")

    described = spec.describe
    if described is None:
        one = _TO_DESCRIBE_A_CELL * table.rows + _TO_DESCRIBE_A_FEATURE
        described = min(_MOST_DESCRIBED, int(allowance // one))
    return Budget(half_samples, min(described, table.width))
