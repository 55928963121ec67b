"""Matplotlib figures as inline SVG. They hold none of the user's text, which the page sets."""

import re
import threading
from collections.abc import Callable
from functools import wraps
from io import StringIO
from typing import Any, ParamSpec
from zlib import crc32

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

P = ParamSpec("P")

INK, MUTED, RULE = "#1c2733", "#5b6875", "#dfe4e9"
ACCENT, FAINT, WARM = "#14688c", "#aab6c1", "#c2561a"
# Told apart by colour-blind readers; the markers tell them apart on a grey printer.
SERIES = [ACCENT, WARM, "#2a9470", "#8a5aa8", "#c9a012", "#56a9dc", "#c9699a", INK]
MARKERS = "osD^vPX*"
GUIDE: dict[str, Any] = {"color": MUTED, "linewidth": 0.8, "linestyle": (0, (4, 3))}
# In inches. One chart fits a phone, and two stand side by side on a desktop.
WIDTH = 4.1

_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "clinrank",  # the same page for the same result
    "figure.constrained_layout.use": True,
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelsize": 9,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "lines.markersize": 5,
}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
# Matplotlib's settings and fonts belong to the whole process.
_ONE_AT_A_TIME = threading.Lock()


def chart(draw: Callable[P, Figure]) -> Callable[P, Markup]:
    """Turns a function that makes a figure into one that gives its SVG."""

    @wraps(draw)
    def svg(*args: P.args, **kwargs: P.kwargs) -> Markup:
        with _ONE_AT_A_TIME, matplotlib.style.context(["default", _STYLE]):
            figure = draw(*args, **kwargs)
            figure.savefig(out := StringIO(), format="svg", metadata=_NO_METADATA, transparent=True)
        document = out.getvalue()
        drawing = re.sub(r'<g id="[\w.]+"', "<g", document[document.index("<svg") :])
        # Figures name their groups and markers alike, and a page's ids must differ.
        return Markup(re.sub(r'(id="|href="#|url\(#)', rf"\1c{crc32(drawing.encode())}", drawing))

    return svg


def whole_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))


def log_ticks(axis: Axis) -> None:
    """Label a logarithmic axis with a few plain numbers."""
    low, high = axis.get_view_interval()
    if high / low < 4:
        axis.set_major_locator(MaxNLocator(4))
    else:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 60 else (1,), numticks=6))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())
