"""Cut-offs that look at the scores."""

import numpy as np

from clinrank.core.arrays import Floats
from clinrank.core.errors import InputError
from clinrank.selection.cutoffs.registry import Candidates, Choice, cutoff

FALSE_DISCOVERY_RATE = 0.05
# Row order can move the last bits of a score, and must not move a feature across a line.
_ROUNDING = 1e-11


@cutoff(name="auto", reads_scores=True)
def auto(candidates: Candidates) -> Choice:
    """The panel, under the default method. Otherwise `fdr` where there are p-values, the method's
    own subset where it has one, or else `elbow`."""
    if candidates.panel is not None:
        return Choice(np.array(candidates.panel.positions, np.int64))
    scores = candidates.scores
    if scores.q_values is not None:
        return fdr(candidates)
    if scores.subset is not None:
        return Choice(np.flatnonzero(scores.subset))
    return elbow(candidates)


@cutoff(name="core")
def core(candidates: Candidates) -> Choice:
    """The core of the default method's panel, without its support."""
    if candidates.panel is None:
        raise InputError(
            "no_panel",
            "The cut-off 'core' needs the panel, which only the method 'auto' gives, and only when "
            "it is used alone. Use that method, or the cut-off 'auto'.",
        )
    return Choice(np.array(candidates.panel.core_positions, np.int64))


@cutoff(name="fdr", reads_scores=True)
def fdr(candidates: Candidates) -> Choice:
    """The features with a q-value of at most 0.05, which may be none."""
    q_values = candidates.scores.q_values
    if q_values is None:
        raise InputError(
            "no_p_values",
            "The cut-off 'fdr' needs p-values, which a method of this job does not give. "
            "Use the cut-off 'auto', or a test such as 'auto' or 'anova_f' as the method.",
        )
    return Choice(np.flatnonzero(q_values <= FALSE_DISCOVERY_RATE))


@cutoff(
    name="threshold",
    pattern=r">= ?(-?(?:\d{1,20}(?:\.\d{1,20})?|\.\d{1,20})(?:[eE][-+]?\d{1,2})?)",
    example=">=0.2",
    reads_scores=True,
)
def threshold(candidates: Candidates, least: float) -> Choice:
    """The features of at least that strength."""
    return Choice(np.flatnonzero(candidates.scores.strengths >= least - _ROUNDING * abs(least)))


@cutoff(name="mean", reads_scores=True)
def mean(candidates: Candidates) -> Choice:
    """The features stronger than the mean strength."""
    strengths = candidates.scores.strengths
    finite = strengths[np.isfinite(strengths)]
    line = finite.mean() if len(finite) else 0.0
    return Choice(np.flatnonzero(strengths > line + _ROUNDING * abs(line)))


@cutoff(name="elbow", reads_scores=True)
def elbow(candidates: Candidates) -> Choice:
    """The features before the strengths fall away."""
    strengths = candidates.scores.strengths
    finite = np.sort(strengths[np.isfinite(strengths)])[::-1]
    size = np.isposinf(strengths).sum() + _before_the_fall(finite)
    return Choice(candidates.scores.order[:size])


def _before_the_fall(falling: Floats) -> int:
    """Count the strengths before the one that lies farthest below the line from first to last,
    or else before the largest drop."""
    if len(falling) < 2 or falling[0] - falling[-1] <= _ROUNDING * abs(falling[0]):
        return len(falling) if falling.any() else 0
    scaled = (falling - falling[-1]) / (falling[0] - falling[-1])
    below = (np.linspace(1, 0, len(scaled)) - scaled).round(9)
    return int(below.argmax() if below.max() > 0 else np.diff(scaled).round(9).argmin() + 1)
