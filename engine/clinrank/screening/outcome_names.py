"""What a column's name suggests about its part in the outcome. The data must then agree."""

import re
from collections.abc import Mapping, Sequence

from clinrank.core.vocabulary import words
from clinrank.ingest.names import mentioning, words_of

_UNITS, _DEATHS = words("names.time_units"), words("screening.deaths")
_STATUS, _FOLLOW_UP = words("screening.status"), words("screening.follow_up", "screening.survivals")
_ENDPOINTS = _DEATHS | words("screening.endpoints")
_ABOUT_TIME = _UNITS | words("screening.beside_time")
_ABOUT_FOLLOW_UP = _FOLLOW_UP | words("screening.beside_follow_up")
_ALONE, _EARLIER = words("screening.follow_up_alone"), words("screening.earlier")
_AT_RISK, _SURVIVALS = words("screening.at_risk"), words("screening.survivals")
_VITAL = _DEATHS | words("screening.alive")
# The longer words for death are found inside any word, as in `inhospdead` and `mort30`.
_DEATH_INSIDE = re.compile("|".join(_DEATHS - {"die", "died", "dth", "dod"}) + r"|\bmort\b")
_VITAL_INSIDE = re.compile("|".join(_VITAL | {"mort"}))
_ABOUT_STATUS = _STATUS | _ABOUT_TIME | _ABOUT_FOLLOW_UP | words("names.places", "names.others")
_CALENDAR = {"day", "week", "month", "year"}


def is_death(name: str) -> bool:
    """Tell whether a name or a label is about being dead or alive."""
    said = words_of(name)
    # `vital_status` and `alive_at_discharge` are, but `vital_capacity` and `living_alone` are not.
    alive = not _VITAL.isdisjoint(said) and set(said) <= _VITAL | _ABOUT_STATUS
    return alive or not _DEATHS.isdisjoint(said) or bool(_DEATH_INSIDE.search(" ".join(said)))


def records_death(names: Sequence[str], levels: Mapping[int, Sequence[str]]) -> list[int]:
    """Return the positions of the columns whose name, or one of a few levels, tells of a death."""
    told = {
        at for at, name in enumerate(names) if _VITAL_INSIDE.search(name.lower()) and is_death(name)
    }
    fatal = {own for own in set(levels.values()) if len(own) <= 32 and any(map(is_death, own))}
    told |= {at for at, own in levels.items() if own in fatal}
    return sorted(at for at in told if _EARLIER.isdisjoint(words_of(names[at])))


def named_after(target: str, names: Sequence[str]) -> list[str]:
    """Return the names that share the target's, as `readmit_90d` does with `readmit_30d`."""
    if not (roots := _roots(target)):
        return []
    found = (name for name in names if min(roots) in name.lower() and roots <= _roots(name))
    return [name for name in found if _EARLIER.isdisjoint(words_of(name))]


def stem_of(name: str) -> str:
    """Return what a time or a status is of: `srv` for `srvstat`, `srv.s` and `days_to_srv`."""
    said = [word for word in words_of(name) if word not in _STATUS | _UNITS | {"to"}]
    return "".join(said[:-1] if said[1:] and len(said[-1]) == 1 else said).removesuffix("stat")


def ends_follow_up(name: str) -> bool:
    """Tell whether a column is named as the status at the end of follow-up is."""
    marked = re.search(r"stat$|\.s$", name.casefold())
    return bool(marked) or is_death(name) or not _STATUS.isdisjoint(words_of(name))


def is_endpoint(name: str) -> bool:
    """Tell whether a name has only words for an event during follow-up, as `relapse` has."""
    said = set(words_of(name))
    return bool(said) and said <= _ENDPOINTS | _STATUS | _VITAL | _SURVIVALS


def time_names(names: Sequence[str], target: str) -> dict[str, bool]:
    """Return the names that could be of follow-up time, each with whether it must be."""
    stem = stem_of(target)
    wanted = _UNITS | _FOLLOW_UP | _ALONE | {"t", "stop", "tstop", stem}
    found = {}
    for name in mentioning(names, wanted):
        said = words_of(name)
        timed = not _UNITS.isdisjoint(said)
        bare = timed and set(said) <= _ABOUT_TIME and not (len(said) == 1 and said[0] in _CALENDAR)
        short = re.fullmatch("[a-z]{1,2}time|t?stop", name.lower()) or name.lower() in _SURVIVALS
        own = stem == stem_of(name) != "" and (timed or ends_follow_up(target))
        if (sure := _is_follow_up(said, target)) or bare or short or own:
            found[name] = sure
    return found


def _is_follow_up(said: list[str], target: str) -> bool:
    """Accept `followup_days` and `time_to_death`, but not `followup_visits` or `time_to_ct`."""
    rest = [word for word in said if word not in _ABOUT_TIME]
    timed = not _UNITS.isdisjoint(said) or (said[0] == "t" and len(said) == 2)
    if said[0] in _ALONE or said in (["followup"], ["survival"]):
        return True
    if _FOLLOW_UP.intersection(rest) and set(rest) <= _ABOUT_FOLLOW_UP:
        return timed or len(rest) < len(said)
    until = not {"to", "until", "till"}.isdisjoint(said)
    rest = [word for word in rest if word not in ("to", "until", "till", "or", "last", "first")]
    ends = [word in _ENDPOINTS or word == "contact" or word[:5] in _roots(target) for word in rest]
    onwards = bool(ends) and all(ends) and (until or set(rest) <= _ENDPOINTS)
    # `study_day` tells when a row was taken, and `observation_hours` is a kind of stay.
    at_risk = "".join(rest) in _AT_RISK and (_CALENDAR | {"hours"}).isdisjoint(said)
    return timed and (onwards or at_risk)


def _roots(name: str) -> set[str]:
    plain = _STATUS | _UNITS | {"flag", "class", "outcome", "column"}
    return {word[:5] for word in words_of(name) if len(word) > 2 and word not in plain}
