"""Tells which of two labels is the event."""

import re

from clinrank.tables.spellings import fold, word_set

_EVENTS = word_set(
    "1 yes y true t present positive pos + malignant died dead death deceased expired event case"
    " abnormal sick ill disease diseased ja oui si sí sim"
)
_NON_EVENTS = word_set(
    "0 -1 no n false f absent negative neg - benign alive survived living censored control normal"
    " healthy none nein non não nee"
)
_NEGATION = re.compile(r"(not|non|no|un|without)[-_]?")


def are_opposites(first: str, second: str) -> bool:
    """Like `No` and `Yes`, and unlike `Normal` and `Mild`, which leave room for a third."""
    pair = {fold(first), fold(second)}
    return bool(pair & _EVENTS and pair & _NON_EVENTS)


def event_of(first: str, second: str) -> str | None:
    """None if the labels do not say."""
    for event, other in ((first, second), (second, first)):
        one, none = fold(event), fold(other)
        negated = none.endswith(one) and _NEGATION.fullmatch(none.removesuffix(one))
        if negated and one in _NON_EVENTS:  # unhealthy
            return other
        if negated or (one, none) == ("m", "b"):
            return event
        # `1` is the event beside 0 but not beside 2, and `F` is no event beside `T` but not `M`.
        if len(one) == 1 or len(none) == 1:
            if one in _EVENTS and none in _NON_EVENTS:
                return event
        elif (one in _EVENTS and none not in _EVENTS) or (
            none in _NON_EVENTS and one not in _NON_EVENTS
        ):
            return event
    return None
