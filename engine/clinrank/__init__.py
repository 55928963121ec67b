"""Which columns of a clinical table matter for an outcome, and how sure that is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clinrank.core.errors import InputError
    from clinrank.evaluation import evaluate
    from clinrank.loading.profile import profile
    from clinrank.selection.ranking import rank
    from clinrank.selection.selector import Selector

__all__ = ["InputError", "Selector", "evaluate", "profile", "rank"]

# Loaded on first use, so that importing the package costs nothing.
_HOMES = {
    "InputError": "clinrank.core.errors",
    "Selector": "clinrank.selection.selector",
    "evaluate": "clinrank.evaluation",
    "profile": "clinrank.loading.profile",
    "rank": "clinrank.selection.ranking",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'clinrank' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
