"""Finds which rows belong to one patient.

A key that is named for the patient is believed. Any other column, or the stem of an identifier,
is the patient if its rows are far more alike than chance, by intraclass correlation.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import fdtrc

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.core.vocabulary import means_no_number, words
from clinrank.ingest.names import Hint, is_measure, is_site, words_of
from clinrank.ingest.typed import Typed
from clinrank.screening.columns import by_content, cells, count_distinct, sample_of
from clinrank.stats.ranks import midranks

_FEWEST_KEYED, _FEWEST_UNNAMED = 10, 20
_MOST_ROWS_EACH, _MOST_VISITS, _MOST_TRAITS = 200, 30, 3
_MOST_CANDIDATES, _COLUMNS_COMPARED, _ROWS_COMPARED = 30, 300, 2_000
# The intraclass correlation at which a column counts as alike within a patient. A category or a
# number needs more than a key, as related columns follow it. See benchmarks/screening.py.
_ALIKE_BY_KEY, _ALIKE_BY_CATEGORY, _FIXED = 0.45, 0.7, 0.85
_PLACEHOLDER = re.compile(r"0+|9{3,}|-\d+|none|anonymous", re.IGNORECASE)
_WORDS = {
    name: words(f"screening.{name}") for name in ("not_people", "plain_keys", "birth", "unchanging")
}
_SEPARATOR = r"[\W_]"


class Patients(NamedTuple):
    """Each row's patient, as a number that ignores the rows' order, or NaN if it is unknown."""

    numbers: Floats
    positions: list[int]
    # False if the columns are measurements, which stay ranked.
    keyed: bool = True
    # True if only a part of the column's values tells the patient.
    stem: bool = False


def named_patients(typed: Typed, positions: list[int]) -> Patients:
    """Return the patients that these columns give together."""
    return Patients(_combined([_key_numbers(typed, at) for at in positions]), positions)


def find_patients(
    typed: Typed, outcome: Outcome | None, keys: list[int], features: Bools
) -> Patients | None:
    """Return the patients, going by the identifiers in `keys` or by any other column."""
    compared = by_content(typed, features)[:_COLUMNS_COMPARED]
    strata = None if outcome is None else outcome.strata
    by_name = sorted(keys, key=typed.names.__getitem__)
    hints = {at: typed.hints.get(typed.names[at]) for at in by_name}
    if named := [at for at in by_name if hints[at] is Hint.PATIENT]:
        complete = [at for at in named if 2 * typed.summary.present[at] > typed.rows] or named
        found = max((named_patients(typed, [at]) for at in complete), key=_repeats)
        if _repeats(found):
            return found
    for candidate, bar in _candidates(typed, by_name, features):
        if not _repeats(candidate) or (strata is not None and is_fixed(candidate.numbers, strata)):
            continue
        others = compared[compared != candidate.positions[0]]
        if not bar or _rows_are_alike(typed, outcome, candidate, others, bar):
            return candidate
    return found if named else None


def find_centre(typed: Typed, patients: Patients, features: Bools) -> Patients | None:
    """Return the patients by centre and id, if the ids start again in each centre.

    Rows that share only the id are then strangers, and those that share both are one person.
    """
    if len(patients.positions) > 1 or not patients.keyed or not _repeats(patients):
        return None
    compared = by_content(typed, features & ~typed.mask(patients.positions))[:_COLUMNS_COMPARED]
    rows = returning_rows(patients.numbers)
    ids, (present, low, high, whole) = patients.numbers[rows], typed.summary
    few = whole & (present == typed.rows) & (high > low) & (high - low < typed.rows / 4)
    places = [at for at in np.flatnonzero(few).tolist() if is_site(typed.names[at])]
    for at in list(dict.fromkeys([*places, *by_content(typed, few).tolist()]))[:_MOST_CANDIDATES]:
        pairs = _combined([ids, typed.values[at, rows]])
        firsts = np.unique(pairs, return_index=True)[1]
        # Without a name to confirm it, nearly every id must be shared, and most patients return.
        shared = _repeats(patients) > typed.rows / 2 and len(firsts) < 0.6 * len(rows)
        if len(firsts) < 1.3 * len(np.unique(ids)) or not (shared or at in places):
            continue
        values = midranks(cells(typed, compared[compared != at], rows))
        apart = intraclass(values[:, firsts], ids[firsts])[0].max(initial=0) < _ALIKE_BY_KEY
        fixed = np.count_nonzero(intraclass(values, pairs)[0] > _FIXED)
        if apart and (at in places or fixed >= 2):
            return named_patients(typed, [at, *patients.positions])
    return None


def _candidates(typed: Typed, keys: list[int], features: Bools) -> Iterator[tuple[Patients, float]]:
    """Yield each grouping that might be the patients, with how alike its rows must then be."""
    present, low, high, whole = typed.summary
    fewest = max(_FEWEST_UNNAMED, typed.rows / _MOST_ROWS_EACH)
    people = [at for at in keys if at not in typed.dates and not _names(typed, at, "not_people")]
    births = [at for at in sorted(typed.dates) if _names(typed, at, "birth")]
    keyed = [named_patients(typed, [at]) for at in people + births if _has_repeats(typed, at)]
    for candidate in sorted(keyed, key=_repeats, reverse=True):
        name = typed.names[candidate.positions[0]]
        plain = set(words_of(name)) <= _WORDS["plain_keys"] and not re.search(r"\d", name)
        yield candidate, 0 if plain and typed.hints.get(name) is Hint.RECORD else _ALIKE_BY_KEY
    for at in people:
        stems = [Patients(stem, [at], stem=True) for stem in _stems(typed, at)]
        for candidate in sorted(stems, key=_repeats, reverse=True):
            yield candidate, _ALIKE_BY_KEY

    text = typed.mask(typed.distinct)
    series = (
        features & whole & (present > 0.9 * typed.rows) & (low >= 0) & (high - low + 1 >= fewest)
    )
    # Numbers in a series have a spread of 0.29 of their range, and a bell curve has half that.
    look = cells(typed, np.flatnonzero(series), sample_of(np.arange(typed.rows), 1_000))
    even = np.nanstd(look, axis=1) > (high - low)[series] / 4.5
    series[series] = even | (text | (low >= 1e4))[series]
    for at in by_content(typed, series)[::-1][:_MOST_CANDIDATES].tolist():
        name = typed.names[at]
        coded = typed.hints.get(name) is Hint.CODE or is_site(name)
        if coded or is_measure(name) or _names(typed, at, "not_people"):
            continue
        if fewest <= count_distinct(typed, at) < 0.7 * present[at]:
            serial = text[at] and all(re.search(r"\d", label) for label in typed.samples[at])
            yield named_patients(typed, [at]), _ALIKE_BY_KEY if serial else _ALIKE_BY_CATEGORY
    fine = by_content(typed, features & ~text & (~whole | (high - low >= 50)))
    traits = _fixed_traits(typed, fine)
    for at in traits:
        yield _by_traits(typed, at, traits), _FIXED


def _rows_are_alike(
    typed: Typed, outcome: Outcome | None, candidate: Patients, others: Ints, bar: float
) -> bool:
    """Tell whether many columns vary far less within the candidate's groups than between them."""
    sizes = np.bincount(candidate.numbers[~np.isnan(candidate.numbers)].astype(np.int64))
    groups, position = np.count_nonzero(sizes), candidate.positions[0]
    visits = 50 <= groups <= typed.rows / 1.5 and sizes.max() <= _MOST_VISITS
    if groups < _FEWEST_KEYED or not (candidate.keyed or visits):
        return False
    rows = returning_rows(candidate.numbers)
    numbers = candidate.numbers[rows]
    alike, smooth = intraclass(midranks(cells(typed, others, rows)), numbers)
    if position not in typed.distinct and typed.hints.get(typed.names[position]) in (
        None,
        Hint.ROW,
    ):
        # Other columns are alike at one value of a measurement too, but follow it smoothly.
        alike[smooth] = 0
    if candidate.keyed and outcome is not None and is_fixed(outcome.y[rows], numbers):
        bar /= 2
    count = np.count_nonzero(alike > bar)
    if count < max(min(len(others) / 4, 4 + len(others) / 100), 2):
        return False
    # A site has columns of its own too, but within it there are both sexes and all ages.
    crowded = sizes.sum() > 10 * groups
    personal = [
        _names(typed, at, "unchanging") or (crowded and words_of(typed.names[at]) == ["age"])
        for at in others.tolist()
    ]
    if any(personal):
        return bool(alike[personal].max() > _ALIKE_BY_KEY)
    return bool(not crowded or count >= len(others) / 2)


