"""Finds the columns that tell who or when, and not what: keys, names, notes and dates."""

import re

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.ingest.finding import Finding
from clinrank.ingest.names import Hint, is_measure
from clinrank.ingest.preparation import pools_every_level
from clinrank.ingest.typed import Typed
from clinrank.screening.columns import count_distinct

# With fewer rows, or fewer values, a measurement or a category may look like anything.
_FEWEST_ROWS = 10
_FEWEST_PATIENTS = 5
_MANY_VALUES, _MANY_PATIENTS = 20, 100
# A measurement on whole numbers would have had this many ties, so none at all is no accident.
_EXPECTED_TIES = 12
_SIX_DIGITS, _EIGHT_DIGITS = 1e5, 1e7
# Record numbers drawn at random, or a few returning patients, give this share of ties at most.
_CHANCE_TIES = 0.01
_QUICK_LOOK = 2048

_PERSON = re.compile(r"[^\W\d_][^\W\d_'.\-]*+(?:(?:, ?|[ '.\-]+)[^\W\d_]++){1,4}\.?")
_FIGURES = re.compile(r"[<>]? ?-?[\d.,]*\d( ?[/+'] ?\d+\"?| ?[a-z%°µ][^\d\s]*| \S+)?")
_CODE = re.compile(r"0\d|[A-Z]\d|\d{7}|\d{4,}/\d$")

_DATE = Finding("date", "It holds dates or times. Derive an age or an interval from them.")
_NAME = Finding("name", "It holds names or contact details.")
_FREE_TEXT = Finding("free_text", "It holds free text.")
_NAMED_KEY = Finding("identifier", "Its name and its many values mark it as an identifier.")
_ROW_NAMES = Finding("identifier", "It holds row names.")
_UNIQUE = Finding("identifier", "Few rows share any of its values.")
_SERIAL = Finding("identifier", "Its whole numbers never repeat, as a measurement's would.")
MIXED = Finding(
    "free_text",
    "It mixes numbers with words, units or other numbers (as in 120/80). Split it, or list it "
    "under `numeric` to take the rest as missing.",
)


def find_identifiers(typed: Typed) -> dict[int, Finding]:
    """Return the columns whose values cannot be ranked, by their content and their names."""
    found = dict.fromkeys(_serial_numbers(typed), _SERIAL)
    for name, hint in typed.hints.items():
        if finding := _by_name(typed, typed.position[name], hint):
            found[typed.position[name]] = finding
    for position in typed.distinct.keys() - found.keys():
        if finding := _by_text(typed, position):
            found[position] = finding
    return found | dict.fromkeys(typed.dates, _DATE)


def _by_name(typed: Typed, position: int, hint: Hint) -> Finding | None:
    if hint in (Hint.DATE, Hint.CODE):
        return None
    if not typed.summary.whole[position] or typed.summary.high[position] < 1:
        return None
    distinct, present = count_distinct(typed, position), typed.summary.present[position]
    mostly = distinct > max(present / 2, 2)
    if hint is Hint.ROW:
        return _ROW_NAMES if mostly and (distinct == present or position in typed.unnamed) else None
    if hint is Hint.PERSONAL:
        return _NAME if mostly or distinct >= _FEWEST_PATIENTS else None
    enough = {Hint.PATIENT: _FEWEST_PATIENTS, Hint.RECORD: _MANY_VALUES}.get(hint, np.inf)
    if typed.names[position].casefold() == "id":
        enough = _FEWEST_PATIENTS
    # `visit_number` counts a patient's visits, and so starts again with each patient.
    if hint is Hint.RECORD and not re.search("id|key", typed.names[position], re.IGNORECASE):
        enough = max(enough, present / 10)
    return _NAMED_KEY if mostly or distinct >= enough else None


