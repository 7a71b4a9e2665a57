"""Keeps the user's source as a run first read it, so that a worker that starts later gets the same code."""

from __future__ import annotations

import hashlib
import importlib.util
import linecache
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

# All the workers of one version of the code share it. Without one, nothing is kept.
folder = ""


def use(path: str) -> None:
    global folder
    folder = path


def read(path: str | Path) -> bytes:
    """A file's source. Tracebacks and `inspect` then show the same."""
    file = str(path)
    source = keep(f"source {file}", Path(file).read_bytes)
    if folder and file not in linecache.cache:
        with suppress(SyntaxError, UnicodeDecodeError):  # The compiler reports it.
            lines = [line + "\n" for line in importlib.util.decode_source(source).split("\n")]
            linecache.cache[file] = (len(source), None, lines, file)
    return source


def modified(path: str) -> float:
    """When a file's source last changed."""
    return 0.0 if folder else os.stat(path).st_mtime


def is_file(path: str | Path) -> bool:
    """Whether there is such a file, or was when it was read."""
    return os.path.isfile(path) or recall(f"source {path}") is not None


def resolve(path: Path) -> Path:
    """Where the links in a path led when it was first resolved."""
    return Path(os.fsdecode(keep(f"link {path.absolute()}", lambda: os.fsencode(path.resolve()))))


def recall(question: str) -> bytes | None:
    try:
        return _place(question).read_bytes() if folder else None
    except OSError:
        return None


def keep(question: str, ask: Callable[[], bytes]) -> bytes:
    """The first answer that any of the workers has got."""
    answer = recall(question)
    if answer is not None:
        return answer
    answer = ask()
    if not folder:
        return answer
    draft = Path(folder, f"draft-{os.getpid()}")
    with suppress(OSError):  # Another worker was first, or the disk is full.
        draft.parent.mkdir(exist_ok=True)
        draft.unlink(missing_ok=True)
        draft.write_bytes(answer)
        os.link(draft, _place(question))
    kept = recall(question)
    return answer if kept is None else kept


def _place(question: str) -> Path:
    return Path(folder, hashlib.blake2b(os.fsencode(question), digest_size=16).hexdigest())
