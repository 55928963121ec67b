"""Finds follow-up time, which is part of the outcome however little it says of it alone."""

import math

import numpy as np
import polars as pl

from clinrank.tables.columns.naming import Hint, ends_follow_up, stem_of, words_of
from clinrank.tables.columns.typed import Typed
from clinrank.tables.outcome import Outcome
from clinrank.tables.screening.finding import Finding, leak
from clinrank.tables.screening.identifiers import distinct_values

_FOLLOW_UP = leak("It is follow-up time, which is part of the outcome. Give it as `time`.")
# With no more values than this, a bare `time` numbers a study's visits.
_VISITS = 10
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
    if not _is_shorter_with_the_event(typed, position, outcome):
        return None
    return _FOLLOW_UP if own or ending else leak("it may be follow-up time", certain=False)


def _is_shorter_with_the_event(typed: Typed, position: int, outcome: Outcome) -> bool:
    present = ~np.isnan(typed.values[position])
    y = outcome.y[present]
    if outcome.classes != 2 or not np.ptp(y):
        return False
    ranks = pl.Series(typed.values[position][present]).rank()
    return bool(np.corrcoef(ranks, y)[0, 1] * math.sqrt(len(y)) < -3)
