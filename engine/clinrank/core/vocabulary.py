"""What a cell's text says, whichever way it was typed."""

import re
import unicodedata

# As exports write them. `None` is not among them: it is a real answer to many questions.
MISSING_CODES = (
    *("NA", "N/A", "NULL", "NaN", "?", ".", "na", "n/a", "null", "nan", "Null", "\\N", "<NA>"),
    *("NaT", "n.a.", "(null)", "<null>", "[null]", "#N/A", "#NA", "#NV", "#DIV/0!", "#VALUE!"),
    *("#REF!", "#NUM!", "#NAME?", "#NULL!"),
)

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")
_WRAPPED = re.compile(r"""=?"([^"]*)"|'([^']*)'""")
_DASHES = {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"}


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def clean(text: str) -> str:
    """Without padding, wrapping quotes or invisible characters."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    text = " ".join(text.split())
    if text.endswith(("'", '"')) and (wrapped := _WRAPPED.fullmatch(text)):
        return (wrapped[1] or wrapped[2] or "").strip()
    return text


def fold(label: str) -> str:
    """The same for clean labels that differ only in case, blanks, width or a last full stop."""
    if not label.isascii():
        label = unicodedata.normalize("NFKC", label)
    if label.endswith(".") and label[-2:-1].isalpha():
        label = label[:-1]
    return label.casefold().replace(" ", "")


_FOLDED_MISSING = frozenset({"", *map(fold, MISSING_CODES)})
_UNKNOWN = frozenset(
    fold(word)
    for word in (
        *("unknown", "unk", "missing", "not known", "not recorded", "not available", "no data"),
        *("not documented", "not reported", "not stated", "pending", "lost to follow-up"),
        *("lost to follow up", "(blank)", "blank", "blank(s)", "undefined", "tbd", "??", "???"),
    )
)
_NO_NUMBER = frozenset(
    fold(word)
    for word in (
        *("not done", "not measured", "not tested", "not applicable", "nd", "n.d.", "n/d", "nr"),
        *("not performed", "not evaluated", "not assessed", "not collected", "not taken", "tnp"),
        *("nk", "refused", "declined", "cancelled", "canceled", "haemolysed", "hemolyzed", "qns"),
        *("na", "k.a.", "..", "...", "*", "._", *(f".{letter}" for letter in "abcdmnruxz")),
    )
)
_TOO_LOW = re.compile(
    r"(<|below)(lod|l?loq|dl|detectionlimit)|bl[dq]|bdl|neg(ative)?|tnd|trace"
    r"|(target)?(un|not|non-?)detect(ed|able)"
)


def is_missing(label: str) -> bool:
    return fold(label) in _FOLDED_MISSING and label != "Na"  # sodium


def means_unknown(label: str) -> bool:
    """Words that are a level of a feature, but neither an outcome nor a patient."""
    return fold(label).strip("[]") in _UNKNOWN


def means_no_number(label: str) -> bool:
    """Words that are missing among numbers, though among labels they may be a level."""
    bare = fold(label).strip("[]'")
    return bare in _DASHES or bare in _UNKNOWN or bare in _NO_NUMBER


def means_too_low(label: str) -> bool:
    """A laboratory's words for less than it can measure."""
    return bool(_TOO_LOW.fullmatch(fold(label)))


def number_label(value: float) -> str:
    """`1` for 1.0, so that a class has one name in every format."""
    return str(int(value)) if value.is_integer() and abs(value) < 1e21 else repr(value)
