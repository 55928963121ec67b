"""Makes sparse flags: from lists of codes in a cell, and from a large table's rare 0/1 columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from clinrank.core.arrays import Ints
from clinrank.core.privacy import MIN_PATIENTS
from clinrank.core.vocabulary import clean, fold
from clinrank.ingest.recipe import ColumnRecipe, Mark
from clinrank.ingest.text import Text, encode
from clinrank.io.cells import Flags

if TYPE_CHECKING:
    from scipy.sparse import csc_array

_SEPARATORS = "|;, "
# Lists may be written out as JSON, Python or PostgreSQL write them.
_BRACKETS, _QUOTES = " []{}", " '\""
_SAMPLE = 5_000
_ROWS_AT_ONCE = 100_000
_PAIR = re.compile(r"(\d+),(\d+)")
# Flags that would fill less than this as floats (256 MB) stay dense, which suits every method.
_LARGE_CELLS = 2**25
# A sparse 1 takes 12 bytes against a float's 8, so denser columns would gain little.
_MOST_ONES = 0.25


def find_separator(text: Text, file_mark: Callable[[], Mark | None]) -> str | None:
    """Return the character between the codes, if the column's cells are lists of codes.

    In a list, a code can stand at any place. That is not so for the second part of `Smith, John`,
    `White, non-Hispanic` or `27,5`.
    """
    first = list(text.sample(100).counts)
    for separator in _SEPARATORS:
        several = [label for label in first if separator in label]
        if not several or (separator in ", " and _mark_thousands(several, separator)):
            continue
        if _are_decimals(several, file_mark) or (separator == " " and _has_words(several)):
            return None
        if _are_lists(text.sample(_SAMPLE).counts, separator):
            return separator
    return None


def _mark_thousands(labels: list[str], separator: str) -> bool:
    """Tell whether the character mostly stands inside numbers, as in `5,200 to 10,400`."""
    codes = re.compile(rf"\d{{3}}({separator}\d{{3}})+")
    if all(map(codes.fullmatch, labels)) and len(set(map(len, labels))) > 1:
        return False
    number = re.compile(
        rf"(?<![\w.])\d{{1,3}}({separator}\d{{2,3}})*{separator}\d{{3}}(,\d+)?\b|\.\d{{3}},\d+\b(?![,.])"
    )
    return 2 * sum(separator not in number.sub("", label) for label in labels) > len(labels)


def _are_decimals(labels: list[str], file_mark: Callable[[], Mark | None]) -> bool:
    """Tell `1,3` the number from `1,3` the ticked options, which never repeat and mostly rise."""
    pairs = [found.groups() for label in labels if (found := _PAIR.fullmatch(label))]
    if len(pairs) < 0.8 * len(labels) or any(label.count(",") > 1 for label in labels):
        return False
    if any(first == second or second[0] == "0" for first, second in pairs):
        return True
    rising = all(0 < int(first) < int(second) for first, second in pairs)
    return not (rising and len(pairs) >= 6) and file_mark() != "."


def _has_words(labels: Iterable[str]) -> bool:
    return any(not re.search(r"\d", part) for label in labels for part in label.split())


def _are_lists(counts: Counter[str], separator: str) -> bool:
    places: dict[str, set[int]] = defaultdict(set)
    later: Counter[str] = Counter()
    several = longest = repeating = 0
    for label, rows in counts.items():
        codes = [code.strip(_QUOTES) for code in label.strip(_BRACKETS).split(separator)]
        codes = [code for code in codes if code]
        for place, code in enumerate(codes):
            places[code].add(place)
            later[code] += rows * (place > 0)
        several, longest = several + rows * (len(codes) > 1), max(longest, len(codes))
        repeating += rows * (len(set(codes)) < len(codes))
    moving = sum(rows for code, rows in later.items() if len(places[code]) > 1)
    common = several >= max(MIN_PATIENTS, 0.02 * counts.total())
    # Pairs that repeat are genotypes such as `A|A`, and long parts are the clauses of a note.
    genotypes = longest == 2 and repeating > 0.1 * several
    wordy = sum(code.count(" ") for code in places) > 4 * len(places)
    return common and 3 * moving >= later.total() and not genotypes and not wordy


def split_lists(
    cells: pl.Series, separator: str | None, recipe: ColumnRecipe, rows: Ints | None = None
) -> tuple[list[str], "csc_array"]:
    """Return every code in the cells, and a matrix of rows by codes that has 1 where it is listed.

    The cells are lists, or text with this separator. Codes that differ only in case are one.
    `rows` picks the cells that make the matrix's rows.
    """
    from scipy.sparse import csr_array

    spelt: dict[str, str] = {}
    place: dict[str, int] = {}

    def place_of(spelling: str) -> int:
        code = clean(spelling).strip(_QUOTES)
        if recipe.is_missing(code):
            return -1
        spelt[fold(code)] = min(code, spelt.get(fold(code), code))
        return place.setdefault(fold(code), len(place))

    indices, lengths = [], []
    for start in range(0, len(cells), _ROWS_AT_ONCE):
        lists = cells[start : start + _ROWS_AT_ONCE]
        if lists.dtype != pl.List:
            lists = lists.str.strip_chars(_BRACKETS).str.split(separator or _SEPARATORS[0])
        sizes = lists.list.len().fill_null(0).to_numpy()
        spellings, codes = encode(lists.filter(sizes > 0).explode())
        found = np.array(list(map(place_of, spellings.to_list())), np.int32)[codes]
        owners = np.repeat(np.arange(len(sizes)), sizes)[found >= 0]
        indices.append(found[found >= 0])
        lengths.append(np.bincount(owners, minlength=len(sizes)))
    ones = _parts(np.concatenate(indices), np.concatenate(lengths))
    matrix = csr_array(ones, shape=(len(cells), len(place)))
    matrix = (matrix if rows is None else matrix[rows]).tocsc()
    matrix.sum_duplicates()
    return list(spelt.values()), matrix


def rare_flags(columns: list[pl.Series]) -> Flags | None:
    """Return the complete 0/1 columns that are mostly 0, if as floats they would take much room."""
    if not columns or len(columns) * (rows := len(columns[0])) < _LARGE_CELLS:
        return None
    found: dict[str, Ints] = {}
    for column in columns:
        plain = column.dtype.is_numeric() or column.dtype == pl.Boolean
        if plain and not column.has_nulls() and np.isin(column[:200].to_numpy(), (0, 1)).all():
            values = column.to_numpy()
            ones = np.flatnonzero(values != 0)
            if len(ones) <= _MOST_ONES * rows and np.all(values[ones] == 1):
                found[column.name] = ones.astype(np.int32)
    return flags_at(found, rows) if len(found) * rows >= _LARGE_CELLS else None


def flags_at(ones: dict[str, Ints], rows: int) -> Flags:
    """Return the flags that have 1 in these rows."""
    from scipy.sparse import csc_array

    parts = _parts(np.concatenate(list(ones.values())), np.array(list(map(len, ones.values()))))
    return Flags(list(ones), csc_array(parts, shape=(rows, len(ones))))


def joined(parts: Iterable[Flags | None]) -> Flags | None:
    """Return these flags side by side."""
    if len(found := [part for part in parts if part and part.names]) < 2:
        return found[0] if found else None
    from scipy.sparse import hstack

    names = [name for part in found for name in part.names]
    return Flags(names, hstack([part.matrix.astype(bool) for part in found], format="csc"))


def _parts(indices: Ints, lengths: Ints) -> tuple[np.ndarray, ...]:
    """Return the arrays of a compressed sparse matrix, with the narrowest indices that fit."""
    index = np.int32 if len(indices) < 2**31 else np.int64
    ends = np.cumsum(np.append(0, lengths), dtype=index)
    return np.ones(len(indices), bool), indices.astype(index, copy=False), ends
