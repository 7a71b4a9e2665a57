"""A script's operators, in PyFlink's terms."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from typing import Any

from transom._job import verdicts
from transom._job.parcel import Parcel
from transom._typeinfo import TypeInformation

_numbers = itertools.count()


@dataclass(eq=False)
class Node:
    """`kind` names the method of `Lowering` that makes its steps, and says what `details` has."""

    kind: str
    inputs: list[Node]
    type: TypeInformation
    function: Parcel | None = None
    details: dict[str, Any] = field(default_factory=dict, repr=False)
    uid: str = ""
    name: str = ""
    # PyFlink would serialise the values on their way in, or out, even if a Python function is at the other end.
    starts_chain: bool = False
    ends_chain: bool = False
    # Its function must have one instance.
    is_alone: bool = False
    place: str = field(default_factory=verdicts.place)
    number: int = field(default_factory=_numbers.__next__)


def needed_by(ends: list[Node]) -> list[Node]:
    """The ends and all that they read, each after its inputs."""
    found, waiting = set(ends), list(ends)
    while waiting:
        unseen = set(waiting.pop().inputs) - found
        found |= unseen
        waiting += unseen
    return sorted(found, key=lambda node: node.number)
