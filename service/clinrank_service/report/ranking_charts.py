"""The charts of a ranking's methods and cut-off."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from clinrank.methods.details import Components
from clinrank.selection.consensus import Agreement
from clinrank_service.report.drawing import ACCENT, FAINT, WIDTH, chart, whole_ticks

_MOST_COMPONENTS = 30


def agreement_matrix(methods: list[str], agreement: Agreement) -> list[list[float | None]]:
    spearman = {(pair.second, pair.first): pair.spearman for pair in agreement.pairs}
    return [[spearman.get((row, column)) for column in methods] for row in methods]


@chart
def scree(components: Components) -> Figure:
    eigenvalues = components.eigenvalues[:_MOST_COMPONENTS]
    places = np.arange(1, len(eigenvalues) + 1)
    figure = Figure((WIDTH, 2.4))
    axes = figure.add_subplot(xlabel="component", ylabel="Eigenvalue")
    axes.bar(
        places, eigenvalues, 0.7, color=np.where(places <= components.ranked_by, ACCENT, FAINT)
    )
    axes.grid(axis="y")
    whole_ticks(axes)
    return figure


@chart
def search(curve: Sequence[float | None]) -> Figure:
    figure = Figure((WIDTH, 2.2))
    axes = figure.add_subplot(xlabel="step", ylabel="score")
    axes.plot(range(1, len(curve) + 1), np.array(curve, float), color=ACCENT, marker="o")
    axes.grid(axis="y")
    whole_ticks(axes)
    return figure
