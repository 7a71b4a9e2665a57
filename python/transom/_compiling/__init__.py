"""Translates simple Python functions into programs that the host runs itself, or says which line it cannot."""

from transom._compiling.program import Refusal
from transom._compiling.translation import Translation, translate

__all__ = ["Refusal", "Translation", "translate"]
