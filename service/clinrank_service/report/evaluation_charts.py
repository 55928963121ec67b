"""The charts of an evaluation or a validation. Their legends are in the page, as text."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from clinrank.evaluation.result import Curves, EvaluateResult
from clinrank.models import METRICS
from clinrank_service.report import words
from clinrank_service.report.drawing import (
    ACCENT,
    GUIDE,
    MARKERS,
    MUTED,
    SERIES,
    WIDTH,
    chart,
    whole_ticks,
)

_HEIGHT = 3.0


def learners(result: EvaluateResult) -> dict[str, str]:
    """Return the title of each leading learner, by name, in the order of their colours."""
    titles = {v.classifier: v.label.partition(" on ")[0] for v in result.variants}
    return dict(list(titles.items())[: len(SERIES)])


@chart
def by_size(result: EvaluateResult) -> Figure:
    """For each leading learner, the metric against the number of columns."""
    metric = result.cluster_on
    better = "" if METRICS[metric].higher_is_better else ", lower is better"
    figure = Figure((WIDTH, _HEIGHT))
    axes = figure.add_subplot(xlabel="columns in the model", ylabel=words.metric(metric) + better)
    methods = list(dict.fromkeys(variant.method for variant in result.variants if variant.method))
    by_count = sorted(result.variants, key=lambda variant: variant.n_features)
    for learner, colour, marker in zip(learners(result), SERIES, MARKERS, strict=False):
        for method in methods[:4] or [""]:
            # Each line ends at the variant with all columns.
            path = [v for v in by_count if v.classifier == learner and v.method in (method, None)]
            points = [(variant.n_features, variant.metrics[metric].mean) for variant in path]
            axes.plot(*_axes_of(points), color=colour, marker=marker, linewidth=1)
    counts = [variant.n_features for variant in result.variants]
    if max(counts) > 20 * max(min(counts), 1):
        axes.set_xscale("symlog", linthresh=1)
        axes.xaxis.set_major_formatter("{x:,.0f}")
    else:
        whole_ticks(axes)
    axes.grid(axis="y")
    return figure


@chart
def roc(curves: Sequence[Curves]) -> Figure:
    figure, axes = _square("false alarms (1 \N{MINUS SIGN} specificity)", "sensitivity")
    for one, colour in zip(curves, SERIES, strict=False):
        points = [(point.false_positive_rate, point.true_positive_rate) for point in one.roc]
        axes.plot(*_axes_of(points), color=colour, clip_on=False)
    axes.axline((0, 0), slope=1, **GUIDE)
    _as_shares(axes, 1)
    return figure


@chart
def precision_recall(curves: Sequence[Curves]) -> Figure:
    figure, axes = _square("sensitivity", "precision")
    for one, colour in zip(curves, SERIES, strict=False):
        points = [(point.recall, point.precision) for point in one.precision_recall]
        axes.plot(*_axes_of(points), color=colour, clip_on=False)
    _as_shares(axes, 1)
    return figure


@chart
def calibration(curves: Sequence[Curves]) -> Figure:
    figure, axes = _square("predicted", "observed")
    for one, colour, marker in zip(curves, SERIES, MARKERS, strict=False):
        points = [(part.predicted, part.observed) for part in one.calibration]
        axes.plot(*_axes_of(points), color=colour, marker=marker, linewidth=1, clip_on=False)
    start = axes.get_xlim()[0]
    axes.axline((start, start), slope=1, **GUIDE)
    if curves[0].label is not None:
        # With a rare event, every risk lies near 0.
        highest = max(max(b.predicted, b.observed) for c in curves for b in c.calibration)
        _as_shares(axes, min(1, 1.15 * highest) or 1)
    return figure


@chart
def decision(curves: Curves) -> Figure:
    figure, axes = _square("risk above which a patient is treated", "net benefit")
    points = [(point.threshold, point.net_benefit, point.treat_all) for point in curves.decision]
    threshold, model, everyone = np.array(points).T
    axes.axhline(0, **GUIDE)
    axes.plot(threshold, everyone, color=MUTED, linewidth=1)
    axes.plot(threshold, model, color=ACCENT)
    highest = max(model.max(), everyone.max(), 1e-3)
    axes.set_ylim(-0.15 * highest, 1.1 * highest)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def _square(xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure = Figure((WIDTH, _HEIGHT))
    axes = figure.add_subplot(xlabel=xlabel, ylabel=ylabel)
    axes.grid()
    return figure, axes


def _as_shares(axes: Axes, end: float) -> None:
    axes.set(xlim=(0, end), ylim=(0, end))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1, decimals=0 if end > 0.05 else 1))


def _axes_of(points: Sequence[tuple[float, float | None]]) -> np.ndarray:
    return np.array(points, float).reshape(-1, 2).T
