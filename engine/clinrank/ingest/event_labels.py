"""Tells which of an outcome's labels is the event, and which are no answer."""

import re
from typing import Literal

from clinrank.core.vocabulary import fold, means_no_number, means_unknown, word_set
from clinrank.ingest.naming import words_of

_EVENTS = word_set(
    "1 yes y true t present positive pos + malignant died dead death deceased expired event case"
    " die presence poor abnormal sick ill disease diseased ja oui si sí sim"
)
_NON_EVENTS = word_set(
    "0 -1 no n false f absent negative neg - benign alive survived living censored control normal"
    " live survivor absence good diseasefree healthy none nein non não nee"
)
_INITIALS = {("m", "b"), ("d", "a"), ("p", "n")}
_UNSETTLED = word_set(
    "don'tknow dontknow unsure ltfu withdrawn inconclusive indeterminate equivocal invalid"
)
_WORD = re.compile(r"[^\W\d_]+")
_NEGATION = re.compile(r"(not|non|no|un|without)[-_]?")


def are_opposites(first: str, second: str) -> bool:
    """Like `No` and `Yes`, and unlike `Normal` and `Mild`, which leave room for a third."""
    pair = {fold(first), fold(second)}
    return bool(pair & _EVENTS and pair & _NON_EVENTS)


def non_answers(labels: list[str]) -> list[str]:
    """Those that mean no outcome. `Refused`, or 9, does so only beside a pair of opposites."""
    unsettled = [x for x in labels if (means_no_number(x) and x != "-") or fold(x) in _UNSETTLED]
    if "9" in labels:
        unsettled += [x for x in labels if x in ("7", "8", "9")]
    rest = [label for label in labels if label not in unsettled]
    if len(rest) == 2 and (are_opposites(*rest) or rest == ["1", "2"]):
        return unsettled
    return list(filter(means_unknown, labels))


def meaning_of_yes(name: str) -> Literal["event", "censored", "usually_event", "unclear"]:
    """Tell from its name what 1 or `Yes` means in the status column of a time to event."""
    words = words_of(name)
    joined = "".join(words)
    well = re.search(r"censor(ed|ing|ship)|cnsr|alive|living|surviv(ed|or|ing)|free", joined)
    if re.search(r"(not|non|un)(censor|surviv|alive|living)", joined):
        return "event"
    if re.search(r"survival|surv$", joined) and not well:
        return "event" if re.search(r"event|death|dead|died", joined) else "unclear"
    if well:
        # `censoring_status` is often 1 for the event, as `death_censored_graft_loss` always is.
        mixed = re.search(r"survival|(ing|free)(status|ind|event)|deathcensored|ordead", joined)
        return "unclear" if mixed or joined.startswith("deador") else "censored"
    return "usually_event" if re.search(r"cens(or)?($|flag|ind|stat)", joined) else "event"


def is_yes(label: str) -> bool:
    return fold(label) in ("1", "yes", "y", "true", "t", "ja", "oui", "si", "sí", "sim")


def event_of(first: str, second: str) -> str | None:
    """None if the labels do not say."""
    for one, other in ((fold(first), fold(second)), (_gist(first, second), _gist(second, first))):
        if _says_so(one, other) or _says_so(other, one):
            return first if _says_so(one, other) else second
    return None


def _gist(label: str, other: str) -> str:
    """Without its code or the words that both have, as in `1:DECEASED` and `tested_positive`."""
    shared = _WORD.findall(other.casefold())
    return "".join(word for word in _WORD.findall(label.casefold()) if word not in shared)


def _says_so(one: str, none: str) -> bool:
    if none.endswith(one) and _NEGATION.fullmatch(none.removesuffix(one)):
        return bool(one) and one not in _NON_EVENTS
    if one.endswith(none) and _NEGATION.fullmatch(one.removesuffix(none)):
        return none in _NON_EVENTS  # unhealthy
    # `1` is the event beside 0 but not beside 2, and `F` is no event beside `T` but not `M`.
    if min(len(one), len(none)) <= 1:
        return (one in _EVENTS and none in _NON_EVENTS) or (one, none) in _INITIALS
    return (one in _EVENTS and none not in _EVENTS) or (
        none in _NON_EVENTS and one not in _NON_EVENTS
    )
