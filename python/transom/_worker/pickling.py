"""Saves and loads the user's objects."""

from __future__ import annotations

import io
import pickle
from contextlib import suppress
from typing import Any

from transom import _loading
from transom._pickles import save as save

_IMMUTABLE = frozenset((int, float, str, bool, bytes, type(None)))


def load(blob: bytes) -> Any:
    """The value, or None for an empty blob. The file that defined its class may have moved since."""
    try:
        return pickle.loads(blob) if blob else None
    except (ModuleNotFoundError, AttributeError):
        return _Relocating(io.BytesIO(blob)).load()


def duplicate(value: Any) -> Any:
    """A value that shares nothing that can change with the one given."""
    return value if type(value) in _IMMUTABLE else load(save(value))


class _Relocating(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(module, name)
        except (ModuleNotFoundError, AttributeError):
            found = set()
            for loaded in _loading.loaded_modules():
                with suppress(AttributeError):
                    found.add(super().find_class(loaded, name))
            if len(found) != 1:
                raise LookupError(f"it needs {module}.{name}, which is gone; give that its old name back") from None
            return found.pop()
