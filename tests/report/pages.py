"""Tables and reports for the report's tests."""

from html.parser import HTMLParser

import numpy as np
import pandas as pd

from clinrank import jobs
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
    spec, inputs = jobs.prepare(kind, source, {"target": "readmit_30d", **fields})
    result = jobs.KINDS[kind].run(spec, inputs).result
    # As the service stores it, so that an undefined number is null.
    result = type(result).model_validate_json(result.model_dump_json())
    return result, render(result, spec.model_dump(mode="json"))


# What lies outside the window, also within a box that scrolls, and any text too small to read.
_OUT_OF_SIGHT = """[...document.body.querySelectorAll('*:not(option, defs *)')].filter(element => {
    const box = element.getBoundingClientRect();
    const tiny = element.tagName == 'text' && box.height < 8;
    return tiny || (box.right > innerWidth + 1 && !element.closest('svg [clip-path]'));
}).map(element => element.outerHTML.slice(0, 80))"""


def assert_fits(page):
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(_OUT_OF_SIGHT) == []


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
