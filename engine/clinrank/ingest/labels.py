"""Gathers a column's spellings into levels."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from clinrank.core.table import Kind
from clinrank.core.vocabulary import (
    MISSING_CODES,
    NULL_FLAVOURS,
    fold,
    means_unknown,
    number_label,
    words,
)
from clinrank.core.warnings import Topic, counted
from clinrank.ingest.recipe import Match, plain_number
from clinrank.ingest.text import Conversion, Text

# The level of the blanks in a column that has only `No` and blanks.
BLANK = "(blank)"
YES = words("labels.yes", "labels.ticked")
NO = words("labels.no") | {"unchecked"}

_SYNONYMS: dict[Match, dict[str, str]] = {
    "yes_no": {word: x for x in ("yes", "no") for word in words(f"labels.{x}")},
    "sex": {word: x for x in ("male", "female") for word in words(f"labels.{x}")},
}
# In `AA`, `Aa` and `aa`, case is the meaning.
_GENOTYPE = re.compile(r"([a-z])/?\1", re.IGNORECASE)
# Among more numbers than this, `250.1` and `250.10` may be different diagnoses.
_FEW_NUMBERS = 20

_MERGED = Topic("merged_labels", "Labels that differ only in case, blanks or spelling were merged")
NO_VALUE = Topic("missing_words", "Words for no value were read as missing", warning=False)


def infer_levels(text: Text) -> Conversion:
    """Return the column as categories, each of which takes its commonest spelling."""
    written = set(text.spellings.to_list())
    if text.recipe.registry_missing and (flavours := _null_flavours(written, text.counts)):
        codes = sorted({*text.recipe.missing_codes, *map(fold, flavours)})
        text = replace(text, recipe=text.recipe.but(missing_codes=tuple(codes)))
    counts, match = text.counts, _match(text.counts)
    key, spelt = level_key(match), dict[str, str]()
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        spelt.setdefault(key(label), label)
    levels = tuple(spelt if match == "number" else spelt.values())
    kind = Kind.CATEGORICAL if levels else Kind.NUMERIC
    return to_levels(text, levels, match, kind)


def to_levels(text: Text, levels: tuple[str, ...], match: Match, kind: Kind) -> Conversion:
    """Return the column as indices into these levels and any new ones, sorted."""
    key = level_key(match)
    spelt, keys = {key(level): level for level in levels}, {x: key(x) for x in sorted(text.counts)}
    for label, found in keys.items():
        spelt.setdefault(found, found if match == "number" else label)
    levels = tuple(sorted(spelt.values()))
    place = {level: index for index, level in enumerate(levels)}
    lookup = np.array([place[spelt[keys[x]]] if x else np.nan for x in text.labels], np.float64)
    notes, spellings, used = {}, sum(map(bool, text.labels)), len(set(keys.values()))
    if spellings > used and match != "number":
        notes[_MERGED] = f"{spellings} spellings of {counted(used, 'label')}"
    gone = zip(text.spellings.to_list(), text.labels, text.sizes.tolist(), strict=True)
    if absent := sum(
        n for x, label, n in gone if not label and x.strip() not in ("", *MISSING_CODES)
    ):
        notes[NO_VALUE] = counted(absent, "cell")
    return Conversion(text.recipe.but(kind=kind, levels=levels, match=match), lookup, notes)


def to_opaque(text: Text, **recipe: object) -> Conversion:
    """Return a column that will not be ranked as codes that only tell equal and missing cells."""
    # The commonest spellings get a close look. A rare one is missing only if it is a usual code.
    common = np.argpartition(-text.sizes, min(100, len(text.sizes) - 1))[:100]
    codes = ["", *MISSING_CODES] if text.recipe.default_missing else [""]
    lookup = np.arange(len(text.sizes), dtype=np.float64)
    lookup[text.spellings.str.strip_chars().is_in(codes).to_numpy()] = np.nan
    lookup[common[[not label for label in text.only(common).labels]]] = np.nan
    return Conversion(text.recipe.but(**recipe), lookup, {}, opaque=True)


def level_key(match: Match) -> Callable[[str], str]:
    """Return the function that gives the same for all spellings of one level."""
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


def _null_flavours(written: set[str], labels: Collection[str]) -> set[str]:
    """Return the column's HL7 null flavours, if its other labels leave no doubt of them."""
    found = written & NULL_FLAVOURS
    if not found:
        return found
    rest = [label for label in labels if label not in found]
    # `NASK` and its like are always missing, so they are written but are not among the labels.
    sure = (
        not found <= {*labels} or {"NI", "UNK"} <= found or _match(rest) in (*_SYNONYMS, "number")
    )
    return found if sure and rest else found & {"UNK"}


def _match(labels: Collection[str]) -> Match:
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
