"""The ranking methods. Each module here registers its own, so adding one touches one file."""

from importlib import import_module
from pkgutil import iter_modules

from clinrank.methods.registry import RANKERS

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["RANKERS"]
