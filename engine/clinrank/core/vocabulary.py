"""The word lists of `vocabulary.toml`, and what a cell's text says by them."""

import re
import tomllib
import unicodedata
from importlib import resources

_SECTIONS = tomllib.loads((resources.files(__package__) / "vocabulary.toml").read_text("utf-8"))
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")
_WRAPPED = re.compile(r"""=?"([^"]*)"|'([^']*)'""")
_BRACKETED = re.compile(r"\[[^\d\]]+\]|<[^\d>]+>|\([^\d)]{3,}\)")


def clean(text: str) -> str:
    """Return the text without padding, wrapping quotes or invisible characters."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    text = " ".join(text.split())
    if text.endswith(("'", '"')) and (wrapped := _WRAPPED.fullmatch(text)):
        return (wrapped[1] or wrapped[2] or "").strip()
    return text


def fold(label: str) -> str:
    """Return one form for clean labels that differ only in case, spaces or a last full stop."""
    if not label.isascii():
        label = unicodedata.normalize("NFKC", label)
    if label.endswith(".") and label[-2:-1].isalpha():
        label = label[:-1]
    return label.casefold().replace(" ", "")


def number_label(value: float) -> str:
    """Return `1` for 1.0, so that a class has one name in every format."""
    return str(int(value)) if value.is_integer() and abs(value) < 1e21 else repr(value)


def section(name: str) -> dict[str, list[str]]:
    """Return each list of one section of the vocabulary, as it is written."""
    return {key: list(map(clean, text.split(","))) for key, text in _SECTIONS[name].items()}


def words(*entries: str) -> frozenset[str]:
    """Return the folded words of these lists, which are named as in `names.patients`."""
    found = (_SECTIONS[name][key] for name, key in (entry.split(".") for entry in entries))
    return frozenset(fold(clean(word)) for text in found for word in text.split(","))


MISSING_CODES = tuple(section("missing")["codes"])
NULL_FLAVOURS = frozenset(section("missing")["null_flavours"])
_MISSING = words("missing.codes") | {""}
_NO_VALUE = words("missing.no_value")
_UNKNOWN = _NO_VALUE | words("missing.unknown", "missing.lost")
_NO_NUMBER = _UNKNOWN | words("missing.no_number", "missing.null_flavours")


def is_missing(label: str) -> bool:
    """Tell whether the label is how a program writes an empty cell. `Na` is sodium."""
    return fold(label) in _MISSING and label != "Na"


def means_no_value(label: str) -> bool:
    """Tell whether the label is how a registry writes that there is no value."""
    return fold(label) in _NO_VALUE


def means_unknown(label: str) -> bool:
    """Tell whether the label names neither an outcome nor a patient, as `Unknown` does."""
    return fold(label) in _UNKNOWN or fold(label).strip("[]") in _UNKNOWN


def means_no_number(label: str) -> bool:
    """Tell whether the label is missing where it stands among numbers, as `not done` is."""
    return fold(label) in _NO_NUMBER or bool(_BRACKETED.fullmatch(label))
