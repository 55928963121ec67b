"""A bounded look at the start of an upload."""

import re

from clinrank.errors import unknown
from clinrank.schema import Spec


def check_columns(head: bytes, complete: bool, spec: Spec) -> None:
    """Raise `unknown_column` if a plain header lacks a column that the spec names."""
    if found := re.match(rb"(\w+(?:,\w+)+)\r?\n", head):
        names = found[1].decode().split(",")
        for name in spec.named_columns():
            if name not in names:
                raise unknown("column", name, names)
