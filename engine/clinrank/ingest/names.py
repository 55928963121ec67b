"""What a column's name suggests. A hint is never enough without cells that fit it."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import compress

from clinrank.core import vocabulary


class Hint(Enum):
    PATIENT = auto()  # patient_id, mrn
    RECORD = auto()  # id, encounter_no, sample_id
    OTHER_ID = auto()  # hospital_id, admission_type_id: a key, but maybe to a few categories
    ROW = auto()  # index, Unnamed: 0
    PERSONAL = auto()  # surname, phone
    CODE = auto()  # icd9, zip, source_code
    DATE = auto()


# Columns with these hints tell who or which record, and not what.
KEY_HINTS = (Hint.PATIENT, Hint.RECORD, Hint.ROW, Hint.PERSONAL)


def _words(lists: str) -> frozenset[str]:
    return vocabulary.words(*(f"names.{name}" for name in lists.split()))


_PATIENTS, _PEOPLE = _words("patients"), _words("patients people")
_PATIENT_KEYS, _RECORDS, _PLACES = _words("patient_keys"), _words("records"), _words("places")
_KEYS, _NUMBERS, _BESIDE_KEYS = _words("keys"), _words("numbers"), _words("beside_keys")
_NOMINAL, _ROW_NAMES, _DATES = _words("nominal"), _words("row_names numbers"), _words("dates")
_CODES, _ABOUT_CODES = _words("codes"), _words("codes beside_codes")
_PERSONAL, _WHOSE_NAME = _words("personal"), _PEOPLE | _words("beside_name")
_ABOUT_CONTACT = _PERSONAL | _WHOSE_NAME | _words("numbers beside_personal")
_MEASURES, _UNBOUNDED = _words("measures time_units"), _words("unbounded time_units")
_PERCENTAGES, _SITES = _words("percentages"), _words("places carers")
_NEVER_ZERO, _CHANGES = _words("never_zero"), _words("changes")
_PATIENT_RECORDS = ({"medical", "record"}, {"health", "card"}, {"social", "security"})
_HINTING = _PEOPLE | _PATIENT_KEYS | _KEYS | _ROW_NAMES | _PERSONAL | _CODES | _DATES | _NOMINAL
_HINTING |= {"name", "at", "on", "time"}

_LISTS = vocabulary.section("names")
_GENE = re.compile(rf"(?<![A-Za-z])({'|'.join(_LISTS.pop('genes'))})(?![A-Za-z\d])")
_KNOWN = _words(" ".join(_LISTS)) | vocabulary.words(
    *(f"screening.{name}" for name in vocabulary.section("screening"))
)
# Most words of two letters would split honest names, as `at` would `stat`.
_PARTS = {word for word in _KNOWN if len(word) > 2} | {"id", "no", "nr", "pt", "os", "fu"}
_STARTS = {part[:3] for part in _PARTS}

_CAMEL = re.compile(r"[A-Z](?<=[a-z].)")
_TIME_AFFIX = re.compile(r"(?<=[a-z])(?=time\b)|(?<=\btime)(?!s\b|stamp)(?=[a-z]{2})")
_ONLY_LETTERS = bytes(
    byte if byte in b"\0abcdefghijklmnopqrstuvwxyz" else 32 for byte in range(256)
)


def _spaced(text: str) -> str:
    text = _CAMEL.sub(r" \g<0>", _GENE.sub("gene", text)).lower().replace("#", " no ")
    text = text.encode("ascii", "replace").translate(_ONLY_LETTERS).decode()
    return _TIME_AFFIX.sub(" ", text.replace("follow up", "followup").replace("e mail", "email"))


def _parts(word: str) -> list[str]:
    """Return the known words that together spell this one, or none if they cannot."""
    if word in _PARTS:
        return [word]
    if word[:3] in _STARTS or word[:2] in _STARTS:
        for end in range(min(len(word) - 2, 15), 1, -1):
            if word[:end] in _PARTS and (rest := _parts(word[end:])):
                return [word[:end], *rest]
    return []


def _split(spaced: str) -> list[str]:
    # The limit keeps a name of many repeated words from taking exponential time.
    return [part for word in spaced.split() for part in (len(word) < 40 and _parts(word)) or [word]]


def words_of(name: str) -> list[str]:
    """Return the name's words in lower case and without digits, even if they run together."""
    return _split(_spaced(name))


