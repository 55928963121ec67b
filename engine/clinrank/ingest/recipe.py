"""How a column was typed, so that another file's column can be typed the same way."""

import math
from typing import Literal

from pydantic import BaseModel, ConfigDict

from clinrank.core.table import Kind
from clinrank.core.vocabulary import clean, fold, is_missing

Mark = Literal[".", ","]
# What makes two spellings one level.
Match = Literal["folded", "exact", "number", "yes_no", "sex"]


class ColumnRecipe(BaseModel):
    """Holds every level, however rare, so it is as private as the table."""

    model_config = ConfigDict(frozen=True)

    kind: Kind = Kind.NUMERIC
    default_missing: bool = True
    # The spec's own codes, folded.
    missing_codes: tuple[str, ...] = ()
    # The numbers among those, and the sentinels that were found.
    missing_numbers: tuple[float, ...] = ()

    # Numbers. A date is a number of days since 1970.
    decimal: Mark | None = None
    # Whether some were written like `1,234` or `1.234` and meant thousands.
    thousands: bool = False
    unit: str = ""
    # What `undetectable` and `<LOD` are read as: the lowest number in the column.
    floor: float | None = None
    date: bool = False
    day_first: bool | None = None

    # Categories.
    levels: tuple[str, ...] = ()
    match: Match = "folded"

    @classmethod
    def with_codes(cls, codes: list[str], replace: bool) -> "ColumnRecipe":
        numbers = {number for code in codes if (number := plain_number(code)) is not None}
        return cls(
            default_missing=not replace,
            missing_codes=tuple(sorted({fold(clean(code)) for code in codes})),
            missing_numbers=tuple(sorted(numbers)),
        )

    def but(self, **changes: object) -> "ColumnRecipe":
        return self.model_copy(update=changes)

    def is_gap(self, label: str) -> bool:
        if not label or (self.default_missing and is_missing(label)):
            return True
        return bool(self.missing_codes) and (
            fold(label) in self.missing_codes or plain_number(label) in self.missing_numbers
        )


def plain_number(label: str) -> float | None:
    """None also for what Python reads but a table does not mean as one: `nan`, `1_0`, `007`."""
    try:
        number = float(label)
    except ValueError:
        return None
    padded = label[:1] == "0" and label[1:2].isdigit()
    return None if padded or "_" in label or not math.isfinite(number) else number
