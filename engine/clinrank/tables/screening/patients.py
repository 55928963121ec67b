"""Notices that several rows belong to one patient."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from clinrank.arrays import Bools, Floats, Ints
from clinrank.tables.columns.naming import Hint, is_measure, words_of
from clinrank.tables.columns.typed import Typed
from clinrank.tables.reading.cells import Cells
from clinrank.tables.screening.duplicates import Hashes, Twins
from clinrank.tables.screening.identifiers import distinct_values
from clinrank.tables.spellings import means_no_number, word_set

_FEWEST_PATIENTS, _FEWEST_UNNAMED = 20, 50
_MOST_ROWS_EACH = 200
_COLUMNS_COMPARED = 30
_SIX_DIGITS = 1e5
_KEY_SHAPE = re.compile(r"[A-Za-z]{0,8}[-_ ]?\d{3,}|[0-9a-fA-F-]{16,}|(?=.*\d{3})[A-Z0][\w/-]+")
_PLACEHOLDER = re.compile(r"0+|9{3,}|-\d+|none|anonymous", re.IGNORECASE)
_NOT_PEOPLE = word_set(
    "hospital site centre center clinic ward unit provider doctor physician surgeon practice"
    " diagnosis diag dx drug product procedure region county area batch plate type race ethnicity"
)


def find_patient_column(typed: Typed, keys: list[int], features: Bools) -> int | None:
    """`keys` are the identifiers. One that the name does not settle must behave like a patient."""
    hint_of = {position: typed.hints.get(typed.names[position]) for position in keys}
    if named := [position for position in keys if hint_of[position] is Hint.PATIENT]:
        complete = [p for p in named if 2 * typed.summary.present[p] > typed.rows] or named
        return min(complete, key=lambda p: (-_repeats(typed, p), typed.names[p]))
    others = {*keys, *typed.distinct} - typed.unnamed - typed.dates
    repeats = {p: _repeats(typed, p) for p in others if _may_be_people(typed, p, p in keys)}
    for position in sorted(repeats, key=lambda p: (-repeats[p], typed.names[p])):
        name = typed.names[position]
        # ID2 is a gene.
        record = hint_of.get(position) is Hint.RECORD and not re.search(r"\d", name)
        plain = record and set(words_of(name)) <= {"id", "record", "case", "study", "uuid"}
        if repeats[position] and (plain or _rows_are_alike(typed, position, features)):
            return position
    numbered = _numbered_like_patients(typed, features)
    return next((p for p in numbered if _rows_are_alike(typed, p, features, jumpy=True)), None)


def _numbered_like_patients(typed: Typed, features: Bools) -> Iterator[int]:
    """Columns under any name whose whole numbers repeat, and fill their range or are long."""
    present, low, high, whole = typed.summary
    span, fewest = high - low + 1, max(_FEWEST_UNNAMED, typed.rows / _MOST_ROWS_EACH)
    fits = whole & (present == typed.rows) & (low >= 0) & (span >= fewest)
    fits &= features & ((span < present) | (low >= _SIX_DIGITS)) & ~typed.mask(typed.distinct)
    for position in np.flatnonzero(fits)[:_COLUMNS_COMPARED].tolist():
        name, long = typed.names[position], low[position] >= _SIX_DIGITS
        # Numbers in a series have a spread of 0.29 of their range, and a bell has half that.
        if long or typed.values[position].std() > span[position] / 4:
            least = fewest if long else max(fewest, 0.75 * span[position])
            repeated = least <= distinct_values(typed, position) < 0.9 * typed.rows
            if repeated and not is_measure(name) and _NOT_PEOPLE.isdisjoint(words_of(name)):
                yield position


def _repeats(typed: Typed, position: int) -> int:
    return int(typed.summary.present[position]) - distinct_values(typed, position)


def _may_be_people(typed: Typed, position: int, is_key: bool) -> bool:
    name = typed.names[position]
    if is_key:  # a `Hospital No` that few rows share is the patient's
        return _NOT_PEOPLE.intersection(words_of(name)) <= {"hospital"}
    if typed.distinct[position] < max(_FEWEST_PATIENTS, typed.rows / _MOST_ROWS_EACH):
        return False
    hint = typed.hints.get(name)
    if hint is Hint.CODE or not _NOT_PEOPLE.isdisjoint(words_of(name)):
        return False
    return hint is Hint.OTHER_ID or all(map(_KEY_SHAPE.fullmatch, typed.samples[position]))


def _rows_are_alike(typed: Typed, position: int, features: Bools, jumpy: bool = False) -> bool:
    """Whether many features vary far less among the rows of one value than among all rows.

    They do so along a measurement too, but smoothly; `jumpy` counts only those that do not.
    """
    known = ~np.isnan(typed.values[position])
    patient = np.unique(typed.values[position][known], return_inverse=True)[1]
    others = [p for p in np.flatnonzero(features)[: _COLUMNS_COMPARED + 1] if p != position]
    alike = 0
    for other in others:
        values = typed.values[other][known]
        present = ~np.isnan(values)
        values, owner = values[present], patient[present]
        sizes = np.bincount(owner)
        freedom = len(values) - np.count_nonzero(sizes)
        if freedom >= _FEWEST_PATIENTS:
            means = np.bincount(owner, values) / np.maximum(sizes, 1)
            within, steps = values - means[owner], np.diff(means[sizes > 0])
            smooth = jumpy and steps @ steps < len(steps) * values.var()
            alike += within @ within / freedom < 0.3 * values.var() and not smooth
    return alike >= max(2, len(others) / 4)


def patient_keys(typed: Typed, position: int, cells: Cells) -> Floats:
    """A number for each patient that does not depend on the rows' order; NaN where unknown."""
    values, name = typed.values[position], typed.names[position]
    known = ~np.isnan(values)
    keys, codes, sizes = np.unique(values[known], return_inverse=True, return_counts=True)
    if not len(keys):
        return values
    commonest = int(sizes.argmax())
    if position in typed.opaque:
        spellings = cells.spellings[name].gather(keys.astype(np.int64))
        label = spellings[commonest].strip()
        hashes = spellings.str.strip_chars().str.to_lowercase().hash().to_numpy()
        numbers = np.unique(hashes, return_inverse=True)[1].astype(np.float64)
    else:
        levels, key = typed.recipes[position].levels, keys[commonest]
        label = levels[int(key)] if levels else f"{key:.0f}"
        numbers = np.arange(len(keys), dtype=np.float64)
        if label == "0" and ("1" in levels if levels else 1 in keys):
            label = "1"  # the patients are merely numbered from 0
    # Unidentified patients share a stand-in, and are not one person.
    runner_up = np.partition(sizes, -2)[-2] if len(sizes) > 1 else np.inf
    stand_in = _PLACEHOLDER.fullmatch(label) and sizes.max() > 2 * runner_up
    if means_no_number(label) or stand_in:
        numbers[commonest] = np.nan
    found = np.full(len(values), np.nan)
    found[known] = numbers[codes]
    return found


