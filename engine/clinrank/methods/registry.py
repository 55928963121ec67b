"""A method is declared once, here; the API, the docs and the common tests read the declaration."""

import inspect
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal, TypeVar

from clinrank.core.errors import InputError, LimitError
from clinrank.core.limits import Limits
from clinrank.core.outcome import Outcome, Target
from clinrank.core.schema import Spec
from clinrank.core.table import Kind, Table
from clinrank.methods.scores import Noise, Scores, score_in_blocks

# `available` scores a column on its own rows, `filled` uses the mean, `modelled` has its own rule.
Gaps = Literal["available", "filled", "modelled"]
# How a method treats sparse flags: it needs them `expanded` all at once, it scores each column
# alone and so is given dense `blocks`, or it reads them as they are `stored`.
Flags = Literal["expanded", "blocks", "stored"]
Cost = Callable[[Table, Outcome, Any], float]
Method = TypeVar("Method", bound=Callable[..., Scores])


@dataclass(frozen=True, kw_only=True)
class Ranker:
    """A method, with what it can and cannot do."""

    name: str
    function: Callable[..., Scores]
    targets: Set[Target]
    # An estimate of operations of about a nanosecond on one core. It decides whether a job is
    # refused, with `instead` as the advice, and whether stability is cheap.
    cost: Cost
    instead: str = "'auto'"
    features: Set[Kind] = frozenset(Kind)
    gaps: Gaps = "available"
    flags: Flags = "expanded"
    # A measure with no test declares this, so that a column with few rows cannot lead by chance.
    noise: Noise | None = None
    # Its p-values and intervals hold when patients repeat.
    allows_for_groups: bool = False
    # It honours covariates, delayed entry, and strata but for the outcomes in `cannot_stratify`.
    adjusts: bool = False
    cannot_stratify: Set[Target] = frozenset()
    ignores_outcome: bool = False
    # It needs every row, even when `balance` asks for down-sampling.
    ignores_balance: bool = False
    # As in Weka, it makes no allowance for what noise gains from few rows or many levels.
    follows_weka: bool = False
    # It fits hundreds of random models, and so is slow even on a small table.
    ensemble: bool = False

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function, eval_str=True).parameters

    @property
    def options(self) -> type[Spec] | None:
        return self.parameters["options"].annotation if "options" in self.parameters else None

    @property
    def summary(self) -> str:
        return summary_of(self.function)

    def ignored(self, outcome: Outcome) -> str | None:
        """Name the part of the study's design that this method would ignore, if there is one."""
        if outcome.covariates is not None and not self.adjusts:
            return "adjust for covariates"
        stratifies = self.adjusts and outcome.target not in self.cannot_stratify
        if outcome.strata is not None and not stratifies:
            return f"compare patients within `strata` for a {outcome.target} outcome"
        if outcome.entry is not None and not (self.adjusts or self.ignores_outcome):
            return "allow for delayed `entry`"
        return None

    def score(
        self,
        table: Table,
        outcome: Outcome,
        options: Spec | None = None,
        seed: int = 0,
        wanted: int = 0,
    ) -> Scores:
        extras = {"options": self._or_default(options), "seed": seed, "wanted": wanted}
        named = {name: extras[name] for name in extras.keys() & self.parameters}
        score = partial(self.function, outcome=outcome, **named)
        scores = score_in_blocks(table, score) if self.flags == "blocks" else score(table)
        return self.noise.allowed_for(scores) if self.noise else scores

    def operations(self, table: Table, outcome: Outcome, options: Spec | None = None) -> float:
        return self.cost(table, outcome, self._or_default(options))

    def require_suitable(
        self, table: Table, outcome: Outcome, options: Spec | None, limits: Limits
    ) -> None:
        """Refuse, before any work is done, a job that this method cannot do."""
        if outcome.target not in self.targets:
            able = ", ".join(name for name, r in RANKERS.items() if outcome.target in r.targets)
            binary = " `positive` makes it binary." if outcome.target is Target.MULTICLASS else ""
            raise InputError(
                "unsupported_outcome",
                f"The method {self.name!r} has no form for a {outcome.target} outcome.{binary} "
                f"These have one: {able}.",
            )
        if ignored := self.ignored(outcome):
            able = ", ".join(
                name
                for name, other in sorted(RANKERS.items())
                if outcome.target in other.targets and not other.ignored(outcome)
            )
            raise InputError(
                "unsupported_adjustment",
                f"The method {self.name!r} cannot {ignored}. These can: {able}.",
            )
        if self.flags == "expanded":
            advice = "Use 'auto' or a method that scores each column alone, or name `features`."
            table.require_dense(f"The method {self.name!r}", advice)
        if self.operations(table, outcome, options) > limits.max_operations:
            raise LimitError(
                "too_costly",
                f"The method {self.name!r} would take far too long on {table.rows:,} rows and "
                f"{table.width:,} features. Use {self.instead} instead.",
            )

    def _or_default(self, options: Spec | None) -> Spec | None:
        return self.options() if options is None and self.options else options


RANKERS: dict[str, Ranker] = {}


def summary_of(function: Callable[..., Any]) -> str:
    """Return the first paragraph of a function's docstring, on one line."""
    return " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())


def per_cell(operations: float) -> Cost:
    """Return the cost of a method that spends this many operations on each cell."""
    return lambda table, outcome, options: operations * table.rows * table.width


def ranker(**declaration: Any) -> Callable[[Method], Method]:
    """Register `function(table, outcome)` with the fields of `Ranker`.

    The first paragraph of its docstring is its summary. It is also passed whichever of these it
    names: `options`, annotated with its own `Spec`; `seed`; and `wanted`, the most features that
    a cut-off of the job asks for (0 if none does), which a greedy search must reach.
    """

    def register(function: Method) -> Method:
        method = Ranker(function=function, **declaration)
        RANKERS[method.name] = method
        return function

    return register
