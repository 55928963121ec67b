"""The charts of a ranking."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter

from clinrank.methods.details import Components
from clinrank.selection.consensus import Agreement
from clinrank.selection.result import Feature, RankResult
from clinrank_service.report.drawing import (
    ACCENT,
    FAINT,
    FULL_WIDTH,
    INK,
    MUTED,
    WARM,
    as_rows,
    chart,
    label,
    name_rows,
)
from clinrank_service.report.figures import fixed

_MOST_PANELS = 3
_MOST_COMPONENTS = 30
# A correlation is written into its cell from this size.
_NOTABLE = 0.3
# Of the methods that give intervals, the score of an unrelated feature.
_NO_EFFECT = {"risk_ratio": 1, "likelihood_ratio": 1, "auc": 0.5, "concordance": 0.5, "spearman": 0}
_DIVERGING = LinearSegmentedColormap.from_list("diverging", [WARM, "#f4f6f8", ACCENT])


@chart
def scores(result: RankResult, features: Sequence[Feature]) -> Figure:
    """A row for each of `features`: its scores, and how it fared in the half-samples."""
    methods = result.methods[:_MOST_PANELS]
    widths = [2.2 if len(methods) == 1 else 1.2] * len(methods)
    widths += [1, 1] if result.stability else []
    figure = Figure((FULL_WIDTH, 0.85 + 0.23 * len(features)))
    panels = figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
    colours = [ACCENT if feature.selected else FAINT for feature in features]
    for axes, method in zip(panels, methods, strict=False):
        _score_panel(axes, method, features, colours)
    if result.stability:
        _stability_panels(panels[-2], panels[-1], features, colours)

    chosen = [feature.selected for feature in features]
    name_rows(panels[0], [label(feature.name) for feature in features], chosen)
    for axes in panels[1:]:
        axes.set(yticks=[], ylim=panels[0].get_ylim())
    head = [*chosen, False].index(False)
    for axes in panels:
        as_rows(axes)
        # A selection that is not the head of the order has no one line.
        if 0 < head < len(features) and not any(chosen[head:]):
            axes.axhline(head - 0.5, color=WARM, linewidth=1, linestyle=(0, (4, 3)))
    return figure


def _score_panel(axes: Axes, method: str, features: Sequence[Feature], colours: list[str]) -> None:
    found = [feature.scores[method] for feature in features]
    value, low, high = np.array([(s.value, s.ci_low, s.ci_high) for s in found], float).T
    rows = np.arange(len(found))
    axes.set_title("Evidence" if method == "auto" else method)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    if np.isnan(low).all():
        axes.barh(rows, np.nan_to_num(value), 0.62, color=colours)
        axes.set_xlabel(
            "\N{MINUS SIGN}log10 p, by the method auto" if method == "auto" else "score"
        )
    else:
        no_effect = _NO_EFFECT.get(method)
        if no_effect is not None:
            axes.axvline(no_effect, color=MUTED, linewidth=0.8)
        axes.hlines(rows, low, high, colours, linewidth=1.6)
        axes.scatter(value, rows, c=colours, zorder=3)
        axes.set_xlabel("with its 95% interval")
        if no_effect == 1:
            _log_scale(axes)
    for row in np.flatnonzero(np.isnan(value)).tolist():
        why = (found[row].note or "no score").partition(":")[0]
        place = axes.get_yaxis_transform()
        axes.text(0.02, row, label(why), transform=place, va="center", color=MUTED, size=8.5)


def _log_scale(axes: Axes) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    steps = (1, 2, 5) if high / low < 100 else (1,)
    axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=6))
    axes.xaxis.set_major_formatter(lambda tick, _: f"{tick:g}")
    axes.xaxis.set_minor_locator(NullLocator())


def _stability_panels(
    often: Axes, ranks: Axes, features: Sequence[Feature], colours: list[str]
) -> None:
    resampled = [feature.stability for feature in features if feature.stability]
    frequency, low, high = np.array([(s.frequency, s.rank_low, s.rank_high) for s in resampled]).T
    rows = np.arange(len(resampled))
    often.barh(rows, frequency, 0.62, color=colours)
    often.set(xlim=(0, 1), xticks=[0, 0.5, 1], xlabel="share of the reruns")
    often.set_title("Selected again")
    often.xaxis.set_major_formatter(PercentFormatter(1))
    ranks.hlines(rows, low, high, colours, linewidth=1.6)
    ranks.scatter([feature.rank for feature in features], rows, c=colours, zorder=3)
    ranks.set(title="Rank", xlabel="with its 95% range")
    if high.max() > 100:
        _log_scale(ranks)
    else:
        _count_from_one(ranks)


def _count_from_one(axes: Axes) -> None:
    last = axes.get_xlim()[1]
    ticks = MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]).tick_values(0, last)
    axes.set_xticks([1, *(tick for tick in ticks if 1 < tick <= last)])


@chart
def correlations(names: Sequence[str], values: Sequence[Sequence[float | None]]) -> Figure:
    """The lower triangle. Columns go by the rows' numbers, so that no name is on its side."""
    size = len(names)
    matrix = np.where(np.tri(size, k=-1), np.array(values, float), np.nan)
    cell = min(0.55, 7 / size)
    figure = Figure((FULL_WIDTH, 0.35 + 0.72 * cell * size))
    axes = figure.add_subplot()
    edges = np.arange(size + 1) - 0.5
    axes.pcolormesh(edges, edges, matrix, cmap=_DIVERGING, vmin=-1, vmax=1, ec="white", lw=1)
    crowded = size > 14
    points = 7.5 if crowded else 8.5
    for row, column in np.argwhere(np.abs(matrix) >= (_NOTABLE if size > 10 else 0)):
        value = matrix[row, column]
        text = fixed(value).replace("-", "\N{MINUS SIGN}")
        text = text.replace("0.", ".") if crowded else text
        colour = "white" if abs(value) > 0.65 else INK if abs(value) >= _NOTABLE else MUTED
        axes.text(column, row, text, ha="center", va="center", size=points, color=colour)
    numbered = [f"{label(name)}  ({place})" for place, name in enumerate(names, 1)]
    name_rows(axes, numbered, [True] * size)
    axes.set_xticks(range(size - 1), [f"({place})" for place in range(1, size)])
    axes.set_aspect(0.72, anchor="W")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


