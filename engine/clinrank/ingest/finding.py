"""Why a stage sets a column aside."""

from typing import NamedTuple


class Finding(NamedTuple):
    """What reshaping or screening found in one column."""

    reason: str
    # A sentence about the column, which holds no cell's value.
    detail: str
    # If not, the column stays ranked, and `detail` is a clause of the warning.
    certain: bool = True
