"""The template engine of the report and the pages, in which users' text stays text."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from clinrank_service.report import figures


def environment(package: str) -> Environment:
    """Return an engine for the templates of this package."""
    templates = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_without_controls,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "clipped": figures.clipped,
        "counted": figures.counted,
        "fixed": figures.fixed,
        "listed": figures.listed,
        "moment": figures.moment,
        "number": figures.number,
        "percent": figures.percent,
        "probability": figures.probability,
        "score": figures.score,
        "spoken": figures.spoken,
        "with_code": _with_code,
        "whole": "{:,}".format,
    }
    return templates


def _without_controls(value: Any) -> Any:
    return (
        figures.printable(value) if type(value) is not Markup and isinstance(value, str) else value
    )


def _with_code(message: str) -> Markup:
    """A notice names the spec's fields in backticks."""
    safe = str(escape(figures.printable(message)))
    return Markup(re.sub(r"`([a-z_.]+)`", r"<code>\1</code>", safe))
