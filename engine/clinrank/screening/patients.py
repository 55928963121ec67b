"""Finds the column that tells which rows belong to one patient."""

import re
from collections.abc import Iterator

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints, kernel
from clinrank.core.vocabulary import word_set
from clinrank.ingest.codes import number_keys
from clinrank.ingest.naming import Hint, is_measure, words_of
from clinrank.ingest.typed import Typed
from clinrank.screening.identifiers import distinct_values, repeats
from clinrank.screening.suspects import spread_out

_FEWEST_PATIENTS, _FEWEST_UNNAMED = 20, 50
_MOST_ROWS_EACH, _MOST_VISITS = 200, 30
_COLUMNS_COMPARED, _PAIRS_COMPARED = 30, 40
_SIX_DIGITS = 1e5
_KEY_SHAPE = re.compile(r"[A-Za-z]{0,8}[-_ ]?\d{3,}|[0-9a-fA-F-]{16,}|(?=.*\d{3})[A-Z0][\w/-]+")
_BIRTH = re.compile("birth|dob", re.IGNORECASE)
_NOT_PEOPLE = word_set(
    "hospital site centre center clinic ward unit provider doctor physician surgeon practice"
    " diagnosis diag dx drug product procedure region county area batch plate type race ethnicity"
)


def find_patient_column(typed: Typed, keys: list[int], features: Bools) -> int | None:
    """`keys` are the identifiers. One that the name does not settle must behave like a patient."""
    hint_of = {position: typed.hints.get(typed.names[position]) for position in keys}
    if named := [position for position in keys if hint_of[position] is Hint.PATIENT]:
        complete = [p for p in named if 2 * typed.summary.present[p] > typed.rows] or named
        return min(complete, key=lambda p: (-repeats(typed, p), typed.names[p]))
    others = {*keys, *typed.distinct} - typed.unnamed - typed.dates
    people = [p for p in others if _may_be_people(typed, p, p in keys)]
    people += [p for p in typed.dates if _BIRTH.search(typed.names[p])]
    repeated = {p: repeats(typed, p) for p in people}
    for position in sorted(repeated, key=lambda p: (-repeated[p], typed.names[p])):
        name = typed.names[position]
        # ID2 is a gene.
        record = hint_of.get(position) is Hint.RECORD and not re.search(r"\d", name)
        plain = record and set(words_of(name)) <= {"id", "record", "case", "study", "uuid"}
        if repeated[position] and (plain or _rows_are_alike(typed, position, features)):
            return position
    numbered = _numbered_like_patients(typed, features)
    return next((p for p in numbered if _rows_are_alike(typed, p, features, strict=True)), None)


def find_fixed_trait(typed: Typed, features: Bools) -> int | None:
    """Where the key was removed: a fine measurement whose equal rows share other values too."""
    # So many rows hold some fifty pairs of one patient's, even at two visits each.
    rows = spread_out(np.arange(typed.rows), max(int(10 * typed.rows**0.5), 400))
    first = _tied_together(typed, by_content(typed, features & ~typed.mask(typed.distinct)), rows)
    look = typed.values[first[:, None], rows]
    codes, _, distinct = number_keys(look.view(np.uint64))
    varied = distinct >= _FEWEST_PATIENTS
    suspects = first[varied][_shared_with_equals(look[varied], codes[varied]) >= 2].tolist()
    sizes_of = {
        p: np.unique(typed.values[p], return_counts=True, equal_nan=False)[1] for p in suspects
    }
    for position in sorted(suspects, key=lambda position: -len(sizes_of[position])):
        sizes = sizes_of[position]
        visits = _FEWEST_UNNAMED <= len(sizes) <= typed.rows / 1.5 and sizes.max() <= _MOST_VISITS
        if visits and _rows_are_alike(typed, position, features, strict=True):
            return position
    return None


def by_content(typed: Typed, chosen: Bools) -> Ints:
    """Return the chosen positions in an order that owes nothing to the columns' names."""
    positions = np.flatnonzero(chosen)
    return positions[np.lexsort([part[positions] for part in typed.summary])]


