"""Fills the template of a result's kind."""

from collections.abc import Mapping
from typing import Any

from clinrank.jobs.compare import Comparison
from clinrank.models import METRICS
from clinrank_service.report import (
    drawing,
    evaluation_charts,
    feature_words,
    figures,
    methods_text,
    panel_charts,
    patient_table,
    ranking_charts,
    words,
)
from clinrank_service.report.templating import environment

# Matplotlib styles its shapes inline. The page repeats this, for when it is opened as a file.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"

Fields = Mapping[str, Any]

_TEMPLATES = environment(__package__)
_TEMPLATES.filters |= {"q_value": feature_words.q_value, "height": feature_words.height}
_TEMPLATES.globals |= {
    "evaluation_charts": evaluation_charts,
    "panel_charts": panel_charts,
    "ranking_charts": ranking_charts,
    "methods_text": methods_text,
    "patient_table": patient_table,
    "words": words,
    "feature_words": feature_words,
    "interval": figures.interval,
    "METRICS": METRICS,
    "POLICY": POLICY,
    "SERIES": drawing.SERIES,
}


def render(result: Any, spec: Fields, job: Fields | None = None) -> str:
    """Return the report of a result.

    `spec` is the job's, as JSON with the defaults filled in. `job` has any of `file_name`,
    `created_at`, `id` and `labels`.
    """
    template = _TEMPLATES.get_template(f"{result.kind}.html")
    return template.render(result=result, spec=spec, origins=[words.origin(job or {})])


def render_comparison(comparison: Comparison, later: Fields, earlier: Fields) -> str:
    """Return the page of a comparison. The two jobs are given as `render` takes them."""
    origins = [f"Later: {words.origin(later)}", f"Earlier: {words.origin(earlier)}"]
    return _TEMPLATES.get_template("compare.html").render(result=comparison, origins=origins)
