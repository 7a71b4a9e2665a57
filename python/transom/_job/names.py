"""Finds the class that a script means by a name from `pyflink`."""

from __future__ import annotations

import importlib
from typing import Any

from transom._job.unsupported import Unsupported

# Each lists its names in `__all__`. Those that fewer scripts need come later, and are imported only if they do.
_MODULES = "environment configuration watermarks streams windows jobs connector builtin files schemas kafka"


def find_builder(path: str) -> Any:
    name = path.rpartition(".")[2]
    for each in () if path.startswith("pyflink.table") else _MODULES.split():
        module = importlib.import_module(f"transom._job.{each}")
        if name in module.__all__:
            return getattr(module, name)
    return Unsupported(path)
