"""Finds the flat maps that stand in for a source, by yielding without end."""

from __future__ import annotations

import ast
import inspect
import textwrap
from typing import Any

_WAYS_OUT = (ast.Break, ast.Return, ast.Raise)


def never_ends(function: Any) -> bool:
    """Whether its own body has a `while True` that yields, with no way out and no `try` around it."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(getattr(function, "flat_map", function))))
    except (OSError, TypeError, SyntaxError):
        return False
    return any(map(_yields_for_ever, getattr(tree.body[0], "body", ())))


def _yields_for_ever(statement: ast.AST) -> bool:
    if not (isinstance(statement, ast.While) and isinstance(statement.test, ast.Constant) and statement.test.value):
        return False
    inside = list(ast.walk(statement))
    return any(isinstance(each, ast.Yield) for each in inside) and not any(
        isinstance(each, _WAYS_OUT) for each in inside
    )
