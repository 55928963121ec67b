"""Makes gaps of the numbers that stand for none, and says so."""

from collections.abc import Iterable

import numpy as np

from clinrank.arrays import Bools
from clinrank.tables.columns.sentinels import find_sentinels
from clinrank.tables.columns.typed import Typed
from clinrank.tables.remarks import Remarks, Topic, counted, listed
from clinrank.tables.spellings import number_label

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
_INFINITE = Topic("infinite_values", "Infinite values were read as missing")


def erase_sentinels(typed: Typed, candidates: Bools, remarks: Remarks) -> None:
    found = find_sentinels(typed.names, typed.values, typed.summary, candidates)
    for position, (certain, possible) in found.items():
        name, recipe = typed.names[position], typed.recipes[position]
        if certain:
            detail = f"{_spelt(certain)} in {counted(_erase(typed, position, certain), 'row')}"
            remarks.about(name, _SENTINEL, detail)
            codes = (*recipe.missing_numbers, *certain)
            typed.recipes[position] = recipe.but(missing_numbers=codes)
        if possible:
            # It may be one patient's real value, which no result may show.
            remarks.about(name, _POSSIBLE, "its lowest" if max(possible) < 0 else "its highest")


def erase_known(typed: Typed, coded: Iterable[int], remarks: Remarks) -> None:
    """Make gaps of infinities and of the `coded` columns' missing numbers."""
    low, high = typed.summary.low, typed.summary.high
    for position in np.flatnonzero(np.isinf(low) | np.isinf(high)).tolist():
        erased = _erase(typed, position, [-np.inf, np.inf])
        remarks.about(typed.names[position], _INFINITE, counted(erased, "cell"))
    for position in coded:
        codes = typed.recipes[position].missing_numbers
        if within := [code for code in codes if low[position] <= code <= high[position]]:
            _erase(typed, position, within)


def _erase(typed: Typed, position: int, codes: list[float]) -> int:
    column = typed.values[position]
    erased = (column == np.array(codes)[:, None]).any(axis=0)
    column[erased] = np.nan
    typed.summary.refresh(typed.values, position)
    return int(np.count_nonzero(erased))


def _spelt(codes: list[float]) -> str:
    return listed(map(number_label, sorted(codes)))
