"""A method is declared once, here; the API, the docs and the common tests read the declaration."""

import inspect
from collections.abc import Callable, Set
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from clinrank.core.errors import InputError, LimitError
from clinrank.core.limits import Limits
from clinrank.core.outcome import Outcome, Target
from clinrank.core.schema import Spec
from clinrank.core.table import Kind, Table
from clinrank.methods.scores import Scores

# `available` scores a column on its own rows, `filled` uses the mean, `modelled` has its own rule.
Gaps = Literal["available", "filled", "modelled"]
Cost = Callable[[Table, Outcome, Any], float]
Method = TypeVar("Method", bound=Callable[..., Scores])


@dataclass(frozen=True)
class Ranker:
    name: str
    function: Callable[..., Scores]
    parameters: Set[str]
    options: type[Spec] | None
    targets: Set[Target]
    features: Set[Kind]
    gaps: Gaps
    cost: Cost
    instead: str
    allows_for_groups: bool
    adjusts: bool
    cannot_stratify: Set[Target]
    ignores_outcome: bool
    ignores_balance: bool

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
        return self.function(table, outcome, **{name: extras[name] for name in self.parameters})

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
                for name, other in RANKERS.items()
                if outcome.target in other.targets and not other.ignored(outcome)
            )
            raise InputError(
                "unsupported_adjustment",
                f"The method {self.name!r} cannot {ignored}. These can: {able}.",
            )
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
    """The first paragraph of its docstring, on one line."""
    return " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())


def per_cell(operations: float) -> Cost:
    """The cost of a method whose time grows with the size of the table."""
    return lambda table, outcome, options: operations * table.values.size


def ranker(
    *,
    name: str,
    targets: Set[Target],
    cost: Cost,
    features: Set[Kind] = frozenset(Kind),
    gaps: Gaps = "available",
    instead: str = "'auto'",
    allows_for_groups: bool = False,
    adjusts: bool = False,
    cannot_stratify: Set[Target] = frozenset(),
    ignores_outcome: bool = False,
    ignores_balance: bool = False,
) -> Callable[[Method], Method]:
    """Register `function(table, outcome)`, whose docstring's first paragraph is its summary.

    It is also passed whichever of these it names: `options` (annotated with its own `Spec`),
    `seed`, and `wanted`, the most features that a cut-off of the job counts off (0 if none does),
    which a greedy search must reach.

    `cost(table, outcome, options)` estimates operations of about a nanosecond on one core. It
    decides whether a job is refused, with `instead` as the advice, and whether stability is cheap.
    `allows_for_groups` says that its p-values and intervals hold with repeated patients, `adjusts`
    that it honours the outcome's covariates, entry and strata (but for the outcomes in
    `cannot_stratify`), and `ignores_balance` that it needs every row.
    """

    def register(function: Method) -> Method:
        parameters = inspect.signature(function, eval_str=True).parameters
        RANKERS[name] = Ranker(
            name=name,
            function=function,
            parameters=parameters.keys() & {"options", "seed", "wanted"},
            options=parameters["options"].annotation if "options" in parameters else None,
            targets=targets,
            features=features,
            gaps=gaps,
            cost=cost,
            instead=instead,
            allows_for_groups=allows_for_groups,
            adjusts=adjusts,
            cannot_stratify=cannot_stratify,
            ignores_outcome=ignores_outcome,
            ignores_balance=ignores_balance,
        )
        return function

    return register
