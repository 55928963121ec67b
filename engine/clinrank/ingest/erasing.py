"""Makes gaps of the numbers that stand for none, and says so."""

from collections.abc import Iterable

import numpy as np

from clinrank.core.arrays import Bools
from clinrank.core.vocabulary import number_label
from clinrank.core.warnings import Remarks, Topic, counted, listed
from clinrank.ingest.sentinels import find_sentinels
from clinrank.ingest.typed import Typed

_SENTINEL = Topic(
    "sentinel_values",
    "Codes far outside a column's other values were read as missing",
    "If they are real, give that column its own list in `missing_values`.",
)
_POSSIBLE = Topic(
    "possible_sentinel",
    "Values that may be codes for missing were kept",
    "If they are codes, name them in `missing_values`.",
)
_INFINITE = Topic(
    "infinite_values", "Values that are infinite or beyond 1e150 were read as missing"
)
# Its square is about the most that a float holds. Some systems write 1.8e308 for a gap.
_VAST = 1e150


def erase_sentinels(typed: Typed, candidates: Bools, remarks: Remarks) -> None:
    found = find_sentinels(typed.names, typed.values, typed.summary, candidates)
    for position, (certain, possible) in found.items():
        name, recipe = typed.names[position], typed.recipes[position]
        if certain:
            erased = _erase(typed, position, _holds(typed, position, certain))
            detail = f"{listed(map(number_label, sorted(certain)))} in {counted(erased, 'row')}"
            remarks.about(name, _SENTINEL, detail)
            codes = (*recipe.missing_numbers, *certain)
            typed.recipes[position] = recipe.but(missing_numbers=codes)
        if possible:
            # It may be one patient's real value, which no result may show.
            remarks.about(name, _POSSIBLE, "its lowest" if max(possible) < 0 else "its highest")


def erase_known(typed: Typed, coded: Iterable[int], remarks: Remarks) -> None:
    """Make gaps of infinities and of the `coded` columns' missing numbers."""
    low, high = typed.summary.low, typed.summary.high
    for position in np.flatnonzero((low < -_VAST) | (high > _VAST)).tolist():
        erased = _erase(typed, position, np.abs(typed.values[position]) > _VAST)
        remarks.about(typed.names[position], _INFINITE, counted(erased, "cell"))
    for position in coded:
        codes = typed.recipes[position].missing_numbers
        if within := [code for code in codes if low[position] <= code <= high[position]]:
            _erase(typed, position, _holds(typed, position, within))


def _holds(typed: Typed, position: int, codes: list[float]) -> Bools:
    """Several times quicker than `isin` on a short column."""
    return np.asarray((typed.values[position] == np.array(codes)[:, None]).any(axis=0))


def _erase(typed: Typed, position: int, rows: Bools) -> int:
    typed.values[position][rows] = np.nan
    typed.summary.refresh(typed.values, position)
    return int(np.count_nonzero(rows))