def intraclass(values: Floats, groups: Floats) -> tuple[Floats, Bools]:
    """Return each column's one-way intraclass correlation, or 0 if chance could give it, and
    whether its means change smoothly from each group to the next."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    present = ~np.isnan(values[:, order])
    cells = np.where(present, values[:, order], 0)
    sizes = np.add.reduceat(present, starts, axis=1, dtype=np.int64)
    rows, filled = sizes.sum(axis=1), np.count_nonzero(sizes, axis=1)
    with np.errstate(all="ignore"):
        cells = (cells - (cells.sum(axis=1) / rows)[:, None]) * present
        means = np.add.reduceat(cells, starts, axis=1) / np.maximum(sizes, 1)
        total, between = (cells**2).sum(axis=1), (sizes * means**2).sum(axis=1)
        within = np.maximum(total - between, 0) / (rows - filled)
        chance = fdtrc(filled - 1, rows - filled, between / (filled - 1) / within)
        # A flag with a few ones can have them all in one group by chance.
        spread = total**2 / (cells**4).sum(axis=1) >= 10
        correlation = np.where(spread & (chance < 1e-4), 1 - within * (rows - 1) / total, 0)
        smooth = (np.diff(means) ** 2).sum(axis=1) < (means**2).sum(axis=1)
    return correlation, smooth


def returning_rows(numbers: Floats) -> Ints:
    """Return the rows of a sample of the groups that have several."""
    known = np.flatnonzero(~np.isnan(numbers))
    group = numbers[known].astype(np.int64)
    sizes = np.bincount(group)
    returning = np.flatnonzero(sizes > 1)
    wanted = max(
        int(_ROWS_COMPARED / max(sizes[returning].sum() / max(len(returning), 1), 1)),
        2 * _FEWEST_UNNAMED,
    )
    return sample_of(known[np.isin(group, sample_of(returning, wanted))], 2 * _ROWS_COMPARED)


def _stems(typed: Typed, position: int) -> Iterator[Floats]:
    """Yield the groups that a part of an identifier gives, as `S01` does in `rec_S01_3`."""
    values, (present, low, high, _) = typed.values[position], typed.summary
    if position not in typed.distinct:
        # In 10103, the last digits may count patient 101's visits. They then leave gaps.
        if high[position] - low[position] > 1.5 * present[position]:
            shortened = [values // 10**digits for digits in (1, 2, 3)]
            for stem, step in zip(shortened, (10, 100, 1000), strict=True):
                if np.nanmean(values - stem * step <= 1) > 0.1 + 2 / step:
                    yield _combined([stem])
        return
    labels, samples = _labels(typed, position), pl.Series(typed.samples[position])
    if 2 * samples.str.contains(r"\d").sum() < len(samples):  # A surname is no patient's stem.
        return
    parts = int(np.median(samples.str.count_matches(_SEPARATOR)))
    piece = rf"[^\W_]*{_SEPARATOR}"
    patterns = [rf"^((?:{piece}){{{count}}})" for count in range(1, min(parts, 8) + 1)]
    patterns += [rf"^(?:{piece}){{{count}}}(.*)" for count in range(1, min(parts, 2) + 1)]
    for pattern in (*patterns, r"^(.*\d)[^\W\d_]+\d*(?:\.\w+)?$"):
        if 2 * samples.str.contains(pattern).sum() > len(samples):
            stems = labels.str.extract(pattern).fill_null(labels)
            if _FEWEST_KEYED <= stems.n_unique() < 0.9 * len(labels):
                yield _lookup(values, stems.rank("dense").to_numpy() - 1.0)


def _fixed_traits(typed: Typed, positions: Ints) -> list[int]:
    """Return the fine measurements whose pairs of equal rows are often equal in others too."""
    # So many rows hold some fifty pairs of one patient's, even at two visits each.
    rows = sample_of(np.arange(typed.rows), max(int(10 * typed.rows**0.5), 400))
    look = cells(typed, positions, rows)
    steps = np.diff(np.sort(look))
    ties, distinct = (steps == 0).sum(axis=1), (steps > 0).sum(axis=1) + 1
    pairs_each = ties / (len(rows) ** 2 / typed.rows)
    tied = (
        (distinct >= 50)
        & (pairs_each > 0.15 + 0.18 * (len(rows) == typed.rows))
        & (pairs_each < _MOST_VISITS / 2)
    )
    order = np.argsort(look[tied], kind="stable")
    column, place = np.nonzero(steps[tied] == 0)
    pairs = order[column, place] * len(rows) + order[column, place + 1]
    _, pair, sharing = np.unique(pairs, return_inverse=True, return_counts=True)
    score = np.bincount(column, sharing[pair]) / np.bincount(column)
    best = [at for at in np.argsort(-score, kind="stable")[:10] if score[at] > 1.8]
    return sorted(positions[tied][best].tolist(), key=lambda at: -count_distinct(typed, at))


def _by_traits(typed: Typed, first: int, traits: list[int]) -> Patients:
    """Return the groups of one trait, split by those others that part a few strangers in it."""
    found = Patients(_combined([typed.values[first]]), [first], keyed=False)
    for at in traits:
        if len(found.positions) == _MOST_TRAITS:
            break
        numbers = _combined([found.numbers, typed.values[at]])
        split = Patients(numbers, [*found.positions, at], keyed=False)
        as_complete = np.isnan(numbers).sum() == np.isnan(found.numbers).sum()
        if as_complete and _repeats(found) / 2 < _repeats(split) < _repeats(found):
            found = split
    return found


def _key_numbers(typed: Typed, position: int) -> Floats:
    """Number a key's values from 0. A placeholder for unidentified patients gives NaN."""
    values, labels = typed.values[position], _labels(typed, position)
    if position in typed.opaque and len(labels):
        keys = labels.str.to_lowercase()
        # Sorting text is slow, and the order matters only if a key repeats.
        if keys.n_unique() == typed.summary.present[position]:
            keys = keys.hash()
        values = _lookup(values, keys.rank("dense").to_numpy() - 1.0)
    numbers = _combined([values])
    sizes = np.bincount(numbers[~np.isnan(numbers)].astype(np.int64))
    if len(sizes) > 1:
        commonest = numbers == sizes.argmax()
        value = typed.values[position][commonest.argmax()]
        label = labels[int(value)] if len(labels) else f"{value:.0f}"
        heaped = sizes.max() > 2 * np.partition(sizes, -2)[-2]
        from_zero = label == "0" and ("1" in labels if len(labels) else 1 in values)
        if means_no_number(label) or (heaped and not from_zero and _PLACEHOLDER.fullmatch(label)):
            numbers[commonest] = np.nan
    return numbers


