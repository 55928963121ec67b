"""The charts of a panel: its score as it grows, and each column's fitted curve."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from clinrank.selection.feature import Feature
from clinrank.selection.panel.model import Contribution, PanelModel
from clinrank.selection.panel.result import Panel
from clinrank_service.report import words
from clinrank_service.report.drawing import (
    ACCENT,
    GUIDE,
    SERIES,
    WARM,
    WIDTH,
    chart,
    log_ticks,
    whole_ticks,
)
from clinrank_service.report.figures import number, ratio

_SCALES = {"identity": "difference in the outcome", "cox": "hazard ratio", "log": "ratio of means"}
_MOST_LEVELS = 10


class Fitted(NamedTuple):
    """What one column contributes to each of a model's scores."""

    parts: list[Contribution]
    model: PanelModel
    has_missing: bool

    @property
    def scale(self) -> str:
        return _SCALES.get(self.model.link, "odds ratio")

    @property
    def is_curve(self) -> bool:
        """False for a category or a flag, and for a number that only matters by being missing."""
        bends = any(point.value for part in self.parts for point in part.points)
        return bends and [point.x for point in self.parts[0].points] != [0, 1]

    def levels(self) -> list[tuple[str, str]]:
        """Return each level, heap and missing value that has an effect, with that in words."""
        if len(self.parts) > 1:
            return []
        [part] = self.parts
        values = [(one.level, one.value) for one in part.levels if len(part.levels) > 2]
        values = sorted(values, key=lambda pair: -abs(pair[1]))[:_MOST_LEVELS]
        values += [(f"{one.low:g} to {one.high:g}", one.value) for one in part.ranges]
        values += [("missing", part.missing)] if self.has_missing and part.missing else []
        shown = number if self.model.link == "identity" else lambda value: ratio(np.exp(value))
        return [(label, shown(value)) for label, value in values]


def fitted(model: PanelModel, feature: Feature) -> Fitted | None:
    every = (part for score in model.scores for part in score.contributions)
    parts = [part for part in every if part.column == feature.name]
    return Fitted(parts[: len(SERIES)], model, feature.missing > 0) if parts else None


def partners(model: PanelModel, name: str) -> list[str]:
    """Return the columns on which this one's effect depends."""
    pairs = [{pair.first.column, pair.second.column} for pair in model.scores[0].interactions]
    return sorted({other for pair in pairs if name in pair for other in pair} - {name})


@chart
def score_by_size(panel: Panel) -> Figure:
    figure = Figure((WIDTH, 2.6))
    axes = figure.add_subplot(xlabel="columns in the model", ylabel=words.metric(panel.metric))
    *growing, everything = panel.curve
    axes.axhline(everything.score, **GUIDE)
    label = f"all {everything.size:,} columns"
    axes.annotate(label, (0, everything.score), (2, 4), textcoords="offset points")
    axes.plot(*np.array([(p.size, p.score) for p in growing]).reshape(-1, 2).T, "o-", color=ACCENT)
    if panel.score is not None:
        size = len(panel.core) + len(panel.support)
        axes.plot(size, panel.score, "D", color=WARM, markersize=8)
    axes.margins(y=0.16)
    axes.grid(axis="y")
    whole_ticks(axes)
    return figure


@chart
def curve(column: Fitted) -> Figure:
    figure = Figure((WIDTH, 1.7))
    axes = figure.add_subplot(ylabel=column.scale.partition(" in ")[0])
    as_ratio = column.model.link != "identity"
    axes.axhline(float(as_ratio), **GUIDE)
    for part, colour in zip(column.parts, SERIES, strict=False):
        x, y = np.array([(point.x, point.value) for point in part.points]).reshape(-1, 2).T
        # Straight lines on the score's scale stay straight on a logarithmic axis.
        axes.plot(x, np.exp(y.clip(-20, 20)) if as_ratio else y, color=colour, linewidth=2)
    if as_ratio:
        axes.set_yscale("log")
        log_ticks(axes.yaxis)
    axes.locator_params(axis="x", nbins=6)
    axes.grid(axis="y")
    return figure
