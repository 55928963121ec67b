"""Fills the template of a result's kind."""

from collections.abc import Mapping
from typing import Any

from clinrank.models import METRICS
from clinrank_service.report import (
    evaluation_charts,
    feature_words,
    figures,
    methods_text,
    ranking_charts,
    words,
)
from clinrank_service.report.templating import environment

# Matplotlib styles its shapes inline. The page repeats this, for when it is opened as a file.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


_TEMPLATES = environment(__package__)
_TEMPLATES.filters["q_value"] = feature_words.q_value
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
