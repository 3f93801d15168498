"""Times as people write and read them: ISO 8601."""

from datetime import datetime, timezone

from vision_memory_ros.errors import BadInput


def parse_time(text: str) -> float | None:
    """Seconds since the epoch; None for empty text. A time with no zone is local."""
    try:
        return datetime.fromisoformat(text.strip().replace("Z", "+00:00")).timestamp() if text.strip() else None
    except (ValueError, OverflowError):
        raise BadInput(f"{text[:40]!r} is not a time such as 2027-01-31 or 2027-01-31T14:30:00Z") from None


def format_time(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, timezone.utc).isoformat()