def link_rows(keys: Floats | None, copies: Twins, rows: int) -> Floats:
    """The same number for rows that share a key or are copies. Unidentified ones are negative."""
    linked: Floats = -1 - np.arange(rows, dtype=np.float64)
    if keys is not None:
        linked = np.where(np.isnan(keys), linked, keys)
    while len(copies.rows):
        highest = np.full(copies.cluster.max() + 1, -np.inf)
        np.maximum.at(highest, copies.cluster, linked[copies.rows])
        if np.array_equal(highest[copies.cluster], linked[copies.rows]):
            break
        names, owner = np.unique(linked, return_inverse=True)
        np.maximum.at(names, owner[copies.rows], highest[copies.cluster])
        linked = names[owner]
    return linked


def number_patients(linked: Floats, content: Callable[[], Hashes]) -> Ints | None:
    """From 0, whatever the rows' order; None if no patient repeats."""
    names, owner = np.unique(linked, return_inverse=True)
    if len(names) == len(linked):
        return None
    if unidentified := np.count_nonzero(names < 0):
        hashes = np.zeros(len(names), np.uint64)
        np.maximum.at(hashes, owner, content())
        renumbered = np.arange(len(names))
        renumbered[np.argsort(hashes[:unidentified])] = np.arange(unidentified)
        owner = renumbered[owner]
    return owner
