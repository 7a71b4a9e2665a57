"""Unpacks the functions of a script, which itself never runs in a worker."""

from __future__ import annotations

import io
import logging
import os
import pickle
import sys
import time
import weakref
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

from transom import _loading, _standin
from transom._job.parcel import Bundle

# Its globals would go with the last reference.
_BOOT = sys.modules["__main__"]
_filled: weakref.WeakSet[type] = weakref.WeakSet()


@cache
def open_bundle(path: str, shard: int) -> Bundle:
    """Also make this process like the script's."""
    bundle: Bundle = pickle.loads(Path(path).read_bytes())
    os.chdir(bundle.folder)
    for name, value in bundle.environment.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    time.tzset()
    if bundle.log_level is not None:
        logging.basicConfig(level=bundle.log_level)
    sys.argv[:], sys.path[:] = bundle.argv, bundle.import_path
    names = (parcel.label.rpartition(":")[2] for parcel in bundle.parcels)
    _loading.prepare([f"{bundle.script}:{name}" for name in names], quiet=shard > 0)
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__file__=bundle.script, __getattr__=partial(_find_class, main, bundle.classes))
    return bundle


def _find_class(main: ModuleType, classes: dict[str, bytes], name: str) -> Any:
    """Values and saved state name the script's classes, and so fit those of any other run."""
    if name not in classes:
        raise AttributeError(f"the script has no class {name}")
    found = vars(main)[name] = unpack(classes[name])
    return found


def unpack(pickled: bytes) -> Any:
    """Each call gives a copy of its own, with the same classes."""
    with _standin.lenient():
        return _Unpickler(io.BytesIO(pickled)).load()


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return partial(_fill_once, found) if module.startswith("cloudpickle") and name == "_class_setstate" else found


def _fill_once(fill: Callable[[type, Any], Any], made: type, state: Any) -> None:
    """New methods would have new globals, without what an earlier function's `open` has put there."""
    if made not in _filled:
        _filled.add(made)
        fill(made, state)
        if made.__module__ == "__main__" and made.__qualname__.isidentifier():
            vars(sys.modules["__main__"]).setdefault(made.__qualname__, made)


def load_twin(path: str) -> Any:
    names: dict[str, Any] = {"__name__": "twin", "__file__": path}
    exec(compile(Path(path).read_bytes(), path, "exec", dont_inherit=True), names)
    return names["twin"]
