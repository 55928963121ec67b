"""Gathers a column's spellings into levels."""

import re
from collections import Counter
from collections.abc import Callable

from clinrank.core.table import Kind
from clinrank.core.vocabulary import fold, means_unknown, number_label
from clinrank.ingest.recipe import ColumnRecipe, Match, plain_number

_SYNONYMS: dict[Match, dict[str, str]] = {
    "yes_no": dict.fromkeys(("yes", "y", "true", "t", "1", "1.0"), "yes")
    | dict.fromkeys(("no", "n", "false", "f", "0", "0.0"), "no"),
    "sex": dict.fromkeys(("male", "m", "man"), "male")
    | dict.fromkeys(("female", "f", "woman"), "female"),
}
# In `AA`, `Aa` and `aa`, case is the meaning.
_GENOTYPE = re.compile(r"([a-z])/?\1", re.IGNORECASE)
# Among more numbers than this, `250.1` and `250.10` may be different diagnoses.
_FEW_NUMBERS = 20


def label_recipe(recipe: ColumnRecipe, counts: Counter[str]) -> ColumnRecipe:
    """Each level takes its commonest spelling. `counts` has no gaps."""
    match = _match(list(counts))
    key = level_key(match)
    spelt: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        spelt.setdefault(key(label), label)
    levels = tuple(sorted(spelt if match == "number" else spelt.values()))
    return recipe.but(kind=Kind.CATEGORICAL, levels=levels, match=match)


def level_key(match: Match) -> Callable[[str], str]:
    """What is the same for all spellings of one level."""
    if match == "exact":
        return str
    if match == "number":
        return _number_key
    if synonyms := _SYNONYMS.get(match):
        return lambda label: synonyms.get(fold(label), fold(label))
    return fold


def _number_key(label: str) -> str:
    number = plain_number(label)
    return label if number is None or abs(number) >= 2**53 else number_label(number)


def _match(labels: list[str]) -> Match:
    if all(plain_number(label) is not None for label in labels):
        whole = all(float(label).is_integer() for label in labels)
        return "number" if whole or len(labels) <= _FEW_NUMBERS else "exact"
    if all(map(_GENOTYPE.fullmatch, labels)):
        return "exact"
    if len(labels) <= 50:
        known = {fold(label) for label in labels if not means_unknown(label)}
        for match, synonyms in _SYNONYMS.items():
            if known <= synonyms.keys():
                return match
    return "folded"


def find_levels(recipe: ColumnRecipe, labels: list[str]) -> tuple[tuple[str, ...], list[int]]:
    """The recipe's levels and any new ones, sorted, and each label's place among them."""
    key = level_key(recipe.match)
    spelt = {key(level): level for level in recipe.levels}
    keys = list(map(key, labels))
    for label, found in sorted(p for p in zip(labels, keys, strict=True) if p[1] not in spelt):
        spelt.setdefault(found, found if recipe.match == "number" else label)
    levels = tuple(sorted(spelt.values()))
    place = {level: index for index, level in enumerate(levels)}
    return levels, [place[spelt[found]] for found in keys]
