"""Gives every column a name of its own, spelt as the spec spells it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from clinrank.core.arrays import Ints
from clinrank.core.errors import InputError, unknown
from clinrank.core.vocabulary import clean
from clinrank.core.warnings import counted
from clinrank.io.cells import Cells
from clinrank.io.request import Request

# polars would take these names for patterns, so they get an underscore.
_PATTERN = re.compile(r"\*|\^.*\$")


class Header(NamedTuple):
    # In the file's order, and all different.
    names: list[str]
    # The names made up for columns that had none.
    unnamed: list[str]
    # The positions of each repeated name's first and later column.
    repeats: list[tuple[int, int]]
    # The file's own spelling of each name that the spec spells differently.
    respelt: dict[str, str]


def name_key(name: str) -> str:
    """Return the same text for names that differ only in case, blanks or quotes."""
    return clean(name).casefold()


def name_columns(written: Sequence[str], request: Request) -> Header:
    """Return the header, or raise an error that names every column that the spec lacks."""
    request.limit_shape(columns=len(written))
    request.limit_cell(max(map(len, written), default=0), "in the header")
    written = [f"{name}_" if _PATTERN.fullmatch(name) else name for name in written]
    header, taken = Header(list(written), [], [], {}), set(written)
    first: dict[str, int] = {}
    for position, name in enumerate(written):
        if name and first.setdefault(name, position) == position:
            continue
        made_up = f"column_{position + 1}"
        while made_up in taken:
            made_up += "_"
        header.names[position] = made_up
        if name:
            header.repeats.append((first[name], position))
        else:
            header.unnamed.append(made_up)
    missing, present = [], set(header.names)
    # A name such as `dx=I50` is a flag that typing will make from the column `dx`.
    absent = [name for name in request.required if present.isdisjoint((name, name.split("=")[0]))]
    keys = list(map(name_key, header.names)) if absent else []
    for wanted in dict.fromkeys(absent):
        key = name_key(wanted)
        if keys.count(key) == 1 and header.names[keys.index(key)] not in request.required:
            header.respelt[wanted] = header.names[keys.index(key)]
            header.names[keys.index(key)] = wanted
        else:
            missing.append(wanted)
    if missing:
        raise unknown("column", missing, header.names)
    return header


def cells_under(
    header: Header, frame: pl.DataFrame, request: Request, lines: Ints | None = None
) -> Cells:
    """Return the cells of a frame that has the header's names, less spare and repeated columns."""
    cells = Cells(frame, np.arange(1, frame.height + 1) if lines is None else lines)
    for wanted, written in header.respelt.items():
        message = f"The column {written!r} was taken for {wanted!r}."
        cells = cells.noted("column_renamed", message, [wanted])
    spare = [n for n in header.unnamed if n not in request.required and is_empty(frame[n]).all()]
    if spare:
        message = f"Ignored {counted(len(spare), 'column')} with neither a name nor a value."
        cells = cells.noted("spare_separator", message)
    for first, later in header.repeats:
        name, repeat = header.names[first], header.names[later]
        spare.append(repeat)
        if name in request.excluded:
            continue
        if not _trimmed(frame[name]).equals(_trimmed(frame[repeat])):
            detail = (
                f"Columns {first + 1} and {later + 1} are both named {name!r}, and hold different "
                "values. Rename or remove one, or list the name under `exclude`."
            )
            raise InputError("duplicate_column", detail)
        message = f"Column {later + 1} repeats {name!r} exactly, and was ignored."
        cells = cells.noted("repeated_column", message, [name])
    return cells.without(spare).but(unnamed=frozenset(header.unnamed).difference(spare))


def is_empty(column: pl.Series) -> pl.Series:
    """Return whether each cell is null or holds only blanks."""
    return _trimmed(column).is_null()


def _trimmed(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return column.str.strip_chars().replace("", None)
    return column.cast(pl.Float64).fill_nan(None) if column.dtype.is_numeric() else column
