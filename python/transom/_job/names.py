"""Finds the class that a script means by a name from `pyflink`."""

from __future__ import annotations

import importlib
import sys
from types import ModuleType
from typing import Any

from transom._job.jobs import JobFailed
from transom._job.unsupported import Unsupported

# Each lists its names in `__all__`. Those that fewer scripts need come later, and are imported only if they do.
_MODULES = "environment configuration watermarks streams windows jobs connector builtin files schemas kafka"


def find_builder(path: str) -> Any:
    name = path.rpartition(".")[2]
    if path.startswith("pyflink.util.exceptions.") and name.endswith("Exception"):
        return JobFailed
    for each in () if path.startswith("pyflink.table") else _MODULES.split():
        module = importlib.import_module(f"transom._job.{each}")
        if name in module.__all__:
            return getattr(module, name)
    return Unsupported(path)


def provide_py4j_errors() -> None:
    """Scripts catch a job's failure by these names. The rest of py4j is the gateway."""
    for name in ("py4j", "py4j.protocol", "py4j.java_gateway"):
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(Py4JError=JobFailed, Py4JJavaError=JobFailed, __path__=[])
        vars(module)["__getattr__"] = Unsupported("py4j.java_gateway").__getattr__
    vars(sys.modules["py4j"])["protocol"] = sys.modules["py4j.protocol"]
