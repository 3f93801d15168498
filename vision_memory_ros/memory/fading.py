"""How a claim fades unless it is used, and the tier that follows. Nothing here is stored in a record."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable

from vision_memory_ros.memory.store import Store
from vision_memory_ros.records import Record, Status, Tier

HALF_LIFE_DAYS = {"permanent": math.inf, "slow": 730, "normal": 180, "fast": 14, "volatile": 1}
USES_TO_LAST = 10

_DAY = 24 * 3600
_TIERS = ((0.3, Tier.QUARANTINE), (0.7, Tier.CANDIDATE), (0.9, Tier.WORKING), (math.inf, Tier.FACT))


def can_fade(record: Record) -> bool:
    """Only what `remember` stored has a decay class. A rejected claim is kept, to show what was rejected."""
    return "decay" in record.extra and record.status not in (Status.VERIFIED, Status.REJECTED)


def strength(store: Store, record: Record, now: float) -> float:
    """Its confidence, halved for each half-life since it was told, was last used, or fell due."""
    if not can_fade(record):
        return 1.0 if record.verified else record.confidence
    count, used = next(iter(store.read("SELECT count, used FROM uses WHERE record = ?", [record.id])), (0, 0))
    days = max(now - max(record.recorded, used, record.extra.get("due", 0)), 0) / _DAY
    return record.confidence * (1 if count >= USES_TO_LAST else 0.5 ** (days / HALF_LIFE_DAYS[record.extra["decay"]]))


def tier(strength: float, challenged: bool) -> Tier:
    level = next(tier for limit, tier in _TIERS if strength < limit)
    return Tier.CHALLENGED if challenged and level is not Tier.QUARANTINE else level


def refresh(store: Store, records: Iterable[Record], *, recalled: bool) -> None:
    if rows := [(record.id, int(recalled), time.time()) for record in records if can_fade(record)]:
        store.jot("INSERT INTO uses VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET count = count + ?2, used = ?3", rows)
