"""A cut-off is declared once, here, with the text that asks for it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from clinrank.core.arrays import Ints
from clinrank.core.errors import InputError, unknown
from clinrank.core.outcome import Outcome
from clinrank.core.table import Table
from clinrank.methods.registry import summary_of
from clinrank.methods.scores import Scores


class PanelColumns(Protocol):
    """The positions of a panel's columns, in order."""

    @property
    def core_positions(self) -> list[int]: ...

    @property
    def positions(self) -> list[int]:
        """The core and then the support."""


class Candidates(NamedTuple):
    """What a cut-off may look at. In an evaluation these are the training rows alone."""

    table: Table
    outcome: Outcome
    scores: Scores
    seed: int
    panel: PanelColumns | None = None


class Choice(NamedTuple):
    positions: Ints
    # A search's score after each of its steps.
    curve: list[float] | None = None


Rule = TypeVar("Rule", bound=Callable[..., Choice])


@dataclass(frozen=True)
class Cutoff:
    name: str
    function: Callable[..., Choice]
    pattern: re.Pattern[str]
    example: str
    reads_scores: bool
    fits_models: bool
    size: Callable[..., int] | None

    @property
    def summary(self) -> str:
        return summary_of(self.function)


class ParsedCutoff(NamedTuple):
    rule: Cutoff
    numbers: tuple[float, ...]

    def choose(self, candidates: Candidates) -> Choice:
        return self.rule.function(candidates, *self.numbers)

    def wanted(self, width: int) -> int:
        """Return how many of `width` features it takes, or 0 if that depends on the scores."""
        return self.rule.size(width, *self.numbers) if self.rule.size else 0


CUTOFFS: dict[str, Cutoff] = {}


def cutoff(
    *,
    name: str,
    pattern: str | None = None,
    example: str | None = None,
    reads_scores: bool = False,
    fits_models: bool = False,
    size: Callable[..., int] | None = None,
) -> Callable[[Rule], Rule]:
    """Register `function(candidates, *numbers)`, the numbers being the pattern's groups.

    With several methods, one that `reads_scores` is applied to each and they vote; any other
    sees their consensus order. One that `fits_models` is too slow for stability by default.
    """

    def register(function: Rule) -> Rule:
        compiled = re.compile(pattern or name, re.ASCII)
        CUTOFFS[name] = Cutoff(
            name, function, compiled, example or name, reads_scores, fits_models, size
        )
        return function

    return register


def parse_cutoff(text: str) -> ParsedCutoff:
    for rule in CUTOFFS.values():
        if match := rule.pattern.fullmatch(text):
            return ParsedCutoff(rule, tuple(map(float, match.groups())))
    examples = [rule.example for rule in CUTOFFS.values()]
    error = unknown("cutoff", text, examples)
    raise InputError(error.code, f"{error.detail} The forms are: {', '.join(examples)}.")
