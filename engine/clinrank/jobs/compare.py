"""What changed between two jobs, worked out from their results alone.

Every figure is tested, and the tests share one error rate by Bonferroni's rule. So two samples of
one population show no change in at least 95% of comparisons, however many columns they have.
"""

import math
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from scipy.special import ndtr

from clinrank.core.errors import InputError
from clinrank.core.schema import Result
from clinrank.core.warnings import counted, listed
from clinrank.evaluation import EvaluateResult
from clinrank.screening import drift
from clinrank.screening.summary import ColumnSummary
from clinrank.selection.effects.result import Effect
from clinrank.selection.feature import Feature
from clinrank.selection.result import RankResult
from clinrank.stats.significance import Z_95

_ERROR_RATE = 0.05
# An effect's step is a round number near its column's spread, so it jumps this far with a unit.
_RESCALED_STEP = 10
# Whether a column is set aside for these reasons can turn on one patient.
_BY_CHANCE = ("constant", "rare_levels", "too_many_missing")

Compared = RankResult | EvaluateResult


class ColumnChange(Result):
    column: str
    kind: Literal["schema", "scale", "levels", "missing", "event_rate", "effect"]
    detail: str
    """Completes a sentence that starts with the column's name."""


class Swap(Result):
    entered: str
    left: str


class Comparison(Result):
    """What changed from an earlier job to a later one."""

    summary: str
    entered: list[str]
    """Columns that only the later job selects."""
    left: list[str]
    """Columns that only the earlier job selects."""
    swapped: list[Swap]
    """Columns that took the place of a stand-in. That is no news, so they are not listed above."""
    changes: list[ColumnChange]
    """Each change of the schema, and each change of a figure that is beyond chance."""
    notes: list[str]
    """What could not be compared."""


class _Job(NamedTuple):
    """What is compared, whichever kind of result it came from."""

    result: Compared
    selected: list[str]
    # An evaluation has neither of these.
    features: dict[str, Feature]
    summaries: dict[str, ColumnSummary]

    @classmethod
    def of(cls, result: Any) -> "_Job":
        if isinstance(result, RankResult):
            features = {feature.name: feature for feature in result.features}
            return cls(result, result.selected, features, result.summaries)
        if isinstance(result, EvaluateResult):
            return cls(result, result.best.selected, {}, {})
        raise InputError("not_comparable", "Only rankings and evaluations can be compared.")

    @property
    def patients(self) -> int:
        return self.result.row_flow.patients or self.result.rows_used

    def stands_in(self, one: str, other: str) -> bool:
        """Tell whether this job found that either column could replace the other."""
        return any(
            a in self.features and b in (self.features[a].stand_ins or [])
            for a, b in ((one, other), (other, one))
        )


def compare(later: Compared, earlier: Compared) -> Comparison:
    """Return what changed from the result of an earlier ranking or evaluation to a later one."""
    new, old = _Job.of(later), _Job.of(earlier)
    entered, left, swapped = _selection_changes(new, old)
    same_outcome = _outcome(later) == _outcome(earlier)
    shared = [name for name in new.features if name in old.features]
    effects = [
        (name, *pair)
        for name in (shared if same_outcome else [])
        for pair in _comparable_effects(new, old, name)
    ]
    alpha = _ERROR_RATE / (len(shared) + len(effects) + 1)
    changes = list(_schema_changes(new, old))
    changes += _outcome_changes(new, old, same_outcome, alpha)
    for name in shared:
        changes += _column_changes(new, old, name, alpha)
    for name, what, now, then in effects:
        changes += _effect_change(name, what, now, then, alpha)
    return Comparison(
        summary=_summary(entered, left, changes),
        entered=entered,
        left=left,
        swapped=swapped,
        changes=changes,
        notes=list(_notes(new, old, shared)),
    )


def _selection_changes(new: _Job, old: _Job) -> tuple[list[str], list[str], list[Swap]]:
    entered, left, swapped = [], [name for name in old.selected if name not in new.selected], []
    for name in (name for name in new.selected if name not in old.selected):
        replaced = [one for one in left if new.stands_in(name, one) or old.stands_in(name, one)]
        if replaced:
            left.remove(replaced[0])
            swapped.append(Swap(entered=name, left=replaced[0]))
        else:
            entered.append(name)
    return entered, left, swapped


def _outcome(result: Compared) -> str:
    target = result.target
    event = f" = {listed(target.positive)}" if target.positive else ""
    return f"{target.name}{event} ({target.task.value})"


def _schema_changes(new: _Job, old: _Job) -> Iterator[ColumnChange]:
    if not (new.features and old.features):
        return
    now, then = _uses(new), _uses(old)
    for name in {**now, **then}:
        uses = now.get(name, "absent"), then.get(name, "absent")
        # A flag is made from a list or an event only if enough patients happen to have its code.
        rare = "absent" in uses and _is_made_flag(new if name in now else old, name)
        if uses[0] != uses[1] and not rare and not any(why in "".join(uses) for why in _BY_CHANCE):
            yield ColumnChange(
                column=name, kind="schema", detail=f"was {uses[1]}, and is {uses[0]}"
            )


def _uses(job: _Job) -> dict[str, str]:
    uses = {name: feature.kind.value for name, feature in job.features.items()}
    return uses | {one.name: f"set aside ({one.reason})" for one in job.result.set_aside}


