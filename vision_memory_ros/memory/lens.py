"""Which records a read may see: by scope, by valid time and by recorded time."""

import json
import math
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vision_memory_ros.memory.text import scope_path

_IN_SCOPE = "r.scope IN (SELECT value FROM json_each(:scopes))"
_NOW = "r.current AND coalesce(r.valid_from, :at) <= :at"
# A revision holds from its valid time, or else from when it was recorded, until a later change takes hold.
# The current revision is later than all, though one that lost to it may have come in afterwards from another store.
_THEN = """r.recorded <= :known AND coalesce(r.valid_from, r.recorded) <= :at AND NOT EXISTS (
    SELECT 1 FROM changes c LEFT JOIN revisions later USING (seq)
    WHERE c.record = r.id AND NOT r.current AND (c.seq > r.seq OR later.current) AND (
        c.recorded <= :known AND coalesce(later.valid_from, c.recorded) <= :at
        OR later.current AND later.status = 'REJECTED'))"""


@dataclass(frozen=True)
class Lens:
    """By default, what holds now.

    `as_of` asks what held at another time, and `known_at` ignores whatever was recorded after a time.
    A record that stands rejected today is hidden in the past too.
    """

    scope: str = ""
    as_of: float | None = None
    known_at: float | None = None

    @cached_property
    def scopes(self) -> list[str]:
        return scope_path(self.scope)

    def condition(self) -> tuple[str, dict[str, Any]]:
        """An SQL condition on the revision `r`, and its arguments."""
        at = next(moment for moment in (self.as_of, self.known_at, time.time()) if moment is not None)
        known = math.inf if self.known_at is None else self.known_at
        when = _NOW if self.as_of is None and self.known_at is None else _THEN
        sql = f"{_IN_SCOPE} AND {when} AND (r.valid_to IS NULL OR r.valid_to > :at)"
        return sql, {"scopes": json.dumps(self.scopes), "at": at, "known": known}
