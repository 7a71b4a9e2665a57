"""The entry point of a platform wheel, which runs its command with the Python that it was installed for."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.environ.setdefault("TRANSOM_PYTHON", sys.executable)
    os.execv(Path(__file__).with_name("bin") / "transom", ["transom", *sys.argv[1:]])
