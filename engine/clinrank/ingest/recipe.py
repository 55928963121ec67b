"""How a column was typed, so that another file's column can be typed the same way."""

import math
from typing import Literal

from pydantic import BaseModel, ConfigDict

from clinrank.core.table import Heaps, Kind
from clinrank.core.vocabulary import clean, fold, is_missing, means_no_value
from clinrank.ingest.event_spec import EventFeature

Mark = Literal[".", ","]
# What makes two spellings one level.
Match = Literal["folded", "exact", "number", "yes_no", "sex"]


class ListedCode(BaseModel, frozen=True):
    """The source of a flag that says whether a column's list of codes holds one of them."""

    column: str
    code: str
    # None if the file itself declared the lists.
    separator: str | None = None


class ColumnRecipe(BaseModel):
    """A column's type and conversions. It holds every level, so it is as private as the table.

    Recipes are stored. The default of a new field must leave an older recipe's meaning as it was.
    """

    model_config = ConfigDict(frozen=True)

    kind: Kind = Kind.NUMERIC
    # Whether `NA` and its like are missing, and whether `[Not Available]` and its like are.
    default_missing: bool = True
    registry_missing: bool = False
    # Further codes for a missing value, folded.
    missing_codes: tuple[str, ...] = ()
    # The numbers among those, and the codes such as 999 that were found.
    missing_numbers: tuple[float, ...] = ()

    # Numbers. A date is a number of days since 1970.
    decimal: Mark | None = None
    # Whether some were written like `1,234` or `1.234` and meant thousands.
    thousands: bool = False
    # What stood before and after each number, as in `age: 66 years`.
    prefix: str = ""
    unit: str = ""
    # What `undetectable` and `<LOD` are read as: the lowest number in the column.
    floor: float | None = None
    heaps: Heaps = ()
    date: bool = False
    day_first: bool | None = None

    # Categories.
    levels: tuple[str, ...] = ()
    match: Match = "folded"

    # Whether the column had one value and blanks, so that a blank is an answer.
    tick: bool = False
    # Columns that are not in the file, but are made from one of its lists or from event tables.
    listed: ListedCode | None = None
    event: EventFeature | None = None

    @classmethod
    def with_codes(cls, codes: list[str], replace: bool) -> "ColumnRecipe":
        """Return a recipe with these missing codes, which `replace` the usual ones or join them."""
        numbers = {number for code in codes if (number := plain_number(code)) is not None}
        return cls(
            default_missing=not replace,
            registry_missing=not replace,
            missing_codes=tuple(sorted({fold(clean(code)) for code in codes})),
            missing_numbers=tuple(sorted(numbers)),
        )

    def but(self, **changes: object) -> "ColumnRecipe":
        return self.model_copy(update=changes)

    def is_missing(self, label: str) -> bool:
        if not label or (self.default_missing and is_missing(label)):
            return True
        if self.registry_missing and means_no_value(label):
            return True
        return bool(self.missing_codes) and (
            fold(label) in self.missing_codes or plain_number(label) in self.missing_numbers
        )


def plain_number(label: str) -> float | None:
    """Return the label's number, or None if a table does not mean it as one, as with `007`."""
    try:
        number = float(label)
    except ValueError:
        return None
    padded = label[:1] == "0" and label[1:2].isdigit()
    return None if padded or "_" in label or not math.isfinite(number) else number