def _tied_together(typed: Typed, positions: Ints, rows: Ints) -> Ints:
    """Return the varied columns whose pairs of equal rows are most often equal in others too."""
    look = typed.values[positions[:, None], rows]
    steps = np.diff(np.sort(look))
    tied = ((steps > 0).sum(axis=1) >= _FEWEST_PATIENTS - 1) & ((steps == 0).sum(axis=1) >= 5)
    order = np.argsort(look[tied], kind="stable")
    column, place = np.nonzero(steps[tied] == 0)
    pairs = order[column, place] * len(rows) + order[column, place + 1]
    _, pair, columns = np.unique(pairs, return_inverse=True, return_counts=True)
    score = np.bincount(column, columns[pair]) / np.bincount(column)
    return positions[tied][np.argsort(-score, kind="stable")[:_COLUMNS_COMPARED]]


@kernel
def _shared_with_equals(values: Floats, codes: Floats) -> Ints:
    """For each column, how many others often match where it does, going by the first such rows."""
    shared = np.zeros(len(values), np.int64)
    for j in range(len(values)):
        seen, matches = np.full(values.shape[1], -1), np.zeros(len(values))
        for row, code in enumerate(codes[j]):
            earlier, seen[int(code)] = seen[int(code)], row
            if earlier >= 0 and values[j, row] == values[j, earlier]:
                stranger = (row + len(seen) // 2) % len(seen)
                for other, column in enumerate(values):
                    matches[other] += column[earlier] == column[row] != column[stranger]
                if matches[j] >= _PAIRS_COMPARED:
                    break
        for count in matches:
            shared[j] += count > 0.4 * matches[j]
    return shared - 1


def _numbered_like_patients(typed: Typed, features: Bools) -> Iterator[int]:
    """Columns under any name whose whole numbers repeat, and fill their range or are long."""
    present, low, high, whole = typed.summary
    span, fewest = high - low + 1, max(_FEWEST_UNNAMED, typed.rows / _MOST_ROWS_EACH)
    fits = whole & (present == typed.rows) & (low >= 0) & (span >= fewest)
    fits &= features & ((span < present) | (low >= _SIX_DIGITS)) & ~typed.mask(typed.distinct)
    for position in by_content(typed, fits)[:_COLUMNS_COMPARED].tolist():
        name, long = typed.names[position], low[position] >= _SIX_DIGITS
        # Numbers in a series have a spread of 0.29 of their range, and a bell has half that.
        if long or typed.values[position].std() > span[position] / 4:
            least = fewest if long else max(fewest, 0.75 * span[position])
            repeated = least <= distinct_values(typed, position) < 0.9 * typed.rows
            if repeated and not is_measure(name) and _NOT_PEOPLE.isdisjoint(words_of(name)):
                yield position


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


def _rows_are_alike(typed: Typed, position: int, features: Bools, strict: bool = False) -> bool:
    """Whether many features vary far less among the rows of one value than among all rows.

    They do so along a measurement too, but smoothly. `strict` is for a column that may be one.
    """
    known = ~np.isnan(typed.values[position])
    patient = np.unique(typed.values[position][known], return_inverse=True)[1]
    # An outlier on a row of its own would make all the other rows look alike.
    returning = np.bincount(patient)[patient] > 1
    others = [p for p in by_content(typed, features)[:300] if p != position]
    alike = 0
    for other in others:
        values = typed.values[other][known]
        present = ~np.isnan(values) & returning
        values, owner = values[present], patient[present]
        sizes = np.bincount(owner)
        freedom = len(values) - np.count_nonzero(sizes)
        if freedom >= _FEWEST_PATIENTS:
            means = np.bincount(owner, values) / np.maximum(sizes, 1)
            within, steps = values - means[owner], np.diff(means[sizes > 0])
            smooth = strict and steps @ steps < len(steps) * values.var()
            alike += (
                within @ within / freedom < (0.15 if strict else 0.3) * values.var() and not smooth
            )
    return alike >= max(2, min(len(others) / 4, 4 + len(others) / 100))
