"""Links the rows of one patient, by their key and by being copies."""

import re

import numpy as np

from clinrank.core.arrays import Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.core.vocabulary import means_no_number
from clinrank.core.warnings import Remarks, counted
from clinrank.ingest.naming import Hint
from clinrank.ingest.reading.cells import Cells
from clinrank.ingest.typed import Typed
from clinrank.screening.duplicates import (
    NO_TWINS,
    Twins,
    copies_among,
    find_twins,
    possible_twins,
    row_hashes,
)
from clinrank.screening.identifiers import repeats
from clinrank.screening.patients import by_content

_PLACEHOLDER = re.compile(r"0+|9{3,}|-\d+|none|anonymous", re.IGNORECASE)


def find_copies(
    typed: Typed, outcome: Outcome | None, keys: list[int], guess: bool, remarks: Remarks
) -> tuple[Twins, int]:
    """The rows too alike to be chance, if asked to `guess`; and how many are exact duplicates."""
    described = by_content(typed, ~typed.mask(keys))
    exact = copies = NO_TWINS
    if len(alike := possible_twins(typed.values, described)):
        content = [typed.values[position] for position in described.tolist()]
        if outcome is not None:
            content += [y.astype(np.float64) for y in (outcome.y, outcome.time) if y is not None]
        twins = find_twins(content, alike)
        if len(twins.rows) and guess:
            copies = copies_among(twins, content)
        named = [typed.values[p] for p in keys if typed.hints.get(typed.names[p]) is not Hint.ROW]
        exact = find_twins(content + named, twins.rows) if named else twins
    duplicates, copied = (len(t.rows) - len(np.unique(t.cluster)) for t in (exact, copies))
    if copied:
        message = (
            f"Found {counted(copied, 'row')} too like another to be chance, so each such set "
            "counts as one patient. If they are copies, remove them."
        )
        remarks.warn("duplicate_rows", message)
    if duplicates > copied:
        message = f"Kept {counted(duplicates, 'row')} with exactly the values of an earlier row."
        remarks.note("duplicate_rows", message)
    return copies, duplicates


def _patient_keys(typed: Typed, position: int, cells: Cells) -> Floats:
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


def link_rows(typed: Typed, patient: int | None, copies: Twins, cells: Cells) -> Floats | None:
    """The same number for rows that share a key or are copies. Unidentified ones are negative."""
    if not len(copies.rows) and (patient is None or not repeats(typed, patient)):
        return None
    linked: Floats = -1 - np.arange(typed.rows, dtype=np.float64)
    if patient is not None:
        keys = _patient_keys(typed, patient, cells)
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


def number_patients(linked: Floats, content: list[Floats]) -> Ints | None:
    """From 0, whatever the rows' order; None if no patient repeats."""
    names, owner = np.unique(linked, return_inverse=True)
    if len(names) == len(linked):
        return None
    if unidentified := np.count_nonzero(names < 0):
        hashes = np.zeros(len(names), np.uint64)
        np.maximum.at(hashes, owner, row_hashes(content))
        renumbered = np.arange(len(names))
        renumbered[np.argsort(hashes[:unidentified])] = np.arange(unidentified)
        owner = renumbered[owner]
    return owner
