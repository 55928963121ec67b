"""Fills the template of a result's kind."""

import re
from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from clinrank.models import METRICS
from clinrank_service.report import (
    evaluation_charts,
    feature_words,
    figures,
    methods_text,
    ranking_charts,
    words,
)

# Matplotlib styles its shapes inline. The page repeats this, for when it is opened as a file.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


def _without_controls(value: Any) -> Any:
    return (
        figures.printable(value) if type(value) is not Markup and isinstance(value, str) else value
    )


def _with_code(message: str) -> Markup:
    """A notice names the spec's fields in backticks."""
    safe = str(escape(figures.printable(message)))
    return Markup(re.sub(r"`([a-z_]+)`", r"<code>\1</code>", safe))


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_without_controls,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "clipped": figures.clipped,
    "counted": figures.counted,
    "fixed": figures.fixed,
    "listed": figures.listed,
    "number": figures.number,
    "percent": figures.percent,
    "probability": figures.probability,
    "q_value": feature_words.q_value,
    "score": figures.score,
    "spoken": figures.spoken,
    "with_code": _with_code,
    "whole": "{:,}".format,
}
_TEMPLATES.globals |= {
    "evaluation_charts": evaluation_charts,
    "ranking_charts": ranking_charts,
    "methods_text": methods_text,
    "words": words,
    "feature_words": feature_words,
    "interval": figures.interval,
    "METRICS": METRICS,
    "POLICY": POLICY,
}


def render(result: Any, spec: Mapping[str, Any]) -> str:
    """The report of a job's result. `spec` is the job's, as JSON with the defaults filled in."""
    return _TEMPLATES.get_template(f"{result.kind}.html").render(result=result, spec=spec)
