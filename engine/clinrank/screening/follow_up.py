"""Finds follow-up times and their events, which are outcomes however little they say alone."""

import math

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.outcome import Outcome
from clinrank.ingest.finding import Finding
from clinrank.ingest.names import words_of
from clinrank.ingest.typed import Typed
from clinrank.screening.columns import cells, count_distinct, sample_of
from clinrank.screening.leakage import leak
from clinrank.screening.outcome_names import ends_follow_up, is_endpoint, stem_of, time_names
from clinrank.stats.contingency import cross_counts
from clinrank.stats.correlation import pearson
from clinrank.stats.ranks import midranks

_FOLLOW_UP = leak("It is follow-up time, which is part of the outcome. Give it as `time`.")
_OTHER_TIME = leak("It equals the follow-up time in many rows, as a time to another event does.")
_OWN_EVENT = leak("It is an event during follow-up, and its own follow-up time was set aside.")
# With no more values than this, a bare `time` numbers a study's visits.
_VISITS = 10
_BARE = {"time", "stop", "tstop"}
_SAMPLE_ROWS, _COMPARED_ROWS = 20_000, 1_000


def find_follow_up(typed: Typed, outcome: Outcome, valued: Bools) -> dict[int, Finding]:
    """Return the follow-up times among the `valued` columns, and the event of each."""
    found = {}
    for name, sure in time_names(typed.names, outcome.name).items():
        at = typed.position[name]
        numeric = valued[at] and at not in typed.distinct and name not in typed.made_up
        if numeric and (finding := _as_time(typed, at, outcome, sure)):
            found[at] = finding
    times = [at for at, finding in found.items() if finding.certain]
    shared = _other_times(typed, outcome, times, valued)
    times, found = times + shared, found | dict.fromkeys(shared, _OTHER_TIME)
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


def _other_times(typed: Typed, outcome: Outcome, times: list[int], valued: Bools) -> list[int]:
    """Return the times to other events, whatever their names.

    Such a time equals a known one for the patients who had neither event.
    """
    rows = sample_of(np.arange(typed.rows), _COMPARED_ROWS)
    ends = [typed.values[at, rows] for at in times]
    ends += [] if outcome.time is None else [outcome.time[rows]]
    if not ends:
        return []
    positions = np.flatnonzero(valued & ~typed.mask([*times, *typed.distinct]))
    values, found = cells(typed, positions, rows), set()
    for end in ends:
        equal = values == end
        by_chance = np.count_nonzero(values == np.roll(end, 7), axis=1)
        for place in np.flatnonzero(equal.sum(axis=1) > 4 * by_chance + len(rows) / 10).tolist():
            if len(np.unique(end[equal[place]])) > _VISITS:
                found.add(int(positions[place]))
    return sorted(found)


def _own_events(typed: Typed, outcome: Outcome, times: list[int], valued: Bools) -> list[int]:
    """Return the event that each time belongs to, as `relapse` does to `relapse_days`."""
    _, low, high, whole = typed.summary
    rows = sample_of(np.arange(typed.rows), _SAMPLE_ROWS)
    own = {stem for at in times if len(stem := stem_of(typed.names[at])) > 1}
    ends = [typed.values[at, rows] for at in times]
    ends += [] if outcome.time is None else [outcome.time[rows]]
    few = np.flatnonzero(valued & whole & (high - low < _VISITS))
    if not ends or not len(few) or len(rows) < 30:
        return []
    values, flag = cells(typed, few, rows), (high - low <= 2)[few]
    found = np.zeros(len(few), bool)
    for place in np.flatnonzero(flag & bool(times)).tolist():
        name, trends = (
            typed.names[few[place]],
            (_trend(t, values[place]) for t in ends[: len(times)]),
        )
        found[place] = stem_of(name) in own or (is_endpoint(name) and max(map(abs, trends)) > 3)
    for time in ends[: len(times)]:
        # A time is given at all, or stops before the end of follow-up, only after its event.
        happened = [~np.isnan(time), *(time < end for end in ends if np.mean(time == end) > 0.1)]
        found |= flag & np.any(np.abs(pearson(values, np.array(happened, float))) > 0.8, axis=1)
    for time in ends if outcome.classes == 2 else []:
        found |= _mark_early_events(values - low[few, None], time, outcome.y[rows])
    return few[found].tolist()


def _mark_early_events(codes: Floats, time: Floats, event: Ints) -> Bools:
    """Return the columns with a level for the first to have the event, such as `died in a month`.

    Those who joined a study last have the shortest follow-up too, but without the event.
    """
    fortieth = np.nan_to_num(midranks(time) * 40 // (len(time) + 1), nan=39).astype(np.int64)
    counts = cross_counts(codes, fortieth, _VISITS + 1, 40)[:, :-1]
    sizes, events = counts.sum(axis=2), cross_counts(codes, event, _VISITS + 1, 2)[:, :-1, 1]
    # The level's rows are set against as many of the earliest rows, to the next fortieth.
    earliest = np.arange(40) < sizes[:, :, None] * 40 / len(time)
    early = ((counts * earliest).sum(axis=2) > 0.95 * sizes) & (sizes < 0.6 * len(time))
    return np.any(early & (sizes >= 20) & (events > sizes * max(0.6, event.mean())), axis=1)


def _trend(time: Floats, event: Floats) -> float:
    """Return the z-score of the rank correlation, which is negative if events come early."""
    correlation = pearson(midranks(time[None]), event[None]).item()
    return float(np.nan_to_num(correlation) * math.sqrt(np.count_nonzero(~np.isnan(time + event))))
