"""Every kind of job, by name. The service, the workers and the command line read this."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from clinrank.core import threads
from clinrank.core.limits import Limits
from clinrank.ingest.event_spec import with_sources
from clinrank.jobs import evaluate, predict, profile, rank, transform
from clinrank.jobs.kind import Finished, Inputs
from clinrank.selection.selection import Selection

KINDS = {
    "rank": rank.KIND,
    "evaluate": evaluate.KIND,
    "profile": profile.KIND,
    "transform": transform.KIND,
    "predict": predict.KIND,
}


def prepare(
    kind: str,
    source: Any,
    fields: Mapping[str, Any],
    *,
    limits: Limits | None = None,
    selection: Selection | Mapping[str, Any] | None = None,
    output: Path | None = None,
    datasets: Mapping[str, Path] | None = None,
) -> tuple[Any, Inputs]:
    """Return a job's checked spec and its `Inputs`, which describes most of the keywords.

    The service gives `datasets`, the file of each id in the spec. Without it, the spec may name
    local files itself.
    """
    job = KINDS[kind]
    spec = job.spec.parse(with_sources(fields, datasets))
    fitted = Selection.model_validate(selection) if job.applies_selection else None
    return spec, Inputs(source, limits or Limits(), fitted, output)


def run(kind: str, source: Any, fields: Mapping[str, Any], **keywords: Any) -> Finished:
    """Run a whole job. The keywords are those of `prepare`."""
    spec, inputs = prepare(kind, source, fields, **keywords)
    with threads.using(inputs.limits.threads):
        return KINDS[kind].run(spec, inputs)
