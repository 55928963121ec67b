"""The screening stage: which columns are set aside, and which rows are one patient's."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.errors import InputError
from clinrank.core.outcome import Outcome
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.warnings import Remarks, Topic, counted, listed
from clinrank.ingest.finding import Finding
from clinrank.ingest.spec import ReadingSpec
from clinrank.ingest.typed import Typed
from clinrank.screening.columns import with_flags
from clinrank.screening.definitions import find_definition
from clinrank.screening.duplicates import Duplicates, find_duplicates, link_rows
from clinrank.screening.follow_up import find_follow_up
from clinrank.screening.identifiers import MIXED, find_identifiers
from clinrank.screening.layout import find_code_and_value, find_entry
from clinrank.screening.leakage import LeakSearch
from clinrank.screening.patients import Patients, find_centre, find_patients, named_patients

_EMPTY = Finding("empty", "It has no values.")
_CONSTANT = Finding("constant", "It has only one value.")
_PATIENT = Finding("identifier", "It tells which rows belong to one patient.")
_ENTRY = Finding("entry_time", "It is when each row comes under observation, and is used as such.")

_SUSPECT = Topic(
    "leakage",
    "Ranked, but so close to the outcome that it may follow from it",
    "Check that each is known before the outcome is, and `exclude` it if not.",
)
_INCLUDED_LEAK = Topic(
    "leakage", "Ranked because the spec asks for it, although it gives the outcome away"
)
_UNUSABLE = Topic(
    "unusable_column", "Set aside as it is written, but may be worth mending", "See `set_aside`."
)
# Below this share of extra variance (the design effect, less 1), linking rows changes no result.
_NEGLIGIBLE_CLUSTERING = 0.01


class Screened(NamedTuple):
    """Every column that is neither in `set_aside` nor in `not_features` is ranked."""

    set_aside: dict[str, Finding]
    # Each row's patient, numbered from 0 whatever the row order. None if no patient repeats.
    patients: Ints | None
    patient_column: str | None
    duplicates: int
    # The start column of start-stop rows, if the spec names no `entry`.
    entry: str | None
    remarks: Remarks


def screen(
    typed: Typed, outcome: Outcome | None, spec: ReadingSpec, not_features: Collection[str]
) -> Screened:
    """Return what screening finds. Columns in `not_features` can still tell the patient."""
    remarks, table, protected = Remarks(), with_flags(typed), set(spec.protected_columns())
    candidates = np.ones(table.width, bool)
    candidates[[table.position[name] for name in not_features if name in table.position]] = False

    identifiers = find_identifiers(typed)
    found = _uninformative(typed, spec.max_missing)
    found |= {at: finding for at, finding in identifiers.items() if found.get(at) is not _EMPTY}
    found |= {typed.position[n]: why for n, why in typed.unusable.items() if n in typed.position}
    informative = ~typed.mask(found)

    keys = [at for at, finding in identifiers.items() if finding.reason in ("identifier", "name")]
    patients = _patients(typed, outcome, spec, keys, informative, remarks)
    if patients and patients.keyed:
        keys.append(patients.positions[-1])
        found.setdefault(keys[-1], _PATIENT)
    # The members of a matched set are chosen for being alike.
    matched = (
        outcome is not None
        and outcome.strata is not None
        and 20 * outcome.strata.max() > typed.rows
    )
    duplicates = find_duplicates(typed, outcome, keys, guess=not (spec.group_columns or matched))
    numbers = _number_patients(typed, outcome, spec, patients, duplicates, remarks)

    valued = ~typed.mask([*identifiers, *keys]) & (typed.summary.low < typed.summary.high)
    if patients and numbers is not None:
        features = valued & candidates[: len(valued)]
        _refuse_long_table(typed, outcome, patients.numbers, features, protected, remarks)
    entry = None
    if outcome is not None:
        leaks = _leaks(typed, outcome, valued, candidates, found)
        if outcome.time is not None and not spec.entry:
            entry = find_entry(typed, outcome.time, patients.numbers if patients else None)
        for at, finding in leaks.items():
            if finding.certain:
                found[at] = finding
            if finding.certain and table.names[at] in protected:
                remarks.about(table.names[at], _INCLUDED_LEAK)
            elif at != entry and (at not in found or table.names[at] in protected):
                remarks.about(table.names[at], _SUSPECT, finding.detail)
    entry_name = None if entry is None or typed.names[entry] in protected else typed.names[entry]
    if entry is not None and entry_name:
        found[entry] = _ENTRY
        message = (
            f"Each row counts from the time in {entry_name!r}, as in start-stop rows or delayed "
            "entry. If that is wrong, list the column under `include`."
        )
        remarks.warn("entry_guessed", message, [entry_name])

    aside = {table.names[at]: finding for at, finding in found.items() if candidates[at]}
    aside = {name: aside[name] for name in sorted(aside.keys() - protected)}
    for name in (name for name, finding in aside.items() if finding is MIXED):
        remarks.about(name, _UNUSABLE)
    column = typed.names[patients.positions[-1]] if patients and numbers is not None else None
    return Screened(aside, numbers, column, duplicates.exact, entry_name, remarks)


def _uninformative(typed: Typed, max_missing: float | None) -> dict[int, Finding]:
    present, low, high, _ = typed.summary
    missing = 1 - present / typed.rows
    found = {
        at: Finding(
            "too_many_missing",
            f"It is empty in {missing[at]:.0%} of the rows, above `max_missing`.",
        )
        for at in np.flatnonzero(
            missing > (1 if max_missing is None else max_missing + 1e-12)
        ).tolist()
    }
    found |= dict.fromkeys(np.flatnonzero(low == high).tolist(), _CONSTANT)
    return found | dict.fromkeys(np.flatnonzero(present == 0).tolist(), _EMPTY)


def _leaks(
    typed: Typed, outcome: Outcome, valued: Bools, candidates: Bools, aside: Collection[int]
) -> dict[int, Finding]:
    """Return the gravest finding on each candidate that gives the outcome away, or may."""
    search = LeakSearch(typed, outcome, valued)
    findings = [*search.findings(), *find_follow_up(typed, outcome, valued).items()]
    found = [(at, finding) for at, finding in findings if finding and candidates[at]]
    leaks = dict(sorted(found, key=lambda pair: pair[1].certain))
    rest = candidates & search.valued
    rest[list(aside)] = False
    certain = {at: finding for at, finding in leaks.items() if finding.certain}
    together = find_definition(typed, outcome, rest)
    return leaks | together | certain


def _patients(
    typed: Typed,
    outcome: Outcome | None,
    spec: ReadingSpec,
    keys: list[int],
    features: Bools,
    remarks: Remarks,
) -> Patients | None:
    if spec.group_columns:
        patients = named_patients(typed, [typed.position[name] for name in spec.group_columns])
    elif not (found := find_patients(typed, outcome, keys, features)):
        return None
    else:
        patients = found
    if not (by_centre := find_centre(typed, patients, features)):
        return patients
    names = [typed.names[at] for at in by_centre.positions]
    message = f"The ids in {names[1]!r} seem to start again in each {names[0]!r}"
    if spec.group_columns:
        message += ", so different patients share one. If so, give both columns as `group`."
    else:
        message += ", so the two together were taken as the patient. `group` overrides that."
    remarks.warn("ids_restart", message, names)
    return patients if spec.group_columns else by_centre


def _number_patients(
    typed: Typed,
    outcome: Outcome | None,
    spec: ReadingSpec,
    patients: Patients | None,
    duplicates: Duplicates,
    remarks: Remarks,
) -> Ints | None:
    """Return each row's patient, unless just a few rows are copies, and say what was found."""
    numbers = link_rows(patients.numbers if patients else None, duplicates)
    sizes = np.ones(1, int) if numbers is None else np.bincount(numbers)
    few = sizes @ (sizes - 1) < _NEGLIGIBLE_CLUSTERING * typed.rows and sizes.max() < MIN_PATIENTS
    if numbers is not None and few and not spec.group_columns:
        only_copies = len(np.unique(duplicates.hashes + numbers.astype(np.uint64))) == len(sizes)
        numbers = None if only_copies else numbers
    copied = len(duplicates.copies) - len(np.unique(duplicates.hashes[duplicates.copies]))
    if copied:
        linked = "" if numbers is None else ", so each such set counts as one patient"
        message = f"Found {counted(copied, 'row')} too like another to be chance{linked}."
        remarks.warn("duplicate_rows", f"{message} If they are copies, remove them.")
    if duplicates.exact > copied:
        kept = counted(duplicates.exact, "row")
        remarks.note("duplicate_rows", f"Kept {kept} with exactly the values of an earlier row.")
    if numbers is None:
        return None

    names = [typed.names[at] for at in patients.positions] if patients else []
    source = listed(map(repr, names)) or "duplicate rows"
    if spec.group_columns and len(sizes) <= min(30, typed.rows / 30):
        message = (
            f"`group` should name the patient, but {source} splits the {typed.rows:,} rows into "
            f"only {len(sizes)} large groups, so tests have very little power. If these are sites, "
            "give the column as `strata` instead."
        )
        remarks.warn("group_is_strata", message, names)
        return numbers
    message = (
        f"The {typed.rows:,} rows come from {counted(len(sizes), 'patient')}, going by "
        f"{'a part of ' * bool(patients and patients.stem)}{source}. P-values allow for that, and "
        "folds keep a patient's rows together. `group` names the patient column."
    )
    if outcome is not None and outcome.classes == 2 and outcome.time is None and not spec.strata:
        one_case_each = np.mean((np.bincount(numbers, outcome.y) == 1) & (sizes > 1)) > 0.9
        if one_case_each:
            message += " Each has one event: if they are matched sets, give `strata`."
    remarks.warn("repeated_patients", message, names)
    return numbers


def _refuse_long_table(
    typed: Typed,
    outcome: Outcome | None,
    patients: Floats,
    features: Bools,
    protected: Collection[str],
    remarks: Remarks,
) -> None:
    """Refuse a table of codes and values. A dry run without an outcome only warns of it."""
    code, value = (
        typed.names[at] for at in find_code_and_value(typed, outcome, patients, features) or (0, 0)
    )
    if code == value or value in protected:
        return
    detail = (
        f"This is a long table: each row holds one result, and {code!r} says what {value!r} "
        "measures. Send one row for each patient, and give this table under `events`. To rank it "
        f"as it is, list {value!r} under `include`."
    )
    if outcome is not None:
        raise InputError("long_table", detail)
    remarks.warn("long_table", detail, [code, value])
