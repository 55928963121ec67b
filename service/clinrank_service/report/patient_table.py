"""The table of patients by outcome that opens a paper."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinrank.selection.effects.result import LevelCount, OutcomeGroup
from clinrank.selection.feature import Feature
from clinrank_service.report.figures import NO_VALUE, clipped, percent

_MOST_LEVELS = 12


class Line(NamedTuple):
    name: str
    # A level, or what the figures are.
    part: str
    cells: list[str]


def headings(feature: Feature, target: str) -> list[str]:
    def name(group: OutcomeGroup) -> str:
        return "All" if group.outcome is None else f"{clipped(target, 40)}: {group.outcome}"

    return [f"{name(group)} (n={group.rows:,})" for group in feature.by_outcome or []]


def lines(features: Sequence[Feature]) -> Iterator[Line]:
    for feature in features:
        groups, name = feature.by_outcome or [], feature.name
        if any(group.median is not None for group in groups):
            yield Line(name, "median (quartiles)", [_median(group) for group in groups])
            name = ""
        labels = dict.fromkeys(count.label for group in groups for count in group.levels)
        # A flag's zeros are only the rest.
        if labels.keys() - {"missing"} == {"0", "1"}:
            del labels["0"]
        for label in list(labels)[:_MOST_LEVELS]:
            yield Line(name, label, [_count(group, label) for group in groups])
            name = ""


def _median(group: OutcomeGroup) -> str:
    if group.median is None or group.lower_quartile is None or group.upper_quartile is None:
        return NO_VALUE
    return f"{group.median:,.10g} ({group.lower_quartile:,.10g} to {group.upper_quartile:,.10g})"


def _count(group: OutcomeGroup, label: str) -> str:
    counts = (count for count in group.levels if count.label == label)
    count = next(counts, LevelCount(label=label, rows=None))
    if count.rows is None:
        return "withheld"
    about = "about " if count.approximate else ""
    return f"{about}{count.rows:,} ({percent(count.rows / group.rows)})"
