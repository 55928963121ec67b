"""Which columns of a clinical table matter for an outcome, and how sure that is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clinrank.api import compare, evaluate, predict, profile, rank, transform
    from clinrank.core.errors import InputError
    from clinrank.core.limits import Limits
    from clinrank.selection.selector import Selector

__all__ = [
    "InputError",
    "Limits",
    "Selector",
    "compare",
    "evaluate",
    "predict",
    "profile",
    "rank",
    "transform",
]

# Names load on first use, so that importing the package costs nothing. The rest are in `api`.
_HOMES = {
    "InputError": "clinrank.core.errors",
    "Limits": "clinrank.core.limits",
    "Selector": "clinrank.selection.selector",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'clinrank' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "clinrank.api")), name)


def __dir__() -> list[str]:
    return __all__
