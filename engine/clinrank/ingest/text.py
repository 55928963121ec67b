"""A column of text as its distinct spellings, so that each spelling is judged only once."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from clinrank.core import threads
from clinrank.core.arrays import Bools, Floats, Ints
from clinrank.core.vocabulary import clean, number_label
from clinrank.core.warnings import Topic, counted
from clinrank.ingest.recipe import ColumnRecipe

# Short columns are encoded together, up to so many cells, as each call to polars has a fixed cost.
_BATCH_CELLS = 2**14

_UNREADABLE = Topic(
    "unreadable_values",
    "Cells that cannot be read like the rest of their column were taken as missing",
    "Mend them, name them in `missing_values`, or list the column under `categorical`.",
)

# What was done to one column: for each topic, the detail.
Notes = dict[Topic, str]


class Conversion(NamedTuple):
    """What a column of text becomes."""

    recipe: ColumnRecipe
    # For each spelling: its number, the index of its level, or NaN.
    lookup: Floats
    notes: Notes
    # Whether the column is too varied to rank, so that `lookup` only tells equal cells.
    opaque: bool = False


@dataclass(frozen=True, eq=False)
class Text:
    name: str
    # All different, with "" for an empty cell.
    spellings: pl.Series
    # Each row's index into `spellings`, and how many rows have each spelling.
    codes: Ints
    sizes: Ints
    # It says which spellings are missing values.
    recipe: ColumnRecipe
    # It names a row for a message, as `line 12`.
    where: Callable[[int], str]

    @cached_property
    def labels(self) -> list[str]:
        """Each spelling, cleaned, or "" where it is a missing value."""
        labels = map(clean, self.spellings.to_list())
        return ["" if self.recipe.is_missing(label) else label for label in labels]

    @cached_property
    def counts(self) -> Counter[str]:
        """How many rows have each label."""
        counts: Counter[str] = Counter()
        for label, size in zip(self.labels, self.sizes.tolist(), strict=True):
            counts[label] += size
        del counts[""]
        return counts

    def only(self, chosen: Ints) -> "Text":
        """Return these spellings and their sizes, without the rows."""
        spellings = self.spellings.gather(chosen)
        return replace(self, spellings=spellings, sizes=self.sizes[chosen], codes=self.codes[:0])

    def sample(self, size: int) -> "Text":
        """Return at most so many spellings, which are the same whatever the rows' order."""
        if len(self.sizes) <= size:
            return self
        return self.only(np.argpartition(self.spellings.hash().to_numpy(), size)[:size])

    def unreadable(self, chosen: Bools) -> Notes:
        """Return the note, if any, that these spellings could not be read."""
        if not chosen.any():
            return {}
        first = self.where(int(chosen[self.codes].argmax()))
        return {_UNREADABLE: f"{counted(self.sizes[chosen].sum(), 'cell')}, the first on {first}"}


def texts_of(
    columns: list[pl.Series], recipe_of: Callable[[str], ColumnRecipe], where: Callable[[int], str]
) -> Iterator[Text]:
    """Encode columns of one length and of any type as text."""
    rows = len(columns[0]) if columns else 1
    step = max(_BATCH_CELLS // max(rows, 1), 1)

    def encode_batch(start: int) -> list[Text]:
        batch, texts = columns[start : start + step], []
        spellings, codes = encode(pl.concat(map(as_strings, batch)))
        written = spellings.to_list() if len(batch) > 1 else []
        for column, own in zip(batch, codes.reshape(len(batch), rows), strict=True):
            found, sizes = spellings, np.bincount(own, minlength=len(spellings))
            if not sizes.all():
                found = pl.Series([written[at] for at in np.flatnonzero(sizes).tolist()])
                own, sizes = (np.cumsum(sizes > 0) - 1)[own], sizes[sizes > 0]
            own = own.astype(np.min_scalar_type(len(sizes)))
            texts.append(Text(column.name, found, own, sizes, recipe_of(column.name), where))
        return texts

    starts = range(0, len(columns), step)
    return chain.from_iterable(threads.each(encode_batch, starts, work=20 * rows))


def encode(strings: pl.Series) -> tuple[pl.Series, Ints]:
    """Return the distinct strings, with "" for null, and each cell's index among them."""
    strings = strings.fill_null("")
    distinct = strings.unique()
    if len(distinct) == len(strings):
        return strings, np.arange(len(strings))
    return distinct, strings.cast(pl.Enum(distinct)).to_physical().to_numpy()


def as_strings(column: pl.Series) -> pl.Series:
    """Return the cells as text, in which a number is spelt the same whatever its type."""
    if column.dtype == pl.Boolean:
        return pl.Series(["False", "True"]).gather(column.cast(pl.UInt32))
    if column.dtype == pl.List:
        return column.list.sort().list.join("|")
    if column.dtype.is_float():
        values, codes = np.unique(column.to_numpy(), return_inverse=True)
        labels = [number_label(value) if value == value else None for value in values.tolist()]
        return pl.Series(labels, dtype=pl.String).gather(codes)
    return column.cast(pl.String)