def _labels(typed: Typed, position: int) -> pl.Series:
    """Return the texts that a column's values index, or none if it holds numbers."""
    if position in typed.spellings:
        return typed.spellings[position].str.strip_chars()
    return pl.Series(typed.recipes[position].levels, dtype=pl.String)


def _lookup(codes: Floats, table: Floats) -> Floats:
    return np.append(table, np.nan)[np.nan_to_num(codes, nan=-1).astype(np.int64)]


def _combined(columns: list[Floats]) -> Floats:
    """Number the combinations of the columns' values from 0, with NaN where any is missing."""
    numbers, known = np.zeros(len(columns[0])), ~np.isnan(np.sum(columns, axis=0))
    for place, column in enumerate(columns):
        codes = np.unique(column[known], return_inverse=True)[1]
        if place:
            codes = np.unique(numbers[known] * len(codes) + codes, return_inverse=True)[1]
        numbers[known] = codes
    return np.where(known, numbers, np.nan)


def _repeats(patients: Patients) -> int:
    known = patients.numbers[~np.isnan(patients.numbers)].astype(np.int64)
    return len(known) - int(np.count_nonzero(np.bincount(known)))


def _has_repeats(typed: Typed, position: int) -> bool:
    return count_distinct(typed, position) < typed.summary.present[position]


def is_fixed(values: Floats, groups: Ints | Floats) -> bool:
    """Tell whether the values seldom differ within a group."""
    order = np.argsort(groups, kind="stable")
    neighbours = np.diff(groups[order]) == 0
    return bool(np.sum(np.diff(values[order])[neighbours] != 0) < 0.02 * neighbours.sum())


def _names(typed: Typed, position: int, what: str) -> bool:
    """Tell whether a column's name has a word of this list in the vocabulary."""
    return not _WORDS[what].isdisjoint(words_of(typed.names[position]))
