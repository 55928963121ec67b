"""What a column's name suggests. A hint is never enough without cells that fit it."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import compress

from clinrank.tables.spellings import word_set


class Hint(Enum):
    PATIENT = auto()  # patient_id, mrn
    RECORD = auto()  # id, encounter_no, sample_id
    OTHER_ID = auto()  # hospital_id, admission_type_id: a key, but maybe to a few categories
    ROW = auto()  # index, Unnamed: 0
    PERSONAL = auto()  # surname, phone
    CODE = auto()  # icd9, zip, source_code
    DATE = auto()
    FOLLOW_UP = auto()
    TIME = auto()  # a bare `time` or `days`, which may be follow-up


_PATIENTS = word_set("patient subject subj participant person")
# Without a word such as `id`, these may be a prothrombin time or a Child-Pugh score.
_PEOPLE = _PATIENTS | word_set("pat pt member client child individual")
_PATIENT_KEYS = word_set(
    "mrn usubjid ssn nhs nhi empi eid seqn pid pesel bsn patienten paciente patid patno"
)
_PATIENT_RECORDS = ({"medical", "record"}, {"health", "card"}, {"social", "security"})
_RECORDS = word_set(
    "record case study encounter enc visit admission adm hadm stay icustay episode sample specimen"
    " accession account acct claim order chart serial registration reg row seq fall spell"
)
_KEYS = word_set("id ids identifier uid uuid guid key")
_NUMBERS = word_set("no nr nbr num number nummer ref")
_KEY_FILLERS = word_set("unique anon anonymous pseudo hashed hash master internal code study")
_ROW_NAMES = word_set("index idx row rows rowname rownames rownum unnamed obs no nr sno")
_PERSONAL = word_set(
    "surname forename firstname lastname fullname initials email phone telephone mobile address"
    " street vorname nachname prenom nom"
)
_WHOSE_NAME = _PEOPLE | word_set("first last full given family middle maiden")
_CONTACT_FILLERS = _WHOSE_NAME | _NUMBERS | word_set("home work contact line name")
_CODES = word_set("code icd drg zip zipcode postcode snomed loinc diagnosis diag dx")
_CODE_FILLERS = word_set("primary principal main secondary admitting cm ms apr patient home")
_DATES = word_set("date dt dob dod datetime timestamp datum birthdate birthday admittime dischtime")
_TIME_UNITS = word_set(
    "time times duration length period day days week weeks month months year years yr yrs hours"
)
_SHORT_UNITS = word_set("d m mo mos y t in of total")
_FOLLOW_UP = word_set(
    "followup fu fup survival surv os pfs dfs rfs efs dss tte censor censoring followed survived"
)
_SURVIVAL_FILLERS = word_set(
    "overall free disease progression relapse recurrence event observed at last"
)
_ENDPOINTS = word_set(
    "event outcome death died censor censoring censored followup fu relapse recurrence progression"
    " endpoint contact"
)
_AT_RISK = (["at", "risk"], ["person"], ["event", "free"], ["recurrence", "free"])
_MEASURES = _TIME_UNITS | word_set(
    "age count counts weight height score level dose cost costs charge charges amount total income"
    " rate size volume pressure since until ratio value load concentration salary price pulse los"
    " platelets plt wbc rbc cells copies reads steps payment spend"
)
# These can really reach 999 or 9999.
_UNBOUNDED = _TIME_UNITS | word_set(
    "glucose glu triglycerides triglyceride trig tg ck cpk kinase ferritin alt ast ggt alp ldh bnp"
    " probnp ntprobnp troponin platelets platelet plt creatinine lipase amylase crp dimer ddimer"
    " psa hcg afp cea ige insulin cost costs charge charges los load count"
)
_NEVER_ZERO = word_set(
    "bmi height weight glucose cholesterol chol sodium potassium creatinine haemoglobin hemoglobin"
    " albumin sbp dbp systolic diastolic bp temperature"
)
# Written as one word, as in `patientid` and `futime`.
_JOINED = {
    head + tail: (head, tail)
    for head in word_set(
        "patient subject subj person pt record case study row fu rfs pfs dfs surv survival os"
        " followup admit discharge visit"
    )
    for tail in word_set("id no nr num number time days months date")
}
_TELLING = (
    (_PEOPLE | _PATIENT_KEYS | _KEYS | _NUMBERS | _ROW_NAMES | _PERSONAL | _CODES | _DATES)
    | (_TIME_UNITS | _FOLLOW_UP | _JOINED.keys())
    | word_set("name at on")
)

_CAMEL = re.compile(r"[A-Z](?<=[a-z].)")
_ONLY_LETTERS = bytes(
    byte if byte in b"\0abcdefghijklmnopqrstuvwxyz" else 32 for byte in range(256)
)


def _spaced(text: str) -> str:
    text = _CAMEL.sub(r" \g<0>", text).lower().replace("#", " no ")
    text = text.encode("ascii", "replace").translate(_ONLY_LETTERS).decode()
    return text.replace("follow up", "followup").replace("e mail", "email")


def words_of(name: str) -> list[str]:
    """In lower case and without digits."""
    return [part for word in _spaced(name).split() for part in _JOINED.get(word, [word])]


def _mentioning(names: Sequence[str], vocabulary: frozenset[str]) -> list[str]:
    """The names that have one of these words. All at once, as a table may have 50,000."""
    text = "\0".join(names)
    if text.count("\0") >= len(names):
        text = "\0".join(name.replace("\0", " ") for name in names)
    lines = _spaced(text).split("\0")
    telling = {line for line in set(lines) if not vocabulary.isdisjoint(line.split())}
    return list(compress(names, map(telling.__contains__, lines))) if telling else []


def hints_of(names: Sequence[str], target: str | None) -> dict[str, Hint]:
    stems = {word[:5] for word in words_of(target or "") if len(word) > 3}
    hints = {name: _hint(words_of(name), stems) for name in _mentioning(names, _TELLING)}
    return {name: hint for name, hint in hints.items() if hint}


def _hint(words: list[str], target_stems: set[str]) -> Hint | None:
    said = set(words)
    if _is_follow_up(words, target_stems):
        return Hint.FOLLOW_UP
    if said <= _TIME_UNITS | _SHORT_UNITS and said & _TIME_UNITS:
        return Hint.TIME
    if said <= _ROW_NAMES | _NUMBERS:
        return Hint.ROW
    if said <= _CONTACT_FILLERS | _PERSONAL and said & (_PERSONAL | {"name"}):
        return Hint.PERSONAL
    if key := _key_hint(words):
        return key
    if words[-1] == "code" or (said & _CODES and said <= _CODES | _CODE_FILLERS):
        return None if said & _MEASURES else Hint.CODE
    dated = said & _DATES or (words[-1] in ("at", "on") and words[0].endswith("ed"))
    return Hint.DATE if dated and not said & (_MEASURES - {"time"}) else None


def _key_hint(words: list[str]) -> Hint | None:
    rest = set(words) - _KEYS - _NUMBERS - _KEY_FILLERS
    keyed = words[-1] in _KEYS or words[0] == "id"
    numbered = keyed or words[-1] in _NUMBERS
    people = _PEOPLE if len(words) > 1 else _PATIENTS
    if (rest and rest <= people | _PATIENT_KEYS) or rest in _PATIENT_RECORDS:
        return Hint.PATIENT if words[0] not in _NUMBERS else None
    if "mrn" in rest or (numbered and len(words) > 1 and words[-2] in _PEOPLE):
        return Hint.PATIENT
    if numbered and rest <= _RECORDS:
        return Hint.RECORD
    return Hint.OTHER_ID if keyed or (numbered and rest == {"hospital"}) else None


def _is_follow_up(words: list[str], target_stems: set[str]) -> bool:
    """`followup_days` and `time_to_death`, but not `followup_visits` or `time_to_antibiotics`."""
    rest = [word for word in words if word not in _TIME_UNITS | _SHORT_UNITS]
    timed = not _TIME_UNITS.isdisjoint(words)
    if _FOLLOW_UP.intersection(rest) and set(rest) <= _FOLLOW_UP | _SURVIVAL_FILLERS | {"to"}:
        return timed or len(rest) < len(words) or rest in (["followup"], ["tte"], ["survival"])
    rest = [word for word in rest if word not in ("to", "until", "till", "or", "last", "first")]
    ends = [word in _ENDPOINTS or word[:5] in target_stems for word in rest]
    onwards = not {"to", "until", "till"}.isdisjoint(words) or set(rest) <= _ENDPOINTS - {"contact"}
    return timed and ((bool(ends) and all(ends) and onwards) or rest in _AT_RISK)


def is_measure(name: str) -> bool:
    return not _MEASURES.isdisjoint(words_of(name))


def is_unbounded(name: str) -> bool:
    return not _UNBOUNDED.isdisjoint(words_of(name))


def never_zero(names: Sequence[str]) -> list[str]:
    changes = {"change", "delta", "diff", "loss", "gain", "urine"}
    return [name for name in _mentioning(names, _NEVER_ZERO) if changes.isdisjoint(words_of(name))]
