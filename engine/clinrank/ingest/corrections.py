"""Finds what a column's numbers really are: dates, ticks, codes for missing, or two units."""

from collections.abc import Collection, Mapping

import numpy as np

from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.table import Kind
from clinrank.core.vocabulary import fold, number_label
from clinrank.core.warnings import Topic, counted, listed
from clinrank.ingest import dates
from clinrank.ingest.far_values import find_far_values
from clinrank.ingest.finding import Finding
from clinrank.ingest.labels import BLANK, NO, NO_VALUE, YES
from clinrank.ingest.matrix import Matrix
from clinrank.ingest.names import Hint, never_zero

_TICKED = Topic("ticks", "One value and blanks were read as a flag", warning=False)
_SENTINEL = Topic(
    "sentinel_values",
    "Codes far outside a column's other values were read as missing",
    "If they are real, give that column its own list in `missing_values`.",
)
_POSSIBLE = Topic(
    "possible_sentinel",
    "Values that may be codes for missing were kept, and a heap of them is a level of its own",
    "If they are codes, name them in `missing_values`.",
)
_HEAPED = Topic(
    "heaped_values", "A heap of values far from the others is a level of its own", warning=False
)
_ZEROS = Topic(
    "possible_zero_code",
    "Zeros that this measurement cannot take were kept",
    "If they mean missing, name 0 for the column in `missing_values`.",
)
_MIXED_UNITS = Finding(
    "mixed_units",
    "Its values form two like clusters far apart, as two units would. Convert them to one unit.",
)


def mark_dates(matrix: Matrix, hints: Mapping[str, Hint], spared: Collection[str]) -> None:
    """Mark the columns of numbers like 20240131, and of serial numbers under a date's name."""
    _, low, high, whole = matrix.summary
    compact = whole & (low >= 18500101) & (high <= 22001231)
    for position in np.flatnonzero(high > 5_000).tolist():
        name, recipe = matrix.names[position], matrix.recipes[position]
        if name in spared or recipe.kind is Kind.CATEGORICAL or recipe.date:
            continue
        if compact[position] and dates.are_compact_dates(matrix.values[position]):
            matrix.replace(position, dates.days_of_compact(matrix.values[position]))
            matrix.amend(position, date=True)
        elif hints.get(name) is Hint.DATE:
            matrix.amend(position, date=True)


def flag_ticks(matrix: Matrix, spared: Collection[str]) -> None:
    """Make a flag of each column that has one value and blanks."""
    present, low, high, _ = matrix.summary
    blanks = matrix.values.shape[1] - present
    for position in np.flatnonzero((low == high) & (blanks >= MIN_PATIENTS)).tolist():
        name, recipe = matrix.names[position], matrix.recipes[position]
        label = recipe.levels[0] if recipe.levels else number_label(float(low[position]))
        # A measurement that was taken just once is no tick, and nor is a code such as -9.
        if fold(label) not in YES and (present[position] < MIN_PATIENTS or low[position] < 0):
            continue
        # A cell that says `[Not Available]` was not left blank to mean no.
        if name in spared or recipe.date or NO_VALUE in matrix.notes.get(name, {}):
            continue
        if fold(label) in NO:
            # A flag would say that the blanks mean yes, which nothing shows.
            match = recipe.match if recipe.levels else "number"
            matrix.amend(position, kind=Kind.CATEGORICAL, levels=(BLANK, label), match=match)
        else:
            matrix.amend(position, kind=Kind.NUMERIC, levels=())
        matrix.amend(position, tick=True)
        matrix.replace(position, np.isfinite(matrix.values[position]).astype(np.float64))
        matrix.note(position, _TICKED)


def judge_far_values(matrix: Matrix, spared: Collection[str]) -> dict[str, Finding]:
    """Erase codes for missing and record heaps. Return the columns that mix two units."""
    names, summary, mixed = matrix.names, matrix.summary, {}
    measured = np.array(
        [
            recipe.kind is Kind.NUMERIC and not recipe.date and name not in spared
            for name, recipe in zip(names, matrix.recipes, strict=True)
        ],
        np.bool_,
    )
    for position, far in find_far_values(names, matrix.values, summary, measured).items():
        if far.codes:
            rows = counted(matrix.erase(position, far.codes), "row")
            codes = listed(map(number_label, sorted(far.codes)))
            matrix.note(position, _SENTINEL, f"{codes} in {rows}")
        if far.heaps or far.doubtful:
            # The values may be one patient's, which no result may show.
            highest = max([*far.doubtful, *np.ravel(far.heaps)]) >= summary.high[position]
            end = "its highest" if highest else "its lowest"
            matrix.note(position, _POSSIBLE if far.may_be_codes else _HEAPED, end)
        if far.second_unit:
            mixed[names[position]] = _MIXED_UNITS
        known = matrix.recipes[position].missing_numbers
        matrix.amend(position, missing_numbers=(*known, *far.codes), heaps=far.heaps)
    zeros = np.flatnonzero(measured & (summary.low == 0) & (summary.high > 10)).tolist()
    for name in never_zero([names[position] for position in zeros]):
        column = matrix.values[position := names.index(name)]
        if column[column > 0].min() > np.median(column[column > 0]) / 4:
            matrix.note(position, _ZEROS, counted(np.count_nonzero(column == 0), "row"))
    return mixed
