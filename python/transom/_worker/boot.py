"""Start the worker or a script's driver, or say why this interpreter cannot.

Usage: boot.py describe|serve SOCKET, or boot.py drive FOLDER.

It writes one line of JSON to descriptor 3. It must run on any Python 3, to report one that is too old.
"""

import gc
import importlib.machinery
import importlib.util
import json
import os
import site
import sys
from types import CodeType

OLDEST = (3, 9)
STATUS = 3
# It is the logarithm of a number of cycles.
BLAS_SPIN = "OPENBLAS_THREAD_TIMEOUT"
# What pip installs, by the module that shows it is there.
PACKAGES = {
    "cloudpickle": "cloudpickle>=2",
    "google.protobuf": "protobuf>=4.25",
    "grpc": "grpcio>=1.62",
    "numpy": "numpy",
    "pyarrow": "pyarrow>=14",
}


def greet(**facts: object) -> None:
    os.write(STATUS, json.dumps(facts).encode() + b"\n")


def absent() -> "list[str]":
    def is_there(module: str) -> bool:
        return all(importlib.util.find_spec(name) for name in (module.split(".")[0], module))

    return [package for module, package in PACKAGES.items() if not is_there(module)]


def describe() -> None:
    missing, reasons = absent(), []
    # Imports are slow, and once one package is absent, pip will check the versions of the rest.
    for module, package in () if missing else PACKAGES.items():
        try:
            importlib.import_module("transom._worker.worker_pb2" if module == "google.protobuf" else module)
        except Exception as error:
            missing.append(package)
            if not isinstance(error, ModuleNotFoundError):
                reasons.append(module + ": " + str(error).strip().split("\n")[0])
    sites = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    greet(
        version=sys.version.split()[0],
        executable=sys.executable,
        needs=list(PACKAGES.values()),
        missing=missing,
        pins=pins(missing),
        reason="; ".join(reasons),
        sites=[path for path in sites + site.getsitepackages() if os.path.isdir(path)],
        has_pip=importlib.util.find_spec("pip") is not None,
    )


def pins(missing: "list[str]") -> "list[str]":
    if "numpy" in missing:
        return []
    version = importlib.import_module("importlib.metadata").version("numpy")
    # From 26 on, pyarrow needs numpy 2, but does not tell pip.
    return ["numpy==" + version] + (["pyarrow<26"] if version.startswith("1.") else [])


class OwnLoader(importlib.machinery.SourceFileLoader):
    """This source lives in Transom's own cache, so its byte code is kept whatever the user's setting."""

    def get_code(self, fullname: str) -> "CodeType | None":
        setting, sys.dont_write_bytecode = sys.dont_write_bytecode, False
        try:
            return super().get_code(fullname)
        finally:
            sys.dont_write_bytecode = setting


def keep_byte_code(root: str) -> None:
    """Covers the modules that are imported only when they are needed, too."""
    package = os.path.join(root, "transom", "")

    def find_own(path: str) -> importlib.machinery.FileFinder:
        if path != root and not os.path.join(path, "").startswith(package):
            raise ImportError(path)
        return importlib.machinery.FileFinder(path, (OwnLoader, [".py"]))

    sys.path_hooks.insert(0, find_own)


def import_packages() -> None:
    """The threads of numpy's OpenBLAS would spin for a tenth of a second each, just when the host needs the cores."""
    is_set = BLAS_SPIN in os.environ
    os.environ.setdefault(BLAS_SPIN, "20")
    for module in PACKAGES:
        importlib.import_module(module)
    if not is_set:
        del os.environ[BLAS_SPIN]


def greet_ready() -> None:
    greet(ready=True, version=sys.version.split()[0], executable=sys.executable)


def start_driver(folder: str) -> None:
    from transom._job.driver import drive

    greet_ready()
    drive(folder)


def main() -> None:
    mode, path = sys.argv[1:]
    if sys.version_info < OLDEST:
        return greet(too_old=True, version=sys.version.split()[0])
    here = os.path.dirname(os.path.abspath(__file__))
    root = os.path.dirname(os.path.dirname(here))
    sys.path[:] = [root, *(path for path in sys.path if path != here)]
    keep_byte_code(root)
    if mode == "describe" or absent():
        return describe()
    if mode == "drive":
        return start_driver(path)
    gc.disable()  # Imports leave little garbage. The server turns it on again.
    try:
        import_packages()
        from transom._worker.server import serve
    except Exception:
        return describe()
    os.set_inheritable(STATUS, False)
    return serve(path, greet_ready)


if __name__ == "__main__":
    main()
