"""What screening says of one column."""

from typing import NamedTuple


class Finding(NamedTuple):
    reason: str
    # Completes a sentence about the column, and holds no cell's value.
    detail: str
    # If not, the column stays ranked, with a warning.
    certain: bool = True


def leak(detail: str, certain: bool = True) -> Finding:
    return Finding("leakage", detail, certain)
