"""A script's functions on their way from its driver to the workers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from transom._typeinfo import TypeInformation


@dataclass(frozen=True)
class Parcel:
    """One function, as it was when the script gave it to a stream."""

    # As in "job.py:parse". What follows the colon, up to a bracket, is its part in a checkpoint's identity.
    label: str
    pickled: bytes
    # Those that its role calls, unless it is a plain function. A function of two streams has one for each.
    methods: tuple[str, ...]
    # That of its column. With none, the values stay objects.
    result_type: TypeInformation | None = None
    # It gives a process or window function's keys the form of their declared type.
    convert_key: Callable[[Any], Any] | None = None
    # It is Transom's own, and has no effect.
    is_pure: bool = False
    # A file whose function `twin` gives the same values or else raises, for the compiler to read in its place.
    twin: str = ""


@dataclass
class Bundle:
    """The functions of one job, and what the script has made of its process."""

    parcels: list[Parcel]
    script: str
    # The pickle of each class at the top of the script, by name.
    classes: dict[str, bytes]
    parameters: dict[str, str]
    argv: list[str]
    folder: str
    import_path: list[str]
    # The variables that it has set or, with None, removed.
    environment: dict[str, str | None]
    # That of the root logger, if the script has set it up.
    log_level: int | None
