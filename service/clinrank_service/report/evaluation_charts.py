"""The charts of an evaluation."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from clinrank.core.outcome import Task
from clinrank.evaluation.result import Curves, EvaluateResult, Variant
from clinrank.models import METRICS
from clinrank_service.report import words
from clinrank_service.report.drawing import (
    ACCENT,
    FAINT,
    FULL_WIDTH,
    MARKERS,
    MUTED,
    SERIES,
    as_rows,
    chart,
    label,
    name_rows,
)

MOST_SERIES = len(SERIES)
_DASHES = ("-", "--", ":", "-.")
_GUIDE: dict[str, Any] = {"color": FAINT, "linewidth": 1, "linestyle": (0, (4, 3))}


@chart
def variants(shown: Sequence[Variant], metric: str) -> Figure:
    """Each variant's folds and their mean, with a band for each cluster."""
    figure = Figure((FULL_WIDTH, 0.6 + 0.23 * len(shown)))
    axes = figure.add_subplot(xlabel=_axis_name(metric))
    leading = [variant.cluster in (1, None) for variant in shown]
    colours = np.where(leading, ACCENT, MUTED)
    folds = [(x, row) for row, v in enumerate(shown) for x in v.metrics[metric].folds[:50]]
    if folds:
        axes.plot(*np.array(folds, float).T, "|", color=FAINT, markersize=7)
    means = np.array([variant.metrics[metric].mean for variant in shown], float)
    axes.scatter(means, range(len(shown)), 36, colours, zorder=3)
    name_rows(axes, [_short_name(variant) for variant in shown], leading)
    as_rows(axes)
    top = -0.5
    for place, (cluster, members) in enumerate(groupby(variant.cluster for variant in shown)):
        bottom = top + len(list(members))
        if cluster and place % 2 == 0:
            axes.axhspan(top, bottom, color=FAINT if place else ACCENT, alpha=0.09, linewidth=0)
        if cluster:
            beside = axes.get_yaxis_transform()
            axes.text(1.01, top + 0.5, f"cluster {cluster}", transform=beside, va="center", c=MUTED)
        top = bottom
    return figure


def _axis_name(metric: str) -> str:
    return words.metric(metric) + ("" if METRICS[metric].higher_is_better else ", lower is better")


def _short_name(variant: Variant) -> str:
    if variant.method is None:
        return f"{variant.classifier} · all features"
    return f"{variant.classifier} · {variant.method} · {variant.cutoff}"


@chart
def by_size(result: EvaluateResult) -> Figure:
    """For the leading models and methods, the metric against the number of features."""
    metric = result.cluster_on
    figure = Figure((FULL_WIDTH, 3))
    axes = figure.add_subplot(xlabel="features given to the model", ylabel=_axis_name(metric))
    models = list(dict.fromkeys(variant.classifier for variant in result.variants))
    methods = list(dict.fromkeys(variant.method for variant in result.variants if variant.method))
    by_count = sorted(result.variants, key=lambda variant: variant.n_features)
    for model, colour, marker in zip(models, SERIES, MARKERS, strict=False):
        axes.plot([], color=colour, marker=marker, label=model)
        for method, dashes in zip(methods or [""], _DASHES, strict=False):
            # Each line ends at the baseline.
            path = [v for v in by_count if v.classifier == model and v.method in (method, None)]
            points = [(variant.n_features, variant.metrics[metric].mean) for variant in path]
            axes.plot(*_axes_of(points), color=colour, marker=marker, linewidth=1, linestyle=dashes)
    if len(methods) > 1:
        for method, dashes in zip(methods, _DASHES, strict=False):
            axes.plot([], color=MUTED, linewidth=1, linestyle=dashes, label=method)
    counts = [variant.n_features for variant in result.variants]
    if max(counts) > 20 * max(min(counts), 1):
        axes.set_xscale("symlog", linthresh=1)
        axes.xaxis.set_major_formatter("{x:,.0f}")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y")
    figure.legend(loc="outside right upper")
    return figure


@chart
def curves(result: EvaluateResult) -> Figure:
    """ROC, precision-recall and calibration; for a measurement, only the last."""
    if result.target.task is Task.REGRESSION:
        figure = Figure((FULL_WIDTH / 2, 3.4))
        axes = figure.add_subplot(xlabel="predicted", ylabel="observed")
        _calibration(axes, result.best.curves)
        return figure
    sizes = result.target.classes or {}
    shown = sorted(result.best.curves, key=lambda c: -sizes.get(c.label or "", 0))[:MOST_SERIES]
    figure = Figure((FULL_WIDTH, 3.1 if len(shown) == 1 else 3.6))
    roc, precision, calibration = figure.subplots(1, 3)
    roc.set(title="ROC", xlabel="false alarms (1 \N{MINUS SIGN} specificity)", ylabel="sensitivity")
    precision.set(title="Precision and recall", xlabel="sensitivity", ylabel="precision")
    calibration.set(title="Calibration", xlabel="predicted risk", ylabel="observed rate")
    lines = []
    for of_class, colour in zip(shown, SERIES, strict=False):
        points = [(point.false_positive_rate, point.true_positive_rate) for point in of_class.roc]
        lines += roc.plot(*_axes_of(points), color=colour, clip_on=False)
        points = [(point.recall, point.precision) for point in of_class.precision_recall]
        precision.plot(*_axes_of(points), color=colour, clip_on=False)
    roc.axline((0, 0), slope=1, **_GUIDE)
    if (events := words.events(result.target)) is not None:
        precision.axhline(events / sum(sizes.values()), **_GUIDE)
    _calibration(calibration, shown)
    # With a rare event, every risk lies near 0.
    highest = max((max(b.predicted, b.observed) for c in shown for b in c.calibration), default=1)
    for axes, end in ((roc, 1), (precision, 1), (calibration, min(1, 1.15 * highest) or 1)):
        axes.set(xlim=(0, end), ylim=(0, end), aspect=1)
        axes.grid()
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(PercentFormatter(1, decimals=0 if end > 0.05 else 1))
    if len(shown) > 1:
        names = [label(of_class.label or "", 24) for of_class in shown]
        columns = len(names) if sum(map(len, names)) < 50 else 3
        figure.legend(lines, names, loc="outside lower center", ncols=columns)
    return figure


def _calibration(axes: Axes, shown: Sequence[Curves]) -> None:
    for of_class, colour, marker in zip(shown, SERIES, MARKERS, strict=False):
        points = [(part.predicted, part.observed) for part in of_class.calibration]
        axes.plot(*_axes_of(points), color=colour, marker=marker, linewidth=1, clip_on=False)
    start = axes.get_xlim()[0]
    axes.axline((start, start), slope=1, **_GUIDE)


def _axes_of(points: Sequence[tuple[float, float | None]]) -> np.ndarray:
    return np.array(points, float).reshape(-1, 2).T
