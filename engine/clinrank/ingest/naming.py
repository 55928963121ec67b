"""What a column's name suggests. A hint is never enough without cells that fit it."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import compress

from clinrank.core.vocabulary import word_set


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
    "mrn usubjid ssn nhs nhi empi eid seqn pid uniquepid pesel bsn patienten paciente patid patno"
)
_PATIENT_RECORDS = ({"medical", "record"}, {"health", "card"}, {"social", "security"})
_RECORDS = word_set(
    "record case study encounter enc visit admission adm hadm stay icustay episode sample specimen"
    " accession account acct claim order chart serial registration reg row seq fall spell"
)
_PLACES = word_set("hospital hosp site centre center clinic ward unit provider prov practice")
# Whole numbers under these names are codes. A bare `hospital` or `clinic` may count visits.
_NOMINAL = word_set("race ethnicity marital religion occupation site centre center region npi")
_KEYS = word_set("id ids identifier uid uuid guid key barcode")
_NUMBERS = word_set("no nr nbr num number nummer ref")
_KEY_FILLERS = word_set("unique anon anonymous pseudo hashed hash master internal code study file")
_ROW_NAMES = word_set("index idx row rows rowname rownames rownum unnamed obs no nr sno")
_PERSONAL = word_set(
    "surname forename firstname lastname fullname initials email phone telephone mobile address"
    " street vorname nachname prenom nom"
)
_WHOSE_NAME = _PEOPLE | word_set("first last full given family middle maiden")
_CONTACT_FILLERS = _WHOSE_NAME | _NUMBERS | word_set("home work contact line name")
_CODES = word_set("code icd drg zip zipcode postcode snomed loinc cpt hcpcs ndc diagnosis diag dx")
_CODE_FILLERS = word_set("primary principal main secondary admitting cm ms apr patient home")
_DATES = word_set("date dt dob dod datetime timestamp datum birthdate birthday")
_TIME_UNITS = word_set(
    "time times duration length period day days week weeks month months year years yr yrs hours"
)
_SHORT_UNITS = word_set("d m mo mos y t in of total")
_SURVIVALS = word_set("os pfs dfs rfs efs dss pfi dfi")
_FOLLOW_UP = _SURVIVALS | word_set(
    "followup fu fup survival surv tte censor censoring followed survived"
)
_SURVIVAL_FILLERS = word_set(
    "overall free disease progression relapse recurrence event observed at last"
)
_DEATHS = word_set("death dth died die dead deceased expire expired mortality")
_STATUS = word_set("status stat event delta cens censor censored cnsr")
_ENDPOINTS = _DEATHS | word_set(
    "event outcome censor censoring censored followup fu relapse recurrence progression endpoint"
    " contact"
)
_AT_RISK = {
    *("at risk", "person", "alive", "study", "on study", "obs", "observation"),
    *(f"{word} free" for word in ("event", "recurrence", "relapse", "disease", "progression")),
}
_FOLLOW_UP_NAMES = word_set("followup tte ttd survival lenfol pyears pyrs permth")
_EARLIER = word_set("prior previous prev history hx family baseline risk score")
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
# Written as one word, as in `patientid` and `osdays`.
_JOINED = {
    head + tail: (head, tail)
    for head in _PATIENTS | _RECORDS | _PLACES | _FOLLOW_UP | word_set("pt fam admit discharge")
    for tail in word_set("id no nr num number days months date")
}
_TELLING = (
    (_PEOPLE | _PATIENT_KEYS | _KEYS | _NUMBERS | _ROW_NAMES | _PERSONAL | _CODES | _DATES)
    | (_TIME_UNITS | _FOLLOW_UP | _FOLLOW_UP_NAMES | _NOMINAL | _JOINED.keys())
    | word_set("name at on t stop tstop")
)

_CAMEL = re.compile(r"[A-Z](?<=[a-z].)")
_TIME_AFFIX = re.compile(r"(?<=[a-z])(?=time\b)|(?<=\btime)(?!s\b|stamp)(?=[a-z]{2})")
_ONLY_LETTERS = bytes(
    byte if byte in b"\0abcdefghijklmnopqrstuvwxyz" else 32 for byte in range(256)
)


def _spaced(text: str) -> str:
    text = _CAMEL.sub(r" \g<0>", text).lower().replace("#", " no ")
    text = text.encode("ascii", "replace").translate(_ONLY_LETTERS).decode()
    return text.replace("follow up", "followup").replace("e mail", "email")


def words_of(name: str) -> list[str]:
    """In lower case and without digits."""
    words = _TIME_AFFIX.sub(" ", _spaced(name)).split()
    return [part for word in words for part in _JOINED.get(word, [word])]


def stem_of(name: str) -> str:
    """What a time or a status is of: `srv` for `srvstat`, `srv.s` and `srv_days`."""
    words = [word for word in words_of(name) if word not in _STATUS | _TIME_UNITS]
    return "".join(words[:-1] if words[1:] and len(words[-1]) == 1 else words).removesuffix("stat")


def _mentioning(names: Sequence[str], words: frozenset[str], part: str = "\0") -> list[str]:
    """The names that have one of these words, or this part. There may be 50,000 of them."""
    text = "\0".join(names)
    if text.count("\0") >= len(names):
        text = "\0".join(name.replace("\0", " ") for name in names)
    lines = _spaced(text).split("\0")
    telling = {line for line in set(lines) if part in line or not words.isdisjoint(line.split())}
    return list(compress(names, map(telling.__contains__, lines))) if telling else []


def hints_of(names: Sequence[str], target: str) -> dict[str, Hint]:
    telling = _mentioning(names, _TELLING | {stem_of(target)}, "time")
    return {name: hint for name in telling if (hint := _hint(name, target))}


def _hint(name: str, target: str) -> Hint | None:
    said = set(words := words_of(name))
    if not words:
        return None
    if _is_follow_up(words, target):
        return Hint.FOLLOW_UP
    if _may_be_follow_up(name, said, target):
        return Hint.TIME
    if said <= _ROW_NAMES | _NUMBERS:
        return Hint.ROW
    contact = said <= _CONTACT_FILLERS | _PERSONAL and said & (_PERSONAL | {"name"})
    whose = words[-1] == "name" and not _WHOSE_NAME.isdisjoint(words[-2:-1])
    if contact or whose or words[-1] in _PERSONAL - {"mobile", "street", "nom"}:
        return Hint.PERSONAL
    if key := _key_hint(words):
        return key
    if said & _NOMINAL and said <= _NOMINAL | {"status", "group", "study"}:
        return Hint.OTHER_ID
    if words[-1] == "code" or (said & _CODES and said <= _CODES | _CODE_FILLERS):
        return None if said & _MEASURES else Hint.CODE
    dated = said & _DATES or (words[-1] in ("at", "on") and words[0].endswith("ed"))
    dated = dated or words in (["admit", "time"], ["disch", "time"])
    return Hint.DATE if dated and not said & (_MEASURES - {"time"}) else None


def _key_hint(words: list[str]) -> Hint | None:
    rest = set(words) - _KEYS - _NUMBERS - _KEY_FILLERS
    keyed = words[-1] in _KEYS or words[0] == "id"
    numbered = keyed or words[-1] in _NUMBERS
    if rest == {"child"} and not keyed:  # birth order
        return None
    people = _PEOPLE if len(words) > 1 else _PATIENTS
    if (rest and rest <= people | _PATIENT_KEYS) or rest in _PATIENT_RECORDS:
        return Hint.PATIENT if words[0] not in _NUMBERS else None
    if "mrn" in rest or (numbered and len(words) > 1 and words[-2] in _PEOPLE):
        return Hint.PATIENT
    if numbered and rest <= _RECORDS:
        return Hint.RECORD
    return Hint.OTHER_ID if keyed or (numbered and rest <= _PLACES) else None


def _is_follow_up(words: list[str], target: str) -> bool:
    """`followup_days` and `time_to_death`, but not `followup_visits` or `time_to_antibiotics`."""
    rest = [word for word in words if word not in _TIME_UNITS | _SHORT_UNITS]
    timed = not _TIME_UNITS.isdisjoint(words) or (words[0] == "t" and len(words) == 2)
    if words[0] in _FOLLOW_UP_NAMES and (len(words) == 1 or words[0] not in _FOLLOW_UP):
        return True
    if _FOLLOW_UP.intersection(rest) and set(rest) <= _FOLLOW_UP | _SURVIVAL_FILLERS | {"to"}:
        return timed or len(rest) < len(words)
    rest = [word for word in rest if word not in ("to", "until", "till", "or", "last", "first")]
    ends = [word in _ENDPOINTS or word[:5] in _roots(target) for word in rest]
    onwards = not {"to", "until", "till"}.isdisjoint(words) or set(rest) <= _ENDPOINTS - {"contact"}
    # `study_day` tells when a row was taken, and `observation_hours` is a kind of stay.
    at_risk = " ".join(rest) in _AT_RISK and {"day", "week", "month", "year", "hours"}.isdisjoint(
        words
    )
    return timed and ((bool(ends) and all(ends) and onwards) or at_risk)


def _may_be_follow_up(name: str, said: set[str], target: str) -> bool:
    if said & _TIME_UNITS and said <= _TIME_UNITS | _SHORT_UNITS:
        return True
    if name.casefold() in _SURVIVALS or re.fullmatch("[a-z]{1,2}time|t?stop", name.casefold()):
        return True
    same = name != target and stem_of(name) == stem_of(target) != ""
    return same and bool(said & _TIME_UNITS or ends_follow_up(target))


def _roots(target: str) -> set[str]:
    plain = _STATUS | _TIME_UNITS | {"flag", "class", "outcome"}
    return {word[:5] for word in words_of(target) if len(word) > 2 and word not in plain}


def is_death(name: str) -> bool:
    return not (_DEATHS | {"alive", "survived", "survival", "vital"}).isdisjoint(words_of(name))


def ends_follow_up(target: str) -> bool:
    """Whether it is named as the status at the end of follow-up is."""
    marked = re.search(r"stat$|\.s$", target.casefold())
    return bool(marked) or is_death(target) or not _STATUS.isdisjoint(words_of(target))


def named_after(target: str, names: Sequence[str]) -> list[str]:
    """As `cause_of_death` is after `died`, and `readmit_90d` after `readmit_30d`."""
    if is_death(target):
        found = _mentioning(names, _DEATHS)
    elif roots := _roots(target):
        found = [
            name for name in _mentioning(names, frozenset(), min(roots)) if roots <= _roots(name)
        ]
    else:
        found = []
    return [name for name in found if _EARLIER.isdisjoint(words_of(name))]


def is_measure(name: str) -> bool:
    return not _MEASURES.isdisjoint(words_of(name))


def is_site(name: str) -> bool:
    """Tell whether the name is that of a place of care, or of who gave the care."""
    carers = word_set("surgeon doctor physician gp clinician operator team facility institution")
    said = set(words_of(name)) - _KEYS - _KEY_FILLERS - {"nr", "nbr"}
    return bool(said) and said <= _PLACES | carers


def is_unbounded(name: str) -> bool:
    return not _UNBOUNDED.isdisjoint(words_of(name))


def never_zero(names: Sequence[str]) -> list[str]:
    changes = {"change", "delta", "diff", "loss", "gain", "urine"}
    return [name for name in _mentioning(names, _NEVER_ZERO) if changes.isdisjoint(words_of(name))]
