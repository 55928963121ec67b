"""Tells which of two labels is the event."""

import re

from clinrank.tables.spellings import fold, word_set

_EVENTS = word_set(
    "1 yes y true t present positive pos + malignant died dead death deceased expired event case"
    " die presence poor abnormal sick ill disease diseased ja oui si sí sim"
)
_NON_EVENTS = word_set(
    "0 -1 no n false f absent negative neg - benign alive survived living censored control normal"
    " live survivor absence good diseasefree healthy none nein non não nee"
)
_WORD = re.compile(r"[^\W\d_]+")
_NEGATION = re.compile(r"(not|non|no|un|without)[-_]?")


def are_opposites(first: str, second: str) -> bool:
    """Like `No` and `Yes`, and unlike `Normal` and `Mild`, which leave room for a third."""
    pair = {fold(first), fold(second)}
    return bool(pair & _EVENTS and pair & _NON_EVENTS)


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
        return (one in _EVENTS and none in _NON_EVENTS) or (one, none) in (("m", "b"), ("d", "a"))
    return (one in _EVENTS and none not in _EVENTS) or (
        none in _NON_EVENTS and one not in _NON_EVENTS
    )