def _by_text(typed: Typed, position: int) -> Finding | None:
    distinct, present = typed.distinct[position], typed.summary.present[position]
    sample, few = typed.samples[position], distinct <= min(_MANY_VALUES, present / 2)
    if distinct < 3 or few or (position in typed.declared and position not in typed.opaque):
        return None

    def most_match(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(1 for label in sample if pattern.fullmatch(label)) > len(sample)

    coded = typed.names[position] in typed.hints or any(map(_CODE.match, sample))
    if distinct > _MANY_VALUES and not coded and most_match(_FIGURES):
        # Codes have a few values that most rows share, and measurements do not.
        sizes = np.sort(np.unique(typed.values[position], return_counts=True, equal_nan=False)[1])
        if sizes[-5:].sum() < 0.7 * present:
            return MIXED
    share = distinct / present
    words = sum(label.count(" ") + 1 for label in sample) / len(sample)
    if words >= 4 and (share > 0.5 or position in typed.opaque) and distinct >= _FEWEST_PATIENTS:
        return _FREE_TEXT
    # A long list of diagnoses has common ones too, and pooling deals with the rest.
    unique = share >= 0.9 and (present >= _FEWEST_ROWS or distinct == typed.rows)
    hint = typed.hints.get(typed.names[position])
    many = hint is Hint.OTHER_ID or share > 0.5 or distinct >= _MANY_PATIENTS
    scattered = many and hint is not Hint.CODE and position not in typed.opaque
    if (
        unique
        or position in typed.opaque
        or (scattered and pools_every_level(typed.values[position], distinct))
    ):
        return _NAME if most_match(_PERSON) else _UNIQUE
    return None


def _serial_numbers(typed: Typed) -> list[int]:
    """Return the columns of whole numbers that are record numbers, whatever they are called."""
    present, low, high, whole = typed.summary
    span = high - low + 1
    dense = (present * present / 2 >= _EXPECTED_TIES * span) | (span == present)
    candidates = whole & (low >= 0) & (span >= present) & (present >= _MANY_VALUES)
    candidates &= (dense | (high >= _SIX_DIGITS)) & ~typed.mask([*typed.distinct, *typed.opaque])
    if not len(positions := np.flatnonzero(candidates)):
        return []
    first = np.sort(typed.values[positions, :_QUICK_LOOK], axis=1)
    ties = (first[:, 1:] == first[:, :-1]).sum(axis=1) / first.shape[1]
    # Skewed counts, of which a wide table has thousands, have their middle far down their range.
    middle = first[np.arange(len(first)), np.isfinite(first).sum(axis=1) // 2]
    skewed = (middle < high[positions] / 20) & ~dense[positions] & (typed.rows <= _QUICK_LOOK)
    untied = positions[(ties <= 5 * _CHANCE_TIES) & ~skewed].tolist()
    return [
        position
        for position in untied
        if position not in typed.declared
        and _is_serial(typed.names[position], np.sort(typed.values[position])[: present[position]])
    ]


def _is_serial(name: str, ordered: Floats) -> bool:
    steps, count, low, high = np.diff(ordered), len(ordered), ordered[0], ordered[-1]
    # Counts rounded to tens or thousands are measurements.
    if np.mean(steps == 0) > _CHANCE_TIES or not np.any(ordered % 10) or is_measure(name):
        return False
    if np.mean(steps <= 2) > 0.8 or count**2 / 2 >= _EXPECTED_TIES * (high - low):
        return bool(steps.all() or high >= _SIX_DIGITS)
    # Long numbers that are spread evenly, or all of one length, as no measurement's are.
    uneven = np.abs(ordered - np.linspace(low, high, count)).max() / (high - low)
    if np.median(ordered) < _EIGHT_DIGITS:
        return bool(high >= _SIX_DIGITS and count >= 100 and uneven < min(0.1, 2 / count**0.5))
    same_length = len(f"{low:.0f}") == len(f"{high:.0f}") and high - low > 1e-4 * high
    return bool(same_length or uneven < min(0.25, 2 / count**0.5))
