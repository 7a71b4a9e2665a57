"""BucketAssigner, which names the folder of a FileSink's part after the time of day."""

from __future__ import annotations

import re
from typing import Any

from transom._job import verdicts

# Java's runs of letters, as the layouts of Go's package time.
_LAYOUTS = {
    **dict.fromkeys(["y", "yyy", "yyyy", "u", "uuu", "uuuu"], "2006"),
    **dict.fromkeys(["yy", "uu"], "06"),
    **dict.fromkeys(["E", "EE", "EEE"], "Mon"),
    "EEEE": "Monday",
    "M": "1",
    "MM": "01",
    "MMM": "Jan",
    "MMMM": "January",
    "d": "2",
    "dd": "02",
    "DDD": "002",
    "a": "PM",
    "HH": "15",
    "h": "3",
    "hh": "03",
    "m": "4",
    "mm": "04",
    "s": "5",
    "ss": "05",
}
_PIECE = re.compile(r"'(?P<quoted>(?:[^']|'')*)'|(?P<letters>([A-Za-z'\[\]{}#])\3*)|.", re.DOTALL)
_OFFSET = re.compile(r"(?:UTC|GMT|UT)?([+-])(\d\d?):?(\d\d)?")


class BucketAssigner:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings

    @staticmethod
    def base_path_bucket_assigner() -> BucketAssigner:
        return BucketAssigner({})

    @staticmethod
    def date_time_bucket_assigner(format_str: str = "yyyy-MM-dd--HH", timezone_id: str | None = None) -> BucketAssigner:
        return BucketAssigner({"bucket": list(map(_piece, _PIECE.finditer(format_str))), **_zone(timezone_id)})


def _piece(match: re.Match[str]) -> dict[str, str]:
    quoted, letters = match["quoted"], match["letters"]
    if quoted is not None:
        return {"text": quoted.replace("''", "'") or "'"}
    if letters is None:
        return {"text": match[0]}
    if letters not in _LAYOUTS:
        verdicts.refuse(
            f"{letters!r} in a bucket's format", "use yyyy, MM, dd, HH, mm and ss, with other text in quotes"
        )
    return {"layout": _LAYOUTS.get(letters, "")}


def _zone(name: str | None) -> dict[str, Any]:
    if not isinstance(name, str):
        return {}
    offset = _OFFSET.fullmatch(name)
    if offset is None:
        return {"zone": "UTC" if name in ("Z", "UT") else name}
    sign, hours, minutes = offset.groups("0")
    return {"zone_seconds": int(f"{sign}1") * (int(hours) * 60 + int(minutes)) * 60}
