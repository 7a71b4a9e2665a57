"""Spells a script's paths and charsets as the host takes them."""

from __future__ import annotations

import codecs
import os
import re
from typing import Union

from transom._job import verdicts

Path = Union[str, "os.PathLike[str]"]

_OWN_MACHINE = re.compile(r"^file:(//(localhost)?(?=/))?", re.IGNORECASE)
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_IANA_NAMES = {"ascii": "us-ascii", "utf-16-le": "utf-16le", "utf-16-be": "utf-16be"}


def local_path(path: Path) -> str:
    """The absolute path. As in Flink, a percent sign in a `file:` URI stands for itself."""
    if not isinstance(path, (str, os.PathLike)) or not os.fspath(path):
        verdicts.object_to(f"a file connector needs a path, and got {path!r}")
        return ""
    name = os.fsdecode(path)
    scheme = _SCHEME.match(name)
    name, is_own = _OWN_MACHINE.subn("", name)
    if scheme and (not is_own or name.startswith("//")):
        # The rest of a URI may hold a password.
        what = "a file: URI with a host" if is_own else f"a path in {scheme[0]}"
        verdicts.refuse(what, "give a path on this machine, where the files may be mounted or copied")
    return os.path.abspath(name)


def charset(name: str) -> str:
    """IANA's name for one of Java's aliases. The host judges a name that Python does not know."""
    try:
        known = codecs.lookup(name).name
    except LookupError:
        return name
    return _IANA_NAMES.get(known, known.replace("iso8859", "iso-8859") if known.startswith("iso8859") else name)
