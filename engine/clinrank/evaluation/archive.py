"""Writes the engine's own records to a NumPy archive, and reads them back without a pickle.

Arrays are stored as they are. All else is JSON, in which a record names its class. Only a
dataclass, named tuple, enumeration or pydantic model of clinrank is ever built from that.
"""

import dataclasses
import json
import sys
from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

_COLLECTIONS = {kind.__name__: kind for kind in (tuple, set, frozenset, dict)}


class Archived:
    """A record that can cross to another process as one file, which holds patient data."""

    def save(self, path: Path | str) -> None:
        arrays: dict[str, Any] = {}
        text = json.dumps(_encode(self, arrays)).encode()
        with Path(path).open("wb") as file:
            np.savez(file, allow_pickle=False, record=np.frombuffer(text, np.uint8), **arrays)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            record = _decode(json.loads(arrays["record"].tobytes()), arrays)
        if not isinstance(record, cls):
            raise TypeError(f"The file does not hold a {cls.__name__}.")
        return record


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    """Return `value` as JSON, in which an object's one key says what it stands for."""
    if isinstance(value, np.generic):
        value = value.item()
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is list:
        return [_encode(item, arrays) for item in value]
    if kind is np.ndarray:
        arrays[name := f"array_{len(arrays)}"] = value
        return {"array": name}
    if getattr(value, "format", None) == "csr":
        return {"csr": _encode([(value.data, value.indices, value.indptr), value.shape], arrays)}
    if _is_record(kind):
        return {f"{kind.__module__}:{kind.__name__}": _encode(_parts(value), arrays)}
    if isinstance(value, Mapping):
        return {"dict": [_encode(list(pair), arrays) for pair in value.items()]}
    if kind in _COLLECTIONS.values():
        return {kind.__name__: _encode(list(value), arrays)}
    raise TypeError(f"A {kind.__name__} cannot be archived.")


def _parts(record: Any) -> Any:
    if isinstance(record, Enum):
        return record.value
    if isinstance(record, BaseModel):
        return [record.model_fields_set, dict(record)]
    if isinstance(record, tuple):
        return list(record)
    return {f.name: getattr(record, f.name) for f in dataclasses.fields(record) if f.init}


def _decode(value: Any, arrays: Mapping[str, Any]) -> Any:
    if isinstance(value, list):
        return [_decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    [(name, content)] = value.items()
    parts = _decode(content, arrays)
    if name == "array":
        return arrays[parts]
    if name == "csr":
        from scipy.sparse import csr_array

        return csr_array(*parts)
    if name in _COLLECTIONS:
        return _COLLECTIONS[name](parts)
    module, _, class_name = name.partition(":")
    kind: Any = getattr(sys.modules.get(module), class_name, None)
    if not _is_record(kind):
        raise TypeError(f"The archive names {name}, which is not one of clinrank's records.")
    if issubclass(kind, Enum):
        return kind(parts)
    if issubclass(kind, BaseModel):
        return kind.model_construct(parts[0], **parts[1])
    return kind(*parts) if issubclass(kind, tuple) else kind(**parts)


def _is_record(kind: Any) -> bool:
    if not isinstance(kind, type) or not kind.__module__.startswith("clinrank."):
        return False
    return issubclass(kind, Enum | BaseModel | tuple) or dataclasses.is_dataclass(kind)
