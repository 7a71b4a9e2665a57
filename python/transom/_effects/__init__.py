"""What any of the user's functions may do, besides giving its result. In doubt, it may do everything."""

from transom._effects.findings import Effects
from transom._effects.surveying import survey

__all__ = ["Effects", "survey"]
