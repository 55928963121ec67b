"""Settles which of the typed columns are ranked."""

from collections.abc import Collection, Mapping

import numpy as np

from clinrank.core.arrays import Ints
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.warnings import Remarks, listed
from clinrank.ingest.finding import Finding
from clinrank.ingest.preparation import pools_every_level
from clinrank.ingest.spec import ReadingSpec, matcher
from clinrank.ingest.typed import Typed

_CONSTANT = Finding("constant", "It has only one value in the rows used.")
_RARE_LEVELS = Finding(
    "rare_levels",
    "It has many levels, and too few rows share any of them. Group them into broader ones.",
)


def left_out(typed: Typed, spec: ReadingSpec, remarks: Remarks) -> set[str]:
    """Return the columns that the spec reserves, or does not list under `features`."""
    names = {*typed.names, *typed.flag_names}
    reserved = names.intersection(spec.reserved_columns())
    # The header was checked, but a flag's rare code may truly be absent from this extract.
    known = {*names, *typed.notes, spec.target or "", spec.time or "", spec.entry or ""}
    named = {*spec.exclude, *spec.include, *spec.categorical, *spec.numeric, *spec.features} - known
    patterns = {x for x in named if "*" in x and x in spec.features}
    if unused := named - {x for x in patterns if any(map(matcher((x,)), known))}:
        message = f"The spec names {listed(map(repr, sorted(unused)))}, which no column matches."
        remarks.warn("unused_feature", message, unused)
    if not spec.features:
        return reserved
    # The name of a column of lists stands for all of its flags.
    sources = {x: recipe.listed.column for x, recipe in typed.flag_recipes.items() if recipe.listed}
    allowed = {x for x in known if spec.allows(x) or (x in sources and spec.allows(sources[x]))}
    return reserved | (known - allowed)


def choose_features(
    typed: Typed, spec: ReadingSpec, not_features: Collection[str], findings: Mapping[str, Finding]
) -> tuple[list[str], dict[str, Finding]]:
    """Return the features, and why each other candidate is set aside."""
    candidates = [name for name in (*typed.names, *typed.flag_names) if name not in not_features]
    protected = set(spec.protected_columns()).intersection(candidates)
    set_aside = {
        x: why for x, why in findings.items() if x not in protected and x not in not_features
    }
    return [name for name in candidates if name not in set_aside], set_aside


def uninformative(typed: Typed) -> dict[str, Finding]:
    """Return the columns that have one value in the rows used, or would have once pooled."""
    constant = np.flatnonzero(typed.summary.low == typed.summary.high).tolist()
    found = {typed.names[position]: _CONSTANT for position in constant}
    for position in typed.distinct.keys() - typed.opaque:
        if pools_every_level(typed.values[position], typed.distinct[position]):
            found[typed.names[position]] = _RARE_LEVELS
    if typed.flags:
        constant = np.flatnonzero(np.diff(typed.flags.matrix.indptr) % typed.rows == 0).tolist()
        found |= {typed.flags.names[slot]: _CONSTANT for slot in constant}
    return found


def private_flags(typed: Typed, groups: Ints | None) -> set[str]:
    """Return the flags whose names hold a code that too few patients share for it to be shown."""
    if typed.flags is None:
        return set()
    names, matrix = typed.flags
    sizes = np.diff(matrix.indptr)
    most_visits = 1 if groups is None else np.bincount(groups).max()
    private = set()
    for slot in np.flatnonzero(sizes < MIN_PATIENTS * most_visits).tolist():
        rows = matrix.indices[matrix.indptr[slot] : matrix.indptr[slot + 1]]
        patients = len(rows if groups is None else np.unique(groups[rows]))
        if patients < MIN_PATIENTS and typed.flag_recipes[names[slot]].listed:
            private.add(names[slot])
    return private
