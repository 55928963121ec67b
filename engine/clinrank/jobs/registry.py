"""Every kind of job, by name. The service, the workers and the command line read this."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from clinrank.core import threads
from clinrank.core.limits import Limits
from clinrank.ingest.events.spec import with_sources
from clinrank.jobs import evaluate, profile, rank, transform
from clinrank.jobs.kind import Finished, Inputs
from clinrank.selection.selection import Selection

KINDS = {
    "rank": rank.KIND,
    "evaluate": evaluate.KIND,
    "profile": profile.KIND,
    "transform": transform.KIND,
}


def run(
    kind: str,
    source: Any,
    fields: Mapping[str, Any],
    *,
    limits: Limits | None = None,
    selection: Selection | Mapping[str, Any] | None = None,
    output: Path | None = None,
    datasets: Mapping[str, Path] | None = None,
) -> Finished:
    """Check the fields of a spec, and run the job. `Inputs` describes most of the keywords.

    The service gives `datasets`, the file of each id in the spec. Without it, the spec may name
    local files itself.
    """
    job, limits = KINDS[kind], limits or Limits()
    spec = job.spec.parse(with_sources(fields, datasets))
    fitted = Selection.model_validate(selection) if job.applies_selection else None
    with threads.using(limits.threads):
        return job.run(spec, Inputs(source, limits, fitted, output))
