"""Matplotlib figures as inline SVG, in the report's colours."""

import re
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from io import StringIO
from typing import Any, ParamSpec

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clinrank_service.report.figures import clipped, printable

P = ParamSpec("P")

INK, MUTED, RULE = "#1c2733", "#5b6875", "#dfe4e9"
ACCENT, FAINT, WARM = "#14688c", "#aab6c1", "#c2561a"
# Told apart by colour-blind readers; the markers tell them apart on a grey printer.
SERIES = [ACCENT, WARM, "#2a9470", "#8a5aa8", "#c9a012", "#56a9dc", "#c9699a", INK]
MARKERS = "osD^vPX*"
# Inches, which at 96 pixels each fill the page's column.
FULL_WIDTH = 9.0

_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",  # real text, which the browser sets in any script
    "svg.hashsalt": "clinrank",  # the same page for the same result
    "text.parse_math": False,  # a $ in a name is a $
    "figure.constrained_layout.use": True,
    "font.size": 9.5,
    "text.color": INK,
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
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
    "legend.frameon": False,
    "legend.fontsize": 9,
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
            # The font here only measures the text.
            warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from font", UserWarning)
            figure = draw(*args, **kwargs)
            figure.savefig(out := StringIO(), format="svg", metadata=_NO_METADATA, transparent=True)
        document = out.getvalue()
        # Each figure numbers its groups from 1, and a page's ids must differ.
        return Markup(re.sub(r'<g id="[\w.]+"', "<g", document[document.index("<svg") :]))

    return svg


def label(text: str, most: int = 30) -> str:
    return clipped(printable(text), most)


def name_rows(axes: Axes, labels: Sequence[str], strong: Sequence[bool]) -> None:
    """One row for each label, from the top."""
    axes.set_yticks(range(len(labels)), labels, fontsize=9.5)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    for text, is_strong in zip(axes.get_yticklabels(), strong, strict=True):
        text.set_color(INK if is_strong else MUTED)


def as_rows(axes: Axes) -> None:
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
