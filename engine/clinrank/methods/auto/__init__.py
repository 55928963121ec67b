"""The default method. docs/auto.md says how it works and what it promises."""

import numpy as np

from clinrank.arrays import Floats
from clinrank.methods.auto.baseline import Response
from clinrank.methods.auto.patterns import patterns_of
from clinrank.methods.auto.search import Findings, search
from clinrank.methods.common.significance import false_discovery_rates
from clinrank.methods.registry import per_cell, ranker
from clinrank.methods.scores import Scores
from clinrank.tables.outcome import Outcome, Target
from clinrank.tables.table import Table

# A column's pattern is described up to this q-value.
_WORTH_DESCRIBING = 0.2


@ranker(
    name="auto",
    targets=frozenset(Target),
    cost=per_cell(60),
    gaps="modelled",
    instead="'anova_f', or fewer rows or features,",
    allows_for_groups=True,
    adjusts=True,
)
def auto(table: Table, outcome: Outcome) -> Scores:
    """Evidence, as -log10 p, of any trend, curve, step, level, gap or pair that beats noise."""
    response, patterns = Response(outcome), patterns_of(table)
    log_p, varies = np.full(table.width, np.nan), patterns.weights.any(axis=1)
    if not response.series:
        return Scores(
            log_p, log_p=log_p, notes=dict.fromkeys(range(table.width), "the outcome does not vary")
        )
    notes = dict.fromkeys(np.flatnonzero(~varies).tolist(), "does not vary")
    if not varies.any():
        return Scores(log_p, log_p=log_p, notes=notes)
    findings = search(patterns, response)
    log_p[varies] = -findings.evidence[varies]
    q = _q_values(np.exp(log_p))
    for column in np.flatnonzero(q <= _WORTH_DESCRIBING).tolist():
        notes[column] = _describe(findings, column, table)
    return Scores(-log_p / np.log(10), log_p=log_p, q=q, notes=notes)


def _q_values(p: Floats) -> Floats:
    return false_discovery_rates(p)


def _describe(findings: Findings, column: int, table: Table) -> str:
    source = findings.rounds[findings.source[column]]
    if source.pairs is not None and source.paired(np.array(column)):
        return f"only together with {table.names[source.pairs.partner[column]]!r}"
    return source.singles.words(column)
