"""The default method. docs/auto.md says how it works and what it promises."""

import numpy as np

from clinrank import threads
from clinrank.methods.auto.baseline import Response
from clinrank.methods.auto.cost import cost
from clinrank.methods.auto.patterns import patterns_of
from clinrank.methods.auto.search import Findings, search
from clinrank.methods.common.significance import false_discovery_rates
from clinrank.methods.registry import ranker
from clinrank.methods.scores import Scores
from clinrank.tables.outcome import Outcome, Target
from clinrank.tables.table import Table

# A column's pattern is described up to this q-value.
_WORTH_DESCRIBING = 0.1


@ranker(
    name="auto",
    targets=frozenset(Target),
    cost=cost,
    gaps="modelled",
    instead="fewer rows, features or covariates",
    allows_for_groups=True,
    adjusts=True,
)
def auto(table: Table, outcome: Outcome) -> Scores:
    """The evidence, as -log10 p, for a trend, curve, step, level, gap or pair that beats noise."""
    response, patterns = Response(outcome), patterns_of(table)
    scored = patterns.weights.any(axis=1) & bool(response.series)
    reason = (
        "not scored: it is constant" if response.series else "not scored: the outcome is constant"
    )
    notes = dict.fromkeys(np.flatnonzero(~scored).tolist(), reason)
    evidence = np.full(table.width, np.nan)
    if not scored.any():
        return Scores(evidence, log_p=evidence, q=evidence, notes=notes)
    with threads.serial_blas():  # its own threads only slow such thin matrices down
        findings = search(patterns, response)
    evidence[scored] = findings.evidence[scored]
    q = false_discovery_rates(np.exp(-evidence))
    for column in np.flatnonzero(q <= _WORTH_DESCRIBING).tolist():
        notes[column] = _describe(findings, column, table)
    return Scores(evidence / np.log(10), log_p=-evidence, q=q, notes=notes)


def _describe(findings: Findings, column: int, table: Table) -> str:
    source = findings.rounds[findings.source[column]]
    (partner,) = source.partners(np.array([column]))
    if partner >= 0:
        return f"only together with {table.names[partner]!r}"
    words = source.singles.words(column)
    return f"{words}, largely shared with other features" if findings.repeated[column] else words