def agreement_matrix(methods: list[str], agreement: Agreement) -> list[list[float | None]]:
    spearman = {(pair.second, pair.first): pair.spearman for pair in agreement.pairs}
    return [[spearman.get((row, column)) for column in methods] for row in methods]


@chart
def scree(components: Components) -> Figure:
    shares = np.array(components.explained[:_MOST_COMPONENTS])
    places = np.arange(1, len(shares) + 1)
    figure = Figure((FULL_WIDTH, 2.4))
    each, together = figure.subplots(1, 2)
    colours = [ACCENT if place <= components.ranked_by else FAINT for place in places]
    each.bar(places, components.eigenvalues[: len(places)], 0.7, color=colours)
    each.set_title("Eigenvalue")
    together.plot(places, shares.cumsum(), color=FAINT)
    together.scatter(places, shares.cumsum(), c=colours, zorder=3)
    together.set(title="Variance explained so far", ylim=(0, 1.04))
    together.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in (each, together):
        axes.set_xlabel("component")
        axes.grid(axis="y")
        _count_from_one(axes)
    return figure


@chart
def search(curve: Sequence[float | None]) -> Figure:
    figure = Figure((FULL_WIDTH, 2.2))
    axes = figure.add_subplot(xlabel="step", ylabel="score")
    axes.plot(range(1, len(curve) + 1), np.array(curve, float), color=ACCENT, marker="o")
    axes.grid(axis="y")
    _count_from_one(axes)
    return figure
