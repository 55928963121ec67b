"""Finds follow-up times and their events, which are outcomes however little they say alone."""

import math

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.ingest.finding import Finding
from clinrank.ingest.names import words_of
from clinrank.ingest.typed import Typed
from clinrank.screening.columns import count_distinct, sample_of
from clinrank.screening.leakage import leak
from clinrank.screening.outcome_names import ends_follow_up, is_endpoint, stem_of, time_names
from clinrank.stats.correlation import pearson
from clinrank.stats.ranks import midranks

_FOLLOW_UP = leak("It is follow-up time, which is part of the outcome. Give it as `time`.")
_OWN_EVENT = leak("It is an event during follow-up, and its own follow-up time was set aside.")
# With no more values than this, a bare `time` numbers a study's visits.
_VISITS = 10
_BARE = {"time", "stop", "tstop"}
_SAMPLE_ROWS = 20_000


def find_follow_up(typed: Typed, outcome: Outcome, valued: Bools) -> dict[int, Finding]:
    """Return the follow-up times among the `valued` columns, and the event of each."""
    found = {}
    for name, sure in time_names(typed.names, outcome.name).items():
        at = typed.position[name]
        numeric = valued[at] and at not in typed.distinct and name not in typed.made_up
        if numeric and (finding := _as_time(typed, at, outcome, sure)):
            found[at] = finding
    times = [at for at, finding in found.items() if finding.certain]
    return found | dict.fromkeys(_own_events(typed, outcome, times, valued), _OWN_EVENT)


def _as_time(typed: Typed, position: int, outcome: Outcome, sure: bool) -> Finding | None:
    name, distinct = typed.names[position], count_distinct(typed, position)
    # `surv2m` may be a forecast of survival.
    if distinct <= 2 or typed.summary.high[position] <= 1:
        return None
    if sure:
        return _FOLLOW_UP
    if distinct <= _VISITS or typed.summary.low[position] < 0 or not outcome.classes:
        return None
    timed, ending = not _BARE.isdisjoint(words_of(name)), ends_follow_up(outcome.name)
    # As `time` is beside any target, `dtime` beside `death`, and `srv` beside `srvstat`.
    stem = stem_of(name)
    own = outcome.name.casefold().startswith(stem) if stem and stem not in _BARE else timed
    if timed and own and ending:
        return _FOLLOW_UP
    if outcome.classes != 2 or _trend(typed.values[position], outcome.y * 1.0) > -3:
        return None
    return _FOLLOW_UP if own or ending else leak("it may be follow-up time", certain=False)


def _own_events(typed: Typed, outcome: Outcome, times: list[int], valued: Bools) -> Ints:
    """Return the event that each time belongs to, as `relapse` does to `relapse_days`."""
    _, low, high, whole = typed.summary
    flags = np.flatnonzero(valued & whole & (high - low <= 2) & bool(times))
    rows = sample_of(np.arange(typed.rows), _SAMPLE_ROWS)
    values, names = typed.values[flags[:, None], rows], [typed.names[at] for at in flags]
    ends = [typed.values[at, rows] for at in times]
    ends += [] if outcome.time is None else [outcome.time[rows]]
    stems, endpoints = (
        np.array(list(map(stem_of, names))),
        np.flatnonzero(list(map(is_endpoint, names))),
    )
    own = np.zeros(len(flags), bool)
    for at, time in zip(times if len(flags) else [], ends, strict=False):
        if len(stem := stem_of(typed.names[at])) > 1:
            own |= stems == stem
        own[[i for i in endpoints if abs(_trend(time, values[i])) > 3]] = True
        # A time is given at all, or stops before the end of follow-up, only after its event.
        happened = [~np.isnan(time), *(time < end for end in ends if np.mean(time == end) > 0.1)]
        if len(rows) >= 30:
            own |= np.any(np.abs(pearson(values, np.array(happened, np.float64))) > 0.8, axis=1)
    return flags[own]


def _trend(time: Floats, event: Floats) -> float:
    """Return the z-score of the rank correlation, which is negative if events come early."""
    correlation = pearson(midranks(time[None]), event[None]).item()
    return float(np.nan_to_num(correlation) * math.sqrt(np.count_nonzero(~np.isnan(time + event))))
