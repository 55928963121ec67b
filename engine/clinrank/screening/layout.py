"""Recognises two layouts of a patient's rows: start-stop intervals, and a long table of codes."""

import numpy as np

from clinrank.core.arrays import Bools, Floats
from clinrank.core.outcome import Outcome
from clinrank.core.vocabulary import words
from clinrank.ingest.names import words_of
from clinrank.ingest.typed import Typed
from clinrank.screening.columns import by_content, count_distinct
from clinrank.screening.patients import intraclass, is_fixed, returning_rows
from clinrank.stats.ranks import midranks

_MOST_VARYING, _MOST_LINKS = 6, 30


def find_entry(typed: Typed, time: Floats, patients: Floats | None) -> int | None:
    """Return the column that tells when each row comes under observation, if there is one.

    It is below the follow-up time in every row, and takes up where the patient's last row ended.
    With one row for each patient, only its name can tell.
    """
    present, low, high, _ = typed.summary
    fits = (present == typed.rows) & (low < high) & (high <= time.max()) & (low <= time.min())
    fits &= ~typed.mask([*typed.distinct, *typed.dates])
    earlier = later = np.empty(0, np.int64)
    if patients is not None:
        order = np.lexsort((time, patients))
        follows = np.diff(patients[order]) == 0
        earlier, later = order[:-1][follows], order[1:][follows]
    head = np.flatnonzero(fits)
    for at in head[np.all(typed.values[head, :200] <= time[:200], axis=1)].tolist():
        start, named = typed.values[at], words_of(typed.names[at])
        if np.any(start > time) or np.mean(start == time) > 0.1:
            continue
        # Whole days may be counted with both ends, so that the next row starts one later.
        pause = start[later] - time[earlier]
        if len(pause) >= 5 and np.mean(pause >= 0) > 0.98 and np.mean(np.isin(pause, (0, 1))) > 0.5:
            return at
        if set(named) & words("screening.entry") and set(named) <= words("screening.entry") | {
            "t",
            "time",
        }:
            return at
        if patients is None and _follows_on(typed, at, time):
            return at
    return None


def _follows_on(typed: Typed, position: int, time: Floats) -> bool:
    """Tell whether each late start is the end of a row that is like it in some other column.

    This finds start-stop rows whose patients are not known.
    """
    start = typed.values[position]
    late = np.flatnonzero(start > start.min())
    late = late[np.argsort(start[late], kind="stable")]
    if len(late) < 20 or np.isin(start[late], time).mean() < 0.9:
        return False
    others = typed.summary.present == typed.rows
    for at in by_content(typed, others & ~typed.mask([position]))[::-1][:_MOST_LINKS].tolist():
        # A complex number holds a moment and a value as one key.
        ends, own = time + 1j * typed.values[at], typed.values[at, late]
        linked, by_chance = (
            np.isin(start[late] + 1j * values, ends).mean() for values in (own, np.roll(own, 7))
        )
        if linked > 0.9 and by_chance < 0.6:
            return True
    return False


def find_code_and_value(
    typed: Typed, outcome: Outcome | None, patients: Floats, features: Bools
) -> tuple[int, int] | None:
    """Return the two columns of a long table in which each row holds one test's result.

    Little else varies within a patient, and the code all but decides the scale of the value.
    """
    rows = returning_rows(patients)
    returning = len(rows) >= 20 and 2 * np.nanmax(patients) < typed.rows
    if not returning or (outcome is not None and not is_fixed(outcome.y[rows], patients[rows])):
        return None
    varying = []
    for at in np.flatnonzero(features).tolist():
        if not is_fixed(np.nan_to_num(typed.values[at, rows], nan=-1), patients[rows]):
            varying.append(at)
            if len(varying) > _MOST_VARYING:
                return None
    for code in varying:
        coded = not words("screening.long_codes").isdisjoint(words_of(typed.names[code]))
        if not (coded or code in typed.distinct) or count_distinct(typed, code) < 3 - coded:
            continue
        known = rows[~np.isnan(typed.values[code, rows])]
        for value in varying:
            if value == code or value in typed.distinct or len(known) < 20:
                continue
            named = coded and not words("screening.long_values").isdisjoint(
                words_of(typed.names[value])
            )
            ranks, codes = midranks(typed.values[value, known][None]), typed.values[code, known]
            alike = intraclass(ranks, codes)[0][0]
            # A visit's name decides its day too, but leaves the day no spread of its own.
            timed = not words("names.time_units").isdisjoint(words_of(typed.names[value]))
            visits = not words("screening.visits").isdisjoint(words_of(typed.names[code]))
            common = 10 * len(np.unique(codes)) < len(codes)
            if named or (0.8 < alike < 0.9999 and common and not timed and not visits):
                return code, value
    return None
