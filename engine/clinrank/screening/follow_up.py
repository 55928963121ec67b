"""Finds follow-up time, which is part of the outcome however little it says of it alone."""

import math
import re

import numpy as np
import polars as pl

from clinrank.core.arrays import Floats
from clinrank.core.outcome import Outcome
from clinrank.ingest.naming import Hint, ends_follow_up, stem_of, words_of
from clinrank.ingest.typed import Typed
from clinrank.screening.finding import Finding, leak
from clinrank.screening.identifiers import distinct_values

_FOLLOW_UP = leak("It is follow-up time, which is part of the outcome. Give it as `time`.")
# With no more values than this, a bare `time` numbers a study's visits.
_VISITS = 10
_OWN_EVENT = leak("It is an event during follow-up, and its own follow-up time was set aside.")
_EVENT = re.compile("(status|event|cens|relaps|recur|progress|death|dead|died)[a-z]*")
_BARE = {"time", "stop", "tstop"}


def follow_up(typed: Typed, position: int, outcome: Outcome) -> Finding | None:
    """For a column whose name hints at it."""
    name, low, high = typed.names[position], typed.summary.low, typed.summary.high
    distinct = distinct_values(typed, position)
    # `surv2m` may be a forecast of survival.
    if position in typed.distinct or distinct <= 2 or high[position] <= 1:
        return None
    if typed.hints[name] is Hint.FOLLOW_UP:
        return _FOLLOW_UP
    words, stem = words_of(name), stem_of(name)
    calendar = words in (["year"], ["month"], ["day"], ["week"])
    if distinct <= _VISITS or calendar or low[position] < 0 or not outcome.classes:
        return None
    timed, ending = not _BARE.isdisjoint(words), ends_follow_up(outcome.name)
    # As `time` is beside any target, `dtime` beside `death`, and `srv` beside `srvstat`.
    own = outcome.name.casefold().startswith(stem) if stem and stem not in _BARE else timed
    if timed and own and ending:
        return _FOLLOW_UP
    if not (outcome.classes == 2 and _shorter(typed.values[position], outcome.y)):
        return None
    return _FOLLOW_UP if own or ending else leak("it may be follow-up time", certain=False)


def own_events(typed: Typed, outcome: Outcome, found: dict[int, Finding]) -> dict[int, Finding]:
    """Find the event that each follow-up time belongs to, as `relapse` does to `relapse_days`."""
    times = [position for position, finding in found.items() if finding is _FOLLOW_UP]
    spans = typed.summary.high - typed.summary.low
    flags = np.flatnonzero(typed.summary.whole & (spans > 0) & (spans <= 2)) if times else []
    ends = [typed.values[position] for position in times]
    ends += [] if outcome.time is None else [outcome.time]
    events = {}
    for position in times:
        time, stem = typed.values[position], stem_of(typed.names[position]).removeprefix("to")
        # A time stops before the end of follow-up, or is given at all, only after its event.
        stopped = [~np.isnan(time), *(time < end for end in ends if np.mean(time == end) > 0.1)]
        for flag in map(int, flags):
            name, values = typed.names[flag], typed.values[flag]
            if (len(stem) > 1 and stem == stem_of(name)) or any(
                abs(_correlation(values, mask.astype(np.float64))) > 0.8 for mask in stopped
            ):
                events[flag] = _OWN_EVENT
            elif words_of(name) and all(map(_EVENT.fullmatch, words_of(name))):
                if _shorter(time, values) or _shorter(time, -values):
                    events[flag] = _OWN_EVENT
    return events


def _shorter(time: Floats, event: Floats) -> bool:
    ranks = pl.Series(time, nan_to_null=True).rank().to_numpy()
    return _correlation(ranks, event) * math.sqrt(np.count_nonzero(time == time)) < -3


def _correlation(x: Floats, y: Floats) -> float:
    both = ~np.isnan(x + y)
    varied = both.sum() >= 20 and np.ptp(x[both]) and np.ptp(y[both])
    return float(np.corrcoef(x[both], y[both])[0, 1]) if varied else 0.0