def mentioning(names: Sequence[str], wanted: frozenset[str]) -> list[str]:
    """Return the names that have one of these words. It is quick for 50,000 names."""
    lines = _spaced("\0".join(name.replace("\0", " ") for name in names)).split("\0")
    found = {line for line in set(lines) if not wanted.isdisjoint(_split(line))}
    return list(compress(names, map(found.__contains__, lines))) if found else []


def hints_of(names: Sequence[str]) -> dict[str, Hint]:
    """Return the hint of each name that gives one."""
    return {name: hint for name in mentioning(names, _HINTING) if (hint := _hint(words_of(name)))}


def _hint(words: list[str]) -> Hint | None:
    said = set(words)
    if said <= _ROW_NAMES:
        return Hint.ROW
    contact = said <= _ABOUT_CONTACT and said & (_PERSONAL | {"name"})
    whose = words[-1] == "name" and not _WHOSE_NAME.isdisjoint(words[-2:-1])
    if contact or whose or words[-1] in _PERSONAL - {"mobile", "street", "nom"}:
        return Hint.PERSONAL
    if key := _key_hint(words):
        return key
    if said & _NOMINAL and said <= _NOMINAL | {"status", "group", "study"}:
        return Hint.OTHER_ID
    if words[-1] == "code" or (said & _CODES and said <= _ABOUT_CODES):
        return None if said & _MEASURES else Hint.CODE
    dated = said & _DATES or (words[-1] in ("at", "on") and words[0].endswith("ed"))
    dated = dated or words in (["admit", "time"], ["disch", "time"])
    return Hint.DATE if dated and not said & (_MEASURES - {"time"}) else None


def _key_hint(words: list[str]) -> Hint | None:
    rest = set(words) - _KEYS - _NUMBERS - _BESIDE_KEYS
    keyed = words[-1] in _KEYS or words[0] == "id"
    numbered = keyed or words[-1] in _NUMBERS
    if rest == {"child"} and not keyed:  # This is birth order.
        return None
    people = _PEOPLE if len(words) > 1 else _PATIENTS
    if (rest and rest <= people | _PATIENT_KEYS) or rest in _PATIENT_RECORDS:
        return Hint.PATIENT if words[0] not in _NUMBERS else None
    if "mrn" in rest or (numbered and len(words) > 1 and words[-2] in _PEOPLE):
        return Hint.PATIENT
    if (numbered and rest <= _RECORDS) or (keyed and not _RECORDS.isdisjoint(words[-2:-1])):
        return Hint.RECORD
    return Hint.OTHER_ID if keyed or (numbered and rest <= _PLACES) else None


def is_measure(name: str) -> bool:
    return not _MEASURES.isdisjoint(words_of(name))


def is_percentage(name: str) -> bool:
    return "%" in name or not _PERCENTAGES.isdisjoint(words_of(name))


def is_unbounded(name: str) -> bool:
    """Tell whether the name is that of a measurement that can really reach 999."""
    return not _UNBOUNDED.isdisjoint(words_of(name))


def is_site(name: str) -> bool:
    """Tell whether the name is that of a place of care, or of who gave the care."""
    said = set(words_of(name)) - _KEYS - _BESIDE_KEYS - {"nr", "nbr"}
    return bool(said) and said <= _SITES


def never_zero(names: Sequence[str]) -> list[str]:
    """Return the names of measurements that cannot be 0 in a living patient."""
    return [name for name in mentioning(names, _NEVER_ZERO) if _CHANGES.isdisjoint(words_of(name))]
