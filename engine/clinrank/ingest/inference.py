"""Decides whether a column of text holds numbers, dates or labels."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from clinrank.core.errors import InputError
from clinrank.core.vocabulary import clean, fold, means_no_number, means_too_low
from clinrank.ingest.naming import Hint, is_measure
from clinrank.ingest.numbers import Number, parse_number
from clinrank.ingest.reading.cells import Cells
from clinrank.ingest.reading.request import Request
from clinrank.ingest.recipe import ColumnRecipe, Mark

# With more distinct numbers than this a column is a measurement, whatever else is in it.
_SCALE = 10
_MOST_WORDS_IN_A_MEASUREMENT = 0.2
_MOST_WORDS_IN_A_SCALE = 0.02
_CODE = re.compile(r"[a-z]{1,3}-?\d[\w.\-]*|\d+[a-z]\w*|\d+([,;|]\s?\d+){2,}", re.IGNORECASE)
KEY_HINTS = (Hint.PATIENT, Hint.RECORD, Hint.OTHER_ID, Hint.PERSONAL, Hint.CODE)


class Numbers(NamedTuple):
    """A column's distinct labels, sorted into numbers and the words that stand among them."""

    parsed: dict[str, Number]
    words: list[str]
    unit: str
    floor: float | None


def sort_out(counts: Counter[str], recipe: ColumnRecipe, unit: str | None = None) -> Numbers:
    """A number in another unit than the column's counts as a word."""
    found = {label: number for label in counts if (number := parse_number(label))}
    if unit is None:
        units: Counter[str] = Counter()
        for label, number in found.items():
            units[number.unit] += counts[label]
        unit = min(units, key=lambda name: (-units[name], name), default="")
    # Among bare numbers, `L` flags a low value.
    allowed = ("", unit) if unit else ("", "l")
    parsed = {label: number for label, number in found.items() if number.unit in allowed}
    floor = recipe.floor
    if floor is None and len(parsed) > _SCALE:
        lowest = min(number.value(recipe.decimal) for number in parsed.values())
        floor = lowest if lowest >= 0 else None
    if floor is not None:
        too_low = [label for label in counts if label not in found and means_too_low(label)]
        parsed |= dict.fromkeys(too_low, Number(floor, floor, "<"))
        floor = floor if too_low else None
    words = [
        label
        for label in counts
        if label not in parsed and not (recipe.default_missing and means_no_number(label))
    ]
    return Numbers(parsed, words, unit, floor)


def hold_numbers(name: str, hint: Hint | None, counts: Counter[str], numbers: Numbers) -> bool:
    parsed, words = numbers.parsed, numbers.words
    if not parsed or hint in KEY_HINTS or are_codes(name, numbers):
        return False
    exact = {number.value(None) for number in parsed.values() if not number.limit}
    below, above = ({n.value(None) for n in parsed.values() if n.limit == side} for side in "<>")
    if not exact or below & above or (len(exact) <= _SCALE and max(len(below), len(above)) > 1):
        return False  # bands such as `<65` and `>=65`, or grades such as `1+` and `2+`
    if not words:
        return True
    in_words = sum(counts[word] for word in words)
    total = in_words + sum(counts[label] for label in parsed)
    if len(exact) > _SCALE:
        # Python writes a gap as `None`.
        in_words -= sum(counts[word] for word in words if fold(word) == "none")
        return in_words <= _MOST_WORDS_IN_A_MEASUREMENT * total
    stray = in_words <= _MOST_WORDS_IN_A_SCALE * total and len(exact) > 1
    return stray and not any(fold(word) == "none" or _CODE.fullmatch(word) for word in words)


def are_codes(name: str, numbers: Numbers) -> bool:
    """Told by leading zeros, by the `V45` among `428` and `250.01`, or by sheer length."""
    if sum(1 for word in numbers.words if _CODE.fullmatch(word) and not parse_number(word)) > 2:
        return True
    if any(label.isdigit() and len(label) > 15 for label in numbers.parsed):
        return not is_measure(name)
    padded = [label for label, number in numbers.parsed.items() if number.padded]
    if not any(map(str.isdigit, padded)):
        return False
    values = {number.value(None) for number in numbers.parsed.values()}
    if len(values) < len(numbers.parsed):
        return len(padded) > 1 or len(values) <= 2 * _SCALE
    return not is_measure(name)


def proven_mark(numbers: Numbers) -> Mark | None:
    marks = {number.mark for number in numbers.parsed.values()} - {None}
    return marks.pop() if len(marks) == 1 else None


def file_mark(cells: Cells, request: Request, fitted: Mark | None = None) -> Mark | None:
    """The decimal mark that the table shows. Only its plain numbers overrule a `fitted` one."""
    if mark := request.read.decimal or cells.decimal or fitted:
        return "," if mark == "," else "."
    marks = set()
    for spellings in cells.spellings.values():
        marked = spellings.filter(spellings.str.contains(r"^\W*[\d.,]*\d[.,]\d+\s*$"))
        if 2 * len(marked) > len(spellings):
            labels = Counter(map(clean, marked.sort().head(500)))
            marks.add(proven_mark(sort_out(labels, ColumnRecipe())))
    if len(marks := marks - {None}) == 1:
        return marks.pop()
    return "." if request.reading.separator == "," else None


def with_decimal(
    name: str, recipe: ColumnRecipe, numbers: Numbers, shown: Callable[[], Mark | None]
) -> ColumnRecipe:
    """Settle what `1,234` means: by the column's other numbers, or else by the file's."""
    ambiguous = [number for number in numbers.parsed.values() if number.ambiguous]
    mark = proven_mark(numbers)
    if ambiguous and not mark:
        mark = shown() or recipe.decimal
    if ambiguous and not mark:
        marked = "," if any("," in label for label in numbers.parsed) else "."
        bare = [number.value(None) for number in numbers.parsed.values() if not number.ambiguous]
        # If every value has the mark, either reading scales them alike and changes no rank.
        if not bare or (marked == "." and max(bare) < 100):
            mark = "," if marked == "," else "."
        else:
            detail = (
                f"The {marked!r} in the numbers of {name!r} may mark decimals or thousands. "
                "Set `read.decimal` to the file's decimal mark."
            )
            raise InputError("ambiguous_number", detail)
    grouped = any(number.value(mark) >= 1000 for number in ambiguous)
    return recipe.but(decimal=mark, thousands=grouped, unit=numbers.unit, floor=numbers.floor)
