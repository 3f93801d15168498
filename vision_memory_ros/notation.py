"""Times, boxes and other numbers, as people type them. What cannot be read raises BadInput."""

import re
from datetime import datetime, timezone

from vision_memory_ros.errors import BadInput
from vision_memory_ros.records import Box

# The years 1 to 9999, in UTC.
EARLIEST, LATEST = -62_135_596_800.0, 253_402_300_799.0


def parse_time(text: str) -> float | None:
    """Seconds since the epoch; None for empty text. A time with no zone is local."""
    try:
        if not text.strip():
            return None
        return min(max(datetime.fromisoformat(text.strip().replace("Z", "+00:00")).timestamp(), EARLIEST), LATEST)
    except (ValueError, OverflowError):
        raise BadInput(f"{text[:40]!r} is not a time such as 2027-01-31 or 2027-01-31T14:30:00Z") from None


def format_time(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, timezone.utc).isoformat()


def numbers(text: str, what: str, form: str) -> list[float]:
    """Reads a list such as `10,20,30,40`, with as many numbers as `form` has names."""
    parts = text.strip(" []()").split(",")
    if len(parts) != len(form.split(",")) or not all(re.fullmatch(r"\s*-?\d{1,9}(\.\d*)?\s*", part) for part in parts):
        raise BadInput(f"{what} must be {form}, not {text[:60]!r}")
    return [float(part) for part in parts]


def box_from(text: str | None) -> Box | None:
    return Box(*map(round, numbers(text, "a box", "X,Y,W,H"))) if text else None