def _is_made_flag(job: _Job, name: str) -> bool:
    made = "=" in name or any(name.startswith(f"{table.name}.") for table in job.result.events)
    return made and name not in job.selected


def _outcome_changes(
    new: _Job, old: _Job, same_outcome: bool, alpha: float
) -> Iterator[ColumnChange]:
    name = new.result.target.name
    if not same_outcome:
        detail = f"is the outcome, as {_outcome(new.result)}; it was {_outcome(old.result)}"
        yield ColumnChange(column=name, kind="schema", detail=detail)
        return
    now, then = (job.result.target.classes or {} for job in (new, old))
    # With two classes, the second is the event and the first adds nothing.
    labels = list(now)[1:] if len(now) == 2 else list(now)
    for label in filter(then.__contains__, labels):
        shares = now[label] / new.result.rows_used, then[label] / old.result.rows_used
        if _p_of_shares(shares, new, old) < alpha / len(labels):
            detail = f"is {label} in {shares[0]:.1%} of the rows, against {shares[1]:.1%} before"
            yield ColumnChange(column=name, kind="event_rate", detail=detail)


def _column_changes(new: _Job, old: _Job, name: str, alpha: float) -> Iterator[ColumnChange]:
    now, then = new.features[name], old.features[name]
    if now.kind is not then.kind:
        return
    if name in new.summaries and name in old.summaries:
        for change in drift.compare(old.summaries[name], new.summaries[name], name, alpha):
            yield ColumnChange(column=name, kind=change.kind, detail=change.detail)
        return
    if _p_of_shares((now.missing, then.missing), new, old) < alpha:
        detail = f"is empty in {now.missing:.1%} of the rows, against {then.missing:.1%} before"
        yield ColumnChange(column=name, kind="missing", detail=detail)
    steps = [one.effect.step for one in (now, then) if one.effect and one.effect.step]
    if len(steps) == 2 and max(steps) >= _RESCALED_STEP * min(steps):
        detail = f"has a spread about {steps[0] / steps[1]:.2g} times what it was"
        yield ColumnChange(column=name, kind="scale", detail=detail)


def _p_of_shares(shares: tuple[float, float], new: _Job, old: _Job) -> float:
    """Test two shares by the normal approximation, with a continuity correction."""
    sizes = new.patients, old.patients
    pooled = (shares[0] * sizes[0] + shares[1] * sizes[1]) / sum(sizes)
    scale = 1 / sizes[0] + 1 / sizes[1]
    excess = abs(shares[0] - shares[1]) - scale / 2
    return 2 * ndtr(-excess / math.sqrt(pooled * (1 - pooled) * scale)) if excess > 0 else 1.0


def _comparable_effects(new: _Job, old: _Job, name: str) -> Iterator[tuple[str, Effect, Effect]]:
    now, then = new.features[name], old.features[name]
    pairs = {"effect": (now.effect, then.effect)}
    if {*new.selected} == {*old.selected}:
        pairs["effect beside the panel"] = now.adjusted_effect, then.adjusted_effect
    for what, (a, b) in pairs.items():
        alike = a and b and a.measure == b.measure and now.outcome_class == then.outcome_class
        if a and b and alike and (a.contrast == b.contrast or (a.step and b.step)):
            yield what, a, b


def _effect_change(
    name: str, what: str, now: Effect, then: Effect, alpha: float
) -> Iterator[ColumnChange]:
    ratio = now.measure != "mean_difference"

    def on_one_scale(effect: Effect) -> tuple[float, float]:
        """Return the estimate and its standard error, for the later effect's step."""
        figures = effect.value, effect.ci_low, effect.ci_high
        value, low, high = (math.log(max(x, 1e-300)) if ratio else x for x in figures)
        steps = now.step / effect.step if now.step and effect.step else 1
        return value * steps, max(high - value, value - low) * steps / Z_95

    (after, after_error), (before, before_error) = on_one_scale(now), on_one_scale(then)
    error = math.hypot(after_error, before_error)
    if error > 0 and 2 * ndtr(-abs(after - before) / error) < alpha:
        was = math.exp(min(before, 700)) if ratio else before
        detail = (
            f"has another {what}: its {now.measure.replace('_', ' ')} ({now.contrast}) is "
            f"{now.value:.3g}, against {was:.3g} before"
        )
        yield ColumnChange(column=name, kind="effect", detail=detail)


def _summary(entered: list[str], left: list[str], changes: list[ColumnChange]) -> str:
    moves = [
        f"{counted(len(names), 'column')} {verb}"
        for names, verb in ((entered, "entered"), (left, "left"))
        if names
    ]
    selection = f"{' and '.join(moves)} the selection." if moves else "The selection holds."
    changed = len({change.column for change in changes})
    what = counted(changed, "column") if changed else "Nothing else" if moves else "Nothing"
    return f"{selection} {what} changed beyond chance."


def _notes(new: _Job, old: _Job, shared: list[str]) -> Iterator[str]:
    if not (new.features and old.features):
        yield "An evaluation describes no columns, so only selections and outcomes are compared."
    elif unsummarised := len({*shared} - (new.summaries.keys() & old.summaries.keys())):
        yield (
            f"For {counted(unsummarised, 'column')}, a result holds no summary of the values. "
            "Their levels are not compared, and their scales only for a tenfold change."
        )
