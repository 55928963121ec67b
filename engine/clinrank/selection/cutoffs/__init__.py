"""The rules that turn an order into a selection. Each module here registers its own."""

from importlib import import_module
from pkgutil import iter_modules

from clinrank.selection.cutoffs.registry import CUTOFFS

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["CUTOFFS"]
