"""Tells from an outcome's labels which is the event, which give no answer, and their order."""

import re
from collections.abc import Mapping
from typing import Literal

import numpy as np

from clinrank.core.vocabulary import fold, means_no_number, means_unknown, section, words
from clinrank.ingest.names import Hint, hints_of, is_measure, words_of

LOST = words("missing.lost")

_EVENTS, _NON_EVENTS = words("outcome.events"), words("outcome.non_events")
_UNSETTLED, _UNORDERED = words("outcome.unsettled"), words("outcome.unordered")
_EVENT_FREE = "|".join(words("outcome.event_free"))
_SCALES = [list(map(fold, scale)) for scale in section("scales").values()]
_ROMAN = ["0", "i", "ii", "iii", "iv", "v", "vi"]
_GRADE = re.compile(rf"(?:{'|'.join(words('outcome.graded'))})*(\d+|[iv]+)([a-d]?)\+?(?:[-:(].*)?")
_INITIALS = {("m", "b"), ("d", "a"), ("p", "n")}
_WORD = re.compile(r"[^\W\d_]+")
_NEGATION = re.compile(r"(not|non|no|un|without)[-_]?")
# A count's far values are rare. A value beyond a gap with this many rows is a code.
_FULL_CLASS = 10


def are_opposites(first: str, second: str) -> bool:
    """Tell whether two labels leave no room for a third, as `No` and `Yes` do."""
    pair = {fold(first), fold(second)}
    return bool(pair & _EVENTS and pair & _NON_EVENTS)


def non_answers(labels: list[str]) -> list[str]:
    """Return the labels that mean no outcome. `Refused`, or 9, does so only beside opposites."""
    unsettled = [x for x in labels if (means_no_number(x) and x != "-") or fold(x) in _UNSETTLED]
    if "9" in labels:
        unsettled += [x for x in labels if x in ("7", "8", "9")]
    rest = [label for label in labels if label not in unsettled]
    if len(rest) == 2 and (are_opposites(*rest) or rest == ["1", "2"]):
        return unsettled
    return list(filter(means_unknown, labels))


def event_of(first: str, second: str) -> str | None:
    """Return the label that is the event, or None if the two do not say."""
    for one, other in ((fold(first), fold(second)), (_gist(first, second), _gist(second, first))):
        if _says_so(one, other) or _says_so(other, one):
            return first if _says_so(one, other) else second
    return None


def _gist(label: str, other: str = "") -> str:
    """Return a label without its code or the words that both have, as `1:DECEASED` has."""
    shared = _WORD.findall(other.casefold())
    return "".join(word for word in _WORD.findall(label.casefold()) if word not in shared)


def _says_so(one: str, none: str) -> bool:
    if none.endswith(one) and _NEGATION.fullmatch(none.removesuffix(one)):
        return bool(one) and one not in _NON_EVENTS
    if one.endswith(none) and _NEGATION.fullmatch(one.removesuffix(none)):
        return none in _NON_EVENTS  # As in `unhealthy`.
    # `1` is the event beside 0 but not beside 2, and `F` is no event beside `T` but not `M`.
    if min(len(one), len(none)) <= 1:
        return (one in _EVENTS and none in _NON_EVENTS) or (one, none) in _INITIALS
    return (one in _EVENTS and none not in _EVENTS) or (
        none in _NON_EVENTS and one not in _NON_EVENTS
    )


def meaning_of_yes(name: str) -> Literal["event", "censored", "usually_event", "unclear"]:
    """Tell from its name what 1 or `Yes` means in the status column of a time to event."""
    joined = "".join(words_of(name))
    if re.search(r"(not|non|un)(censor|surviv|alive|living)", joined):
        return "event"
    if re.search(_EVENT_FREE, joined):
        # `censoring_status` is often 1 for the event, as `death_censored_graft_loss` always is.
        mixed = r"survival|(oring|free)(status|ind|event)|deathcensored|ordead|^deador"
        return "unclear" if re.search(mixed, joined) else "censored"
    if re.search(r"survival|surv$", joined):
        return "event" if re.search(r"event|death|dead|died", joined) else "unclear"
    return "usually_event" if re.search(r"cens(or)?($|flag|ind|stat)", joined) else "event"


def order_of_numbers(name: str, sizes: Mapping[str, int]) -> list[str] | None:
    """Return numbered classes from the lowest up, unless the numbers are only their codes."""
    said, labels = words_of(name), sorted(sizes, key=float)
    if is_measure(name):
        return labels
    coded = hints_of([name]).get(name) in (Hint.CODE, Hint.OTHER_ID)
    if coded or said == ["class"] or not _UNORDERED.isdisjoint(said):
        return None
    steps = np.diff(list(map(float, labels)))
    beyond_a_gap = labels[1 + int(np.argmax(steps > steps.min())) :] if np.ptp(steps) else []
    return None if any(sizes[label] >= _FULL_CLASS for label in beyond_a_gap) else labels


def order_of_words(labels: list[str]) -> list[str] | None:
    """Return the labels from the lowest up, if they are grades or belong to one known scale."""
    for scale in _SCALES:
        if all(_gist(label) in scale or fold(label) in scale for label in labels):
            return sorted(
                labels, key=lambda x: scale.index(fold(x) if fold(x) in scale else _gist(x))
            )
    grades = {}
    for label in labels:
        # A code before a word, as in `1 - home`, is no grade.
        if not (found := _GRADE.fullmatch(fold(label))) or re.match(r"\d+\W+[^\W\d]", label):
            return None
        if not (found[1].isdigit() or found[1] in _ROMAN):
            return None
        grades[label] = int(found[1]) if found[1].isdigit() else _ROMAN.index(found[1]), found[2]
    return sorted(labels, key=grades.__getitem__)
