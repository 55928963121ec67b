"""Tables and reports for the report's tests."""

from html.parser import HTMLParser

import numpy as np
import pandas as pd

from clinrank.core.limits import Limits
from clinrank.jobs import KINDS, Inputs
from clinrank_service.report.page import render
from tests.support import ROOT

READMISSIONS = ROOT / "examples" / "readmissions.csv"

HOSTILE_NAMES = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(2)>',
    "</text></svg><b>bold</b>",
    "--><i>{{ 7 * 7 }}</i>",
    r"$\frac{$ and $x^2$",
    "[bold red]a[/] [/b] :smile:",
    "クレアチニン",
]
HOSTILE_LEVELS = ["<u>one</u>", "_two $a$", "</td><s>&amp;"]
HOSTILE_TARGET = "</title><a href=x>y</a>"
CONTROLS, CONTROLS_SPELLED = "a\x1b[2Jb\x9bc\u202ed", r"b\x9bc\u202ed"


def hostile_table(rows=300):
    """Every column bears on the outcome, whose classes are hostile too."""
    rng = np.random.default_rng(0)
    classes = rng.integers(3, size=rows)
    names = [*HOSTILE_NAMES, CONTROLS, "w" * 400]
    table = pd.DataFrame({name: classes + rng.normal(0, 1.5, rows).round(2) for name in names})
    table["ward"] = np.take(HOSTILE_LEVELS, np.minimum(classes + rng.integers(2, size=rows), 2))
    table["<em>constant</em>"] = 1
    table[HOSTILE_TARGET] = np.take(HOSTILE_LEVELS, classes)
    return table


def report(kind, source=READMISSIONS, **fields):
    """A job's result and its page."""
    spec = KINDS[kind].spec.parse({"target": "readmit_30d", **fields})
    result = KINDS[kind].run(spec, Inputs(source, Limits())).result
    # As the service stores it, so that an undefined number is null.
    result = type(result).model_validate_json(result.model_dump_json())
    return result, render(result, spec.model_dump(mode="json"))


class Page(HTMLParser):
    """The text under each id, and the tags."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.ids, self._pieces, self._within = set(), [], {}, None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if name := dict(attrs).get("id"):
            self.ids.append(name)
        if tag in ("header", "section"):
            self._within = self._pieces.setdefault(name, [])

    def handle_data(self, data):
        if self._within is not None:
            self._within.append(data)

    @property
    def sections(self):
        return {name: " ".join(" ".join(text).split()) for name, text in self._pieces.items()}
