"""The package's modules import each other in one direction only."""

import ast
import graphlib
import importlib.util
import pickle
from pathlib import Path

import transom

ROOT = Path(transom.__file__).parent


def name_of(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


MODULES = {name_of(path): path for path in ROOT.rglob("*.py")}


def imported_by(path):
    """Counts the imports inside functions and under TYPE_CHECKING too."""
    package = name_of(path.with_name("__init__.py"))
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                submodule = f"{origin}.{alias.name}"
                yield submodule if submodule in MODULES else origin


def test_no_imports_form_a_circle():
    imports = {name: set(imported_by(path)) & MODULES.keys() for name, path in MODULES.items()}
    order = list(graphlib.TopologicalSorter(imports).static_order())  # A CycleError lists the circle.
    assert order.index("transom._handles") < order.index("transom.state")


def test_a_stand_in_that_the_first_release_pickled_still_loads():
    stored = (
        b"ccopy_reg\n_reconstructor\np0\n(ctransom._pyflink\nStandIn\np1\nc__builtin__\nobject\np2\nNtp3\nRp4\n"
        b"(dp5\nV__transom_name__\np6\nVpyflink.table.Over\np7\nsb."
    )
    assert repr(pickle.loads(stored)) == "pyflink.table.Over"
