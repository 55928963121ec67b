"""What a column's name suggests. A hint is never enough without cells that fit it."""

import re
from collections.abc import Sequence
from enum import Enum, auto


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


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PATIENTS = _set("patient subject subj participant person")
# Without a word such as `id`, these may be a prothrombin time or a Child-Pugh score.
_PEOPLE = _PATIENTS | _set("pat pt member client child individual")
_PATIENT_KEYS = _set(
    "mrn usubjid ssn nhs nhi empi eid seqn pid pesel bsn patienten paciente patid patno"
)
_PATIENT_RECORDS = ({"medical", "record"}, {"health", "card"}, {"social", "security"})
_RECORDS = _set(
    "record case study encounter enc visit admission adm hadm stay icustay episode sample specimen"
    " accession account acct claim order chart serial registration reg row seq fall spell"
)
_KEYS = _set("id ids identifier uid uuid guid key")
_NUMBERS = _set("no nr nbr num number nummer ref")
_KEY_FILLERS = _set("unique anon anonymous pseudo hashed hash master internal code study")
_ROW_NAMES = _set("index idx row rows rowname rownames rownum unnamed obs no nr sno")
_PERSONAL = _set(
    "surname forename firstname lastname fullname initials email phone telephone mobile address"
    " street vorname nachname prenom nom"
)
_WHOSE_NAME = _PEOPLE | _set("first last full given family middle maiden")
_CONTACT_FILLERS = _WHOSE_NAME | _NUMBERS | _set("home work contact line name")
_CODES = _set("code icd drg zip zipcode postcode snomed loinc diagnosis diag dx")
_CODE_FILLERS = _set("primary principal main secondary admitting cm ms apr patient home")
_DATES = _set("date dt dob dod datetime timestamp datum birthdate birthday admittime dischtime")
_TIME_UNITS = _set(
    "time times duration length period day days week weeks month months year years yr yrs hours"
)
_SHORT_UNITS = _set("d m mo mos y t in of total")
_FOLLOW_UP = _set(
    "followup fu fup survival surv os pfs dfs rfs efs dss tte censor censoring followed survived"
)
_SURVIVAL_FILLERS = _set(
    "overall free disease progression relapse recurrence event observed at last"
)
_ENDPOINTS = _set(
    "event outcome death died censor censoring censored followup fu relapse recurrence progression"
    " endpoint contact"
)
_AT_RISK = (["at", "risk"], ["person"], ["event", "free"], ["recurrence", "free"])
_MEASURES = _TIME_UNITS | _set(
    "age count counts weight height score level dose cost costs charge charges amount total income"
    " rate size volume pressure since until ratio value load concentration salary price pulse los"
    " platelets plt wbc rbc cells copies reads steps payment spend"
)
# These can really reach 999 or 9999.
_UNBOUNDED = _TIME_UNITS | _set(
    "glucose glu triglycerides triglyceride trig tg ck cpk kinase ferritin alt ast ggt alp ldh bnp"
    " probnp ntprobnp troponin platelets platelet plt creatinine lipase amylase crp dimer ddimer"
    " psa hcg afp cea ige insulin cost costs charge charges los load count"
)
_NEVER_ZERO = _set(
    "bmi height weight glucose cholesterol chol sodium potassium creatinine haemoglobin hemoglobin"
    " albumin sbp dbp systolic diastolic bp temperature"
)
_TELLING = (
    (_PEOPLE | _PATIENT_KEYS | _KEYS | _NUMBERS | _ROW_NAMES | _PERSONAL | _CODES | _DATES)
    | (_TIME_UNITS | _FOLLOW_UP)
    | _set("name at on")
)

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NOT_LETTERS = re.compile(r"[^a-z\n]+")
_JOINED = re.compile(
    r"\b(patient|subject|subj|person|pt|record|case|study|row|fu|rfs|pfs|dfs|surv|survival|os|followup|admit"
    r"|discharge|visit)(?=(?:id|no|nr|num|number|time|days|months|date)\b)"
)


def words_of(names: Sequence[str]) -> list[list[str]]:
    """In lower case and without digits. All at once, as a table may have 50,000 columns."""
    text = "\n".join(name.replace("\n", " ") for name in names)
    text = _NOT_LETTERS.sub(" ", _CAMEL.sub(" ", text).lower().replace("#", " no "))
    text = _JOINED.sub(r"\1 ", text.replace("follow up", "followup").replace("e mail", "email"))
    return [line.split() for line in text.split("\n")][: len(names)]


def hints_of(names: Sequence[str], target: str | None) -> dict[str, Hint]:
    stems = {word[:5] for word in words_of([target or ""])[0] if len(word) > 3}
    return {
        name: hint
        for name, words in zip(names, words_of(names), strict=True)
        if not _TELLING.isdisjoint(words) and (hint := _hint(words, stems))
    }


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
    return not _MEASURES.isdisjoint(words_of([name])[0])


def is_unbounded(name: str) -> bool:
    return not _UNBOUNDED.isdisjoint(words_of([name])[0])


def cannot_be_zero(words: list[str]) -> bool:
    changes = {"change", "delta", "diff", "loss", "gain", "urine"}
    return not _NEVER_ZERO.isdisjoint(words) and changes.isdisjoint(words)
