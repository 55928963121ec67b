"""The ranking methods. Each module here registers its own, so adding one touches one file."""

from importlib import import_module
from pkgutil import walk_packages

from clinrank.methods.registry import RANKERS

for _module in walk_packages(__path__, f"{__name__}."):
    import_module(_module.name)

__all__ = ["RANKERS"]
